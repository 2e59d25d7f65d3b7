package a11y

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const namespace = "https://accessibility.ubuntu.example.org/ns/"

var prefixes = [][2]string{
	{"st", "state"}, {"attr", "attributes"}, {"cp", "component"}, {"doc", "document"},
	{"docattr", "document/attributes"}, {"txt", "text"}, {"val", "value"}, {"act", "action"},
}

// These attributes are only our server's. Without them the loop would see less at the official pace.
const labelKey, urlKey, highlightKey = "bench-label", "bench-url", "bench-selection"

var xmlName = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

// XML returns the desktop's applications as OSWorld's server on Linux writes them.
func XML(desktop *Element) string {
	var b strings.Builder
	b.WriteString("<desktop-frame")
	for _, p := range prefixes {
		fmt.Fprintf(&b, ` xmlns:%s="%s%s"`, p[0], namespace, p[1])
	}
	b.WriteString(">")
	for _, app := range desktop.Children {
		app.write(&b)
	}
	b.WriteString("</desktop-frame>")
	return b.String()
}

func (e *Element) write(b *strings.Builder) {
	tag := e.Role
	if !xmlName.MatchString(tag) {
		tag = "unknown"
	}
	b.WriteString("<" + tag)
	written := map[string]bool{}
	// A page chooses some of these names, so those that would break the XML are dropped.
	attr := func(prefix, name, value string) {
		if xmlName.MatchString(name) && !written[prefix+name] {
			written[prefix+name] = true
			b.WriteString(" " + prefix + name + `="`)
			_ = xml.EscapeText(b, []byte(value)) // a Builder cannot fail
			b.WriteString(`"`)
		}
	}
	attr("", "name", e.Name)
	for bit, name := range stateNames {
		if e.Is(1 << bit) {
			attr("st:", name, "true")
		}
	}
	extra := func(name, value string, has bool) {
		if has {
			attr("attr:", name, value)
		}
	}
	extra(labelKey, e.Label, e.Label != "")
	extra(urlKey, e.URL, e.URL != "")
	extra(highlightKey, fmt.Sprint(e.Highlight[0], e.Highlight[1]), e.Highlight != [2]int{})
	for _, key := range slices.Sorted(maps.Keys(e.Attributes)) {
		attr("attr:", key, e.Attributes[key])
	}
	if e.Description != "" { // some controls have no other label
		attr("attr:", "description", e.Description)
	}
	if e.Box != nil {
		attr("cp:", "screencoord", fmt.Sprintf("(%d, %d)", e.Box[0], e.Box[1]))
		attr("cp:", "size", fmt.Sprintf("(%d, %d)", e.Box[2], e.Box[3]))
	}
	if e.Image {
		attr("", "image", "true")
	}
	if e.Selection {
		attr("", "selection", "true")
	}
	for _, key := range slices.Sorted(maps.Keys(e.Values)) {
		attr("val:", key, e.Values[key])
	}
	for _, a := range e.Actions {
		name := strings.ReplaceAll(a.Name, " ", "-")
		attr("act:", name+"_desc", a.Description)
		attr("act:", name+"_kb", a.Keys)
	}
	b.WriteString(">")
	_ = xml.EscapeText(b, []byte(e.Text))
	for _, child := range e.Children {
		child.write(b)
	}
	b.WriteString("</" + tag + ">")
}

