package a11y

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"bench/agent"
	"bench/agent/perceive"
	"bench/agent/widget"
)

// Multiselectable is the state of a list that takes several choices.
const Multiselectable State = 1 << 18

const (
	// unlabeledImage begins the name that Chrome gives to a picture which has none.
	unlabeledImage = "To get missing image descriptions"
	// maxDisplaced is the longest run of unseen inputs that is taken to be hidden, and not scrolled away.
	maxDisplaced = 12
	// maxRow is the most nodes that still make one row.
	maxRow = 40
)

// IsBrowser reports whether an application of that name is Chrome.
func IsBrowser(app string) bool { return strings.Contains(strings.ToLower(app), "chrom") }

// At returns the descendant that path leads to, by the [Element.Index] of each child, or nil.
func (e *Element) At(path []int) *Element {
	for _, index := range path {
		if e == nil {
			break
		}
		if e.Bars != nil && index == e.Bars.Index {
			e = e.Bars
			continue
		}
		children := e.Children
		e = nil
		if i, ok := slices.BinarySearchFunc(children, index, func(c *Element, index int) int { return c.Index - index }); ok {
			e = children[i]
		}
	}
	return e
}

// Pages is what a View knows of Chrome's pages, beyond their nodes.
type Pages struct {
	// InPage holds the indexes of their nodes.
	InPage map[int]bool
	// Faces has, for each input that its page hides, what shows in its place.
	Faces map[int]Face
}

// A Face is an input's label, or else the box around it.
type Face struct {
	Path  []int
	Label bool
}

// readPages gives the controls of Chrome's pages the roles and values that a person sees. The
// browser provider reads a page alike, so that one solution serves both.
func (v *View) readPages(app *Element) {
	if !IsBrowser(app.Name) {
		return
	}
	inPage, hidden := make([]bool, len(v.Nodes)), make([]bool, len(v.Nodes))
	for i := range v.Nodes {
		n, e := &v.Nodes[i], app.At(v.Paths[i])
		inPage[i] = e != nil && (e.Role == "document-web" || n.Parent >= 0 && inPage[n.Parent])
		if !inPage[i] || hidden[i] {
			continue
		}
		// Chrome lists a select's hidden options too, which alone have no style.
		whole, styled := readControl(n, e), e.tag() == "select" && e.Find(isDisplayedOption) != nil
		for part := i + 1; (whole || styled) && part < len(v.Nodes) && v.Nodes[part].Parent >= i; part++ {
			hidden[part] = whole || hidden[v.Nodes[part].Parent] || v.Nodes[part].Role == agent.RoleOption && !isDisplayedOption(app.At(v.Paths[part]))
		}
	}
	v.InPage, v.Faces = map[int]bool{}, map[int]Face{}
	for _, old := range v.drop(hidden) {
		if inPage[old.from] {
			v.InPage[old.to] = true
		}
	}
	for i := range v.Nodes {
		if !v.InPage[i] {
			continue
		}
		e := app.At(v.Paths[i])
		v.findFace(app, i)
		if isListBox(e) {
			widget.MarkListBox(v.Nodes, i)
		}
	}
	for i := range v.Nodes {
		if v.InPage[i] && !v.InPage[v.Nodes[i].Parent] {
			widget.MarkButtons(v.Nodes, i, widget.End(v.Nodes, i))
		}
	}
	v.guessIcons(app)
}

// guessIcons makes buttons of the nameless icons in a row that has no control. A page may listen
// for all clicks in one place, and then only the cursor, which no tree gives, marks a button.
func (v *View) guessIcons(app *Element) {
	var icons []int
	for i := range v.Nodes {
		if !v.InPage[i] || !widget.IsIcon(v.Nodes, i) || v.Nodes[i].Name != "" {
			continue
		}
		for row := v.Nodes[i].Parent; v.InPage[row]; row = v.Nodes[row].Parent {
			inside := v.Nodes[row:widget.End(v.Nodes, row)]
			if len(inside) > maxRow || v.inControl(row) || app.At(v.Paths[row]).Role == "label" || slices.ContainsFunc(inside, func(n agent.Node) bool { return perceive.IsControl(n.Role) }) {
				break
			}
			if v.words(row) != "" && v.Nodes[row].Role != agent.RoleCell {
				icons = append(icons, i)
				break
			}
		}
	}
	for _, i := range icons {
		v.Nodes[i].Role = agent.RoleButton
		v.Nodes[i].State |= agent.Clickable
	}
}

