package evaluate

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
	"bench/tasks"
)

func TestSharedCases(t *testing.T) {
	metrictest.Shared(t, Metrics(), "apps/*", "images/*", "sheets/pdf-pages")
}

func TestEveryMetricAndOptionOfOSWorldsTasksIsKnown(t *testing.T) {
	library := tasks.Library{OSWorld: metrictest.SharedPath(t, "osworld")}
	list, err := library.Select(t.Context(), "all", "windows")
	require.NoError(t, err)
	require.Len(t, list, 418)
	all := Metrics()
	for _, task := range list {
		for _, check := range task.Evaluator.Checks {
			require.NotNil(t, all[check.Func].Score, check.Func)
			if unknown := all[check.Func].Unknown; unknown != nil {
				options, _ := py.ParseJSON(check.Options)
				fields, _ := options.(map[string]any)
				assert.Empty(t, unknown(nil, fields), check.Func)
			}
		}
	}
}

func TestNoNameIsInTwoSets(t *testing.T) {
	total := 0
	for _, set := range metricSets {
		total += len(set)
	}
	assert.Len(t, Metrics(), total)
	total = 0
	for _, set := range getterSets {
		total += len(set)
	}
	assert.Len(t, GetterNames(), total)
}

func TestABugInAMetricIsAnError(t *testing.T) {
	_, err := recoverPanic("broken", func(context.Context, metric.Input) (metric.Verdict, error) {
		panic("out of range")
	})(t.Context(), metric.Input{})
	assert.ErrorContains(t, err, "stopped the metric broken: out of range")

	_, err = recoverPanic("broken", func(context.Context, metric.Input) (metric.Verdict, error) {
		return metric.Scored(math.NaN(), "0/0"), nil
	})(t.Context(), metric.Input{})
	assert.ErrorContains(t, err, "gave NaN")
}

func TestAMetricThatIgnoresItsDeadlineIsAbandoned(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := withDeadline(func(context.Context, metric.Input) (metric.Verdict, error) {
		cancel()
		<-t.Context().Done()
		return metric.Pass("too late"), nil
	})(ctx, metric.Input{})
	assert.ErrorIs(t, err, metric.ErrAbandoned)
}

func TestNoMetricIgnoresAnOptionInSilence(t *testing.T) {
	options := map[string]any{"misspelt": true}
	for name, m := range Metrics() {
		if name == "compare_archive" || m.Unknown != nil && len(m.Unknown(nil, options)) > 0 {
			continue // the first hands its options to the metric for its members
		}
		v, _ := m.Score(t.Context(), metric.Input{Options: options})
		assert.Contains(t, strings.Join(v.Warnings, " "), "'misspelt'", name)
	}
}
