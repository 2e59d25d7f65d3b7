package site

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"bench/osworld/evaluate/internal/gettertest"
	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/machine"
)

func TestTheRequestLogGetter(t *testing.T) {
	b := gettertest.New(t, nil, Getters)
	_, err := b.Try(t, "fixture_requests", "")
	assert.ErrorContains(t, err, "no site")
	var log []machine.Request
	b.Requests = func() []machine.Request { return log }
	assert.Equal(t, []any{}, b.Get(t, "fixture_requests", ""))
	log = []machine.Request{{Method: "POST", Path: "/buy", Form: map[string][]string{"item": {"mug"}}}}
	assert.Equal(t, metrictest.JSON(`[{"method": "POST", "path": "/buy", "form": {"item": ["mug"]}}]`), b.Get(t, "fixture_requests", ""))
}
