package slides

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/officexml"
	"bench/osworld/evaluate/internal/py"
)

type element = officexml.Element

// A deck is a .pptx file.
type deck struct {
	pkg  *officexml.Package
	part string
	size *element
	// slides are the names of the slides' parts, in the order of the show.
	slides []string
	// placeholders holds those of each layout and master that has been looked at.
	placeholders map[*element]map[string]*element
	// images holds the digest of each picture's part that has been read.
	images map[string][sha256.Size]byte
}

// openDeck opens a file. As in python-pptx, no file at all is a deck with no slides.
func openDeck(file any) (*deck, error) {
	if file == nil {
		return &deck{}, nil
	}
	pkg, err := judge.Read(file, officexml.Open)
	if err != nil {
		return nil, err
	}
	part, root, err := pkg.Main("application/vnd.openxmlformats-officedocument.presentationml.presentation.main+xml",
		"application/vnd.ms-powerpoint.presentation.macroEnabled.main+xml")
	if err != nil {
		return nil, err
	}
	rels, err := pkg.Rels(part)
	if err != nil {
		return nil, err
	}
	d := &deck{
		pkg: pkg, part: part, size: root.Find("p:sldSz"),
		placeholders: map[*element]map[string]*element{}, images: map[string][sha256.Size]byte{},
	}
	for i, id := range root.All("p:sldIdLst", "p:sldId") {
		slide := rels.Target(id.Attr("r:id"))
		if !pkg.Has(slide) {
			return nil, fmt.Errorf("slide %d is missing from the file", i+1)
		}
		d.slides = append(d.slides, slide)
	}
	return d, nil
}

// dimensions returns the width and height of the slides.
func (d *deck) dimensions() (width, height float64, err error) {
	width, errWidth := py.Float(d.size.Attr("cx"))
	height, errHeight := py.Float(d.size.Attr("cy"))
	if errWidth != nil || errHeight != nil {
		return 0, 0, errors.New("the slides have no size")
	}
	return width, height, nil
}

// A page is a slide's XML, with that of the layout and the master that it is based on.
type page struct {
	*deck
	name                 string
	root, layout, master *element
}

func (d *deck) page(index int) (*page, error) {
	if index >= len(d.slides) {
		return nil, fmt.Errorf("want at least %d slides, got %d", index+1, len(d.slides))
	}
	p := &page{deck: d, name: d.slides[index]}
	var err error
	var layout string
	if p.root, err = d.pkg.Root(p.name); err != nil {
		return nil, err
	}
	if layout, p.layout, err = d.pkg.Related(p.name, "slideLayout"); err != nil {
		return nil, err
	}
	_, p.master, err = d.pkg.Related(layout, "slideMaster")
	return p, err
}

func fillOf(root *element) *element { return root.Find("p:cSld", "p:bg", "p:bgPr") }

// background returns the solid fill behind the slide, or nil. A slide with no fill
// has its master's: the layout is passed over, and so is a reference to the theme.
func (p *page) background() *element {
	if own := fillOf(p.root); own != nil && own.Find("a:noFill") == nil {
		return own.Find("a:solidFill")
	}
	return fillOf(p.master).Find("a:solidFill")
}

// A color is that of a solid fill. The zero value stands for no such fill.
type color struct {
	// name is the digits of an RGB color, or another kind's own name, such as "accent1".
	name  string
	rgb   officexml.RGB
	isRGB bool
}

func colorOf(solidFill *element) (color, error) {
	if e := solidFill.Find("a:srgbClr"); e != nil {
		rgb, err := officexml.ParseRGB(e.Attr("val"))
		return color{rgb.String(), rgb, err == nil}, err
	}
	if kinds := solidFill.All("*"); len(kinds) > 0 {
		return color{name: py.Brief(kinds[0].AttrOr("val", kinds[0].Name))}, nil
	}
	return color{}, nil
}

func (c color) String() string {
	if c.name == "" {
		return "none"
	}
	return c.name
}

// notes returns the text of the slide's notes. python-pptx makes a missing notes
// page from the notes master, and raises unless the page has a place for notes.
func (p *page) notes() (string, error) {
	_, own, err := p.pkg.Related(p.name, "notesSlide")
	root := own
	if err == nil && own == nil {
		_, root, err = p.pkg.Related(p.part, "notesMaster")
	}
	if err != nil || root == nil {
		return "", err
	}
	body := p.placeholder(root, "type", "body")
	if body == nil {
		return "", errors.New("the notes page has no place for notes")
	} else if own == nil {
		return "", nil
	}
	frame, err := readFrame(body.Find("p:txBody"))
	return py.Strip(frame.text()), err
}

// placeholderMark returns the element that makes a shape a placeholder, or nil.
func placeholderMark(shape *element) *element {
	if len(shape.Children) == 0 {
		return nil
	}
	return shape.Children[0].Find("p:nvPr", "p:ph")
}

// placeholder returns the first one under root with the given "idx" or "type".
func (d *deck) placeholder(root *element, attr, value string) *element {
	index := d.placeholders[root]
	if index == nil {
		index = map[string]*element{}
		for _, shape := range root.All("p:cSld", "p:spTree", "*") {
			mark := placeholderMark(shape)
			for _, key := range []string{"idx" + mark.AttrOr("idx", "0"), "type" + mark.AttrOr("type", "obj")} {
				if mark != nil && index[key] == nil {
					index[key] = shape
				}
			}
		}
		d.placeholders[root] = index
	}
	return index[attr+value]
}
