package sheets

import (
	"fmt"
	"iter"
	"slices"

	"bench/osworld/evaluate/internal/frame"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/internal/xlsx"
	"bench/osworld/evaluate/metric"
)

func sheetNames(r rule, _, _ target) (metric.Verdict, error) {
	if r.want == nil {
		return judge.TaskFault("the rule needs an expected workbook, and the task has none"), nil
	}
	got, want := r.got.Names(), r.want.Names()
	return judge.If(slices.Equal(got, want), "sheets: want %s, got %s", py.Brief(want), py.Brief(got)), nil
}

func sheetData(r rule, a, b target) (metric.Verdict, error) {
	if v, err := present(a, b); v.Score == 0 {
		return v, err
	}
	d := frame.Compare(frame.Of(a.Sheet), frame.Of(b.Sheet), int(r.Default("precision", int64(4)).Number("precision")))
	if d == nil {
		return warnOfHiddenDifference(metric.Pass("%s has the expected data", a), a, b), nil
	}
	place := a.String()
	if d.At.Row > 0 {
		place = a.cell(d.At)
	} else if d.At.Col > 0 {
		place += ", column " + xlsx.ColumnName(d.At.Col)
	}
	v := metric.Fail("%s: %s", place, d.Reason)
	if d.Rounding {
		v = v.Warn("the numbers are equal once rounded, but pandas types and rounds a column as a whole")
	}
	got, want := py.Str(a.At(d.At).Value), py.Str(b.At(d.At).Value)
	if r.Flag("ignore_case") && got != want && py.Lower(got) == py.Lower(want) {
		v = v.Warn("the task asks for ignore_case, which OSWorld does not read in this rule")
	}
	return v, nil
}

// warnOfHiddenDifference is for sheets that are equal to pandas.
func warnOfHiddenDifference(v metric.Verdict, a, b target) metric.Verdict {
	for x, y := range cellPairs(a.Sheet, b.Sheet) {
		got, want := x.Value, y.Value
		_, gotText := got.(string)
		_, wantText := want.(string)
		why := ""
		switch {
		case got == want || (got == nil || got == "") && (want == nil || want == ""):
		case x.Row == 1:
			why = "them for the same name of a column"
		case frame.IsMissing(got) && frame.IsMissing(want):
			why = "errors, and words such as None and NA, for empty cells"
		case gotText || wantText:
			why = "text that looks like a number or a boolean for that value"
		}
		if why != "" {
			return v.Warn("%s: want %s, got %s, but pandas takes %s", a.cell(x.Ref), frame.Show(want), frame.Show(got), why)
		}
	}
	return v
}

// cellPairs goes, row by row, through the places at which either sheet has a cell.
func cellPairs(a, b *xlsx.Sheet) iter.Seq2[xlsx.Cell, xlsx.Cell] {
	return func(yield func(x, y xlsx.Cell) bool) {
		for as, bs := a.Cells, b.Cells; len(as) > 0 || len(bs) > 0; {
			var x, y xlsx.Cell
			switch {
			case len(bs) == 0 || len(as) > 0 && as[0].Compare(bs[0].Ref) < 0:
				x, y, as = as[0], b.At(as[0].Ref), as[1:]
			case len(as) == 0 || as[0].Ref != bs[0].Ref:
				x, y, bs = a.At(bs[0].Ref), bs[0], bs[1:]
			default:
				x, y, as, bs = as[0], bs[0], as[1:], bs[1:]
			}
			if !yield(x, y) {
				return
			}
		}
	}
}

// stored reads one cell as OSWorld's own reader does. A missing sheet is empty to it.
func (t target) stored(r xlsx.Ref) (any, error) {
	sheet := t.ByID()
	if sheet == nil {
		return nil, nil
	}
	v, err := sheet.At(r).Stored()
	if err != nil {
		return nil, fmt.Errorf("%s!%w", t, err)
	}
	return v, nil
}

// warnOfWrongPart is for the rules that use [target.stored].
func warnOfWrongPart(v metric.Verdict, targets ...target) metric.Verdict {
	for _, t := range targets {
		if t.ByID() != t.Sheet {
			return v.Warn("OSWorld guesses the part of %s from its sheetId, and so reads another sheet or none", t)
		}
	}
	return v
}
