// Package frame reads a sheet as pandas.read_excel does, and compares two as
// DataFrame.round and DataFrame.equals do. It holds only values that are there.
package frame

import (
	"fmt"
	"math"
	"strings"

	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/internal/xlsx"
)

// A Frame is a sheet's data: a first row of names, and typed columns under it.
type Frame struct {
	names   []any
	columns []column
	// rows counts the row of names.
	rows int
}

func isEmpty(v any) bool { return v == nil || v == "" }

// Of reads a sheet, from A1 to its last row and column that hold anything.
func Of(sheet *xlsx.Sheet) *Frame {
	f, width := &Frame{}, 0
	for _, c := range sheet.Cells {
		if !isEmpty(c.Value) {
			f.rows, width = c.Row, max(width, c.Col)
		}
	}
	f.names, f.columns = make([]any, width), make([]column, width)
	for _, c := range sheet.Cells {
		switch {
		case isEmpty(c.Value):
		case c.Row == 1:
			f.names[c.Col-1] = c.Value
		case !IsMissing(c.Value):
			f.columns[c.Col-1].entries = append(f.columns[c.Col-1].entries, entry{c.Row, c.Value})
		}
	}
	for i := range f.columns {
		f.columns[i].infer(f.rows - 1)
	}
	f.name()
	return f
}

// nan is the name of a column whose first cell shows an error.
type nan struct{}

func (nan) String() string { return "nan" }

// key is the same for values that Python takes for one key of a dict.
func key(v any) any {
	if n, ok := py.Number(v); ok && math.Abs(n) < 1<<53 {
		return n
	}
	return v
}

// name gives the unnamed columns names, and a repeated name "a" the next free of
// "a.1", "a.2" and so on. Named columns have the first choice.
func (f *Frame) name() {
	var named, unnamed []int
	taken := map[any]int{}
	for i, name := range f.names {
		if _, isError := name.(xlsx.Error); isError {
			f.names[i] = nan{}
		} else if text, ok := name.(string); ok && i == 0 {
			f.names[i] = strings.TrimPrefix(text, "\ufeff")
		}
		if isEmpty(f.names[i]) {
			f.names[i], unnamed = fmt.Sprint("Unnamed: ", i), append(unnamed, i)
		} else {
			named = append(named, i)
		}
		taken[key(f.names[i])]++
	}
	uses := map[any]int{}
	for _, i := range append(named, unnamed...) {
		original := f.names[i]
		if n := uses[key(original)]; n > 0 {
			for taken[fmt.Sprint(py.Str(original), ".", n)] > 0 {
				n++
			}
			f.names[i], uses[key(original)] = fmt.Sprint(py.Str(original), ".", n), n+1
			taken[f.names[i]]++
		}
		uses[key(f.names[i])]++
	}
}

// A Difference is the first thing in which two frames differ.
type Difference struct {
	// At is the cell. Its Row is 0 for a whole column, and its Col is 0 as well for the whole sheet.
	At xlsx.Ref
	// Reason is as "want 41.5, got 41".
	Reason string
	// Rounding says that the numbers would be equal if pandas rounded them alike.
	Rounding bool
}

// Compare returns nil if the frames are equal once rounded to so many decimals.
func Compare(got, want *Frame, decimals int) *Difference {
	var first *Difference
	for i := range max(len(got.columns), len(want.columns)) {
		a, b := got.column(i), want.column(i)
		var d *Difference
		x, y := got.nameOf(i), want.nameOf(i)
		if !py.Equal(x, y) && x != nil && y != nil {
			d = differ(1, y, x)
		} else {
			d = compareValues(a, b, decimals)
		}
		if d == nil && (x == nil || y == nil) {
			d = differ(1, y, x)
		}
		if d != nil && (first == nil || d.At.Row < first.At.Row) {
			first, d.At.Col = d, i+1
		}
	}
	if first != nil {
		return first
	}
	if got.rows != want.rows {
		return &Difference{Reason: fmt.Sprintf("want %d rows, got %d", want.rows, got.rows)}
	}
	for i, a := range got.columns {
		if b := want.columns[i]; a.kind != b.kind {
			return &Difference{
				At: xlsx.Ref{Col: i + 1}, Reason: fmt.Sprintf("want a column of %s, got one of %s", b.kind, a.kind),
				Rounding: a.kind == floats && b.kind == integers || a.kind == integers && b.kind == floats,
			}
		}
	}
	return nil
}

func (f *Frame) column(i int) column {
	if i < len(f.columns) {
		return f.columns[i]
	}
	return column{}
}

func (f *Frame) nameOf(i int) any {
	if i < len(f.names) {
		return f.names[i]
	}
	return nil
}

func compareValues(got, want column, decimals int) *Difference {
	for i := range max(len(got.entries), len(want.entries)) {
		a, b := got.entry(i), want.entry(i)
		switch {
		case a.row < b.row:
			return differ(a.row, nil, a.value)
		case a.row > b.row:
			return differ(b.row, b.value, nil)
		case !py.Equal(got.rounded(a.value, decimals), want.rounded(b.value, decimals)):
			d := differ(a.row, b.value, a.value)
			x, xIsNumber := py.Number(a.value)
			y, yIsNumber := py.Number(b.value)
			d.Rounding = xIsNumber && yIsNumber && x != y && round(x, decimals) == round(y, decimals)
			return d
		}
	}
	return nil
}

func differ(row int, want, got any) *Difference {
	return &Difference{At: xlsx.Ref{Row: row}, Reason: fmt.Sprintf("want %s, got %s", Show(want), Show(got))}
}

// Show formats a cell's value for a reason.
func Show(v any) string {
	switch v := v.(type) {
	case nil:
		return "nothing"
	case float64:
		return strings.TrimSuffix(py.Repr(v), ".0")
	case xlsx.Error:
		return "the error " + py.Brief(string(v))
	case xlsx.Markup:
		return py.Brief(string(v))
	}
	return py.Brief(v)
}
