package sheets

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"bench/osworld/evaluate/internal/frame"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/internal/xlsx"
	"bench/osworld/evaluate/metric"
)

var fuzzyKeys = []string{"range", "type", "threshold", "ignore_case", "ignore_chars", "trim_leadings", "trim_trailings", "normalization"}

var fuzzyTests = map[string]func(got, want string, threshold float64) bool{
	"exact_match": func(got, want string, _ float64) bool { return got == want },
	"fuzzy_match": func(got, want string, threshold float64) bool { return py.Ratio(got, want) >= threshold },
	"included_by": func(got, want string, _ float64) bool { return strings.Contains(want, got) },
	"includes":    func(got, want string, _ float64) bool { return strings.Contains(got, want) },
}

// A fuzzyRule compares, as text, the cells of some ranges in two sheets.
type fuzzyRule struct {
	ranges                     []xlsx.Range
	test                       string
	threshold                  float64
	replacements               [][2]string
	leading, trailing, ignored string
	lower                      bool
}

// rangesOf reads ranges from a text, or from a list of texts.
func rangesOf(v any) ([]xlsx.Range, error) {
	if text, ok := v.(string); ok {
		return xlsx.ParseRanges(text)
	}
	texts, err := judge.Column(v)
	if err != nil {
		return nil, err
	}
	return xlsx.ParseRanges(strings.Join(texts, " "))
}

func parseFuzzy(fields any) (fuzzyRule, error) {
	r := judge.RulesOf(fields)
	optional := func(key string) string { return r.Default(key, "").Text(key) }
	f := fuzzyRule{
		test: r.Text("type"), threshold: r.Default("threshold", 85.0).Number("threshold"), lower: r.Flag("ignore_case"),
		leading: optional("trim_leadings"), trailing: optional("trim_trailings"), ignored: optional("ignore_chars"),
	}
	if fuzzyTests[f.test] == nil {
		r.Check("type", errors.New("want one of "+strings.Join(py.Keys(fuzzyTests), ", ")))
	}
	var err error
	f.ranges, err = rangesOf(r.Value("range"))
	r.Check("range", err)
	for _, pair := range r.Default("normalization", []any{}).List("normalization") {
		from, errFrom := judge.Get[string](pair, int64(0))
		to, errTo := judge.Get[string](pair, int64(1))
		r.Check("normalization", cmp.Or(errFrom, errTo))
		f.replacements = append(f.replacements, [2]string{from, to})
	}
	return f, r.Err
}

func (f fuzzyRule) prepare(value any) string {
	text := py.Str(value)
	for _, pair := range f.replacements {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	text = strings.Map(func(r rune) rune {
		if strings.ContainsRune(f.ignored, r) {
			return -1
		}
		return r
	}, strings.TrimRight(strings.TrimLeft(text, f.leading), f.trailing))
	if f.lower {
		return py.Lower(text)
	}
	return text
}

func sheetFuzzy(r rule, a, b target) (metric.Verdict, error) {
	verdict := metric.Pass("%s matches in the given ranges", a)
	for _, fields := range r.List("rules") {
		f, err := parseFuzzy(fields)
		if err != nil {
			return metric.Verdict{}, err
		}
		for _, area := range f.ranges {
			for ref := range area.Refs() {
				v, err := f.compare(a, b, ref)
				if err := cmp.Or(err, r.ctx.Err()); err != nil || v.Score == 0 {
					return warnOfWrongPart(v, a, b), err
				} else if len(verdict.Warnings) == 0 {
					verdict.Warnings = v.Warnings
				}
			}
		}
	}
	return warnOfWrongPart(verdict, a, b), nil
}

func (f fuzzyRule) compare(a, b target, ref xlsx.Ref) (metric.Verdict, error) {
	got, errGot := a.stored(ref)
	want, errWant := b.stored(ref)
	if err := cmp.Or(a.Blame(errGot), b.Blame(errWant)); err != nil {
		return metric.Verdict{}, err
	}
	if !fuzzyTests[f.test](f.prepare(got), f.prepare(want), f.threshold) {
		return f.mismatch(a, ref, got, want), nil
	}
	v := metric.Verdict{Score: 1}
	if (got == nil || want == nil) && a.Sheet != nil && b.Sheet != nil {
		if x, y := a.At(ref).Value, b.At(ref).Value; cmp.Or(x, any("")) != cmp.Or(y, any("")) {
			v = v.Warn("%s: want %s, got %s, but OSWorld reads empty cells, booleans and some rich text as the word None",
				a.cell(ref), frame.Show(y), frame.Show(x))
		}
	}
	return v, nil
}

func (f fuzzyRule) mismatch(a target, ref xlsx.Ref, got, want any) metric.Verdict {
	if a.Sheet == nil {
		return metric.Fail("%v", a.errMissing())
	}
	test := f.test
	if test == "fuzzy_match" {
		test = fmt.Sprintf("%.1f%% alike, under %g%%", py.Ratio(f.prepare(got), f.prepare(want)), f.threshold)
	}
	v := metric.Fail("%s: want %s, got %s (%s)", a.cell(ref), frame.Show(want), frame.Show(got), test)
	if _, ok := got.(xlsx.Markup); ok {
		v = v.Warn("OSWorld reads a text that keeps its outer spaces as a dictionary of XML attributes")
	}
	for _, pair := range f.replacements {
		if strings.Contains(pair[1], pair[0]) && strings.Contains(py.Str(got), pair[1]) != strings.Contains(py.Str(want), pair[1]) {
			return v.Warn("OSWorld also replaces %s inside %s itself", py.Brief(pair[0]), py.Brief(pair[1]))
		}
	}
	return v
}
