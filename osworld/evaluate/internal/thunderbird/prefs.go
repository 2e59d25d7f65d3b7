package thunderbird

import (
	"fmt"
	"regexp"
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

var prefLine = regexp.MustCompile(`^user_pref\("((?:[^"]|\\")+)", (.+)\);$`)

// preferences tests prefs.js. An expected key counts by its last line, and an
// unexpected value on any line.
func preferences(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected).Default("expect", map[string]any{}).Default("unexpect", map[string]any{})
	expect, unexpect := rules.Object("expect"), rules.Object("unexpect")
	text, err := judge.Read(in.Result, bounded.ReadText)
	if rules.Err != nil || err != nil {
		return judge.Unusable(err), rules.Err
	}
	verdicts := map[string]metric.Verdict{}
	for key, rule := range expect {
		verdicts[key] = metric.Fail("%s: want %s, got nothing", key, py.DescribeRule(rule))
	}
	for line := range strings.Lines(text) {
		m := prefLine.FindStringSubmatch(py.Strip(line))
		if m == nil {
			continue
		}
		key := m[1]
		value, err := py.ParseJSON([]byte(m[2]))
		if err != nil {
			return judge.Crash(fmt.Errorf("%s: want JSON, got %s", py.Brief(key), py.Brief(m[2]))), nil
		}
		rule, wanted := expect[key]
		if !wanted {
			rule = unexpect[key]
			if rule == nil {
				continue
			}
		}
		v, err := judge.Match(key, value, rule, wanted)
		if err != nil || judge.Crashed(v) || !wanted && v.Score == 0 {
			return v, err
		}
		verdicts[key] = v
	}
	reasons := []string{"no unwanted value"}
	for _, key := range py.Keys(verdicts) {
		if verdicts[key].Score == 0 {
			return verdicts[key], nil
		}
		reasons = append(reasons, verdicts[key].Reason)
	}
	return metric.Pass("%s", strings.Join(reasons[min(1, len(verdicts)):], "; ")), nil
}
