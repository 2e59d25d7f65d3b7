package a11y

import (
	"cmp"
	"image"
	"net"
	"net/url"
	"slices"
	"strings"

	"bench/agent"
	"bench/agent/perceive"
)

// AddressBar is the name of Chrome's address bar.
const AddressBar = "Address and search bar"

var roles = map[string]agent.Role{
	"push-button": agent.RoleButton, "push-button-menu": agent.RoleButton, "button": agent.RoleButton,
	"link":  agent.RoleLink,
	"entry": agent.RoleField, "password-text": agent.RoleField, "spin-button": agent.RoleField,
	"terminal": agent.RoleField, "combo-box": agent.RoleField, "editbar": agent.RoleField,
	"check-box": agent.RoleCheckbox, "toggle-button": agent.RoleCheckbox, "switch": agent.RoleCheckbox,
	"radio-button": agent.RoleRadio, "page-tab": agent.RoleTab, "slider": agent.RoleSlider,
	"table-cell": agent.RoleCell, "tree-item": agent.RoleCell, "column-header": agent.RoleCell,
	"row-header": agent.RoleCell, "table-column-header": agent.RoleCell, "table-row-header": agent.RoleCell,
	"menu-item": agent.RoleMenu, "check-menu-item": agent.RoleMenu, "radio-menu-item": agent.RoleMenu,
	"static": agent.RoleText, "label": agent.RoleText,
	"dialog": agent.RolePopup, "alert": agent.RolePopup, "file-chooser": agent.RolePopup, "popup-menu": agent.RolePopup,
	"table-row": agent.RoleRow, "list-item": agent.RoleRow,
	"image": agent.RoleImage, "icon": agent.RoleImage, "canvas": agent.RoleImage,
}

// clicks are the actions that make an element of any role worth a click.
var clicks = []string{"activate", "check", "click", "jump", "open", "press", "select", "uncheck"}

// RoleOf returns what e is for, leaving aside what its ancestors make of it.
func RoleOf(e *Element) agent.Role {
	role, known := roles[e.Role]
	switch {
	case e.Role == "list-item" && e.Is(Selectable):
		return agent.RoleCell
	case e.Role == "menu" && (e.Is(Selectable) || e.Name != "" && len(e.Actions) > 0 && e.Actions[0].Name == "click"):
		return agent.RoleMenu // in GTK, the entry that opens it
	case known:
		return role
	case strings.HasPrefix(e.Role, "document-"):
		return agent.RoleDocument
	case e.Is(Editable|Focusable) && e.Role != "table":
		return agent.RoleField
	}
	return agent.RoleGroup
}

// A View is an application as an agent sees it.
type View struct {
	// Nodes lack their references. Paths has each one's [Element.Index] and those
	// of its ancestors, from the window down.
	Nodes []agent.Node
	Paths [][]int
	Pages

	Window    string
	WindowBox image.Rectangle
	URL       string
}

// Flatten returns the view of app, which may be nil, on a screen of that size.
func Flatten(app *Element, size image.Point) *View {
	v := &View{}
	if app == nil {
		return v
	}
	display := image.Rectangle{Max: size}
	browser := IsBrowser(app.Name)
	for i, window := range stack(app.Children) {
		first := len(v.Nodes)
		if v.add(window, place{parent: -1, clip: display, display: display, browser: browser, shell: app.Name == Shell, libreOffice: app.Name == "soffice"}); first == len(v.Nodes) {
			continue
		}
		v.Nodes[first].Role = agent.RoleWindow
		if i > 0 || !isMain(window) {
			v.Nodes[first].Role = agent.RolePopup
		}
		if i == 0 || window.Is(Active) && window.Name != "" {
			v.Window, v.WindowBox = window.Name, v.Nodes[first].Box
			if !slices.ContainsFunc(window.Children, (*Element).Shown) && window.Rect().Min == (image.Point{}) {
				v.WindowBox = image.Rectangle{} // GTK 4 puts every window there
			}
		}
		if window == iconsWindow(app) {
			v.Window, v.Nodes[first].Name = "Desktop", "Desktop"
		}
	}
	if app.Bars != nil {
		v.add(app.Bars, place{parent: -1, clip: display, display: display, shell: true})
	}
	v.noteFormula()
	v.readPages(app)
	if bar := slices.IndexFunc(v.Nodes, IsAddressBar); v.URL == "" && bar >= 0 {
		v.URL = v.wholeAddress(v.Nodes[bar])
	}
	return v
}

