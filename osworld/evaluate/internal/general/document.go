package general

import (
	"errors"
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// documentValues tests the values at paths of keys in a JSON or YAML file.
func documentValues(in metric.Input) (metric.Verdict, error) {
	read := bounded.ReadJSON
	if py.Truth(in.Options["is_yaml"]) {
		read = readYAML
	}
	rules := judge.RulesOf(in.Expected).Default("expect", []any{}).Default("unexpect", []any{})
	document, err := judge.Read(in.Result, read)
	if err != nil {
		return metric.Fail("%v", err), rules.Err
	}
	var reasons []string
	for _, kind := range []string{"expect", "unexpect"} {
		for _, rule := range rules.List(kind) {
			fields := judge.RulesOf(rule)
			path := fields.List("key")
			value, err := py.Item(document, path...)
			if fields.Err != nil || err != nil && (kind == "expect" || errors.Is(err, py.ErrIndex)) {
				return metric.Fail("%s: want %s, got nothing", py.Brief(path), py.DescribeRule(rule)), fields.Err
			}
			v, err := judge.Match(py.Brief(path), value, rule, kind == "expect")
			if v.Score == 0 {
				return v, err
			}
			reasons = append(reasons, v.Reason)
		}
	}
	if len(reasons) == 0 {
		return metric.Pass("want a readable file, got one"), rules.Err
	}
	return metric.Pass("%s", strings.Join(reasons, "; ")), rules.Err
}
