package sheets

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
)

// In five cases OSWorld raises through a fault of the task. They are errors, and no score.
func TestSharedCases(t *testing.T) {
	var faults []string
	set := metric.Set{}
	for name, m := range Metrics {
		set[name] = metric.Metric{Unknown: m.Unknown, Score: func(ctx context.Context, in metric.Input) (metric.Verdict, error) {
			v, err := m.Score(ctx, in)
			if err != nil {
				faults = append(faults, err.Error())
				return judge.Crash(err), nil
			}
			return v, nil
		}}
	}
	metrictest.Shared(t, set, "sheets/*")
	want := []string{"the expected file: want a file", "the expected file: want a sheet", "not a valid zip", "no rule type", "the expected file: Sheet1 as CSV"}
	if assert.Len(t, faults, len(want)) {
		for i, fault := range faults {
			assert.Contains(t, fault, want[i])
		}
	}
}
