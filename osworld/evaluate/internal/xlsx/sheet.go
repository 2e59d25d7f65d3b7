package xlsx

import (
	"cmp"
	"fmt"
	"slices"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/py"
)

// maxMergeSteps limits the work of laying merged ranges over cells, which only
// ranges that overlap, or thousands of very tall ones, come near.
const maxMergeSteps = 20_000_000

// A Sheet is one sheet of a workbook.
type Sheet struct {
	Name string
	// Root is the sheet's XML, less its rows.
	Root *element
	// Cells are in order, row by row.
	Cells []Cell
	// Rows are those with a record of their own, in the file's order.
	Rows []Row
	// Merges are the merged ranges, in order.
	Merges []Range
	// Extent is the last row and the last column in which openpyxl has a cell.
	Extent Ref

	book     *Book
	part, id string
	isChart  bool
	links    map[Ref]link
}

// A Row is a row's record.
type Row struct {
	Number               int
	Height, OutlineLevel string
	Hidden, Collapsed    bool
}

// A link is what openpyxl compares of a hyperlink, and the text that it gives an empty cell.
type link struct{ attrs, text string }

func (s *Sheet) read() (err error) {
	var at Ref // of the last cell read; a row or a cell may leave out its place
	placed := 0
	formulas := map[string]string{}
	s.Root, err = s.book.pkg.Stream(s.part, func(e *element) (bool, error) {
		switch e.Name {
		case "c":
			c, err := s.book.readCell(e, formulas)
			c.Col = cmp.Or(c.Col, at.Col+1)
			at.Col, s.Cells = c.Col, append(s.Cells, c)
			if err != nil {
				return true, err
			}
			return true, s.book.count(1)
		case "row":
			number, err := py.Float(e.AttrOr("r", fmt.Sprint(at.Row+1)))
			if err != nil || !(number >= 1 && number < 1<<31) {
				return true, fmt.Errorf("%s is not a row", py.Brief(e.Attr("r")))
			}
			for at = (Ref{Row: int(number)}); placed < len(s.Cells); placed++ {
				s.Cells[placed].Row = cmp.Or(s.Cells[placed].Row, at.Row)
			}
			return true, s.addRow(at.Row, e)
		}
		return false, nil
	})
	if err != nil {
		return err
	}
	s.Cells = s.Cells[:placed]
	s.order()
	if err := s.readMerges(); err != nil {
		return err
	}
	if err := s.readLinks(); err != nil {
		return err
	}
	return s.readComments()
}

// addRow keeps a record of a row that has more than a number and a span of columns.
func (s *Sheet) addRow(number int, e *element) error {
	for _, a := range e.Attrs {
		if a.Name != "r" && a.Name != "spans" && a.Name[0] != '?' {
			s.Rows = append(s.Rows, Row{number, e.Attr("ht"), e.Attr("outlineLevel"), IsTrue(e.Attr("hidden")), IsTrue(e.Attr("collapsed"))})
			return s.book.count(1)
		}
	}
	return nil
}

// order sorts the cells, and keeps the last of two in one place.
func (s *Sheet) order() {
	slices.SortStableFunc(s.Cells, func(a, b Cell) int { return a.Compare(b.Ref) })
	kept := s.Cells[:0]
	for i, c := range s.Cells {
		if i+1 == len(s.Cells) || s.Cells[i+1].Ref != c.Ref {
			kept = append(kept, c)
			s.Touch(c.Ref)
		}
	}
	s.Cells = kept
}

// Touch widens the extent to include a cell, as merely asking openpyxl for it does.
func (s *Sheet) Touch(r Ref) { s.Extent = Ref{max(s.Extent.Row, r.Row), max(s.Extent.Col, r.Col)} }

func (s *Sheet) search(r Ref) (int, bool) {
	return slices.BinarySearchFunc(s.Cells, r, func(c Cell, r Ref) int { return c.Compare(r) })
}

