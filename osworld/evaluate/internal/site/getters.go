package site

import (
	"context"
	"encoding/json"
	"errors"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/machine"
)

// Getters are this package's getters.
var Getters = getter.Set{"fixture_requests": getter.Plain(fixtureRequests)}

// fixtureRequests gives a list of {"method", "path", "form": {name: [value]}}.
var fixtureRequests = getter.Getter{
	Needs:   getter.Can(machine.CanSite),
	Offline: true,
	Get: func(_ context.Context, s *getter.State) (any, error) {
		if s.Requests == nil {
			return nil, errors.New(`the task has no site: name its folder in "bench": {"site": ...}`)
		}
		return plain(append([]machine.Request{}, s.Requests()...))
	},
}

// plain returns v as Python would read its JSON.
func plain(v any) (any, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return py.ParseJSON(data)
}