// ParseXML reads OSWorld's XML, and returns the desktop. A tree from Windows is
// put in AT-SPI's terms.
func ParseXML(text string) (*Element, error) {
	top := &Element{}
	open := []*Element{top}
	for d := xml.NewDecoder(strings.NewReader(text)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("the accessibility tree is not XML: %w", err)
		}
		parent := open[len(open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			if len(open) > 4*MaxDepth {
				return nil, errors.New("the accessibility tree is nested too deeply")
			}
			e := &Element{Role: t.Name.Local, Index: len(parent.Children)}
			for _, a := range t.Attr {
				e.read(a)
			}
			parent.Children, open = append(parent.Children, e), append(open, e)
		case xml.CharData:
			parent.Text += string(t)
		case xml.EndElement:
			open = open[:len(open)-1]
		}
	}
	switch {
	case len(top.Children) == 1 && top.Children[0].Role == "desktop-frame":
		return top.Children[0], nil
	case len(top.Children) == 1 && top.Children[0].Role == "desktop":
		return fromWindows(top.Children[0]), nil
	}
	return nil, errors.New("the accessibility tree has no desktop at its root")
}

func (e *Element) read(a xml.Attr) {
	_, space, _ := strings.Cut(a.Name.Space, "/ns/")
	switch key := a.Name.Local; space {
	case "":
		e.Image = e.Image || key == "image"
		e.Selection = e.Selection || key == "selection"
		if key == "name" {
			e.Name = a.Value
		}
	case "state":
		if bit := slices.Index(stateNames, cmp.Or(windowsStates[key], key)); bit >= 0 && a.Value == "true" {
			e.State |= 1 << bit
		}
	case "attributes", "class":
		switch key {
		case labelKey:
			e.Label = a.Value
		case urlKey:
			e.URL = a.Value
		case highlightKey:
			_, _ = fmt.Sscan(a.Value, &e.Highlight[0], &e.Highlight[1]) // a bad pair is no selection
		case "description":
			e.Description = a.Value
			fallthrough
		default:
			set(&e.Attributes, key, a.Value)
		}
	case "value":
		set(&e.Values, key, a.Value)
	case "component":
		e.Box = cmp.Or(e.Box, new([4]int))
		pair := e.Box[:2]
		if key == "size" {
			pair = e.Box[2:]
		}
		_, _ = fmt.Sscanf(a.Value, "(%d, %d)", &pair[0], &pair[1]) // a bad pair leaves no box
	case "action":
		if name, ok := strings.CutSuffix(key, "_desc"); ok {
			e.Actions = append(e.Actions, Action{Name: name, Description: a.Value})
		} else if last := len(e.Actions) - 1; last >= 0 {
			e.Actions[last].Keys = a.Value
		}
	}
}

func set(m *map[string]string, key, value string) {
	if *m == nil {
		*m = map[string]string{}
	}
	(*m)[key] = value
}

var windowsStates = map[string]string{"has_keyboard_focus": "focused", "keyboard_focused": "focused", "minimized": "iconified"}

// windowsRoles are by pywinauto's friendly class names.
var windowsRoles = map[string]string{
	"button": "push-button", "splitbutton": "push-button", "checkbox": "check-box", "radiobutton": "radio-button",
	"combobox": "combo-box", "edit": "entry", "hyperlink": "link", "listbox": "list-box", "listitem": "list-item",
	"menuitem": "menu-item", "tabitem": "page-tab", "treeitem": "tree-item", "dataitem": "table-cell",
	"headeritem": "column-header", "slider": "slider", "static": "static", "text": "static", "image": "image",
	"document": "document-frame", "dialog": "dialog",
}

// fromWindows makes an application of each window, named as its title ends.
func fromWindows(desktop *Element) *Element {
	for i, window := range desktop.Children {
		for e := range window.All() {
			e.Role = cmp.Or(windowsRoles[e.Attributes["friendly_class_name"]], "panel")
			if e.Is(Visible) && !window.Is(Iconified) {
				e.State |= Showing
			}
			if e.Role == "entry" {
				e.State |= Editable
				e.Text = cmp.Or(e.Values["value"], e.Text)
			}
			if e.Is(Focused) {
				window.State |= Active
			}
		}
		window.Role = "frame"
		parts := strings.Split(window.Name, " - ")
		desktop.Children[i] = &Element{Role: "application", Name: parts[len(parts)-1], Children: []*Element{window}}
	}
	return desktop
}