// wholeAddress puts back the scheme and the root that Chrome leaves out of its address bar. OSWorld's XML has no other address.
func (v *View) wholeAddress(bar agent.Node) string {
	text := bar.Value
	u, err := url.Parse("//" + text)
	switch {
	case bar.Is(agent.Focused), err != nil, strings.Contains(text, "://"):
		return text
	case strings.HasPrefix(text, "/"):
		return "file://" + text
	case u.Path == "":
		text = u.Host + "/" + strings.TrimPrefix(text, u.Host)
	}
	switch {
	case strings.HasSuffix("."+u.Hostname(), ".localhost"), net.ParseIP(u.Hostname()).IsLoopback(),
		slices.ContainsFunc(v.Nodes, func(n agent.Node) bool {
			return n.Name == "Not secure" && perceive.SameLine(n.Box, bar.Box)
		}):
		return "http://" + text
	case strings.Contains(u.Hostname(), "."):
		return "https://" + text
	}
	return bar.Value
}

// IsAddressBar reports whether n is Chrome's address bar.
func IsAddressBar(n agent.Node) bool { return n.Role == agent.RoleField && n.Name == AddressBar }

// AddressBarIn returns Chrome's address bar in a tree, or nil.
func AddressBarIn(app *Element) *Element {
	return app.Find(func(e *Element) bool { return e.Name == AddressBar })
}

func isMain(window *Element) bool { return window.Role == "frame" && window.Name != "" }

// stack returns the windows that can be seen, from the bottom up.
func stack(windows []*Element) []*Element {
	var behind, active, dialogs, popups []*Element
	for _, w := range windows {
		switch {
		case !w.Shown() || w.Is(Iconified) || w.Role == "tool-tip":
		case RoleOf(w) == agent.RolePopup && w.Role != "popup-menu":
			dialogs = append(dialogs, w)
		case !isMain(w):
			popups = append(popups, w)
		case w.Is(Active):
			active = append(active, w)
		default:
			behind = append(behind, w)
		}
	}
	area := func(r image.Rectangle) int { return r.Dx() * r.Dy() }
	behind = slices.DeleteFunc(behind, func(w *Element) bool {
		return len(active) > 0 && 2*area(w.Rect().Intersect(active[0].Rect())) >= area(w.Rect())
	})
	return slices.Concat(behind, active, dialogs, popups)
}

// A place is where in the view an element goes.
type place struct {
	Context
	parent int
	path   []int
	// clip is the part of the display that its ancestors leave to it.
	clip, display image.Rectangle
	inList        bool
	closed        bool // inside a select that is shut, where boxes are false
	browser       bool
	libreOffice   bool
	// idle is set on a slide, outside its selected shapes. What had the keyboard there still claims it.
	idle bool
	// shell is set inside GNOME Shell, and inBarMenu inside a button of its top bar.
	shell, inBarMenu bool
	// up is its parent, and named the nearest ancestor that has a name. Either may be nil.
	up, named *Element
	// outer is its parent's true box, and shift what its own is out by.
	outer image.Rectangle
	shift image.Point
}

// correct finds how far e's box is from the truth. Until the mouse has been over its
// window, LibreOffice places its root pane, and all within, too high by the menu
// bar. The GTK widgets among them are right, and each fills its parent.
func (at *place) correct(e *Element) {
	box := e.Rect()
	if spare := at.outer.Size().Sub(box.Size()); box.Empty() || !spare.In(image.Rect(-1, -1, 2, 2)) {
		return
	}
	if e.Role == "root-pane" || box.Min == at.outer.Min {
		at.shift = at.outer.Min.Sub(box.Min)
	}
}

func (v *View) add(e *Element, at place) {
	// LibreOffice lists a second menu bar, of no height, whose menus claim to show.
	if !at.Counts(e) || e.Role == "document-web" && !e.Shown() && !at.Scrolls || e.Role == "menu-bar" && e.Rect().Empty() {
		return
	}
	at.correct(e)
	n := node(e, at)
	ownRow(&n, e)
	if !at.browser {
		adaptGecko(&n, e, at)
	}
	if !at.Web && !at.browser && !adapt(&n, e, at) {
		return
	}
	index := len(v.Nodes)
	at.path = append(slices.Clone(at.path), e.Index)
	v.Nodes, v.Paths = append(v.Nodes, n), append(v.Paths, at.path)
	if e.Role == "document-web" && v.URL == "" {
		v.URL = e.URL
	}

	below := at
	below.inBarMenu = at.inBarMenu || at.shell && e.Role == "menu"
	if below.up = e; e.Name != "" {
		below.named = e
	}
	below.outer, below.idle = e.Rect().Add(at.shift), e.Role == "document-presentation" || at.idle && !e.Is(Selected)
	below.Context, below.parent, below.inList = at.Under(e), index, e.Role == "list-box" || at.inList && n.Role == agent.RoleGroup
	switch {
	case e.Role == "combo-box": // its list may hang out of the page
		below.clip, below.closed = at.display, !e.Is(Expanded)
	case e.Role == "menu" && n.Role == agent.RoleMenu: // its entries lie outside its title
		below.clip = at.display
		if open := entriesBox(e); !open.Empty() && !at.Select {
			below.parent = len(v.Nodes)
			v.Nodes, v.Paths = append(v.Nodes, agent.Node{Parent: index, Role: agent.RolePopup, Name: n.Name, Box: open}), append(v.Paths, at.path)
		}
	case e.Rect().Empty():
	case slices.Contains([]string{"document-web", "scroll-pane", "list-box", "tree"}, e.Role):
		below.clip = n.Box
	}
	for _, child := range e.Children {
		v.add(child, below)
	}
	if e.Role == "combo-box" {
		v.noteOptions(index)
	}
	v.addParts(e, index, at)
}

