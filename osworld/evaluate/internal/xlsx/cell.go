package xlsx

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"bench/osworld/evaluate/internal/py"
)

// An Error is the value of a cell that shows one, such as #DIV/0!.
type Error string

// A Cell is one that the file spells out.
type Cell struct {
	Ref
	// Value is the last calculated: nil, a bool, an int64, a float64, a string, a
	// [Time] or an [Error]. It is kept under a merged range too.
	Value any
	// Formula starts with "=", or is "".
	Formula string
	// Covered says that the cell is in a merged range, and is not its first.
	Covered bool

	style  int
	stored any // for Stored; an error where OSWorld raises
}

// Markup is what OSWorld's own reader makes of a text whose element has an
// attribute: the printed form of a dictionary.
type Markup string

// Stored returns a cell's value as OSWorld's own reader gives it: nil, a float64,
// a string or [Markup]. Dates are numbers, and booleans nil.
func (c Cell) Stored() (any, error) {
	if err, ok := c.stored.(error); ok {
		return nil, fmt.Errorf("%s: %w", c.Ref, err)
	}
	return c.stored, nil
}

var (
	errNoValue = errors.New("the cell has no calculated value")
	errStrings = errors.New("an empty or misplaced shared string makes OSWorld drop them all")
)

// readCell leaves the place zero for a cell that does not give it. Formulas holds
// the sheet's shared formulas, whose references are not shifted from cell to cell.
func (b *Book) readCell(e *element, formulas map[string]string) (c Cell, err error) {
	name, placed := e.Lookup("r")
	if placed {
		if c.Ref, err = ParseRef(name); err != nil {
			return c, err
		}
	}
	if style := e.Attr("s"); style != "" {
		c.style, err = strconv.Atoi(style)
		if err != nil || c.style < 0 || c.style >= len(b.styles.cells) {
			return c, fmt.Errorf("there is no style %s", py.Brief(style))
		}
	}
	if f := e.Find("f"); f != nil {
		c.Formula = "=" + f.Text()
		if id := f.Attr("si"); f.Attr("t") == "shared" && formulas[id] != "" {
			c.Formula = formulas[id]
		} else if f.Attr("t") == "shared" {
			formulas[id] = c.Formula
		}
	}
	if c.Value, c.stored, err = b.readValue(e, c.style); err != nil {
		return c, fmt.Errorf("cell %s: %w", py.Brief(name), err)
	}
	if !placed {
		c.stored = nil
	}
	return c, nil
}

func (b *Book) readValue(e *element, style int) (value, stored any, err error) {
	kind, v := e.AttrOr("t", "n"), e.Find("v")
	text := v.Text()
	switch {
	case kind == "inlineStr" && e.Find("is") != nil:
		return richText(e.Find("is")), storedText(e.Find("is", "t")), nil
	case v != nil && text == "" && (kind == "n" || kind == "s"):
		return nil, errNoValue, nil
	case text == "" || kind == "inlineStr":
		return nil, nil, nil
	}
	switch kind {
	case "n":
		n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return nil, nil, fmt.Errorf("%s is not a number", py.Brief(text))
		}
		return b.number(text, n, style), n, nil
	case "s":
		i, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || i < 0 || i >= len(b.shared) {
			return nil, nil, fmt.Errorf("there is no shared string %s", py.Brief(text))
		} else if !b.sharedOK {
			return b.shared[i].text, errStrings, nil
		}
		return b.shared[i].text, b.shared[i].stored, nil
	case "b":
		n, err := py.Int(text)
		return n != 0, nil, err
	case "d":
		t, err := parseISO(text)
		return t, nil, err
	case "e":
		return Error(text), storedText(v), nil
	}
	return text, storedText(v), nil
}

// number gives a whole number as an int64, and one in a date's format as a Time.
func (b *Book) number(text string, n float64, style int) any {
	if format := b.styles.cells[style]; format.isDate {
		return fromSerial(n, format.isDuration, b.is1904)
	}
	if n != math.Trunc(n) || math.Abs(n) >= 1<<63 {
		return n
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole // It may have more digits than a float64 holds.
	}
	return int64(n)
}

// storedText is an element as xmltodict gives it.
func storedText(e *element) any {
	text := py.Strip(e.Text())
	if space, ok := e.Lookup("xml:space"); ok {
		fields := "'@http://www.w3.org/XML/1998/namespace:space': " + py.Repr(space)
		if text != "" {
			fields += ", '#text': " + py.Repr(text)
		}
		return Markup("{" + fields + "}")
	}
	if text == "" {
		return nil
	}
	return text
}
