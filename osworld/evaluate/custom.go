package evaluate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"bench/osworld/evaluate/internal/external"
	"bench/osworld/evaluate/metric"
	"bench/osworld/machine"
	"bench/tasks"
)

// Custom holds the user's own metrics. Its methods are this package's functions with
// those added.
type Custom metric.Set

// NewCustom reads the values of --metric. Each command gets limit for one check.
func NewCustom(flags []string, limit time.Duration) (Custom, error) {
	if limit >= metricLimit {
		return nil, fmt.Errorf("--metric-timeout must be under %v, and is %v", metricLimit, limit)
	}
	c := Custom{}
	for _, flag := range flags {
		name, command, _ := strings.Cut(flag, "=")
		_, repeated := c[name]
		switch {
		case name == "" || strings.ContainsAny(name, " \t") || command == "":
			return nil, fmt.Errorf(`--metric %q: want NAME=COMMAND, such as "stock_matches=python3 check.py"`, flag)
		case repeated:
			return nil, fmt.Errorf("--metric %s is given twice; leave one out", name)
		case name == "infeasible" || standard().metrics[name].Score != nil:
			return nil, fmt.Errorf(`--metric %s: bench has a metric of that name; choose another, and put it in the task's "func"`, name)
		}
		var err error
		if c[name], err = external.Metric(command, limit); err != nil {
			return nil, fmt.Errorf("--metric %s: %w", name, err)
		}
	}
	return c, nil
}

func (c Custom) library() library {
	l := standard()
	if len(c) > 0 {
		l.metrics = maps.Clone(l.metrics)
		maps.Copy(l.metrics, c)
	}
	return l
}

// Names is [MetricNames] with the user's metrics.
func (c Custom) Names() []string { return slices.Sorted(maps.Keys(c.library().metrics)) }

// Collect is [Collect] with the user's metrics.
func (c Custom) Collect(ctx context.Context, r *machine.Rig, t *tasks.Task, gaveUp bool) (*Evidence, error) {
	return c.library().collect(ctx, r, t, gaveUp)
}

// Judge is [Judge] with the user's metrics.
func (c Custom) Judge(ctx context.Context, t *tasks.Task, evidence *Evidence, dir string) (Result, error) {
	return c.library().judge(ctx, t, evidence, dir)
}
