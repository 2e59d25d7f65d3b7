package site

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
)

func TestRequestsMatch(t *testing.T) {
	log := metrictest.JSON(`[{"method": "GET", "path": "/"},
		{"method": "POST", "path": "/buy", "form": {"item": ["red"], "extra": ["lid", "box"]}},
		{"method": "POST", "path": "/buy", "form": {"item": ["red"]}}]`)
	for _, c := range []struct {
		rule   string
		score  float64
		reason string
	}{
		{`{"include": [{"method": "post", "form": {"extra": "box"}}]}`, 1, `want and got "post extra=box"`},
		{`{"include": [{"form": {"extra": ["box", "lid"]}, "count": 1}]}`, 1, `want and got 1 of "extra=box,lid"`},
		{`{"include": [{"form": {"extra": ["box"]}}]}`, 0, `want "extra=box", got "POST /buy item=red"`},
		{`{"include": [{"path": "/buy", "form": {"item": "Red"}}]}`, 0, `want "/buy item=Red", got "POST /buy item=red"`},
		{`{"include": [{"method": "POST", "count": 1}]}`, 0, `want 1 of "POST", got 2`},
		{`{"include": [{"method": "PUT"}]}`, 0, `want "PUT", got none`},
		{`{"include": [{"method": "PUT", "count": 0}]}`, 1, `want and got 0 of "PUT"`},
		{`{"include": [{"path": "/"}], "exclude": [{"path": "/buy"}]}`, 0, `want anything but "/buy", got 2`},
		{`{"exclude": [{"path": "/pay"}]}`, 1, `got no request that is excluded, among 3`},
	} {
		verdict, err := requestsMatch(metric.Input{Result: log, Expected: metrictest.JSON(c.rule)})
		require.NoError(t, err)
		assert.Equal(t, metric.Verdict{Score: c.score, Reason: c.reason}, verdict)
	}
}

func TestARuleThatCannotFailIsRefused(t *testing.T) {
	for rule, want := range map[string]string{
		`{}`:                           "nothing under",
		`{"includes": [{}]}`:           `unknown parameter "includes"`,
		`{"include": [{"url": "/a"}]}`: `unknown parameter "url"`,
	} {
		unknown := Metrics["requests_match"].Unknown(metrictest.JSON(rule), nil)
		require.Len(t, unknown, 1, rule)
		assert.Contains(t, unknown[0], want)
	}
}
