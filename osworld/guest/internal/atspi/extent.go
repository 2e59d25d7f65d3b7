package atspi

import (
	"context"
	"image"
	"maps"
	"slices"

	"bench/agent/perceive"
	"bench/osworld/internal/a11y"
)

const (
	// lastRow is where a cell's index would overflow, and lastColumn the end of the narrowest sheets.
	lastRow, lastColumn = 131_000, 1024
	// maxTracks is how many columns are followed down to find the last row, or rows across.
	maxTracks = 3
	// splits is how many parts a stretch is cut into, in each round of the search.
	splits = 8
)

// A grid is a sheet that is being read. Columns and rows count from 1.
type grid struct {
	table *object
	sight image.Rectangle
	// cells are those in sight, row by row.
	cells []*object
	// headers are the cells of row 1 that are scrolled away.
	headers []*a11y.Element
	// filled are the cells that are known to hold something.
	filled []image.Point
	// before is the last reading, if the sheet has not moved since.
	before *grid
}

// measureSheets adds to each sheet its first row and its used range. AT-SPI knows
// nothing of that range, so the data is followed from where it leaves the screen.
func (w *walker) measureSheets(ctx context.Context) error {
	for _, g := range w.sheets {
		if err := w.measure(ctx, g); err != nil {
			return err
		}
		g.before = nil
		g.table.Children = append(g.table.Children, g.headers...)
		if len(g.filled) > 0 {
			attributes := map[string]string{a11y.UsedRange: perceive.RangeName(g.used())}
			maps.Copy(attributes, g.table.Attributes)
			g.table.Attributes = attributes
		}
	}
	return nil
}

func (w *walker) measure(ctx context.Context, g *grid) error {
	if g.before != nil && w.again() && slices.EqualFunc(g.cells, g.before.cells, func(a, b *object) bool { return a.Text == b.Text }) {
		g.headers, g.filled = g.before.headers, g.before.filled
		return nil
	}
	w.firstRow(g)
	if err := w.run(ctx); err != nil {
		return err
	}
	for _, c := range slices.Concat(g.table.Children, g.headers) {
		if cell := perceive.ParseCell(c.Name); c.Text != "" && cell != (image.Point{}) {
			g.filled = append(g.filled, cell)
		}
	}
	if len(g.filled) == 0 {
		return nil
	}
	if err := w.follow(ctx, g, image.Pt(0, 1)); err != nil {
		return err
	}
	return w.follow(ctx, g, image.Pt(1, 0))
}

func (g *grid) used() (r image.Rectangle) {
	for _, cell := range g.filled {
		r = r.Union(image.Rectangle{Min: cell, Max: cell.Add(one)})
	}
	return r
}

// firstRow asks for the cells of row 1 that are scrolled away, since they hold the headers.
func (w *walker) firstRow(g *grid) {
	for x := 1; x < min(g.sight.Max.X, lastColumn); x++ {
		if cell := image.Pt(x, 1); !cell.In(g.sight) {
			w.ifFilled(g, cell, func(text string) {
				g.headers = append(g.headers, &a11y.Element{
					Role: "table-cell", Name: perceive.CellName(cell), Text: text, State: a11y.Visible | a11y.Enabled,
				})
			})
		}
	}
}

func (w *walker) ifFilled(g *grid, cell image.Point, then func(text string)) {
	w.ask(g.table.path, tableInterface+"GetAccessibleAt", func(r *reply) {
		_, path := r.object()
		w.ask(path, "org.a11y.atspi.Text.GetText", func(r *reply) {
			if text := r.text(); text != "" {
				then(text)
			}
		}, int32(0), int32(-1))
	}, int32(cell.Y-1), int32(cell.X-1))
}

// follow looks for the end of the data in the direction of step, unless that is in sight.
// It doubles its stride until it finds nothing, and then narrows the last stride down.
func (w *walker) follow(ctx context.Context, g *grid, step image.Point) error {
	along := func(p image.Point) int { return p.X*step.X + p.Y*step.Y }
	end := func() int { return along(g.used().Max) - 1 }
	if end() >= along(g.sight.Min) && end() < along(g.sight.Max)-2 {
		return nil
	}
	var tracks []image.Point
	for _, cell := range g.filled {
		if track := cell.Sub(step.Mul(along(cell))); along(cell) == end() && len(tracks) < maxTracks {
			tracks = append(tracks, track)
		}
	}
	beyond := along(image.Pt(lastColumn, lastRow)) + 1
	var places []int
	for stride := 1; end()+stride < beyond; stride *= 2 {
		places = append(places, end()+stride)
	}
	for len(places) > 0 {
		for _, place := range places {
			for _, track := range tracks {
				cell := track.Add(step.Mul(place))
				w.ifFilled(g, cell, func(string) { g.filled = append(g.filled, cell) })
			}
		}
		if err := w.run(ctx); err != nil {
			return err
		}
		last := end()
		if i := slices.IndexFunc(places, func(place int) bool { return place > last }); i >= 0 {
			beyond = places[i]
		}
		stride := max(1, (beyond-last)/splits)
		places = places[:0]
		for place := last + stride; place < beyond; place += stride {
			places = append(places, place)
		}
	}
	return nil
}