// ownRow cuts the box of an open branch of a tree down to its own line.
func ownRow(n *agent.Node, e *Element) {
	if e.Role != "tree-item" || n.Box.Empty() {
		return
	}
	if below := e.Find(func(c *Element) bool { return c != e && c.Role == "tree-item" && !c.Rect().Empty() }); below != nil {
		n.Box.Max.Y = max(n.Box.Min.Y, min(n.Box.Max.Y, below.Rect().Min.Y))
	}
}

// entriesBox returns what an open menu covers. GTK has no element for that.
func entriesBox(menu *Element) (box image.Rectangle) {
	for _, entry := range menu.Children {
		box = box.Union(entry.Rect())
	}
	return box
}

// noteOptions marks the combo box at index as a select, if options follow it.
func (v *View) noteOptions(index int) {
	box := &v.Nodes[index]
	for _, n := range v.Nodes[index+1:] {
		if n.Role != agent.RoleOption {
			continue
		}
		box.State |= agent.HasOptions
		if !box.Is(agent.Expanded) {
			box.State |= agent.Collapsed
		}
		if n.Is(agent.Selected) && !box.Is(agent.Editable) {
			box.Value = n.Name
		}
	}
}

func node(e *Element, at place) agent.Node {
	n := agent.Node{
		Parent: at.parent, Role: RoleOf(e), Name: strings.TrimSpace(e.Name), Description: e.Description,
		State: states(e), Box: e.Rect().Add(at.shift).Intersect(at.clip),
	}
	if (at.Select || at.inList) && (n.Role == agent.RoleMenu || e.Role == "list-item") {
		n.Role = agent.RoleOption
	}
	switch {
	case at.closed && n.Role == agent.RoleOption, !e.Shown() && at.Select:
		n.Box = image.Rectangle{}
	case !e.Shown(), n.Box.Empty() && !e.Rect().Empty():
		n.Box, n.State = image.Rectangle{}, n.State|agent.Offscreen
	}
	leaf := len(e.Children) == 0
	switch n.Role {
	case agent.RoleField:
		n.Placeholder = cmp.Or(e.Attributes["placeholder"], e.Attributes["placeholder-text"])
		if kind := e.Attributes["text-input-type"]; kind != "text" {
			n.Purpose = kind
		}
		if !n.Is(agent.Password) {
			n.Value, n.Selection = e.Text, e.Highlight
		}
	case agent.RoleSlider:
		n.Value = strings.TrimSuffix(e.Values["value"], ".0")
	case agent.RoleCell:
		if leaf {
			n.Value = e.Text
		}
	case agent.RoleDocument:
		if n.Box.Empty() { // Chrome keeps hidden pages of its own, which claim the keyboard
			n.State &^= agent.Focused
		}
	case agent.RoleLink:
		n.Link = e.URL
	case agent.RoleText, agent.RoleGroup:
		if text := strings.TrimSpace(e.Text); leaf && text != "" && n.Name == "" {
			n.Role, n.Name = agent.RoleText, text
		} else if n.Name != "" && len(e.Actions) > 0 && n.Role == agent.RoleGroup && slices.Contains(clicks, e.Actions[0].Name) {
			n.State |= agent.Clickable
		}
	}
	return n
}

var sameStates = []struct {
	from State
	to   agent.State
}{
	{Focused, agent.Focused}, {Checked, agent.Checked}, {Pressed, agent.Checked}, {Selected, agent.Selected},
	{Expanded, agent.Expanded}, {Collapsed, agent.Collapsed}, {Editable, agent.Editable},
	{MultiLine, agent.Multiline}, {Modal, agent.Modal}, {Busy, agent.Loading},
}

func states(e *Element) (s agent.State) {
	for _, same := range sameStates {
		if e.Is(same.from) {
			s |= same.to
		}
	}
	if e.Is(Expandable) && !e.Is(Expanded) {
		s |= agent.Collapsed
	}
	// Chromium never calls a read-only element enabled, nor a file manager its icons.
	if isFile := RoleOf(e) == agent.RoleImage && e.Is(Focusable); !e.Is(Enabled) && !e.Is(ReadOnly) && !isFile {
		s |= agent.Disabled
	}
	switch e.Role {
	case "password-text":
		s |= agent.Password
	case "terminal":
		s |= agent.Editable | agent.Multiline | agent.Console
	}
	return s
}
