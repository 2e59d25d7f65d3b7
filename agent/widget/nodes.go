package widget

import (
	"slices"
	"strings"
	"unicode/utf8"

	"bench/agent"
	"bench/agent/perceive"
)

const (
	// These bound the sides of an icon.
	minIconSide, maxIconSide = 10, 64
	// maxSegmented is the length of the longest code that is spread over several fields.
	maxSegmented = 40
)

// End returns the index that follows the last descendant of node i.
func End(nodes []agent.Node, i int) int {
	end := i + 1
	for end < len(nodes) && nodes[end].Parent >= i {
		end++
	}
	return end
}

// Index returns the index of the node that ref names, or -1.
func Index(nodes []agent.Node, ref agent.Ref) int {
	return slices.IndexFunc(nodes, func(n agent.Node) bool { return n.Ref == ref })
}

// Options returns the indexes of the options of a list that can be chosen.
func Options(nodes []agent.Node, list int) (options []int) {
	for i, end := list+1, End(nodes, list); i < end; i++ {
		if nodes[i].Role == agent.RoleOption && !nodes[i].Is(agent.Disabled) {
			options = append(options, i)
		}
	}
	return options
}

// Option returns the index of the option that a [agent.Select] means: the node To, or else
// the first with the name Text, in that case if there is one and else in any.
func Option(nodes []agent.Node, list int, a agent.Action) (int, error) {
	switch n := &nodes[list]; {
	case !n.Is(agent.HasOptions):
		return 0, agent.Refuse("%q is not a select", n.Name)
	case n.Is(agent.Disabled):
		return 0, agent.Refuse("%q is disabled", n.Name)
	}
	name := perceive.Squeeze(a.Text)
	tests := []func(n *agent.Node) bool{
		func(n *agent.Node) bool { return perceive.Squeeze(n.Name) == name },
		func(n *agent.Node) bool { return strings.EqualFold(perceive.Squeeze(n.Name), name) },
	}
	if a.To != "" {
		tests = []func(n *agent.Node) bool{func(n *agent.Node) bool { return n.Ref == a.To }}
	}
	for _, meant := range tests {
		for _, i := range Options(nodes, list) {
			if meant(&nodes[i]) {
				return i, nil
			}
		}
	}
	return 0, agent.Refuse("%q has no option %q, or it is disabled", nodes[list].Name, name)
}

// MarkListBox makes node i a select that shows its options, with those that are chosen as its value.
func MarkListBox(nodes []agent.Node, i int) {
	var chosen []string
	for _, option := range Options(nodes, i) {
		if nodes[option].Is(agent.Selected | agent.Checked) {
			chosen = append(chosen, nodes[option].Name)
		}
	}
	n := &nodes[i]
	n.Role, n.Value = agent.RoleField, strings.Join(chosen, ", ")
	n.State = n.State&^(agent.Clickable|agent.Collapsed) | agent.HasOptions | agent.Expanded
}

// Segmented reports whether text may be meant for field i and those after it, as with the boxes
// of a one-time code. The page then moves the focus, and needs time for that after each key.
// maxLength is the most characters that the field takes, or 0 if that is not known.
func Segmented(nodes []agent.Node, i int, text string, maxLength int) bool {
	length, box := utf8.RuneCountInString(text), nodes[i].Box
	if length < 2 || length > maxSegmented {
		return false
	}
	if maxLength > 0 {
		return length > maxLength
	}
	rest := nodes[End(nodes, i):]
	next := slices.IndexFunc(rest, func(n agent.Node) bool { return n.Role == agent.RoleField })
	// A wide box, or one with over a square of room for each character, holds the text alone.
	return next >= 0 && box.Dx() <= min(length, 4)*box.Dy() && perceive.SameLine(box, rest[next].Box)
}

// MarkButtons makes buttons of what is [agent.Clickable] among a page's nodes from first to
// end. Pages often listen for clicks on a whole list or toolbar, so where such a node holds
// several things, its texts or icons become the buttons.
func MarkButtons(nodes []agent.Node, first, end int) {
	for i := first; i < end; i++ {
		n := &nodes[i]
		if !n.Is(agent.Clickable) || !slices.Contains([]agent.Role{agent.RoleGroup, agent.RoleRow, agent.RoleImage}, n.Role) {
			continue
		}
		texts, icons, controls := contents(nodes, i)
		inControl := n.Parent >= 0 && perceive.IsControl(nodes[n.Parent].Role)
		switch {
		case inControl && len(texts) > 0:
			n.State &^= agent.Clickable
		case !controls && len(texts) == 1 && len(icons) <= 1 && n.Name == "":
			n.Role, n.Name = agent.RoleButton, nodes[texts[0]].Name
		case !controls && (n.Name != "" || len(texts) == 0 && len(icons) <= 1):
			n.Role = agent.RoleButton
		default:
			n.State &^= agent.Clickable
			if !controls && len(icons) == 0 {
				icons = texts
			}
			for _, part := range icons {
				nodes[part].Role = agent.RoleButton
				nodes[part].State |= agent.Clickable
			}
		}
	}
}

// IsIcon reports whether node i is a small picture, or a small empty box that a style sheet may draw.
func IsIcon(nodes []agent.Node, i int) bool {
	n := &nodes[i]
	short, long := min(n.Box.Dx(), n.Box.Dy()), max(n.Box.Dx(), n.Box.Dy())
	drawn := n.Role == agent.RoleImage || n.Role == agent.RoleGroup && End(nodes, i) == i+1
	return drawn && short >= minIconSide && long <= min(maxIconSide, 3*short/2)
}

// contents returns the texts and icons in node i that are part of no control, and reports
// whether it holds a control.
func contents(nodes []agent.Node, i int) (texts, icons []int, controls bool) {
	for j, end := i+1, End(nodes, i); j < end; j++ {
		switch n := &nodes[j]; {
		case perceive.IsControl(n.Role), n.Is(agent.Clickable):
			controls, j = true, End(nodes, j)-1
		case n.Role == agent.RoleCell:
			controls = true
		case n.Role == agent.RoleText && n.Name != "":
			texts = append(texts, j)
		case IsIcon(nodes, j):
			icons, j = append(icons, j), End(nodes, j)-1
		}
	}
	return texts, icons, controls
}
