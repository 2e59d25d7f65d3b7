package formula

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/internal/xlsx"
)

// A Grid is the values of a range, row by row.
type Grid struct {
	Values  []any
	Columns int
}

var (
	// ErrArguments is the error for arguments that do not fit a formula's references.
	ErrArguments = errors.New("the arguments do not fit the formula")
	// ErrUnsupported marks what a spreadsheet can evaluate and this package cannot.
	ErrUnsupported = errors.New("bench cannot evaluate")
)

const (
	errValue  = xlsx.Error("#VALUE!")
	errNumber = xlsx.Error("#NUM!")
	maxText   = 32767 // characters of a cell, in Excel
)

// Eval gives the formula's references the arguments, in order. An argument is a
// *[Grid], or a value as the result is: nil, a float64, a string, a bool or an [xlsx.Error].
func (c *Calculator) Eval(f *Formula, args ...any) (any, error) {
	if len(args) != len(f.Refs) {
		return nil, ErrArguments
	}
	bound := map[string]any{}
	for i, ref := range f.Refs {
		area, _ := xlsx.ParseRange(ref[strings.LastIndex(ref, "!")+1:]) // A name counts as one cell.
		grid, many := args[i].(*Grid)
		switch {
		case many && len(grid.Values) != area.Size():
			return nil, ErrArguments
		case many && area.Size() == 1:
			bound[ref] = grid.Values[0]
		case !many && area.Size() > 1:
			if err := c.Spend(area.Size()); err != nil {
				return nil, err
			}
			bound[ref] = &Grid{slices.Repeat(args[i:i+1], area.Size()), area.Columns()}
		default:
			bound[ref] = args[i]
		}
	}
	v, err := c.eval(f.root, bound)
	if isGrid(v) {
		return nil, fmt.Errorf("%w a formula that gives a range", ErrUnsupported)
	}
	return v, err
}

