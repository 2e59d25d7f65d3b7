package xlsx

import (
	"errors"
	"fmt"
	"slices"

	"bench/osworld/evaluate/internal/bounded"
)

// maxObjects limits a sheet's charts, and its pivot tables. Many may name one large part.
const maxObjects = 200

var errObjects = fmt.Errorf("%w of %d charts or pivot tables", bounded.ErrLimit, maxObjects)

// A Chart is the XML of a chart, and of the anchor that places it on a sheet.
type Chart struct {
	Anchor, Chart *element
	// Dropped says why openpyxl leaves the chart out. It is nil for one that it reads.
	Dropped error
}

// Charts returns a sheet's charts in openpyxl's order, which is by kind of anchor.
func (s *Sheet) Charts() (charts []Chart, err error) {
	part, drawing, err := s.book.pkg.Related(s.part, "drawing")
	if err != nil {
		return nil, err
	}
	var unreadable error
	if drawing != nil {
		unreadable = checkClass(drawing, "SpreadsheetDrawing")
	}
	for _, anchor := range slices.Concat(drawing.All("xdr:absoluteAnchor"), drawing.All("xdr:oneCellAnchor"), drawing.All("xdr:twoCellAnchor")) {
		if e := anchor.Find("xdr:graphicFrame", "a:graphic", "a:graphicData", "c:chart"); e != nil {
			_, root, err := s.book.pkg.Follow(part, e.Attr("r:id"))
			if err != nil {
				return nil, err
			}
			chart := Chart{Anchor: anchor, Chart: root.Find("c:chart"), Dropped: unreadable}
			if unreadable == nil {
				chart.Dropped = checkClass(root, "ChartSpace")
			}
			charts = append(charts, chart)
			if len(charts) > maxObjects {
				return nil, errObjects
			}
		}
	}
	return charts, nil
}

// A Pivot is the XML of a pivot table's definition, and of its cache's source.
type Pivot struct{ Table, Source *element }

// Pivots returns a sheet's pivot tables.
func (s *Sheet) Pivots() (pivots []Pivot, err error) {
	pkg, caches := s.book.pkg, map[string]string{}
	for _, e := range s.book.root.All("pivotCaches", "pivotCache") {
		caches[e.Attr("cacheId")] = e.Attr("r:id")
	}
	rels, err := pkg.Rels(s.part)
	if err != nil {
		return nil, err
	}
	for _, part := range rels.OfKind("pivotTable") {
		table, err := pkg.Root(part)
		if err != nil {
			return nil, err
		}
		id, ok := caches[table.Attr("cacheId")]
		if !ok {
			return nil, errors.New("a pivot table has no cache")
		}
		_, cache, err := pkg.Follow(s.book.part, id)
		if err != nil {
			return nil, err
		}
		pivots = append(pivots, Pivot{table, cache.Find("cacheSource")})
		if len(pivots) > maxObjects {
			return nil, errObjects
		}
	}
	return pivots, nil
}