// At returns the cell at r. One that the file leaves out is empty, and not Covered.
func (s *Sheet) At(r Ref) Cell {
	if i, ok := s.search(r); ok {
		return s.Cells[i]
	}
	return Cell{Ref: r, style: noStyle}
}

// Covers reports whether r lies in a merged range and is not its first cell.
func (s *Sheet) Covers(r Ref) bool {
	return slices.ContainsFunc(s.Merges, func(m Range) bool { return m.Has(r) && m.From != r })
}

func (s *Sheet) readMerges() error {
	steps := 0
	for _, e := range s.Root.All("mergeCells", "mergeCell") {
		m, err := ParseRange(e.Attr("ref"))
		if err != nil {
			return err
		}
		if s.Touch(m.To); m.From != m.To {
			s.Merges = append(s.Merges, m)
		}
		for i, _ := s.search(m.From); i < len(s.Cells) && s.Cells[i].Row <= m.To.Row; steps++ {
			switch c := &s.Cells[i]; {
			case steps > maxMergeSteps:
				return fmt.Errorf("the merged ranges are %w", bounded.ErrLimit)
			case c.Col < m.From.Col:
				i, _ = s.search(Ref{c.Row, m.From.Col})
			case c.Col > m.To.Col:
				i, _ = s.search(Ref{c.Row + 1, m.From.Col})
			default:
				c.Covered = c.Covered || c.Ref != m.From
				i++
			}
		}
	}
	slices.SortFunc(s.Merges, func(a, b Range) int { return a.From.Compare(b.From) })
	return nil
}

func (s *Sheet) readLinks() error {
	rels, err := s.book.pkg.Rels(s.part)
	if err != nil {
		return err
	}
	s.links = map[Ref]link{}
	var empty []Cell
	for _, e := range s.Root.All("hyperlinks", "hyperlink") {
		area, err := ParseRange(e.Attr("ref"))
		if err != nil {
			return err
		}
		if err := s.book.count(area.Size()); err != nil {
			return err
		}
		l := link{
			attrs: py.Repr([]string{e.Attr("r:id"), e.Attr("location"), e.Attr("display"), e.Attr("tooltip")}),
			text:  cmp.Or(rels.Target(e.Attr("r:id")), e.Attr("location")),
		}
		for r := range area.Refs() {
			if _, ok := s.search(r); !ok {
				empty = append(empty, s.At(r))
			}
			s.links[r] = l
		}
	}
	if len(empty) > 0 {
		s.Cells = append(s.Cells, empty...)
		s.order()
	}
	return nil
}

// readComments is there because a comment makes a cell.
func (s *Sheet) readComments() error {
	_, root, err := s.book.pkg.Related(s.part, "comments")
	for _, e := range root.All("commentList", "comment") {
		if area, err := ParseRange(e.Attr("ref")); err == nil {
			s.Touch(area.To)
		}
	}
	return err
}

// Content is openpyxl's value of a cell: its formula if it has one, nothing under
// a merged range, and a link's target in a cell that is otherwise empty.
func (s *Sheet) Content(c Cell) any {
	switch {
	case c.Covered:
		return nil
	case c.Formula != "":
		return c.Formula
	case c.Value == nil && s.links[c.Ref].text != "":
		return s.links[c.Ref].text
	}
	return c.Value
}

// Link describes a cell's hyperlink, and is "" if it has none.
func (s *Sheet) Link(r Ref) string { return s.links[r].attrs }

// ByID returns the sheet that OSWorld's own reader takes for s: that whose part is
// numbered with s's sheetId. It may be another, or nil; so may s.
func (s *Sheet) ByID() *Sheet {
	if s == nil {
		return nil
	}
	part := "xl/worksheets/sheet" + s.id + ".xml"
	if s.part == part {
		return s
	}
	return s.book.find(func(other *Sheet) bool { return other.part == part })
}