func (c *Calculator) eval(n *node, bound map[string]any) (any, error) {
	if err := c.Spend(1); err != nil {
		return nil, err
	} else if n.ref != "" {
		return bound[n.ref], nil
	} else if n.call == "" {
		return n.value, nil
	}
	args := make([]any, len(n.args))
	for i, arg := range n.args {
		var err error
		if args[i], err = c.eval(arg, bound); err != nil {
			return nil, err
		}
	}
	if _, ok := delegated[n.call]; ok {
		return c.delegate(n.call, args)
	} else if slices.ContainsFunc(args, isGrid) {
		return nil, fmt.Errorf("%w %s on a range", ErrUnsupported, py.Brief(n.call))
	}
	if f, ok := onErrors[n.call]; ok && len(args) >= f.least {
		return f.call(args), nil
	}
	if i := slices.IndexFunc(args, isError); i >= 0 {
		return args[i], nil
	}
	if f, ok := onValues[n.call]; ok && len(args) >= f.least {
		return f.call(args), nil
	} else if precedence[n.call] > 0 && len(args) == 2 {
		return operate(n.call, args[0], args[1]), nil
	}
	return nil, fmt.Errorf("%w the function %s", ErrUnsupported, py.Brief(n.call))
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

var isGrid, isError = is[*Grid], is[xlsx.Error]

// isNumeric also accepts text that spells a number.
func isNumeric(v any) bool {
	_, err := py.Float(v)
	return err == nil && !is[bool](v)
}

type function struct {
	least int // arguments
	call  func(args []any) any
}

// onErrors are the functions that may be given an error, and not return it.
var onErrors = map[string]function{
	"ISERROR":  {1, func(a []any) any { return isError(a[0]) }},
	"ISNUMBER": {1, func(a []any) any { return isNumeric(a[0]) }},
	"ISTEXT":   {1, func(a []any) any { return is[string](a[0]) }},
	"ISBLANK":  {1, func(a []any) any { return a[0] == nil }},
	"IFERROR": {2, func(a []any) any {
		if isError(a[0]) {
			return a[1]
		}
		return a[0]
	}},
	"IF": {2, func(a []any) any {
		switch {
		case isError(a[0]):
			return a[0]
		case is[string](a[0]):
			return errValue
		case py.Truth(a[0]):
			return a[1]
		}
		return append(a, false)[2]
	}},
}

// onValues are the other functions in which the formulas package differs from Excel.
var onValues = map[string]function{
	"TRUE":    {0, func([]any) any { return true }},
	"FALSE":   {0, func([]any) any { return false }},
	"NOT":     {1, func(a []any) any { return !py.Truth(a[0]) }},
	"AND":     {1, func(a []any) any { return logical(a, false) }},
	"OR":      {1, func(a []any) any { return logical(a, true) }},
	"WEEKDAY": {1, func(a []any) any { return weekday(serial(a[0]), append(a, 1.0)[1]) }},
	"LEN":     {1, func(a []any) any { return float64(utf8.RuneCountInString(text(a[0]))) }},
	"TRIM":    {1, func(a []any) any { return py.Strip(text(a[0])) }},
	"FIND":    {2, func(a []any) any { return find(text(a[0]), text(a[1]), append(a, 1.0)[2]) }},
	// SEARCH alone sees the number 12 as "12.0", if it comes from a cell.
	"SEARCH": {2, func(a []any) any { return find(py.Lower(text(a[0])), py.Lower(py.Str(a[1])), append(a, 1.0)[2]) }},
}

// find counts characters from 1, and knows no wildcards.
func find(part, whole string, start any) any {
	letters := []rune(whole)
	from, err := py.Int(start)
	if err != nil || from < 1 || from > int64(len(letters))+1 {
		return errValue
	}
	before, _, found := strings.Cut(string(letters[from-1:]), part)
	if !found {
		return errValue
	}
	return float64(from) + float64(utf8.RuneCountInString(before))
}

// serial turns text that spells a date in digits into its count of days. The month
// goes before the day if it can.
func serial(v any) any {
	const daysTo1970, daySeconds = 25569, 24 * 60 * 60
	if written, ok := v.(string); ok {
		for _, layout := range []string{"2006-1-2", "2006/1/2", "1/2/2006", "2/1/2006"} {
			if date, err := time.Parse(layout, py.Strip(written)); err == nil {
				return float64(daysTo1970 + date.Unix()/daySeconds)
			}
		}
	}
	return v
}

// logical is decisive if any argument is, and else the opposite. Text is left out.
func logical(args []any, decisive bool) any {
	args = slices.DeleteFunc(args, is[string])
	if len(args) == 0 {
		return errValue
	}
	return slices.ContainsFunc(args, func(v any) bool { return py.Truth(v) == decisive }) == decisive
}

func weekday(date, scheme any) any {
	const lastDay = 2958465
	day, errDay := py.Float(date)
	kind, errKind := py.Float(scheme)
	switch {
	case errDay != nil || errKind != nil:
		return errValue
	case !(0 <= day && day <= lastDay):
		return errNumber
	case kind == 3:
		return float64((int(day) + 5) % 7)
	case kind == 1 || kind == 2:
		kind += 9
	case !(11 <= kind && kind <= 17):
		return errNumber
	}
	return float64((int(day)+23-int(kind))%7 + 1)
}

// comparisons gives, for each comparison, whether it holds for a result of cmp.Compare.
var comparisons = map[string]func(order int) bool{
	"=": func(o int) bool { return o == 0 }, "<>": func(o int) bool { return o != 0 },
	"<": func(o int) bool { return o < 0 }, "<=": func(o int) bool { return o <= 0 },
	">": func(o int) bool { return o > 0 }, ">=": func(o int) bool { return o >= 0 },
}

func operate(operator string, a, b any) any {
	if holds, ok := comparisons[operator]; ok {
		return holds(compare(a, b))
	}
	if operator == "&" {
		if joined := text(a) + text(b); len(joined) <= maxText {
			return joined
		}
		return errValue
	}
	x, errX := py.Float(cmp.Or(a, any(0.0)))
	y, errY := py.Float(cmp.Or(b, any(0.0)))
	if errX != nil || errY != nil {
		return errValue
	} else if operator == "/" && y == 0 {
		return xlsx.Error("#DIV/0!")
	}
	n := map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y, "^": math.Pow(x, y)}[operator]
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return errNumber
	}
	return n
}

// compare puts numbers before text, and text, in any case, before booleans.
func compare(a, b any) int {
	rank := func(v any) int { return slices.Index([]bool{is[string](v), is[bool](v)}, true) }
	x, _ := py.Number(a)
	y, _ := py.Number(b)
	if is[string](a) && is[string](b) {
		return strings.Compare(strings.ToUpper(text(a)), strings.ToUpper(text(b)))
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(x, y))
}

func text(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		return strings.ToUpper(py.Str(v))
	}
	return py.Str(v)
}
