package atspi

import (
	"image"
	"slices"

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
			g := &grid{table: table, sight: image.Rectangle{Min: first.Add(one), Max: last.Add(one.Mul(2))}}
			w.sheets = append(w.sheets, g)
			w.unlessMoved(w.memory.sheetLike(g), func(before *grid) {
				g.before = before
				w.cells(g)
			})
		})
	})
}

// unlessMoved hands then the last reading of a sheet, or nil if a row or a column has moved since.
// Without gridlines, empty cells move and no pixel changes.
func (w *walker) unlessMoved(before *grid, then func(*grid)) {
	if before == nil || w.changes == nil {
		then(before)
		return
	}
	// The last cells of the rows and the columns are the least likely to be merged.
	rows, columns, unconfirmed := map[int]bool{}, map[int]bool{}, 0
	for i, old := range slices.Backward(before.cells) {
		row, column := i/before.sight.Dx(), i%before.sight.Dx()
		if old.Box == nil || rows[row] && columns[column] {
			continue
		}
		rows[row], columns[column] = true, true
		unconfirmed++
		w.ask(old.path, component+"GetExtents", func(r *reply) {
			if *old.Box == [4]int{r.integer(), r.integer(), r.integer(), r.integer()} {
				unconfirmed--
			}
		}, screenCoordinates)
	}
	w.ask(before.table.path, accessible+"GetRole", func(*reply) { // replies come in order
		if unconfirmed > 0 {
			before = nil
		}
		then(before)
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

// cells reads those of g, which are filled in as the replies come. One whose pixels are the same
// is kept from the last reading.
func (w *walker) cells(g *grid) {
	var unsure []func()
	for row := g.sight.Min.Y; row < g.sight.Max.Y; row++ {
		for column := g.sight.Min.X; column < g.sight.Max.X && len(g.cells) < maxCells; column++ {
			o := &object{Element: &a11y.Element{Index: len(g.cells)}, depth: g.table.depth + 1, within: g.table.within.Under(g.table.Element)}
			g.cells, g.table.Children = append(g.cells, o), append(g.table.Children, o.Element)
			old := w.stillCell(g, o.Index)
			read := func() { w.fetchCell(g, image.Pt(column, row), o, old) }
			switch {
			case old == nil:
				read()
			case old.Text == "" || w.again():
				*o.Element, o.path = *old.Element, old.path
			default:
				w.keepIfSameText(o, old)
				unsure = append(unsure, read)
			}
		}
	}
	w.ask(g.table.path, accessible+"GetRole", func(*reply) { // replies come in order
		for _, read := range unsure {
			read()
		}
	})
}

// keepIfSameText gives o all that old had, if its text is the same. An input can change a text that is
// cut off, with neither a pixel nor an event. The old object is asked, since a new one is slow to make.
func (w *walker) keepIfSameText(o, old *object) {
	w.ask(old.path, "org.a11y.atspi.Text.GetText", func(r *reply) {
		if r.text() == old.Text {
			*o.Element, o.path = *old.Element, old.path
		}
	}, int32(0), int32(-1))
}

// fetchCell reads the cell at a column and a row into o, unless that has been kept.
func (w *walker) fetchCell(g *grid, at image.Point, o, old *object) {
	if old != nil && o.Box != nil {
		return
	}
	w.ask(g.table.path, tableInterface+"GetAccessibleAt", func(r *reply) {
		if _, o.path = r.object(); o.path != nullPath {
			w.readCell(o, old)
		}
	}, int32(at.Y-1), int32(at.X-1))
}

// stillCell returns the last reading of a cell, if its pixels are the same, or nil.
func (w *walker) stillCell(g *grid, index int) *object {
	if g.before == nil || w.changes == nil {
		return nil
	}
	old := g.before.cells[index]
	if old.Box == nil || old.Is(a11y.Focused) || old.Is(a11y.Selected) || !w.changes.Still(old.Rect(), w.memory.readAt) {
		return nil
	}
	return old
}

// readCell reads a cell, or only its text if the rest is that of old.
func (w *walker) readCell(o, old *object) {
	if old != nil {
		*o.Element = *old.Element
		w.text(o)
		return
	}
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
