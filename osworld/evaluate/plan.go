package evaluate

import (
	"errors"
	"fmt"
	"strings"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
	"bench/osworld/machine"
	"bench/osworld/setup"
	"bench/tasks"
)

// Needs returns what it takes to set up, solve and score t. The steps, getters and
// metrics that bench lacks are in Missing by their names, and an option that it
// lacks as "name: option". The error is for bad parameters, and names their place.
func Needs(t *tasks.Task) (machine.Needs, error) { return Custom(nil).Needs(t) }

// Needs is [Needs] with the user's metrics.
func (c Custom) Needs(t *tasks.Task) (machine.Needs, error) {
	_, needs, err := c.library().plan(t)
	for _, list := range []struct {
		name  string
		steps []tasks.Step
	}{{"config", t.Config}, {"evaluator.postconfig", t.Evaluator.Postconfig}} {
		more, bad := setup.Needs(list.name, list.steps)
		needs.Add(more)
		err = errors.Join(err, bad)
	}
	needs.Add(solutionNeeds(t))
	return needs, err
}

// A check is a [tasks.Check] whose parameters have been decoded.
type check struct {
	name    string
	metric  metric.Metric
	options map[string]any
	// arguments are the result's getter and, if there is one, the expected value's.
	arguments []*argument
}

// An argument is a getter at one place in a task.
type argument struct {
	getter.Getter
	// name is the getter's type, and spec its key in the evidence.
	name, spec string
}

// runnable returns the checks of t, or an error if bench cannot run one.
func (l library) runnable(t *tasks.Task) ([]check, error) {
	checks, needs, err := l.plan(t)
	if err == nil && len(needs.Missing) > 0 {
		err = fmt.Errorf("bench lacks %s", strings.Join(needs.Missing, ", "))
	}
	return checks, err
}

// plan decodes the checks of t. They can be run unless needs has something Missing.
func (l library) plan(t *tasks.Task) (checks []check, needs machine.Needs, err error) {
	for i, c := range t.Evaluator.Checks {
		place := func(key string) string {
			if t.Evaluator.List {
				return fmt.Sprintf("evaluator.%s[%d]", key, i)
			}
			return "evaluator." + key
		}
		planned := check{name: c.Func, metric: l.metrics[c.Func]}
		var rules any
		for j, g := range []*tasks.Getter{&c.Result, c.Expected} {
			if g == nil {
				continue
			}
			built, err := l.argument(*g)
			if err != nil {
				return nil, needs, fmt.Errorf("%s (%s): %w", place([]string{"result", "expected"}[j]), g.Type, err)
			}
			needs.Add(built.Needs)
			planned.arguments = append(planned.arguments, built)
			rules = built.Rules
		}
		if planned.options, err = decodeOptions(c.Options); err != nil {
			return nil, needs, fmt.Errorf("%s: %w", place("options"), err)
		}
		if c.Expected == nil {
			rules = nil
		}
		needs.Add(planned.metricNeeds(rules))
		checks = append(checks, planned)
	}
	return checks, needs, nil
}

func (l library) argument(g tasks.Getter) (*argument, error) {
	build, ok := l.getters[g.Type]
	if !ok {
		return &argument{Getter: getter.Getter{Needs: machine.Needs{Missing: []string{g.Type}}}}, nil
	}
	built, err := build(g.Config)
	if err != nil {
		return nil, err
	}
	spec, err := specOf(g.Config)
	return &argument{Getter: built, name: g.Type, spec: spec}, err
}

func (c check) metricNeeds(rules any) machine.Needs {
	needs := c.metric.Needs
	if c.metric.Score == nil {
		needs.Missing = []string{c.name}
	}
	if c.metric.Unknown != nil {
		for _, option := range c.metric.Unknown(rules, c.options) {
			needs.Add(machine.Needs{Missing: []string{c.name + ": " + option}})
		}
	}
	return needs
}

func decodeOptions(raw []byte) (map[string]any, error) {
	if len(raw) == 0 || string(raw) == "null" {
		return map[string]any{}, nil
	}
	value, _ := py.ParseJSON(raw) // what does not parse is no object either
	options, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("want an object")
	}
	return options, nil
}
