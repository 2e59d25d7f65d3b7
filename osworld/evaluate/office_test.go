package evaluate

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/internal/documents"
	"bench/osworld/evaluate/internal/libreoffice"
	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/internal/sheets"
	"bench/osworld/evaluate/internal/slides"
	"bench/osworld/evaluate/metric"
	"bench/tasks"
)

func TestNoOfficeTaskHasAnUnknownOption(t *testing.T) {
	office := metric.Set{}
	for _, set := range []metric.Set{documents.Metrics, libreoffice.Metrics, sheets.Metrics, slides.Metrics} {
		maps.Copy(office, set)
	}
	all, err := (&tasks.Library{OSWorld: metrictest.SharedPath(t, "osworld")}).Select(t.Context(), "all", "windows")
	require.NoError(t, err)
	checked := 0
	for _, task := range all {
		for _, check := range task.Evaluator.Checks {
			if m := office[check.Func]; m.Unknown != nil && check.Options != nil {
				options, _ := metrictest.JSON(string(check.Options)).(map[string]any)
				assert.Empty(t, m.Unknown(nil, options), task.Name)
				checked++
			}
		}
	}
	assert.NotZero(t, checked)
}
