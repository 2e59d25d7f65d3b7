package atspi

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"bench/agent"
	"bench/osworld/internal/a11y"
)

// An Extent says how much of an application is read.
type Extent int

// The extents.
const (
	Windows Extent = iota // the windows alone
	Useful                // what a11y.Flatten uses, with a bound on what is scrolled away
	Whole                 // all that OSWorld's XML holds, and what is useful besides
)

const (
	maxElements = 50_000
	// maxScrolledAway elements are read, batch at a time so that the budget goes to
	// whole rows, down to their controls, and not to the top level of every row.
	maxScrolledAway, batch = 500, 24
	maxText                = 20_000 // bytes of one element, unless the extent is Whole
	screenCoordinates      = uint32(0)
	nullPath               = "/org/a11y/atspi/null"
)

// roleNames are by AT-SPI's numbers. Toolkits spell their own names differently.
var roleNames = strings.Fields(`invalid accelerator-label alert animation arrow calendar canvas check-box
	check-menu-item color-chooser column-header combo-box date-editor desktop-icon desktop-frame dial dialog
	directory-pane drawing-area file-chooser filler focus-traversable font-chooser frame glass-pane html-container
	icon image internal-frame label layered-pane list list-item menu menu-bar menu-item option-pane page-tab
	page-tab-list panel password-text popup-menu progress-bar push-button radio-button radio-menu-item root-pane
	row-header scroll-bar scroll-pane separator slider spin-button split-pane status-bar table table-cell
	table-column-header table-row-header tearoff-menu-item terminal text toggle-button tool-bar tool-tip tree
	tree-table unknown viewport window extended header footer paragraph ruler application autocomplete editbar
	embedded entry chart caption document-frame heading page section redundant-object form link
	input-method-window table-row tree-item document-spreadsheet document-presentation document-text document-web
	document-email comment list-box grouping image-map notification info-bar level-bar title-bar block-quote audio
	video definition article landmark log marquee math rating timer static math-fraction math-root subscript
	superscript description-list description-term description-value footnote content-deletion content-insertion
	mark suggestion push-button-menu switch`)

// An object is an element that is being read.
type object struct {
	*a11y.Element
	path   string
	depth  int
	parent *object
	// children has also those that were not read.
	children []*object
	// deferred is set if it was put off, as scrolled away.
	deferred bool
	// within is what its ancestors make of it.
	within  a11y.Context
	inSheet bool
	inPage  bool // of Chrome's
	// inOldMenu is set for an entry of a menu of GTK 2.
	inOldMenu bool
}

type walker struct {
	*pipe
	owner  string
	extent Extent
	// browser is set if the application is Chrome.
	browser bool
	count   int
	// later holds what is scrolled away, and has yet to be read.
	later []*object
	// sheets are those whose cells in sight have been asked for.
	sheets []*grid
	// memory is nil unless the extent is Useful.
	memory *memory
	// changes is nil if all that is on show must be read anew.
	changes *Changes
	// ahead is set if the reading is not to be shown.
	ahead bool
}

// Read returns the application's tree. The caller must not change its elements.
func (a *App) Read(ctx context.Context, extent Extent) (*a11y.Element, error) {
	return a.read(ctx, walker{extent: extent})
}

