package slides

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"bench/osworld/evaluate/internal/officexml"
	"bench/osworld/evaluate/internal/py"
)

// The kinds of shape that the metrics tell apart.
const (
	unknownKind = "shape of no known kind"
	picture     = "picture"
	table       = "table"
	freeform    = "freeform"
	otherKind   = "shape"
)

var errKind = errors.New("a shape has no geometry and is no text box, so python-pptx cannot name its kind")

// A shape is one that lies directly on a slide.
type shape struct {
	*element
	page *page
	kind string
	box  [4]length
	// frame is nil for a shape that cannot hold text.
	frame frame
}

// A length is in English Metric Units. The zero value stands for none.
type length struct {
	emu float64
	set bool
}

func (l length) String() string {
	if !l.set {
		return "none"
	}
	return fmt.Sprintf("%.0f", l.emu)
}

// The measures of a box.
const (
	left = iota
	top
	width
	height
)

var measures = [4]struct{ name, element, attr string }{
	left: {"left", "a:off", "x"}, top: {"top", "a:off", "y"}, width: {"width", "a:ext", "cx"}, height: {"height", "a:ext", "cy"},
}

// masterTypes gives the master's placeholder from which a layout's takes its place.
var masterTypes = map[string]string{
	"title": "title", "ctrTitle": "title", "dt": "dt", "ftr": "ftr", "sldNum": "sldNum", "body": "body", "subTitle": "body",
	"obj": "body", "chart": "body", "clipArt": "body", "dgm": "body", "media": "body", "pic": "body", "tbl": "body",
}

// shapes leaves out what lies under mc:AlternateContent, as python-pptx does.
func (p *page) shapes() (shapes []*shape, err error) {
	for _, e := range p.root.All("p:cSld", "p:spTree", "*") {
		switch e.Name {
		case "p:contentPart":
			return nil, errors.New("the slide has ink, which python-pptx cannot read")
		case "p:sp", "p:grpSp", "p:graphicFrame", "p:cxnSp", "p:pic":
			s := &shape{element: e, page: p, kind: kindOf(e)}
			s.box, err = p.boxOf(e)
			if err == nil && e.Name == "p:sp" {
				s.frame, err = readFrame(e.Find("p:txBody"))
			}
			if err != nil {
				return nil, fmt.Errorf("shape %d: %w", len(shapes)+1, err)
			}
			shapes = append(shapes, s)
		}
	}
	return shapes, nil
}

func kindOf(e *element) string {
	textBox := e.Find("p:nvSpPr", "p:cNvSpPr").Attr("txBox")
	switch {
	case strings.HasSuffix(e.Find("a:graphic", "a:graphicData").Attr("uri"), "/drawingml/2006/table"):
		return table
	case placeholderMark(e) != nil:
		return otherKind
	case e.Name == "p:pic" && e.Find("p:nvPicPr", "p:nvPr", "a:videoFile") == nil:
		return picture
	case e.Name != "p:sp":
		return otherKind
	case e.Find("p:spPr", "a:custGeom") != nil:
		return freeform
	case e.Find("p:spPr", "a:prstGeom") != nil || textBox == "1" || textBox == "true":
		return otherKind
	}
	return unknownKind
}

// boxOf returns a shape's place. A placeholder takes each measure that it lacks
// from the layout, and the layout from the master.
func (p *page) boxOf(e *element) (box [4]length, err error) {
	chain := []*element{e}
	if mark := placeholderMark(e); mark != nil && (e.Name == "p:sp" || e.Name == "p:pic") {
		base := p.placeholder(p.layout, "idx", mark.AttrOr("idx", "0"))
		chain = append(chain, base)
		if base != nil && base.Name == "p:sp" {
			chain = append(chain, p.placeholder(p.master, "type", masterTypes[placeholderMark(base).AttrOr("type", "obj")]))
		}
	}
	for _, e := range chain {
		transform := cmp.Or(e.Find("p:spPr", "a:xfrm"), e.Find("p:grpSpPr", "a:xfrm"), e.Find("p:xfrm"))
		for i, m := range measures {
			if source := transform.Find(m.element); source != nil && !box[i].set {
				emu, err := officexml.Length(source.Attr(m.attr), 1)
				if err != nil {
					return box, err
				}
				box[i] = length{emu, true}
			}
		}
	}
	return box, nil
}

// A label is a text frame that lies on a slide or in a group.
type label struct {
	frame
	inGroup bool
}

// labels returns the text frames in a tree of shapes, at any depth.
func labels(tree *element) (found []label, err error) {
	for _, e := range tree.All("*") {
		var inner []label
		switch e.Name {
		case "p:sp":
			inner = []label{{inGroup: tree.Name == "p:grpSp"}}
			inner[0].frame, err = readFrame(e.Find("p:txBody"))
		case "p:grpSp":
			inner, err = labels(e)
		}
		if err != nil {
			return nil, err
		}
		found = append(found, inner...)
	}
	return found, nil
}

// image returns a digest of a picture's file.
func (s *shape) image() (digest [sha256.Size]byte, err error) {
	rels, err := s.page.pkg.Rels(s.page.name)
	if err != nil {
		return digest, err
	}
	part := rels.Target(s.Find("p:blipFill", "a:blip").Attr("r:embed"))
	if digest, ok := s.page.images[part]; ok {
		return digest, nil
	}
	data, err := s.page.pkg.Read(part)
	if err != nil {
		return digest, fmt.Errorf("a picture is not stored in the file: %w", err)
	}
	s.page.images[part] = sha256.Sum256(data)
	return s.page.images[part], nil
}

// A grid is the text of a table.
type grid struct {
	rows    [][]frame
	columns int
}

func (s *shape) cells() (g grid, err error) {
	e := s.Find("a:graphic", "a:graphicData", "a:tbl")
	g.columns = len(e.All("a:tblGrid", "a:gridCol"))
	for i, row := range e.All("a:tr") {
		cells := row.All("a:tc")
		if len(cells) < g.columns {
			return g, fmt.Errorf("row %d of the table: want %d cells, got %d", i+1, g.columns, len(cells))
		}
		frames := make([]frame, g.columns)
		for j := range frames {
			if frames[j], err = readFrame(cells[j].Find("a:txBody")); err != nil {
				return g, err
			}
		}
		g.rows = append(g.rows, frames)
	}
	return g, nil
}

// says reports whether the shape holds exactly this text.
func (s *shape) says(text string) bool { return s.frame != nil && s.frame.text() == text }

func (s *shape) isBlank() bool { return py.Strip(s.frame.text()) == "" }

// measure returns one measure of the box, which must be there.
func (s *shape) measure(m int) (float64, error) {
	if !s.box[m].set {
		return 0, fmt.Errorf("the shape has no %s", measures[m].name)
	}
	return s.box[m].emu, nil
}
