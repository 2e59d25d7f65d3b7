package thunderbird

import (
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// folders compares mail folders. OSWorld means to compare their messages, but
// keeps the blank ones instead of dropping them, so only those are counted, and
// its options on status, keys and deletion have nothing to act on.
func folders(in metric.Input) (metric.Verdict, error) {
	results, golds, err := judge.Pairs(in)
	if err != nil {
		return judge.Crash(err), nil
	}
	distinct := judge.RulesOf(in.Options).Default("remove_duplicate", true).Flag("remove_duplicate")
	v := metric.Pass("want the blank messages of %d folders, got the same", len(golds))
	for i := range min(len(results), len(golds)) {
		got, err := judge.Read(results[i], bounded.ReadText)
		if err != nil {
			return judge.Unusable(err), nil
		}
		want, err := judge.Gold(golds[i], bounded.ReadText)
		if err != nil {
			return metric.Verdict{}, err
		}
		if a, b := blankMessages(want, distinct), blankMessages(got, distinct); a != b {
			v = metric.Fail("%s: want %d blank messages, got %d", judge.Name(results[i]), a, b)
			break
		}
	}
	return v.Warn("OSWorld throws away every message that is not blank, so it never compares the mail"), nil
}

func blankMessages(text string, distinct bool) int {
	count := 0
	for message := range strings.SplitSeq(py.Strip(text), "FROM - ") {
		if py.Strip(message) == "" {
			count++
		}
	}
	if distinct {
		return min(count, 1)
	}
	return count
}