func (a *App) read(ctx context.Context, w walker) (*a11y.Element, error) {
	root := &object{Element: &a11y.Element{}, path: rootPath}
	err := a.withPipe(ctx, func(p *pipe) error {
		began := time.Now()
		if w.pipe, w.owner = p, a.owner; w.extent == Useful {
			w.memory = &a.memory
			w.memory.begin(w.again())
		}
		w.get(rootPath, accessible+"Name", func(r *reply) { w.browser = a11y.IsBrowser(r.text()) })
		w.visit(root, true)
		err := w.run(ctx)
		if err == nil {
			err = w.measureSheets(ctx)
		}
		for read := 0; err == nil && read < maxScrolledAway && len(w.later) > 0; {
			n := min(batch, len(w.later))
			now, rest := w.later[:n], w.later[n:]
			w.later, read = nil, read+n
			for _, o := range now {
				w.visit(o, true)
			}
			err = w.run(ctx)
			w.later = append(w.later, rest...)
		}
		unread := func(c *a11y.Element) bool { return c.Role == "" }
		for e := range root.All() {
			if slices.ContainsFunc(e.Children, unread) { // one that was kept may be in use, and has none
				e.Children = slices.DeleteFunc(e.Children, unread)
			}
		}
		if w.extent == Useful {
			w.memory.end(&w, root, began, err)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	root.Name = a.taskName(root.Name)
	return root.Element, nil
}

// visit reads an object, unless its state says that it is of no use, or that it can
// wait and it is not wanted now. One that is not read keeps an empty role.
func (w *walker) visit(o *object, now bool) {
	if w.count++; w.count > maxElements {
		return
	}
	w.state(o, func() {
		switch {
		case o.depth == 0, o.Shown():
		case o.inOldMenu && o.Is(a11y.Visible):
			w.visitEntry(o)
			return
		case w.extent == Whole:
		case !o.within.Counts(o.Element):
			w.hiddenList(o)
			return
		case !now && !o.within.Select && !o.Is(a11y.Defunct):
			w.putOff(o)
			return
		}
		if old := w.unchanged(o); old != nil {
			w.keep(o, old)
		} else {
			w.identify(o)
		}
	})
}

func (w *walker) putOff(o *object) { w.later, o.deferred = append(w.later, o), true }

// visitEntry reads an entry of a menu of GTK 2. Such an entry never claims to be
// showing. It has a place on the screen from when its menu first opens, and the menu is
// still open if it is the choice of the bar or the menu above.
func (w *walker) visitEntry(o *object) {
	read := func(showing bool) {
		if showing {
			o.State |= a11y.Showing
		}
		if showing || w.extent == Whole {
			w.identify(o)
		}
	}
	w.ask(o.path, component+"GetExtents", func(r *reply) {
		placed, above := r.integer() >= 0, o.parent.parent
		if !placed || above.Role != "menu-bar" && above.Role != "menu" {
			read(placed)
			return
		}
		w.ask(above.path, "org.a11y.atspi.Selection.IsChildSelected", func(r *reply) { read(r.number() != 0) }, int32(o.parent.Index))
	}, screenCoordinates)
}

func (w *walker) state(o *object, then func()) {
	w.ask(o.path, accessible+"GetState", func(r *reply) {
		r.number() // the array's length
		o.State = a11y.State(r.number()) | a11y.State(r.number())<<32
		then()
	})
}

// What an object is, is remembered. What it says and holds is remembered only while
// it is scrolled away, so that a toolkit that misses an event cannot make the screen stale.
const always = true

func (o *object) offscreen() bool { return !o.Shown() && !o.within.Select }

// call asks a method of Accessible that has no arguments, and property one of its
// properties. If the answer lasts, it may come from memory, and then at once.
func (w *walker) call(o *object, method string, lasts bool, then func(*reply)) {
	w.memory.recall(question{o.path, method}, lasts, then, func(then func(*reply)) { w.ask(o.path, accessible+method, then) })
}

func (w *walker) property(o *object, name string, lasts bool, then func(*reply)) {
	w.memory.recall(question{o.path, name}, lasts, then, func(then func(*reply)) { w.get(o.path, accessible+name, then) })
}

func (w *walker) identify(o *object) {
	w.call(o, "GetRole", always, func(r *reply) {
		o.Role = "unknown"
		if role := int(r.number()); role < len(roleNames) {
			o.Role = roleNames[role]
		}
	})
	w.outline(o, func() {
		if w.extent == Whole {
			w.everything(o)
			w.addresses(o)
			if o.depth > 1 && !o.within.Web && (o.Role == "combo-box" || o.isLabelled()) {
				w.label(o)
			}
		} else {
			w.essentials(o)
			if o.inPage {
				w.pageDetails(o)
			}
		}
		w.descend(o)
	})
}

// outline asks for an element's box and name. Replies come in order, so then has all
// that was asked before.
func (w *walker) outline(o *object, then func()) {
	if o.Shown() {
		w.ask(o.path, component+"GetExtents", func(r *reply) {
			o.Box = &[4]int{r.integer(), r.integer(), r.integer(), r.integer()}
		}, screenCoordinates)
	}
	w.property(o, "Name", o.offscreen(), func(r *reply) {
		o.Name = r.text()
		then()
	})
}

func (w *walker) descend(o *object) {
	switch {
	case o.depth == a11y.MaxDepth, w.extent == Windows && o.depth == 1:
	case w.extent == Useful && o.Role == "static" && o.Name != "":
	case o.Role == "table" && o.inSheet:
		w.sheet(o)
	case o.Is(a11y.ManagesDescendants): // it may claim billions
		w.get(o.path, accessible+"ChildCount", func(r *reply) {
			for i := range min(r.integer(), a11y.MaxChildren) {
				w.ask(o.path, accessible+"GetChildAtIndex", func(r *reply) { w.adopt(o, i, r) }, int32(i))
			}
		})
	default:
		w.call(o, "GetChildren", o.offscreen(), func(r *reply) {
			i := 0
			r.each(8, func() {
				w.adopt(o, i, r)
				i++
			})
			// In a page of Gecko's, an element's text lies around its children.
			own := i == 0 || o.within.Web && !w.browser && o.Shown()
			if role := a11y.RoleOf(o.Element); own && w.extent == Useful &&
				(role == agent.RoleCell || o.Name == "" && !o.isParagraph() && (role == agent.RoleText || role == agent.RoleGroup)) {
				w.ifHas(o, "Text", w.text)
			}
		})
	}
}

// child reads a reference to a child, and returns nil if it leads nowhere.
func (w *walker) child(parent *object, index int, r *reply) *object {
	owner, path := r.object()
	if owner != w.owner || path == nullPath {
		return nil
	}
	o := &object{
		Element: &a11y.Element{Index: index}, path: path, depth: parent.depth + 1, parent: parent,
		within: parent.within.Under(parent.Element), inSheet: parent.inSheet || parent.Role == "document-spreadsheet",
	}
	o.inPage = parent.inPage || w.browser && parent.Role == "document-web"
	o.inOldMenu = parent.Role == "menu" && !parent.Is(a11y.Selectable) && o.within == a11y.Context{}
	parent.Children, parent.children = append(parent.Children, o.Element), append(parent.children, o)
	return o
}

func (w *walker) adopt(parent *object, index int, r *reply) {
	switch o := w.child(parent, index, r); {
	case o == nil, index >= a11y.MaxChildren:
	case w.extent == Useful && parent.depth > 0 && !parent.Shown() && !o.within.Select:
		w.putOff(o)
	default:
		w.visit(o, false)
	}
}

// essentials asks for what a11y.Flatten takes from an element of this role.
func (w *walker) essentials(o *object) {
	if o.depth <= 1 {
		w.attributes(o) // Chrome builds no tree until this is asked
		return
	}
	if !o.within.Web {
		w.native(o)
	}
	w.addresses(o)
	switch a11y.RoleOf(o.Element) {
	case agent.RoleField:
		w.attributes(o)
		w.description(o)
		if o.Role != "password-text" {
			w.ifHas(o, "Text", w.text)
		}
	case agent.RoleSlider:
		w.values(o)
		w.description(o)
	case agent.RoleLink, agent.RoleButton, agent.RoleCheckbox, agent.RoleRadio, agent.RoleTab:
		if o.Shown() || o.Name == "" {
			w.description(o)
		}
	case agent.RoleDocument:
		// This makes Chrome send the boxes that are overdue, and then hold its next changes back.
		if o.Box != nil && o.Role == "document-web" && !w.ahead {
			w.ask(o.path, component+"GetAccessibleAtPoint", nil, int32(o.Box[0]+1), int32(o.Box[1]+1), screenCoordinates)
		}
	case agent.RoleGroup:
		if o.Name != "" {
			w.ifHas(o, "Action", func(o *object) { w.actions(o, 1) })
		}
	}
}

// addresses asks for that of a link or a document.
func (w *walker) addresses(o *object) {
	switch role := a11y.RoleOf(o.Element); {
	case role == agent.RoleLink && o.Shown():
		w.ask(o.path, "org.a11y.atspi.Hyperlink.GetURI", func(r *reply) { o.URL = r.text() }, int32(0))
	case role == agent.RoleDocument:
		for _, key := range []string{"DocURL", "URI"} { // Firefox's, and Chrome's
			w.ask(o.path, "org.a11y.atspi.Document.GetAttributeValue", func(r *reply) { o.URL = cmp.Or(r.text(), o.URL) }, key)
		}
	}
}

// everything asks for all that OSWorld's XML says of an element.
func (w *walker) everything(o *object) {
	w.attributes(o)
	w.description(o)
	w.interfaces(o, func(name string) {
		switch name {
		case "Text":
			w.text(o)
		case "Image":
			o.Image = true
		case "Selection":
			o.Selection = true
		case "Value":
			w.values(o)
		case "Action":
			w.get(o.path, "org.a11y.atspi.Action.NActions", func(r *reply) { w.actions(o, min(r.integer(), 32)) })
		}
	})
}

func (w *walker) interfaces(o *object, each func(name string)) {
	w.call(o, "GetInterfaces", always, func(r *reply) {
		r.each(4, func() { each(strings.TrimPrefix(r.text(), "org.a11y.atspi.")) })
	})
}

// ifHas guards a call, since toolkits log a warning for each that does not apply.
func (w *walker) ifHas(o *object, wanted string, then func(*object)) {
	w.interfaces(o, func(name string) {
		if name == wanted {
			then(o)
		}
	})
}

func (w *walker) description(o *object) {
	w.property(o, "Description", o.offscreen(), func(r *reply) { o.Description = r.text() })
}

func (w *walker) attributes(o *object) {
	w.ask(o.path, accessible+"GetAttributes", func(r *reply) { readAttributes(o, r) })
}

func readAttributes(o *object, r *reply) {
	o.Attributes = map[string]string{}
	r.each(8, func() {
		key := r.text()
		o.Attributes[key] = r.text()
	})
}

var placeholders = strings.NewReplacer("\ufffc", "", "\ufffd", "")

func (w *walker) text(o *object) {
	w.ask(o.path, "org.a11y.atspi.Text.GetText", func(r *reply) {
		whole := r.text()
		switch o.Text = placeholders.Replace(whole); {
		case w.extent == Whole:
			if o.Shown() && o.Role != "terminal" {
				w.highlight(o, whole)
				w.alignInShape(o, whole)
			}
		case o.Role == "terminal":
			o.Text = strings.ToValidUTF8(o.Text[max(0, len(o.Text)-maxText):], "")
		default:
			o.Text = strings.ToValidUTF8(o.Text[:min(len(o.Text), maxText)], "")
			w.highlight(o, whole)
			w.alignInShape(o, whole)
		}
	}, int32(0), int32(-1))
}

var valueProperties = map[string]string{"value": "CurrentValue", "min": "MinimumValue", "max": "MaximumValue", "step": "MinimumIncrement"}

func (w *walker) values(o *object) {
	o.Values = map[string]string{}
	for key, property := range valueProperties {
		w.get(o.path, "org.a11y.atspi.Value."+property, func(r *reply) { o.Values[key] = pythonFloat(r.float()) })
	}
}

func pythonFloat(f float64) string {
	if size := max(f, -f); f != 0 && !(size >= 1e-4 && size < 1e16) {
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'e', -1, 64), "+"))
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func (w *walker) actions(o *object, count int) {
	o.Actions = make([]a11y.Action, max(count, 0))
	for i := range o.Actions {
		ask := func(method string, into *string) {
			w.ask(o.path, "org.a11y.atspi.Action."+method, func(r *reply) { *into = r.text() }, int32(i))
		}
		if ask("GetName", &o.Actions[i].Name); w.extent == Whole {
			ask("GetDescription", &o.Actions[i].Description)
			ask("GetKeyBinding", &o.Actions[i].Keys)
		}
	}
}
