package external

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/metric"
)

func TestOnlyAScoreIsAVerdict(t *testing.T) {
	for _, output := range []string{
		"", "1", "null", "{}", "ok", `{"score": null}`, `{"score": "1"}`, `{"score": true}`, `{"score": 1.5}`, `{"score": -1}`,
		`{"score": NaN}`, `{"score": 1} {"score": 0}`, "debug\n" + `{"score": 1}`,
	} {
		_, err := parseVerdict([]byte(output))
		assert.ErrorContains(t, err, "want one object", output)
	}
	v, err := parseVerdict([]byte("\uFEFF{\"score\": 0}\r\n"))
	require.NoError(t, err)
	assert.NotEmpty(t, v.Reason, "a 0 with no reason would be taken for a bug")
}

func TestTheCommandGetsPlainJSON(t *testing.T) {
	m, err := Metric(`sh -c 'cat >&2; exit 1'`, time.Minute)
	require.NoError(t, err)
	_, err = m.Score(t.Context(), metric.Input{Result: []any{metric.File("/a b"), math.NaN(), "$(x)"}, Options: map[string]any{}})
	assert.ErrorContains(t, err, `{"expected":null,"options":{},"result":["/a b",null,"$(x)"]}`)

	_, err = Metric("./no-such-program", time.Minute)
	assert.ErrorContains(t, err, "no-such-program")
}

func TestAChildThatHoldsTheOutputOpenIsNotWaitedFor(t *testing.T) {
	m, err := Metric(`sh -c 'sleep 600 & echo "{\"score\": 1}"'`, time.Minute)
	require.NoError(t, err)
	v, err := m.Score(t.Context(), metric.Input{Result: string(make([]byte, 1<<20))})
	require.NoError(t, err)
	assert.Equal(t, 1.0, v.Score)
}
