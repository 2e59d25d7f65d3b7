package sheets

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/internal/xlsx"
	"bench/osworld/evaluate/metric"
)

func (t target) view() *element { return t.Root.Find("sheetViews", "sheetView") }

// panes describes how a sheet is divided. How far a frozen one is scrolled plays no part.
func (t target) panes() string {
	pane := t.view().Find("pane")
	columns, rows := intAttr(pane, "xSplit"), intAttr(pane, "ySplit")
	switch {
	case pane == nil:
		return "nothing frozen"
	case strings.HasPrefix(pane.Attr("state"), "frozen"):
		return fmt.Sprintf("%d columns and %d rows frozen", columns, rows)
	}
	return fmt.Sprintf("a split at %d, %d that shows %s", columns, rows, py.Brief(pane.Attr("topLeftCell")))
}

func freeze(_ rule, a, b target) (metric.Verdict, error) {
	if v, err := present(a, b); v.Score == 0 {
		return v, err
	}
	return judge.If(a.panes() == b.panes(), "%s: want %s, got %s", a, b.panes(), a.panes()), nil
}

func zoom(r rule, t, _ target) (metric.Verdict, error) {
	if t.Sheet == nil {
		return present(t)
	}
	got := cmp.Or(intAttr(t.view(), "zoomScale"), 100)
	ok, err := py.MatchRule(int64(got), r.fields)
	return judge.If(ok, "%s, zoom: want %s, got %d", t, py.DescribeRule(r.fields), got), err
}

var rowFields = map[string]func(xlsx.Row) any{
	"hidden":       func(r xlsx.Row) any { return r.Hidden },
	"collapsed":    func(r xlsx.Row) any { return r.Collapsed },
	"height":       func(r xlsx.Row) any { return numberOrNil(r.Height) },
	"ht":           func(r xlsx.Row) any { return numberOrNil(r.Height) },
	"outlineLevel": func(r xlsx.Row) any { return numberOrNil(cmp.Or(r.OutlineLevel, "0")) },
}

func ofNumber(name, fallback string) func(*element) any {
	return func(e *element) any { return numberOrNil(e.AttrOr(name, fallback)) }
}

var columnFields = map[string]func(*element) any{
	"hidden": ofFlag("hidden"), "collapsed": ofFlag("collapsed"), "auto_size": ofFlag("bestFit"), "bestFit": ofFlag("bestFit"),
	"width": ofNumber("width", "13"), "min": ofNumber("min", ""), "max": ofNumber("max", ""), "outlineLevel": ofNumber("outlineLevel", "0"),
}

func rowProps(r rule, a, b target) (metric.Verdict, error) {
	return sameRecords(r, a, b, rowFields, func(n int) string { return fmt.Sprint("row ", n) }, func(t target) (map[int]xlsx.Row, error) {
		rows := make(map[int]xlsx.Row, len(t.Rows))
		for _, row := range t.Rows {
			rows[row.Number] = row
		}
		return rows, nil
	})
}

// columnProps knows a record for several columns only by its first.
func columnProps(r rule, a, b target) (metric.Verdict, error) {
	return sameRecords(r, a, b, columnFields, func(n int) string { return "column " + xlsx.ColumnName(n) }, func(t target) (map[int]*element, error) {
		columns := map[int]*element{}
		for _, e := range t.Root.All("cols", "col") {
			columns[intAttr(e, "min")] = e
		}
		return columns, nil
	})
}

// sameRecords wants the same rows or columns to have records, with the same values in the rule's fields.
func sameRecords[T any](r rule, a, b target, fields map[string]func(T) any, name func(int) string,
	records func(target) (map[int]T, error),
) (metric.Verdict, error) {
	props := r.names("props")
	if unknown := outside(py.List(props), py.Keys(fields)); len(unknown) > 0 {
		return metric.Verdict{}, fmt.Errorf("there is no property %s", py.Brief(unknown[0]))
	}
	got, want, err := readBoth(a, b, records)
	if a.Sheet == nil && len(want) > 0 {
		return present(a)
	}
	v := metric.Pass("%s has the expected %s", a, strings.Join(props, ", "))
	for _, n := range slices.Compact(slices.Sorted(slices.Values(append(py.Keys(got), py.Keys(want)...)))) {
		x, inGot := got[n]
		y, inWant := want[n]
		for _, prop := range props {
			if x, y := fields[prop](x), fields[prop](y); !py.Equal(x, y) {
				return metric.Fail("%s, %s, %s: want %s, got %s", a, name(n), prop, py.Brief(y), py.Brief(x)), err
			}
		}
		if inGot != inWant && v.Score == 1 {
			v = metric.Fail("%s, %s: only one of the sheets has a record of it", a, name(n)).
				Warn("no compared property differs, but OSWorld also wants the same rows or columns to have records")
		}
	}
	return v, err
}

func filters(_ rule, a, b target) (metric.Verdict, error) {
	got, want, err := readBoth(a, b, func(t target) (facts, error) { return filterFacts(t.Root.Find("autoFilter")), nil })
	return sameFacts(a, "filter", got, want), err
}

func filterFacts(filter *element) facts {
	f := facts{"range": textAttr(filter, "ref")}
	for _, e := range filter.All("filterColumn") {
		column := facts{"hiddenButton": xlsx.IsTrue(e.Attr("hiddenButton")), "showButton": xlsx.IsTrue(e.AttrOr("showButton", "1"))}
		if list := e.Find("filters"); list != nil {
			var values []string
			for _, value := range list.All("filter") {
				values = append(values, value.Attr("val"))
			}
			column["blank"], column["values"] = flagAttr(list, "blank"), set(values)
		}
		if list := e.Find("customFilters"); list != nil {
			var tests []string
			for _, test := range list.All("customFilter") {
				tests = append(tests, test.AttrOr("operator", "equal")+" "+test.Attr("val"))
			}
			column["and"], column["conditions"] = flagAttr(list, "and"), set(tests)
		}
		f[fmt.Sprint("column ", intAttr(e, "colId"))] = column
	}
	if e := filter.Find("sortState"); e != nil {
		sort := facts{"columnSort": flagAttr(e, "columnSort"), "caseSensitive": flagAttr(e, "caseSensitive"), "sortMethod": wordAttr(e, "sortMethod"), "range": textAttr(e, "ref")}
		for i, c := range e.All("sortCondition") {
			key := facts{"descending": flagAttr(c, "descending")}
			for _, name := range []string{"sortBy", "ref", "customList", "dxfId", "iconSet", "iconId"} {
				key[name] = textAttr(c, name)
			}
			sort[fmt.Sprint("key ", i+1)] = key
		}
		f["sort"] = sort
	}
	return f
}

func sparklines(_ rule, a, b target) (metric.Verdict, error) {
	for _, t := range []target{a, b} {
		if t.Sheet == nil {
			return metric.Verdict{}, t.Blame(t.errMissing())
		}
	}
	got, want, err := readBoth(a, b, func(t target) (facts, error) {
		if t.ByID() == nil {
			return nil, errors.New("OSWorld guesses the sheet's part from its sheetId, and finds none")
		}
		lines := facts{}
		for _, e := range t.ByID().Root.Descendants("x14:sparkline") {
			if e.Find("xm:sqref") == nil || e.Find("xm:f") == nil {
				return nil, errors.New("a sparkline has no cell or no data")
			}
			lines[py.Strip(e.Find("xm:sqref").Text())] = py.Strip(e.Find("xm:f").Text())
		}
		return lines, nil
	})
	return warnOfWrongPart(sameFacts(a, "sparklines", got, want), a, b), err
}
