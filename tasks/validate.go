package tasks

import (
	"errors"
	"fmt"
	"slices"

	"bench/tasks/suggest"
)

// Names are the setup steps, getters and metrics that exist.
type Names struct {
	Steps, Getters, Metrics []string
}

// Validate reports each name in the task that does not exist, with its place
// and the nearest that do.
func (t *Task) Validate(known Names) error {
	var errs []error
	check := func(place, what, name string, names []string) {
		if slices.Contains(names, name) {
			return
		}
		remedy := "the nearest are " + suggest.Nearest(name, names)
		if what == "metric" {
			remedy += "; for one of your own, give --metric " + name + "=COMMAND"
		}
		errs = append(errs, fmt.Errorf("%s: %s: unknown %s %q; %s", t.Path, place, what, name, remedy))
	}
	e := &t.Evaluator
	for i, step := range t.Config {
		check(fmt.Sprintf("config[%d].type", i), "setup step", step.Type, known.Steps)
	}
	for i, step := range e.Postconfig {
		check(fmt.Sprintf("evaluator.postconfig[%d].type", i), "setup step", step.Type, known.Steps)
	}
	for i, c := range e.Checks {
		check(e.place("func", i), "metric", c.Func, known.Metrics)
		check(e.place("result", i)+".type", "getter", c.Result.Type, known.Getters)
		if c.Expected != nil {
			check(e.place("expected", i)+".type", "getter", c.Expected.Type, known.Getters)
		}
	}
	return errors.Join(errs...)
}
