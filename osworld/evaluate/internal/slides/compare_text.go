package slides

import (
	"cmp"
	"fmt"
	"slices"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
)

// tables compares the formats in two tables. Their text is left to the check on bullets.
func (c *comparison) tables(got, want *shape) error {
	if got.kind != table {
		return nil
	} else if want.kind != table {
		return judge.Result.Blame(fmt.Errorf("want a %s, got a table", want.kind))
	}
	a, b, err := judge.Both((*shape).cells, got, want)
	if err := cmp.Or(err, c.same(true, "rows", len(b.rows), len(a.rows)), c.same(true, "columns", b.columns, a.columns)); err != nil {
		return err
	}
	for i, row := range a.rows {
		for j, cell := range row {
			name, wanted := fmt.Sprintf("row %d, column %d", i+1, j+1), b.rows[i][j]
			c.noteIgnored(cell.text() != wanted.text(), "the text of a table's cell differs, which OSWorld compares only along with bullets")
			if len(cell) != len(wanted) {
				return c.differ("paragraphs in "+name, len(wanted), len(cell))
			}
			for k := range cell {
				if err := c.runs(cell[k], wanted[k], c.cellRun); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (c *comparison) texts(got, want *shape) error {
	if got.frame == nil || want.frame == nil {
		return nil
	}
	if err := c.frames(got.frame, want.frame); err != nil {
		return err
	}
	for i, a := range got.frame {
		b := want.frame[i]
		if err := c.same(c.on["examine_text"], "text", b.text, a.text); err != nil {
			return err
		}
		if c.on["examine_indent"] && a.level != b.level {
			if max(a.level, b.level) > 1 {
				return c.differ("level of "+py.Brief(a.text), b.level, a.level)
			}
			c.noteIgnored(true, "a paragraph is indented by one level and the other by none, which OSWorld takes for the same")
		}
		c.sawRuns = c.sawRuns || len(a.runs) > 0 && len(b.runs) > 0 && !bothBlank(a, b)
		if err := c.runs(a, b, c.shapeRun); err != nil {
			return err
		}
	}
	return nil
}

// frames compares what OSWorld asks of all text, in a group or not.
func (c *comparison) frames(got, want frame) error {
	err := cmp.Or(
		c.same(c.on["examine_text"], "text", py.Strip(want.text()), py.Strip(got.text())),
		c.same(true, "number of paragraphs", len(want), len(got)))
	if err != nil || !c.on["examine_alignment"] {
		return err
	}
	for i := range got {
		if got[i].alignment != want[i].alignment {
			return c.differ("alignment of "+py.Brief(got[i].text), want[i].alignment, got[i].alignment)
		}
	}
	return nil
}

// allTexts compares the text frames of two slides with their groups opened.
func (c *comparison) allTexts(got, want *page) error {
	a, b, err := judge.Both(labels, got.root.Find("p:cSld", "p:spTree"), want.root.Find("p:cSld", "p:spTree"))
	if err := cmp.Or(err, c.same(true, "number of shapes that hold text", len(b), len(a))); err != nil {
		return err
	}
	for i := range a {
		if !c.on["examine_alignment"] {
			c.noteIgnored(c.on["examine_text"] && py.Strip(a[i].text()) != py.Strip(b[i].text()),
				"text in a group differs, which OSWorld compares only along with alignment")
		} else if err := c.frames(a[i].frame, b[i].frame); err != nil {
			return err
		}
		c.noteIgnored(a[i].inGroup && !slices.Equal(formats(a[i].frame...), formats(b[i].frame...)),
			"the format of text in a group differs, which OSWorld never compares")
	}
	return nil
}

func bothBlank(a, b paragraph) bool { return py.Strip(a.text) == "" && py.Strip(b.text) == "" }

// runs pairs the runs of two paragraphs by position.
func (c *comparison) runs(got, want paragraph, compare func(got, want run) error) error {
	if bothBlank(got, want) {
		return nil
	}
	if len(got.runs) != len(want.runs) {
		alike := slices.Equal(formats(got), formats(want))
		if c.on["examine_run_count"] {
			d := c.differ("runs of "+py.Brief(got.text), len(want.runs), len(got.runs))
			if alike && got.text == want.text {
				d.warning = "the text and its format are the same, but OSWorld also wants it split into the same runs"
			}
			return d
		}
		c.noteIgnored(len(formats(got)) != len(formats(want)), "the format differs in runs that OSWorld leaves unpaired")
	}
	for i := range min(len(got.runs), len(want.runs)) {
		if got.runs[i].format == want.runs[i].format {
			continue
		}
		if err := compare(got.runs[i], want.runs[i]); err != nil {
			return err
		}
	}
	return nil
}

// cellRun compares runs in a table, where only the color can be switched off.
func (c *comparison) cellRun(got, want run) error {
	of := " of " + py.Brief(got.text)
	return cmp.Or(c.colors(got, want), c.same(true, "bold"+of, want.bold, got.bold),
		c.same(true, "italic"+of, want.italic, got.italic), c.underlines(true, got, want))
}

func (c *comparison) shapeRun(got, want run) error {
	of := " of " + py.Brief(got.text)
	size := c.sizes(got, want)
	color := c.colors(got, want)
	underline := c.underlines(c.on["examine_font_underline"], got, want)
	return cmp.Or(
		c.same(c.on["examine_font_name"], "font"+of, want.font, got.font),
		size,
		c.same(c.on["examine_font_bold"], "bold"+of, want.bold, got.bold),
		c.same(c.on["examine_font_italic"], "italic"+of, want.italic, got.italic),
		color,
		underline,
		c.same(c.on["examine_strike_through"], "strike"+of, want.strike, got.strike))
}

func (c *comparison) sizes(got, want run) error {
	if got.size == want.size {
		return nil
	} else if !c.on["examine_font_size"] {
		c.noteIgnored(true, "a font size differs, but the task's options switch that check off")
		return nil
	}
	d := c.differ("size, in hundredths of a point, of "+py.Brief(got.text), want.size, got.size)
	if got.size == "" || want.size == "" {
		d.warning = "one size is inherited and may be the same, but OSWorld compares only sizes set on the text"
	}
	return d
}

func (c *comparison) colors(got, want run) error {
	examined, bothRGB := c.on["examine_color_rgb"], got.color.isRGB && want.color.isRGB
	c.noteIgnored(examined && !bothRGB && got.color != want.color, "a text colour differs, but OSWorld compares colours only when both are RGB")
	return c.same(examined && bothRGB, "colour of "+py.Brief(got.text), want.color, got.color)
}

// underlines follows python-pptx, where a single line is True, which also equals
// "words". An unset underline differs only from a single line.
func (c *comparison) underlines(examined bool, got, want run) error {
	low, high := min(got.underline, want.underline), max(got.underline, want.underline)
	if low == "" && high != "sng" || low == "sng" && high == "words" {
		c.noteIgnored(examined && high != "" && high != "none", "an underline differs in a way that OSWorld passes")
		return nil
	}
	return c.same(examined, "underline of "+py.Brief(got.text), want.underline, got.underline)
}
