package chrome

import (
	"fmt"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// largestFont is the size that Chrome's setting "Very large" stands for.
const largestFont = 24

func fontSize(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	got, err := py.Item(in.Result, "default_font_size")
	if err != nil {
		return judge.Crash(fmt.Errorf("want a default font size, got %s", py.Brief(in.Result))), rules.Err
	}
	if rules.Text("type") == "value" {
		want := rules.Value("value")
		return judge.Want(py.Equal(want, got), want, got), rules.Err
	}
	low, high := rules.Number("min"), rules.Number("max")
	size, ok := py.Number(got)
	if !ok {
		return judge.Crash(fmt.Errorf("want a font size, got %s", py.Brief(got))), rules.Err
	}
	v := judge.If(low < size && size < high, "want a font size above %v and below %v, got %v", low, high, size)
	if v.Score == 1 && size < largestFont && high > 10*largestFont {
		v = v.Warn("OSWorld accepts the font size %v, although Chrome's largest is %d", size, largestFont)
	}
	return v, rules.Err
}

func cookieDeleted(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	domains := rules.Texts("domains")
	hosts, err := judge.Column(in.Result, 1)
	if err != nil {
		return judge.Crash(fmt.Errorf("the cookies: %w", err)), rules.Err
	}
	for _, domain := range domains {
		if i := slices.IndexFunc(hosts, func(host string) bool { return sameURL(domain, host) }); i >= 0 {
			return metric.Fail("want no cookie of %s, got one of %s", py.Brief(domain), py.Brief(hosts[i])), nil
		}
	}
	v := metric.Pass("want no cookie of %s, got none among %d", py.Brief(domains), len(hosts))
	if len(hosts) == 0 {
		v = v.Warn("there are no cookies at all, and OSWorld does not check that any was ever set")
	}
	return v, rules.Err
}

func historyDeleted(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	keywords := rules.Texts("keywords")
	urls, err := judge.Column(in.Result, 0)
	if err != nil {
		return judge.Crash(fmt.Errorf("the history: %w", err)), rules.Err
	}
	for _, word := range keywords {
		if i := slices.IndexFunc(urls, func(url string) bool { return strings.Contains(url, word) }); i >= 0 {
			return metric.Fail("want no %s in the history, got %s", py.Brief(word), py.Brief(urls[i])), nil
		}
	}
	v := metric.Pass("want no %s in the history, got none among %d entries", py.Brief(keywords), len(urls))
	if len(urls) == 0 {
		v = v.Warn("the whole history is gone, and OSWorld does not check that other sites were kept")
	}
	return v, rules.Err
}

// formerNames maps the names under which the Web Store has listed an extension to one of them.
var formerNames = map[string]string{"Zoom for Google Chrome": "Zoom Chrome Extension"}

func extensions(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Texts("expected")
	if rules.Err != nil || !py.Truth(in.Result) {
		return metric.Fail("want the extensions %s, got none", py.Brief(want)), rules.Err
	}
	got, err := judge.Column(in.Result)
	if err != nil {
		return judge.Crash(err), nil
	}
	for _, name := range want {
		if !slices.ContainsFunc(got, func(other string) bool {
			return name == other || name != "" && other != "" && (formerNames[name] == other || formerNames[other] == name)
		}) {
			return metric.Fail("want the extension %s, got %s", py.Brief(name), py.Brief(got)), nil
		}
	}
	return judge.Want(true, want, got), nil
}

func shortcut(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	kind := rules.Text("type")
	want := rules.Text(kind)
	prefix, fold := "Name=", py.Lower
	if kind == "exec" {
		prefix, fold = "Exec=", func(s string) string { return s }
	}
	launchers, err := judge.Get[map[string]any](in.Result)
	if err != nil {
		return judge.Crash(fmt.Errorf("the desktop's launchers: %w", err)), rules.Err
	}
	var got []string
	for _, name := range py.Keys(launchers) {
		content := py.Str(launchers[name])
		if strings.Contains(content, prefix+want+"\n") {
			got = append(got, want)
		}
		for line := range strings.SplitSeq(content, "\n") {
			if value, ok := strings.CutPrefix(line, prefix); ok {
				got = append(got, value)
			}
		}
	}
	holds := slices.ContainsFunc(got, func(value string) bool { return strings.Contains(fold(value), fold(want)) })
	within := slices.ContainsFunc(got, func(value string) bool { return strings.Contains(fold(want), fold(value)) })
	v := judge.If(holds || within, "want a launcher with %s, got %s", py.Brief(prefix+want), py.Brief(slices.Compact(got)))
	if within && !holds {
		v = v.Warn("OSWorld accepts a launcher whose %s is any part of the wanted one, even an empty part", kind)
	}
	return v, rules.Err
}
