package sheets

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"bench/osworld/evaluate/internal/frame"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/internal/xlsx"
	"bench/osworld/evaluate/metric"
)

// checkCell tests one cell's value and style. OSWorld catches every exception
// here: a property that cannot be read is None, and a test that raises fails.
func checkCell(r rule, t, _ target) (metric.Verdict, error) {
	if t.Sheet == nil {
		return present(t)
	}
	ref, err := xlsx.ParseRef(r.Text("coordinate"))
	if err != nil {
		return metric.Verdict{}, err
	}
	t.Touch(ref)
	cell := t.At(ref)
	cell.Covered = t.Covers(ref)
	tests := r.Object("props")
	v := metric.Pass("%s is as wanted", t.cell(ref))
	for _, name := range py.Keys(tests) {
		var got any
		if name == "value" {
			got, _ = t.stored(ref)
		} else if read := styleProps[name]; read != nil {
			got, _ = read(styled{t.Sheet, cell, t.Style(cell)})
		}
		if ok, _ := py.MatchRule(comparedAs(got), tests[name]); !ok {
			v = metric.Fail("%s, %s: want %s, got %s", t.cell(ref), name, py.DescribeRule(tests[name]), frame.Show(got))
			break
		}
	}
	if tests["value"] != nil {
		v = warnOfWrongPart(v, t)
	}
	return v, nil
}

const rangeMethod = "spreadsheet_range"

func ofText(name string) func(*element) any { return func(e *element) any { return textAttr(e, name) } }
func ofWord(name string) func(*element) any { return func(e *element) any { return wordAttr(e, name) } }
func ofFlag(name string) func(*element) any {
	return func(e *element) any { return xlsx.IsTrue(e.Attr(name)) }
}

func ofChild(name string) func(*element) any {
	return func(e *element) any {
		if text := e.Find(name).Text(); text != "" {
			return text
		}
		return nil
	}
}

var validationFields = map[string]func(*element) any{
	"ranges": ofText("sqref"), "sqref": ofText("sqref"), "formula1": ofChild("formula1"), "formula2": ofChild("formula2"),
	"type": ofWord("type"), "operator": ofWord("operator"), "errorStyle": ofWord("errorStyle"), "imeMode": ofWord("imeMode"),
	"allowBlank": ofFlag("allowBlank"), "showDropDown": ofFlag("showDropDown"),
	"showInputMessage": ofFlag("showInputMessage"), "showErrorMessage": ofFlag("showErrorMessage"),
	"error": ofText("error"), "errorTitle": ofText("errorTitle"), "prompt": ofText("prompt"), "promptTitle": ofText("promptTitle"),
}

// validations wants at least as many validations as descriptions, and each of them to fit one.
func validations(r rule, t, _ target) (metric.Verdict, error) {
	if t.Sheet == nil {
		return present(t)
	}
	found, wanted := t.Root.All("dataValidations", "dataValidation"), r.List("dv_props")
	if len(found) < len(wanted) {
		return metric.Fail("%s: want at least %d data validations, got %d", t, len(wanted), len(found)), nil
	}
	for _, e := range found {
		v := metric.Fail("want none")
		for _, tests := range wanted {
			var err error
			v, err = fitsValidation(e, tests)
			if errors.Is(err, py.ErrRule) {
				return v, err
			} else if err != nil {
				return v, t.Blame(fmt.Errorf("%s, data validation: %w", t, err))
			} else if v.Score == 1 {
				break
			}
		}
		if v.Score == 0 {
			v.Reason = fmt.Sprintf("%s, data validation of %s: %s", t, py.Brief(e.Attr("sqref")), v.Reason)
			return v, nil
		}
	}
	return metric.Pass("%s has the wanted data validation", t), nil
}

// fitsValidation lets a test that fails go before one that raises. OSWorld takes
// them in the task's order, in which tasks put a validation's type before its formula.
func fitsValidation(e *element, description any) (metric.Verdict, error) {
	tests, _ := description.(map[string]any)
	var raised error
	for _, name := range py.Keys(tests) {
		read := validationFields[name]
		if read == nil {
			return metric.Verdict{}, fmt.Errorf("%w: a data validation has no %s", py.ErrRule, py.Brief(name))
		}
		var ok, covered bool
		var err error
		if method, _ := py.Item(tests[name], "method"); method == rangeMethod {
			ok, covered, err = betweenRanges(read(e), tests[name])
		} else {
			ok, err = py.MatchRule(read(e), tests[name])
		}
		if err != nil {
			raised = cmp.Or(raised, fmt.Errorf("%s: %w", name, err))
		} else if !ok {
			v := metric.Fail("%s: want %s, got %s", name, py.DescribeRule(tests[name]), py.Brief(read(e)))
			if covered {
				v = v.Warn("the ranges together cover what is wanted, but OSWorld wants a single one to")
			}
			return v, nil
		}
	}
	return metric.Verdict{Score: 1}, raised
}

// betweenRanges wants the value to take in the test's first ranges, and to lie within
// its second. Covered says that it would, if its ranges could share the work.
func betweenRanges(value, test any) (ok, covered bool, err error) {
	var limits [2][]xlsx.Range
	for i := range limits {
		item, errItem := py.Item(test, "ref", int64(i))
		limits[i], err = rangesOf(item)
		if cmp.Or(errItem, err) != nil {
			return false, false, fmt.Errorf("%w: %w", py.ErrRule, cmp.Or(errItem, err))
		}
	}
	got, err := xlsx.ParseRanges(py.Str(value))
	if err != nil || !eachWithin(got, limits[1]) {
		return false, false, err
	}
	short := slices.ContainsFunc(limits[0], func(least xlsx.Range) bool {
		cells := 0
		for _, r := range got {
			cells += r.Overlap(least)
		}
		return cells < least.Size()
	})
	return eachWithin(limits[0], got), !short, nil
}

// eachWithin reports whether every inner range lies in a single outer one.
func eachWithin(inner, outer []xlsx.Range) bool {
	return !slices.ContainsFunc(inner, func(r xlsx.Range) bool {
		return !slices.ContainsFunc(outer, func(o xlsx.Range) bool { return o.Overlap(r) == r.Size() })
	})
}
