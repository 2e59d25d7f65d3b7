package atspi

import (
	"image"

	"bench/osworld/internal/a11y"
)

const (
	tableInterface = "org.a11y.atspi.Table."
	// maxCells bounds a sheet whose hidden rows make its corners far apart.
	maxCells = 12_000
)

var one = image.Pt(1, 1)

// sheet reads the cells of a spreadsheet that are on the screen, which are those
// between the cells in its corners.
func (w *walker) sheet(table *object) {
	box := table.Rect().Inset(2)
	if box.Empty() {
		return
	}
	w.cellAt(table, box.Min, func(first image.Point) {
		w.cellAt(table, box.Max, func(last image.Point) {
			g := &grid{table: table, sight: image.Rectangle{Min: first.Add(one), Max: last.Add(one.Mul(2))}, readAt: w.began}
			g.before = w.memory.sheetLike(g)
			w.sheets = append(w.sheets, g)
			for row := first.Y; row <= last.Y; row++ {
				for column := first.X; column <= last.X && len(g.cells) < maxCells; column++ {
					g.cells = append(g.cells, w.cell(g, row, column))
				}
			}
			table.Children = append(table.Children, g.cells...)
		})
	})
}

// cellAt finds the column and row at a point. It goes by the cell's name, such as
// "AB12", because a cell's index overflows far down a sheet.
func (w *walker) cellAt(table *object, p image.Point, then func(image.Point)) {
	w.ask(table.path, component+"GetAccessibleAtPoint", func(r *reply) {
		_, path := r.object()
		w.get(path, accessible+"Name", func(r *reply) {
			var at image.Point
			for _, c := range r.text() {
				switch {
				case c >= '0' && c <= '9':
					at.Y = 10*at.Y + int(c-'0')
				case at.Y > 0:
					then(at.Sub(one))
					return
				case c >= 'A' && c <= 'Z':
					at.X = 26*at.X + int(c-'A'+1)
				default: // a word before the address, in some versions
					at.X = 0
				}
			}
			then(at.Sub(one))
		})
	}, int32(p.X), int32(p.Y), screenCoordinates)
}

// cell returns the next cell of g. If its pixels are the same, all but its text is that of the
// last reading. The rest is filled in as the replies come.
func (w *walker) cell(g *grid, row, column int) *a11y.Element {
	index := len(g.cells)
	o := &object{Element: &a11y.Element{Index: index}, depth: g.table.depth + 1, parent: g.table, within: g.table.within.Under(g.table.Element)}
	read := w.readCell
	if g.before != nil && w.still != nil {
		if e := g.before.cells[index]; e.Box != nil && !e.Is(a11y.Focused) && !e.Is(a11y.Selected) && w.still(e.Rect(), g.before.readAt) {
			if e.Text == "" {
				return e
			}
			// A text that is cut off can change with neither a pixel nor an event.
			*o.Element, read = *e, w.text
		}
	}
	w.ask(g.table.path, tableInterface+"GetAccessibleAt", func(r *reply) {
		if _, o.path = r.object(); o.path != nullPath {
			read(o)
		}
	}, int32(row), int32(column))
	return o.Element
}

func (w *walker) readCell(o *object) {
	w.state(o, func() {
		if !o.Is(a11y.Showing) {
			return
		}
		o.Role = "table-cell"
		w.outline(o, func() {})
		if w.extent == Whole {
			w.everything(o)
		} else {
			w.text(o)
		}
	})
}