type move struct{ from, to int }

// drop removes the nodes that are marked, which must include their descendants, and says where the others went.
func (v *View) drop(marked []bool) (moves []move) {
	index := make([]int, len(v.Nodes))
	for i, n := range v.Nodes {
		if marked[i] {
			continue
		}
		if n.Parent >= 0 {
			n.Parent = index[n.Parent]
		}
		index[i] = len(moves)
		v.Nodes[len(moves)], v.Paths[len(moves)] = n, v.Paths[i]
		moves = append(moves, move{i, len(moves)})
	}
	v.Nodes, v.Paths = v.Nodes[:len(moves)], v.Paths[:len(moves)]
	return moves
}

func (e *Element) tag() string { return e.Attributes["tag"] }

func (e *Element) action() string {
	if len(e.Actions) == 0 {
		return ""
	}
	return e.Actions[0].Name
}

func isDisplayedOption(e *Element) bool {
	return e.tag() == "option" && e.Attributes["display"] != "" && e.Attributes["display"] != "none"
}

// readControl corrects the node of a page's element. It reports whether the element's
// descendants are only parts of it.
func readControl(n *agent.Node, e *Element) (whole bool) {
	takes := func(purpose, value string) {
		n.Role, n.Purpose, n.Value, n.State = agent.RoleField, purpose, value, n.State&^agent.Clickable
		if e.Is(Enabled) && !e.Is(ReadOnly) {
			n.State |= agent.Editable
		}
	}
	switch {
	case e.Role == "date-editor":
		takes(e.Attributes["text-input-type"], dateValue(e))
		if e.Find(func(part *Element) bool { return part.Is(Focused) }) != nil {
			n.State |= agent.Focused
		}
		return e.Find(func(part *Element) bool { return part.tag() == "#document" || part.Role == "table" }) == nil // unless its picker is open
	case e.Role == "spin-button" && !e.Is(Editable) && e.tag() != "input":
		takes("number", strings.TrimSuffix(e.Values["value"], ".0"))
	case n.Role == agent.RoleButton && e.tag() == "input" && e.action() == "click":
		takes("color", "")
	case n.Role == agent.RoleButton && e.tag() == "input" && e.Text == "" && strings.Contains(n.Name, ": "):
		cut := strings.LastIndex(n.Name, ": ")
		n.Name, n.Value, n.Purpose = n.Name[:cut], n.Name[cut+2:], "file"
	case n.Role == agent.RoleField && e.Is(Editable) && e.Role != "combo-box" && len(e.Children) > 0 && !n.Is(agent.Password):
		if e.tag() != "input" && e.tag() != "textarea" {
			n.Value = strings.TrimRight(richText(e, ""), "\n")
			n.State |= agent.Multiline
		}
		return true
	case e.Role == "label":
	case n.Role == agent.RoleText && e.Role != "static" && e.action() == "click":
		n.Role, n.State = agent.RoleButton, n.State|agent.Clickable
	case n.Role == agent.RoleGroup, n.Role == agent.RoleImage, n.Role == agent.RoleRow:
		if strings.HasPrefix(n.Name, unlabeledImage) {
			n.Name = ""
		}
		if e.action() == "click" {
			n.State |= agent.Clickable
		}
	}
	return false
}

// richText appends the text of an editor's element, with a line for each block.
func richText(e *Element, text string) string {
	if e.Role == "static" && (e.Name != "" || len(e.Children) == 0) {
		return text + cmp.Or(e.Name, e.Text)
	}
	endLine := func() {
		if text != "" && !strings.HasSuffix(text, "\n") && !strings.HasPrefix(e.Attributes["display"], "inline") && e.Role != "link" {
			text += "\n"
		}
	}
	endLine()
	for _, child := range e.Children {
		text = richText(child, text)
	}
	endLine()
	return text
}

// isListBox reports whether e is a list to choose from, and not the popup of another control.
func isListBox(e *Element) bool {
	return e.Role == "list-box" && (e.tag() == "select" || e.Is(Focusable) && e.Name != "" || e.Is(Multiselectable))
}

