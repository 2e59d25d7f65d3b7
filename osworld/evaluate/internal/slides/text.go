package slides

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/py"
)

// A frame is the text of a shape or of a table's cell.
type frame []paragraph

type paragraph struct {
	// text includes fields and line breaks, which are not runs.
	text      string
	alignment string
	level     int64
	runs      []run
}

type run struct {
	text string
	format
}

// A format holds what a run sets itself. Nothing is inherited, and "" is unset.
type format struct {
	font, size, underline, strike string
	bold, italic                  bool
	color                         color
}

var alignments = []string{"l", "ctr", "r", "just", "justLow", "dist", "thaiDist"}

// readFrame gives a shape that has no text body one empty paragraph.
func readFrame(body *element) (frame, error) {
	if body == nil {
		return frame{{alignment: "l"}}, nil
	}
	f := frame{}
	for _, e := range body.All("a:p") {
		p, err := readParagraph(e)
		if err != nil {
			return nil, err
		}
		f = append(f, p)
	}
	return f, nil
}

func readParagraph(e *element) (p paragraph, err error) {
	p.alignment = e.Find("a:pPr").AttrOr("algn", "l")
	if !slices.Contains(alignments, p.alignment) {
		return p, fmt.Errorf("%s is not an alignment", py.Brief(p.alignment))
	}
	if p.level, err = py.Int(e.Find("a:pPr").AttrOr("lvl", "0")); err != nil {
		return p, err
	}
	var text strings.Builder
	for _, child := range e.Children {
		switch child.Name {
		case "a:br":
			text.WriteByte('\v')
		case "a:fld":
			text.WriteString(child.Find("a:t").Text())
		case "a:r":
			r, err := readRun(child)
			if err != nil {
				return p, err
			}
			text.WriteString(r.text)
			p.runs = append(p.runs, r)
		}
	}
	p.text = text.String()
	return p, nil
}

func readRun(e *element) (run, error) {
	if e.Find("a:t") == nil {
		return run{}, errors.New("a run has no text element")
	}
	props := e.Find("a:rPr")
	isOn := func(name string) bool { return props.Attr(name) == "1" || props.Attr(name) == "true" }
	c, err := colorOf(props.Find("a:solidFill"))
	font, named := props.Find("a:latin").Lookup("typeface")
	if named && font == "" {
		font = "an empty name" // To python-pptx it is not the same as none.
	}
	return run{e.Find("a:t").Text(), format{
		font: font, size: props.Attr("sz"), underline: props.Attr("u"),
		strike: props.AttrOr("strike", "noStrike"), bold: isOn("b"), italic: isOn("i"), color: c,
	}}, err
}

func (f frame) text() string {
	texts := make([]string, len(f))
	for i, p := range f {
		texts[i] = p.text
	}
	return strings.Join(texts, "\n")
}

// formats returns the formats that the text goes through, however it is split into runs.
func formats(paragraphs ...paragraph) (list []format) {
	for _, p := range paragraphs {
		for _, r := range p.runs {
			if py.Strip(r.text) != "" {
				list = append(list, r.format)
			}
		}
	}
	return slices.Compact(list)
}

// A bullet describes a paragraph that is not blank, anywhere on a slide.
type bullet struct {
	text, char, level string
	// numbering is a scheme such as "arabicPeriod", which OSWorld does not read.
	numbering string
}

// bullets also reports whether OSWorld can list them: an empty run stops it.
func (p *page) bullets() (list []bullet, readable bool) {
	readable = true
	for _, e := range p.root.Descendants("a:p") {
		var text strings.Builder
		for _, t := range e.Descendants("a:t") {
			readable = readable && t.Text() != ""
			text.WriteString(t.Text())
		}
		b := bullet{text: text.String(), numbering: e.Find("a:pPr", "a:buAutoNum").Attr("type")}
		if char := e.Find("a:pPr", "a:buChar"); char != nil {
			b.char, b.level = char.Attr("char"), e.Find("a:pPr").AttrOr("lvl", "0")
		}
		if py.Strip(b.text) != "" {
			list = append(list, b)
		}
	}
	return list, readable
}
