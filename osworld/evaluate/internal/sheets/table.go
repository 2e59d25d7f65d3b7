package sheets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/officexml"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/internal/xlsx"
	"bench/osworld/evaluate/metric"
)

type element = officexml.Element

// A ruleType is one of the kinds of rule that compare_table takes.
type ruleType struct {
	// check is given the sheets that the rule names: a is the first or only one, b the second.
	check func(r rule, a, b target) (metric.Verdict, error)
	// sheets are the keys that name them, and keys the rule's others.
	sheets, keys []string
}

var one, two = []string{"sheet_idx"}, []string{"sheet_idx0", "sheet_idx1"}

var ruleTypes = map[string]ruleType{
	"chart":           {charts, two, []string{"chart_props"}},
	"check_cell":      {checkCell, one, []string{"coordinate", "props"}},
	"col_props":       {columnProps, two, []string{"props"}},
	"data_validation": {validations, one, []string{"dv_props"}},
	"filter":          {filters, two, nil},
	"freeze":          {freeze, two, nil},
	"pivot_table":     {pivots, two, []string{"pivot_props"}},
	"row_props":       {rowProps, two, []string{"props"}},
	"sheet_data":      {sheetData, two, []string{"precision", "ignore_case"}}, // ignore_case serves only a warning.
	"sheet_fuzzy":     {sheetFuzzy, two, []string{"rules"}},
	"sheet_name":      {sheetNames, nil, nil},
	"sheet_print":     {sheetPrint, two, []string{"ignore_case"}},
	"sparkline":       {sparklines, two, nil},
	"style":           {styles, two, []string{"props"}},
	"zoom":            {zoom, one, []string{"method", "ref"}},
}

// A rule is one entry of the option "rules", with the workbooks that it is about.
type rule struct {
	*judge.Rules
	ctx    context.Context
	fields any
	// want is nil for a task with no expected workbook.
	got, want *xlsx.Book
}

// names returns an optional list of names.
func (r rule) names(key string) []string { return r.Default(key, []any{}).Texts(key) }

// compareTable passes a workbook that meets every rule, and stops at the first that it fails.
func compareTable(ctx context.Context, in metric.Input) (metric.Verdict, error) {
	got, err := judge.Read(in.Result, xlsx.Open)
	if err != nil {
		return metric.Fail("%v", err), nil
	}
	var want *xlsx.Book
	if in.Expected != nil {
		if want, err = judge.Gold(in.Expected, xlsx.Open); err != nil {
			return metric.Verdict{}, err
		}
	}
	rules, err := judge.Get[[]any](in.Options, "rules")
	if err != nil {
		return metric.Verdict{}, fmt.Errorf(`the option "rules": %w`, err)
	}
	var reasons, warnings []string
	for i, fields := range rules {
		v, err := judge.Settle(rule{judge.RulesOf(fields), ctx, fields, got, want}.apply())
		if ctx.Err() != nil {
			return metric.Verdict{}, ctx.Err()
		} else if err != nil {
			return metric.Verdict{}, fmt.Errorf("rule %d: %w", i+1, err)
		}
		if v.Score == 0 {
			return v, nil
		}
		reasons, warnings = append(reasons, v.Reason), append(warnings, v.Warnings...)
	}
	if len(reasons) == 0 || len(reasons) > 3 {
		reasons = []string{fmt.Sprintf("all %d rules are met", len(reasons))}
	}
	return metric.Verdict{Score: 1, Reason: strings.Join(reasons, "; "), Warnings: slices.Compact(warnings)}, nil
}

func (r rule) apply() (metric.Verdict, error) {
	kind, ok := ruleTypes[r.Text("type")]
	if !ok {
		return metric.Verdict{}, fmt.Errorf("there is no rule type %s", py.Brief(r.Value("type")))
	}
	var targets [2]target
	for i, key := range kind.sheets {
		var err error
		targets[i], err = r.target(r.Value(key))
		r.Check(key, err)
	}
	if r.Err != nil {
		return metric.Verdict{}, r.Err
	}
	v, err := kind.check(r, targets[0], targets[1])
	if r.Err != nil {
		return metric.Verdict{}, r.Err
	}
	for _, word := range unread(kind, r.fields) {
		v = v.Warn("a rule has %s, which OSWorld does not read", py.Brief(word))
	}
	return v, err
}

// A target is a sheet that a rule names. Sheet is nil if the workbook lacks it.
type target struct {
	*xlsx.Sheet
	judge.Side
	book *xlsx.Book
	// name is "" for a position past the last sheet.
	name, asked string
}

