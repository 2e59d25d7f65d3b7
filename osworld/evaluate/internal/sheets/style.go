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

// styled is a cell with the style that counts for it.
type styled struct {
	sheet *xlsx.Sheet
	cell  xlsx.Cell
	style *xlsx.Style
}

func (s styled) isEmpty() bool { return s.sheet.Content(s.cell) == nil }

// styleProps reads each property. An error means that OSWorld raises.
var styleProps = map[string]func(styled) (any, error){
	"number_format":  numberFormat,
	"font_name":      ofFont(func(font *element) any { return textAttr(font.Find("name"), "val") }),
	"font_family":    ofFont(func(font *element) any { return numberOrNil(font.Find("family").Attr("val")) }),
	"font_size":      ofFont(func(font *element) any { return numberOrNil(font.Find("sz").Attr("val")) }),
	"font_bold":      ofFont(func(font *element) any { return isSet(font.Find("b")) }),
	"font_italic":    ofFont(func(font *element) any { return isSet(font.Find("i")) }),
	"font_underline": ofFont(underline),
	"font_color":     fontColor,
	"fill_type":      fillType,
	"bgcolor":        fillColor,
	"fgcolor":        fillColor,
	"hyperlink":      hyperlink,
	"merge":          func(s styled) (any, error) { return s.cell.Covered, nil },
}

func isSet(e *element) bool { return e != nil && xlsx.IsTrue(e.AttrOr("val", "1")) }

func underline(font *element) any {
	if u := font.Find("u"); u != nil && u.Attr("val") == "" {
		return "single"
	}
	return wordAttr(font.Find("u"), "val")
}

func ofFont(read func(font *element) any) func(styled) (any, error) {
	return func(s styled) (any, error) {
		if s.isEmpty() {
			return nil, nil
		} else if s.style.Font == nil {
			return nil, errors.New("the cell's style has no font")
		}
		return read(s.style.Font), nil
	}
}

func fontColor(s styled) (any, error) {
	if !s.isEmpty() && s.style.Font.Find("color") == nil {
		return nil, errors.New("the cell's font has no colour")
	}
	return ofFont(func(font *element) any { return color(font.Find("color")) })(s)
}

func numberFormat(s styled) (any, error) {
	switch s.sheet.Content(s.cell).(type) {
	case int64, float64:
		if s.style.NumberFormat == "" {
			return nil, errors.New("the cell's conditional style has no number format")
		}
		return s.style.NumberFormat, nil
	}
	return nil, nil
}

func fillType(s styled) (any, error) {
	if s.style.Fill == nil {
		return nil, nil
	}
	return s.style.Fill.Name, nil
}

// fillColor reads the color that shows, which a conditional style keeps under another name.
func fillColor(s styled) (any, error) {
	if s.style.Fill == nil || s.style.Fill.Name != "patternFill" {
		return nil, nil
	} else if s.style.Conditional {
		return color(s.style.Fill.Find("bgColor")), nil
	}
	return color(s.style.Fill.Find("fgColor")), nil
}

func hyperlink(s styled) (any, error) {
	if s.isEmpty() {
		return nil, nil
	}
	return s.sheet.Link(s.cell.Ref), nil
}

// A namedColor is one from a theme or a palette, or the automatic one.
type namedColor string

func color(e *element) any {
	for _, kind := range []string{"indexed", "theme", "auto"} {
		if value, ok := e.Lookup(kind); ok {
			return namedColor(kind + " colour " + py.Brief(value))
		}
	}
	rgb := e.AttrOr("rgb", "00000000")
	if len(rgb) == len("RRGGBB") {
		return "00" + rgb
	}
	return rgb
}

// comparedAs is a property as OSWorld sees it, to which all named colors are one.
func comparedAs(v any) any {
	if _, ok := v.(namedColor); ok {
		return namedColor("")
	}
	return v
}

// styles compares the given properties of every cell, from A1 to the last that the sheet has.
func styles(r rule, a, b target) (metric.Verdict, error) {
	props := r.names("props")
	if unknown := outside(py.List(props), py.Keys(styleProps)); len(unknown) > 0 {
		return metric.Verdict{}, fmt.Errorf("there is no style property %s", py.Brief(unknown[0]))
	}
	got, want, err := readBoth(a, b, func(t target) (look, error) { return lookOf(r.ctx, t, props) })
	if err != nil {
		return metric.Verdict{}, err
	}
	if a.Sheet == nil || b.Sheet == nil {
		if got.extent == want.extent {
			return metric.Pass("neither sheet has any cell"), nil
		} else if a.Sheet == nil {
			return present(a)
		}
		return metric.Fail("%v", b.Blame(b.errMissing())), nil
	}
	v, err := sameLook(got, want, props)
	for _, warning := range slices.Compact(slices.Concat(got.warnings, want.warnings)) {
		v = v.Warn("%s", warning)
	}
	return v, err
}

func sameLook(got, want look, props []string) (metric.Verdict, error) {
	v, cells := metric.Pass("%s has the expected styles", got.target), 0
	place := func(r xlsx.Ref) string {
		if r == (xlsx.Ref{}) {
			return got.String() + ", unused cells"
		}
		return got.cell(r)
	}
	compare := func(x, y xlsx.Cell) error {
		for _, name := range props {
			a, errGot := got.read(name, x)
			b, errWant := want.read(name, y)
			if err := cmp.Or(errGot, errWant); err != nil {
				return err
			}
			if v.Score == 1 && !py.Equal(comparedAs(a), comparedAs(b)) {
				v = metric.Fail("%s, %s: want %s, got %s", place(x.Ref), name, frame.Show(b), frame.Show(a))
			} else if v.Score == 1 && a != b && len(v.Warnings) == 0 {
				v = v.Warn("%s: want %s, got %s, but OSWorld takes all theme and palette colours for one", place(x.Ref), b, a)
			}
		}
		return nil
	}
	for x, y := range cellPairs(got.Sheet, want.Sheet) {
		cells++
		if err := compare(x, y); err != nil {
			return v, err
		}
	}
	if cells < got.extent.Row*got.extent.Col {
		if err := compare(got.At(xlsx.Ref{}), want.At(xlsx.Ref{})); err != nil {
			return v, err
		}
	}
	switch {
	case v.Score == 0:
	case slices.Contains(props, "merge") && !slices.Equal(got.Merges, want.Merges):
		v = metric.Fail("%s, merged cells: want %s, got %s", got.target, py.Brief(want.Merges), py.Brief(got.Merges))
	case got.extent != want.extent:
		v = metric.Fail("%s: want cells up to %s, got up to %s", got.target, want.extent, got.extent).
			Warn("no cell differs in the compared properties, but OSWorld also wants the used areas to be the same")
	}
	return v, nil
}