// isInput reports whether a node may be an input that a page has hidden.
func isInput(n *agent.Node) bool {
	return n.Role == agent.RoleCheckbox || n.Role == agent.RoleRadio || n.Role == agent.RoleField || n.Purpose == "file"
}

// findFace gives node i the box of what shows in its place, if it is an input that its page
// has made tiny or moved away.
func (v *View) findFace(app *Element, i int) {
	n, e := &v.Nodes[i], app.At(v.Paths[i])
	if !isInput(n) || e.Shown() && !widget.Tiny(e.Rect()) {
		return
	}
	show := func(face int, label bool) {
		n.Box, n.State = v.Nodes[face].Box, n.State&^agent.Offscreen|v.Nodes[face].State&agent.Offscreen
		v.Faces[i] = Face{Path: v.Paths[face], Label: label}
	}
	if label := v.labelOf(app, i); label >= 0 {
		// A field may simply have been scrolled out of view, below its label.
		if n.Role != agent.RoleField || e.Shown() || v.amongShown(i) {
			show(label, true)
		}
		return
	}
	if !e.Shown() && (n.Role == agent.RoleField || !v.amongShown(i)) {
		return
	}
	for around := n.Parent; v.InPage[around] && !v.Nodes[around].Is(agent.Offscreen); around = v.Nodes[around].Parent {
		if !widget.Tiny(v.Nodes[around].Box) {
			show(around, false)
			return
		}
	}
}

// labelOf returns the label that holds node i or, failing that, the nearest that has its name, or -1.
func (v *View) labelOf(app *Element, i int) int {
	const reach = 30 // nodes
	isLabel := func(j int) bool {
		return v.InPage[j] && app.At(v.Paths[j]).Role == "label" && !widget.Tiny(v.Nodes[j].Box)
	}
	for around := v.Nodes[i].Parent; v.InPage[around]; around = v.Nodes[around].Parent {
		if isLabel(around) {
			return around
		}
	}
	name := strings.Join(strings.Fields(v.Nodes[i].Name), "")
	for distance := 1; distance <= reach && name != ""; distance++ {
		for _, j := range []int{i + distance, i - distance} {
			if isLabel(j) && v.words(j) == name && !v.holdsInput(j) {
				return j
			}
		}
	}
	return -1
}

// words returns the text in node i, without its spaces.
func (v *View) words(i int) (text string) {
	for _, n := range v.Nodes[i:widget.End(v.Nodes, i)] {
		if n.Role == agent.RoleText || n.Role == agent.RoleImage {
			text += strings.Join(strings.Fields(n.Name), "")
		}
	}
	return text
}

func (v *View) inControl(i int) bool {
	for v.InPage[i] && !perceive.IsControl(v.Nodes[i].Role) {
		i = v.Nodes[i].Parent
	}
	return v.InPage[i]
}

func (v *View) holdsInput(i int) bool {
	return slices.ContainsFunc(v.Nodes[i:widget.End(v.Nodes, i)], func(n agent.Node) bool { return isInput(&n) })
}

// amongShown reports whether the input i would be in view if it were in its place: what
// comes before it and after it is. The tree has no box for an element that is not on show.
func (v *View) amongShown(i int) bool {
	var page image.Rectangle
	for around := v.Nodes[i].Parent; v.InPage[around]; around = v.Nodes[around].Parent {
		page = v.Nodes[around].Box
	}
	parent, end := v.Nodes[i].Parent, widget.End(v.Nodes, v.Nodes[i].Parent)
	box, isPage := v.Nodes[parent].Box, v.Nodes[parent].Role == agent.RoleDocument
	shownTowards := func(step int, edgeInView bool) bool {
		for j, run := i+step, 0; j > parent && j < end; j, run = j+step, run+1 {
			if _, hidden := v.Faces[j]; !hidden && (!isInput(&v.Nodes[j]) || !v.Nodes[j].Is(agent.Offscreen)) || run == maxDisplaced {
				return !v.Nodes[j].Is(agent.Offscreen) && !hidden
			}
		}
		return edgeInView || isPage
	}
	return !v.Nodes[parent].Is(agent.Offscreen) && shownTowards(-1, box.Min.Y > page.Min.Y) && shownTowards(+1, box.Max.Y < page.Max.Y)
}
