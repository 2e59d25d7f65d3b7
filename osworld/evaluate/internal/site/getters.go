package site

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/machine"
)

// Getters are this package's getters.
var Getters = getter.Set{"fixture_requests": getter.Plain(fixtureRequests), "site_response": siteResponse}

// fixtureRequests gives a list of {"method", "path", "form": {name: [value]}}.
var fixtureRequests = getter.Getter{
	Needs:   getter.Can(machine.CanSite),
	Offline: true,
	Get: func(_ context.Context, s *getter.State) (any, error) {
		if s.Requests == nil {
			return nil, errors.New(`the task has no site: name its folder in "bench": {"site": ...}, or give --site URL`)
		}
		return plain(append([]machine.Request{}, s.Requests()...))
	},
}

// siteResponse gives what a running application answers to a GET: parsed if it is
// JSON, and else as text.
func siteResponse(config json.RawMessage) (getter.Getter, error) {
	var c struct{ Path string }
	if err := json.Unmarshal(config, &c); err != nil || !strings.HasPrefix(c.Path, "/") {
		return getter.Getter{}, errors.New(`want a "path" that starts with /`)
	}
	return getter.Getter{Needs: getter.Can(machine.CanSite), Get: func(ctx context.Context, s *getter.State) (any, error) {
		if s.SiteGet == nil {
			return nil, errors.New("there is no application to ask; give --site URL")
		}
		body, err := s.SiteGet(ctx, c.Path)
		if err != nil || !json.Valid(body) {
			return string(body), err
		}
		return py.ParseJSON(body)
	}}, nil
}

// plain returns v as Python would read its JSON.
func plain(v any) (any, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return py.ParseJSON(data)
}
