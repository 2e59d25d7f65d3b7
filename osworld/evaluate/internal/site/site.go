// Package site has bench's own getters and metric for a task's site.
package site

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
	"bench/osworld/internal/param"
	"bench/osworld/machine"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"requests_match": judge.Refusing(judge.Positional(requestsMatch), func(rules any, _ map[string]any) []string {
		if _, err := parseRule(rules); rules != nil && err != nil {
			return []string{err.Error()}
		}
		return nil
	}),
}

// A matcher picks requests. What it leaves out matches anything.
type matcher struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	// Form gives, for a field, one of its values or the list of them all.
	Form map[string]param.Texts `json:"form"`
	// Count is the exact number of requests. Without it, any but none will do.
	Count *int `json:"count"`
}

// UnmarshalJSON refuses unknown keys: a misspelled one would match every request.
func (m *matcher) UnmarshalJSON(data []byte) error { return param.Strict(data, m) }

type rule struct {
	Include []matcher `json:"include"`
	Exclude []matcher `json:"exclude"`
}

func parseRule(rules any) (r rule, err error) {
	data, err := json.Marshal(rules)
	if err == nil {
		err = param.Strict(data, &r)
	}
	if err == nil && len(r.Include)+len(r.Exclude) == 0 {
		err = errors.New(`a rule with nothing under "include" or "exclude"`)
	}
	return r, err
}

func (m matcher) matches(r machine.Request) bool {
	for name, want := range m.Form {
		if want.List && !slices.Equal(slices.Sorted(slices.Values(want.Items)), slices.Sorted(slices.Values(r.Form[name]))) ||
			!want.List && !slices.Contains(r.Form[name], want.Items[0]) {
			return false
		}
	}
	return (m.Method == "" || strings.EqualFold(m.Method, r.Method)) && (m.Path == "" || m.Path == r.Path)
}

// count returns how many requests match, and whether that meets m.
func (m matcher) count(log []machine.Request) (n int, met bool) {
	for _, r := range log {
		if m.matches(r) {
			n++
		}
	}
	return n, m.Count == nil && n > 0 || m.Count != nil && n == *m.Count
}

func (m matcher) String() string {
	form := url.Values{}
	for name, want := range m.Form {
		form[name] = want.Items
	}
	text := describe(machine.Request{Method: m.Method, Path: m.Path, Form: form})
	if m.Count != nil {
		return fmt.Sprintf("%d of %s", *m.Count, text)
	}
	return text
}

func describe(r machine.Request) string {
	parts := []string{r.Method, r.Path}
	for _, name := range py.Keys(r.Form) {
		parts = append(parts, name+"="+strings.Join(r.Form[name], ","))
	}
	return fmt.Sprintf("%.200q", cmp.Or(strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " "), "any request"))
}

// requestsMatch gives 1 if the log meets every matcher to include, and none to exclude.
func requestsMatch(in metric.Input) (metric.Verdict, error) {
	rule, err := parseRule(in.Expected)
	if err != nil {
		return metric.Verdict{}, err
	}
	var log []machine.Request
	if data, err := json.Marshal(in.Result); err != nil || in.Result == nil || json.Unmarshal(data, &log) != nil {
		return metric.Verdict{}, fmt.Errorf("want the list that fixture_requests gives, got %s", py.Brief(in.Result))
	}
	for _, m := range rule.Include {
		if n, met := m.count(log); !met && n > 0 {
			return metric.Fail("want %v, got %d", m, n), nil
		} else if !met {
			return metric.Fail("want %v, got %s", m, closest(m, log)), nil
		}
	}
	for _, m := range rule.Exclude {
		if n, met := m.count(log); met {
			return metric.Fail("want anything but %v, got %d", m, n), nil
		}
	}
	if len(rule.Include) == 0 {
		return metric.Pass("got no request that is excluded, among %d", len(log)), nil
	}
	var found []string
	for _, request := range rule.Include {
		found = append(found, fmt.Sprint(request))
	}
	return metric.Pass("want and got %s", strings.Join(found, ", and ")), nil
}

// closest describes the last request that m would match but for its form, or else for its path too.
func closest(m matcher, log []machine.Request) string {
	for _, loose := range []matcher{{Method: m.Method, Path: m.Path}, {Method: m.Method}} {
		for _, r := range slices.Backward(log) {
			if loose.matches(r) {
				return describe(r)
			}
		}
	}
	return "none"
}