// target reads a position in the result, or a text such as "RI0" or "ENSheet1":
// R for the result or E for the expected, then I and an index or N and a name.
func (r rule) target(spec any) (target, error) {
	text := py.Str(spec)
	if _, ok := spec.(int64); ok {
		text = "RI" + text
	}
	if len(text) < 2 || !slices.Contains([]string{"RI", "RN", "EI", "EN"}, text[:2]) {
		return target{}, fmt.Errorf("want a number, or a text that starts with RI, RN, EI or EN, got %s", py.Brief(spec))
	}
	t := target{Side: judge.Result, book: r.got, name: text[2:], asked: py.Brief(text[2:])}
	if text[0] == 'E' {
		t.Side, t.book = judge.Expected, r.want
	}
	if t.book == nil {
		return t, errors.New("the rule names an expected workbook, and the task has none")
	}
	if text[1] == 'I' {
		t.name, t.asked = "", "at index "+text[2:]
		if i, err := strconv.ParseInt(text[2:], 10, 64); err == nil {
			t.name, _ = judge.Get[string](py.List(t.book.Names()), i)
		}
	}
	t.Sheet = t.book.Sheet(t.name)
	return t, nil
}

// String names the sheet for a reason.
func (t target) String() string {
	if t.name == "" {
		return "the sheet " + t.asked
	}
	quoted := py.Brief(t.name)
	if quoted == "'"+t.name+"'" && !strings.Contains(t.name, " ") {
		return t.name
	}
	return quoted
}

func (t target) cell(r xlsx.Ref) string { return t.String() + "!" + r.String() }

func (t target) errMissing() error {
	return fmt.Errorf("want a sheet %s, got %s", t.asked, py.Brief(t.book.Names()))
}

// present is for the rules that need their sheets: OSWorld gives 0 if the first
// is missing, and raises if the second is. It passes if all are there.
func present(first target, others ...target) (metric.Verdict, error) {
	if first.Sheet == nil {
		return metric.Fail("%v", first.errMissing()), nil
	}
	for _, t := range others {
		if t.Sheet == nil {
			return metric.Verdict{}, t.Blame(t.errMissing())
		}
	}
	return metric.Pass("the sheets are there"), nil
}

// readBoth reads the same thing from two sheets. A missing sheet gives the zero value.
func readBoth[T any](a, b target, read func(target) (T, error)) (got, want T, err error) {
	if a.Sheet != nil {
		if got, err = read(a); err != nil {
			return got, want, a.Blame(fmt.Errorf("%s: %w", a, err))
		}
	}
	if b.Sheet != nil {
		if want, err = read(b); err != nil {
			return got, want, b.Blame(fmt.Errorf("%s: %w", b, err))
		}
	}
	return got, want, nil
}

// facts are what a rule reads from a sheet, by name. A value may be more facts.
type facts = map[string]any

// sameFacts compares what was read from the sheet a with what is wanted.
func sameFacts(a target, subject string, got, want facts) metric.Verdict {
	if py.Equal(got, want) {
		return metric.Pass("%s has the expected %s", a, subject)
	} else if a.Sheet == nil {
		return metric.Fail("%v", a.errMissing())
	}
	return metric.Fail("%s, %s: %s", a, subject, firstDifference(got, want))
}

func firstDifference(got, want facts) string {
	var missing, extra []string
	for _, key := range py.Keys(want) {
		value, ok := got[key]
		a, aIsFacts := value.(facts)
		b, bIsFacts := want[key].(facts)
		switch {
		case !ok:
			missing = append(missing, key)
		case py.Equal(value, want[key]):
		case aIsFacts && bIsFacts:
			return py.Brief(key) + ": " + firstDifference(a, b)
		default:
			return fmt.Sprintf("%s: want %s, got %s", py.Brief(key), py.Brief(want[key]), py.Brief(value))
		}
	}
	for _, key := range py.Keys(got) {
		if _, ok := want[key]; !ok {
			extra = append(extra, key)
		}
	}
	list := func(keys []string) string {
		if len(keys) == 0 {
			return "no such one"
		}
		return py.Brief(keys[0])
	}
	return fmt.Sprintf("want %s, got %s", list(missing), list(extra))
}

// An attribute's value as openpyxl types it is nil where the attribute is absent.

func textAttr(e *element, name string) any {
	if value, ok := e.Lookup(name); ok {
		return value
	}
	return nil
}

func flagAttr(e *element, name string) any {
	if value, ok := e.Lookup(name); ok {
		return xlsx.IsTrue(value)
	}
	return nil
}

// wordAttr is for an attribute in which "none" stands for nothing.
func wordAttr(e *element, name string) any {
	if e.Attr(name) == "none" {
		return nil
	}
	return textAttr(e, name)
}

func numberOrNil(text string) any {
	if n, err := py.Float(text); err == nil {
		return n
	}
	return nil
}

// intAttr is 0 for an attribute that is absent.
func intAttr(e *element, name string) int {
	n, _ := py.Float(e.Attr(name))
	return int(n)
}

// set gives a list in which order and repeats play no part.
func set(items []string) []any {
	return py.List(slices.Compact(slices.Sorted(slices.Values(items))))
}
