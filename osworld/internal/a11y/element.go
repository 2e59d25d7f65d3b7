// Package a11y holds an accessibility tree in AT-SPI's terms: as the guest reads
// it, as OSWorld's XML states it, and as it maps to an agent's nodes.
package a11y

import (
	"image"
	"iter"
	"slices"
	"strings"
)

// The limits of OSWorld's tree.
const (
	MaxDepth    = 50
	MaxChildren = 1024
)

// An Element is a node of the tree.
type Element struct {
	// Role is AT-SPI's name for it, with hyphens for spaces.
	Role string `json:"role"`
	// Index is its place among its parent's children, including those left out.
	Index       int    `json:"i,omitempty"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Text        string `json:"text,omitempty"`
	// Label is the name of the element that labels it. OSWorld's XML has none.
	Label string `json:"label,omitempty"`
	// Highlight is where the selected part of Text starts and ends, in characters. OSWorld's XML has none.
	Highlight [2]int `json:"highlight,omitzero"`
	// URL is the address of a document or a link. OSWorld's XML has none.
	URL        string            `json:"url,omitempty"`
	State      State             `json:"state,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
	// Box is x, y, width and height, for an element that is on show.
	Box *[4]int `json:"box,omitempty"`
	// Values are as Python prints them, by "value", "min", "max" and "step".
	Values    map[string]string `json:"values,omitempty"`
	Actions   []Action          `json:"actions,omitempty"`
	Image     bool              `json:"image,omitempty"`
	Selection bool              `json:"selection,omitempty"`
	Children  []*Element        `json:"children,omitempty"`
	// Bars, on an application, are the top bar and dock that are in sight beside it.
	Bars *Element `json:"bars,omitempty"`
}

// An Action is something that an element can be told to do.
type Action struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Keys        string `json:"keys,omitempty"`
}

// State is AT-SPI's set of states, a bit each.
type State uint64

// The states that matter here.
const (
	Active             State = 1 << 1
	Busy               State = 1 << 3
	Checked            State = 1 << 4
	Collapsed          State = 1 << 5
	Defunct            State = 1 << 6
	Editable           State = 1 << 7
	Enabled            State = 1 << 8
	Expandable         State = 1 << 9
	Expanded           State = 1 << 10
	Focusable          State = 1 << 11
	Focused            State = 1 << 12
	Iconified          State = 1 << 15
	Modal              State = 1 << 16
	MultiLine          State = 1 << 17
	Pressed            State = 1 << 20
	Selectable         State = 1 << 22
	Selected           State = 1 << 23
	Showing            State = 1 << 25
	Visible            State = 1 << 30
	ManagesDescendants State = 1 << 31
	Default            State = 1 << 39
	ReadOnly           State = 1 << 43
)

// stateNames are in the order of their bits.
var stateNames = strings.Fields(`invalid active armed busy checked collapsed defunct editable enabled
	expandable expanded focusable focused has_tooltip horizontal iconified modal multi_line multiselectable
	opaque pressed resizable selectable selected sensitive showing single_line stale transient vertical
	visible manages_descendants indeterminate required truncated animated invalid_entry
	supports_autocompletion selectable_text is_default visited checkable has_popup read_only`)

// Is reports whether the element has all of the states.
func (e *Element) Is(s State) bool { return e.State&s == s }

// Shown reports whether the element claims to be on the screen.
func (e *Element) Shown() bool { return e.Is(Showing | Visible) }

// Rect returns the element's box, which is empty if it has none.
func (e *Element) Rect() image.Rectangle {
	if e.Box == nil || e.Box[2] <= 0 || e.Box[3] <= 0 {
		return image.Rectangle{}
	}
	return image.Rect(e.Box[0], e.Box[1], e.Box[0]+e.Box[2], e.Box[1]+e.Box[3])
}

// All yields the element, unless it is nil, and its descendants in document order.
func (e *Element) All() iter.Seq[*Element] {
	return func(yield func(*Element) bool) { e.each(yield) }
}

func (e *Element) each(yield func(*Element) bool) bool {
	return e == nil || yield(e) && !slices.ContainsFunc(e.Children, func(c *Element) bool { return !c.each(yield) })
}

// Find returns the first element of All that passes the test, or nil.
func (e *Element) Find(test func(*Element) bool) *Element {
	for d := range e.All() {
		if test(d) {
			return d
		}
	}
	return nil
}

// Front returns the desktop's application that has the keyboard, or nil. A focused
// window counts last, as GNOME Shell's always is.
func Front(desktop *Element) *Element {
	if i := slices.IndexFunc(desktop.Children, ShellIsOpen); i >= 0 {
		return desktop.Children[i]
	}
	focused := func(e *Element) bool { return e.Is(Focused) }
	for _, test := range []func(window *Element) bool{
		func(w *Element) bool { return w.Is(Active) },
		func(w *Element) bool {
			return slices.ContainsFunc(w.Children, func(c *Element) bool { return c.Find(focused) != nil })
		},
		focused,
	} {
		for _, app := range desktop.Children {
			if slices.ContainsFunc(app.Children, test) {
				return app
			}
		}
	}
	return nil
}

// A Context is what an element's ancestors make of it. The guest prunes by it and
// the host maps by it, so that both routes give the same items.
type Context struct {
	// Scrolls is set inside a page or a pane that can be scrolled.
	Scrolls bool
	// Select is set inside a combo box, whose options count although hidden.
	Select bool
	// Web is set inside a web page, and Office inside any other document.
	Web, Office bool
}

// Under returns the context of e's children.
func (c Context) Under(e *Element) Context {
	c.Scrolls = c.Scrolls && e.Role != "menu-bar" || e.Role == "document-web" || e.Role == "scroll-pane" || isGeckoDialog(e)
	c.Select = c.Select || e.Role == "combo-box"
	c.Web = c.Web || e.Role == "document-web"
	c.Office = !c.Web && (c.Office || strings.HasPrefix(e.Role, "document-"))
	return c
}

// Counts reports whether an element with this state is of use to an agent.
func (c Context) Counts(e *Element) bool {
	// Calc's formula bar claims to be defunct.
	return e.Shown() || c.Select || c.Scrolls && (e.Is(Visible) || !c.Web && e.Is(Defunct))
}
