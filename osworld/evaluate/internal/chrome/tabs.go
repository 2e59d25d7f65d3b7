package chrome

import (
	"slices"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

const otherSite = "OSWorld takes %s for %s, because it drops the public suffix and the port"

// tabURL returns the address in a getter's result, which is that address or an
// object that holds it.
func tabURL(result any) (string, bool) {
	if tab, ok := result.(map[string]any); ok {
		url, ok := tab["url"].(string)
		return url, ok
	}
	url, _ := result.(string)
	return url, url != ""
}

func activeTab(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Text("url")
	got, ok := tabURL(in.Result)
	if !ok {
		return judge.Want(false, want, in.Result), rules.Err
	}
	v := judge.Want(sameURL(want, got), want, got)
	if v.Score == 1 && !sameSite(want, got) {
		v = v.Warn(otherSite, py.Brief(got), py.Brief(want))
	}
	return v, rules.Err
}

func activeTabAnyQuery(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Text("url")
	got, ok := tabURL(in.Result)
	a, b := py.ParseURL(want), py.ParseURL(got)
	a.Query, b.Query = "", ""
	return judge.If(ok && a.String() == b.String(), "want %s with any query, got %s", py.Brief(want), py.Brief(got)), rules.Err
}

func urlPatterns(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	patterns := rules.Patterns("expected")
	url, ok := tabURL(in.Result)
	if rules.Err != nil || !ok {
		return metric.Fail("want an address, got %s", py.Brief(in.Result)), rules.Err
	}
	return matchAll(url, patterns)
}

func matchAll(url string, patterns []*py.Regexp) (metric.Verdict, error) {
	var sources []string
	for _, re := range patterns {
		if m, err := re.Search(url); m == nil {
			return metric.Fail("want an address matching %s, got %s", py.Brief(re.String()), py.Brief(url)), err
		}
		sources = append(sources, re.String())
	}
	return metric.Pass("want an address matching %s, got %s", py.Brief(sources), py.Brief(url)), nil
}

func searchQuery(in metric.Input) (metric.Verdict, error) {
	pattern, err := judge.Get[string](in.Expected, "expect", "pattern")
	if err != nil {
		return metric.Verdict{}, err
	}
	re, err := py.Compile(pattern)
	if err != nil || !py.Truth(in.Result) {
		return metric.Fail("want an active tab, got none"), err
	}
	url, err := judge.Get[string](in.Result, "url")
	if err != nil {
		return judge.Crash(err), nil
	}
	return matchAll(url, []*py.Regexp{re})
}

func openTabs(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Texts("urls")
	if rules.Err != nil || !py.Truth(in.Result) {
		return metric.Fail("want the tabs %s, got none", py.Brief(want)), rules.Err
	}
	got, err := judge.Column(in.Result, "url")
	if err != nil {
		return judge.Crash(err), nil
	}
	find := func(url string, among []string) int {
		return slices.IndexFunc(among, func(other string) bool { return sameURL(url, other) })
	}
	missing := slices.ContainsFunc(want, func(url string) bool { return find(url, got) < 0 })
	v := judge.Want(len(want) == len(got) && !missing, want, got)
	if v.Score == 0 {
		return v, nil
	}
	for _, url := range got {
		if i := find(url, want); i < 0 {
			v = v.Warn("OSWorld matches the lists one way only, so it overlooks the tab %s", py.Brief(url))
		} else if !sameSite(url, want[i]) {
			v = v.Warn(otherSite, py.Brief(url), py.Brief(want[i]))
		}
	}
	return v, nil
}

func inCart(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	items := rules.List("items")
	content, err := py.Item(in.Result, "content")
	if err != nil {
		return judge.Crash(err), rules.Err
	}
	for _, item := range items {
		if found, err := py.In(item, content); err != nil {
			return judge.Crash(err), nil
		} else if !found {
			return metric.Fail("want %s on the page, got %s", py.Brief(item), py.Brief(content)), nil
		}
	}
	return metric.Pass("want %s on the page, got them all", py.Brief(items)), rules.Err
}
