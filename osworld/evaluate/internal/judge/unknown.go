package judge

import (
	"context"
	"errors"
	"slices"

	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// Positional makes a metric of a function that takes no options in OSWorld, where
// any option is therefore an error.
func Positional(score func(metric.Input) (metric.Verdict, error)) metric.Metric {
	return Only(Plain(score))
}

// Only limits m to the named options, for a metric on which OSWorld raises an
// exception when it is given any other.
func Only(m metric.Metric, known ...string) metric.Metric {
	return Refusing(m, func(_ any, options map[string]any) (unknown []string) {
		for _, key := range py.Keys(options) {
			if !slices.Contains(known, key) {
				unknown = append(unknown, "option "+key)
			}
		}
		return unknown
	})
}

// Types limits m to rules whose "type" is one of known.
func Types(m metric.Metric, known ...string) metric.Metric {
	return Refusing(m, func(rules any, _ map[string]any) []string {
		if kind, err := py.Item(rules, "type"); err == nil && !slices.Contains(known, py.Str(kind)) {
			return []string{"rule type " + py.Str(kind)}
		}
		return nil
	})
}

// ZeroUnlessType fails rules whose "type" is not one of known, for a metric in
// which OSWorld does that instead of raising an exception.
func ZeroUnlessType(m metric.Metric, known ...string) metric.Metric {
	score := m.Score
	m.Score = func(ctx context.Context, in metric.Input) (metric.Verdict, error) {
		if kind, err := py.Item(in.Expected, "type"); err == nil && !slices.Contains(known, py.Str(kind)) {
			return TaskFault("want a rule whose type is one of %s, got %s", py.Brief(known), py.Brief(kind)), nil
		}
		return score(ctx, in)
	}
	return m
}

// ZeroIfTaskFails turns m's errors into 0 with a warning, for a metric in which
// OSWorld scores a bad rule or expected file so. If causes are given, only those count.
func ZeroIfTaskFails(m metric.Metric, causes ...error) metric.Metric {
	score := m.Score
	m.Score = func(ctx context.Context, in metric.Input) (metric.Verdict, error) {
		v, err := score(ctx, in)
		if err == nil || len(causes) > 0 && !slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) }) {
			return v, err
		}
		return TaskFault("%v", err), nil
	}
	return m
}

// Refusing adds to what m's Unknown reports.
func Refusing(m metric.Metric, more func(rules any, options map[string]any) []string) metric.Metric {
	before := m.Unknown
	m.Unknown = func(rules any, options map[string]any) []string {
		if before == nil {
			return more(rules, options)
		}
		return append(before(rules, options), more(rules, options)...)
	}
	return m
}
