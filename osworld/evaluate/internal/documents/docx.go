package documents

import (
	"fmt"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/officexml"
	"bench/osworld/evaluate/internal/py"
)

type element = officexml.Element

// Sizes in English Metric Units.
const (
	point = 12700
	twip  = point / 20
)

// A document is a .docx file.
type document struct {
	pkg  *officexml.Package
	part string
	rels *officexml.Rels
	body *element
	// paragraphs are the body's own: not those in tables, frames or content controls.
	paragraphs []*element
}

func openDocx(path string) (*document, error) {
	pkg, err := officexml.Open(path)
	if err != nil {
		return nil, err
	}
	part, root, err := pkg.Main("application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml")
	if err != nil {
		return nil, err
	}
	rels, err := pkg.Rels(part)
	if err != nil {
		return nil, err
	}
	for _, rel := range rels.List {
		if !rel.External && !pkg.Has(rel.Target) {
			return nil, fmt.Errorf("the document lacks its part %s", py.Brief(rel.Target))
		}
	}
	body := root.Find("w:body")
	return &document{pkg: pkg, part: part, rels: rels, body: body, paragraphs: body.All("w:p")}, nil
}

// runs returns the runs of the body's own paragraphs. Those in links are not among them.
func (d *document) runs() []*element { return d.body.All("w:p", "w:r") }

// lines returns the paragraphs that are not blank, stripped.
func (d *document) lines() (lines []string) {
	for _, text := range texts(d.paragraphs) {
		text = py.Strip(text)
		if text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}

// styled returns the element at path in the nearest of p's styles that has one.
// OSWorld reads no style, so this serves only warnings.
func (d *document) styled(p *element, path ...string) *element {
	const mostAncestors = 16
	_, root, _ := d.pkg.Related(d.part, "styles") // Styles that cannot be read explain nothing.
	styles, id := root.All("w:style"), p.Find("w:pPr", "w:pStyle").Attr("w:val")
	for range mostAncestors {
		i := slices.IndexFunc(styles, func(style *element) bool { return style.Attr("w:styleId") == id })
		if i < 0 {
			break
		}
		if found := styles[i].Find(path...); found != nil {
			return found
		}
		id = styles[i].Find("w:basedOn").Attr("w:val")
	}
	return nil
}

func texts(paragraphs []*element) []string {
	texts := make([]string, len(paragraphs))
	for i, p := range paragraphs {
		texts[i] = paragraphText(p)
	}
	return texts
}

// paragraphText includes links, but not tracked insertions, content controls or simple fields.
func paragraphText(p *element) string {
	var text strings.Builder
	for _, child := range p.Children {
		switch child.Name {
		case "w:r":
			text.WriteString(runText(child))
		case "w:hyperlink":
			for _, run := range child.All("w:r") {
				text.WriteString(runText(run))
			}
		}
	}
	return text.String()
}

func runText(run *element) string {
	var text strings.Builder
	for _, child := range run.Children {
		switch child.Name {
		case "w:t":
			text.WriteString(child.Text())
		case "w:tab", "w:ptab":
			text.WriteByte('\t')
		case "w:noBreakHyphen":
			text.WriteByte('-')
		case "w:br", "w:cr":
			if child.AttrOr("w:type", "textWrapping") == "textWrapping" {
				text.WriteByte('\n')
			}
		}
	}
	return text.String()
}

func isBlank(text string) bool { return py.Strip(text) == "" }

// choice returns an attribute that must be one of the allowed words, as
// python-docx knows only some of those that the standard has.
func choice(e *element, attr, fallback string, allowed ...string) (string, error) {
	value := e.AttrOr(attr, fallback)
	if e != nil && !slices.Contains(allowed, value) {
		return "", fmt.Errorf("%s: want one of %s, got %s", e.Name, strings.Join(allowed, ", "), py.Brief(value))
	}
	return value, nil
}

// isOn reports whether a run itself sets a property such as "w:i".
func isOn(run *element, property string) (bool, error) {
	e := run.Find("w:rPr", property)
	value, err := choice(e, "w:val", "1", "1", "true", "on", "0", "false", "off")
	return e != nil && (value == "1" || value == "true" || value == "on"), err
}

// sections returns the properties of each section, in order.
func (d *document) sections() []*element {
	return append(d.body.All("w:p", "w:pPr", "w:sectPr"), d.body.All("w:sectPr")...)
}
