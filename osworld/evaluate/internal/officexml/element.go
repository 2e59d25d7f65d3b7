// Package officexml reads the XML of office files, and the packages that hold it.
//
// A name has the customary prefix of its namespace, whichever prefix the file
// chose: "w:p", "a:rPr", "text:span". SpreadsheetML's names have none.
package officexml

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"

	"bench/osworld/evaluate/internal/bounded"
)

const (
	ecma = "http://schemas.openxmlformats.org/"
	odf  = "urn:oasis:names:tc:opendocument:xmlns:"
)

var prefixes = map[string]string{
	"":                                     "",
	ecma + "spreadsheetml/2006/main":       "",
	ecma + "package/2006/content-types":    "",
	ecma + "package/2006/relationships":    "",
	ecma + "drawingml/2006/main":           "a:",
	ecma + "drawingml/2006/chart":          "c:",
	ecma + "presentationml/2006/main":      "p:",
	ecma + "wordprocessingml/2006/main":    "w:",
	odf + "office:1.0":                     "office:",
	odf + "style:1.0":                      "style:",
	odf + "text:1.0":                       "text:",
	odf + "xsl-fo-compatible:1.0":          "fo:",
	"http://openoffice.org/2001/registry":  "oor:",
	"http://www.w3.org/XML/1998/namespace": "xml:",

	ecma + "drawingml/2006/spreadsheetDrawing":                      "xdr:",
	ecma + "officeDocument/2006/extended-properties":                "app:",
	ecma + "officeDocument/2006/relationships":                      "r:",
	"http://schemas.microsoft.com/office/excel/2006/main":           "xm:",
	"http://schemas.microsoft.com/office/spreadsheetml/2009/9/main": "x14:",
}

// An Element is an XML element. Its methods take nil for an element that is
// absent, so a path can be followed without a check at each step.
type Element struct {
	Name     string
	Attrs    []Attr
	Children []*Element
	// Tail is the text between this element and the next of its parent's.
	Tail string
	text string
}

// An Attr is an attribute other than the declaration of a namespace.
type Attr struct{ Name, Value string }

// Text returns the text before the first child.
func (e *Element) Text() string {
	if e == nil {
		return ""
	}
	return e.text
}

// Lookup returns an attribute, and whether e has it.
func (e *Element) Lookup(name string) (string, bool) {
	if e != nil {
		for _, a := range e.Attrs {
			if a.Name == name {
				return a.Value, true
			}
		}
	}
	return "", false
}

// AttrOr returns an attribute, or fallback if e lacks it.
func (e *Element) AttrOr(name, fallback string) string {
	if value, ok := e.Lookup(name); ok {
		return value
	}
	return fallback
}

// Attr returns an attribute, or "".
func (e *Element) Attr(name string) string { return e.AttrOr(name, "") }

// Find goes down to the first child of each name in turn.
func (e *Element) Find(path ...string) *Element {
	if e == nil || len(path) == 0 {
		return e
	}
	for _, child := range e.Children {
		if child.Name == path[0] {
			return child.Find(path[1:]...)
		}
	}
	return nil
}

// All goes down to every child of each name in turn. The name "*" fits any.
func (e *Element) All(path ...string) (found []*Element) {
	if e == nil {
		return nil
	}
	for _, child := range e.Children {
		switch {
		case path[0] != child.Name && path[0] != "*":
		case len(path) == 1:
			found = append(found, child)
		default:
			found = append(found, child.All(path[1:]...)...)
		}
	}
	return found
}

// Descendants returns, in the file's order, the elements under e that have the
// last name of path and, at any distance above them, ancestors with the others.
func (e *Element) Descendants(path ...string) (found []*Element) {
	var walk func(e *Element, path []string)
	walk = func(e *Element, path []string) {
		for _, child := range e.Children {
			rest := path
			if child.Name == path[0] && len(path) == 1 {
				found = append(found, child)
			} else if child.Name == path[0] {
				rest = path[1:]
			}
			walk(child, rest)
		}
	}
	if e != nil {
		walk(e, path)
	}
	return found
}

// A Taker is shown each element once it is complete. One that it takes is left
// out of the tree, so that a long list need not be held whole.
type Taker func(*Element) (taken bool, err error)

// Parse returns the root element of data.
func Parse(data []byte) (*Element, error) { return new(parser).parse(data, nil) }

// ReadFile is [Parse] for a file.
func ReadFile(path string) (*Element, error) {
	data, err := bounded.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// A parser counts the elements and attributes that all its trees hold together.
type parser struct {
	held  int
	names map[xml.Name]string
}

func (p *parser) parse(data []byte, take Taker) (*Element, error) {
	type frame struct {
		*Element
		heldBefore int
	}
	decoder, document := bounded.NewDecoder(data), &Element{}
	open := []frame{{Element: document}}
	var text []byte
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(document.Children) == 1 {
			return document.Children[0], nil
		} else if errors.Is(err, io.EOF) {
			return nil, errors.New("not XML: there must be one root element")
		} else if err != nil {
			return nil, err
		}
		top := open[len(open)-1]
		switch token := token.(type) {
		case xml.CharData:
			if len(open) == 1 && len(bytes.TrimSpace(token)) > 0 {
				return nil, errors.New("not XML: text outside the root element")
			}
			text = append(text, token...)
		case xml.StartElement:
			text = top.endText(text)
			open = append(open, frame{p.element(token), p.held})
			p.held += 1 + len(token.Attr)
			if p.held > 2*bounded.MaxElements {
				return nil, fmt.Errorf("%w of %d elements and attributes", bounded.ErrLimit, 2*bounded.MaxElements)
			}
		case xml.EndElement:
			text = top.endText(text)
			open = open[:len(open)-1]
			if take != nil && len(open) > 1 {
				if taken, err := take(top.Element); err != nil {
					return nil, err
				} else if taken {
					p.held = top.heldBefore
					continue
				}
			}
			parent := open[len(open)-1]
			parent.Children = append(parent.Children, top.Element)
		}
	}
}

// endText stores the text that came before a tag inside e, and returns the emptied buffer.
func (e *Element) endText(text []byte) []byte {
	if n := len(e.Children); n > 0 {
		e.Children[n-1].Tail = string(text)
	} else {
		e.text = string(text)
	}
	return text[:0]
}

func (p *parser) element(start xml.StartElement) *Element {
	e := &Element{Name: p.name(start.Name), Attrs: make([]Attr, 0, len(start.Attr))}
	for _, a := range start.Attr {
		if a.Name.Space != "xmlns" && a.Name.Local != "xmlns" {
			e.Attrs = append(e.Attrs, Attr{p.name(a.Name), a.Value})
		}
	}
	return e
}

// name gives the prefix "?:" to every namespace that no metric looks at.
func (p *parser) name(n xml.Name) string {
	if name, ok := p.names[n]; ok {
		return name
	}
	prefix, known := prefixes[n.Space]
	if !known {
		return "?:" + n.Local
	}
	if p.names == nil {
		p.names = map[xml.Name]string{}
	}
	p.names[n] = prefix + n.Local
	return p.names[n]
}
