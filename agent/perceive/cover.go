package perceive

import (
	"slices"

	"bench/agent"
)

// markCovered notes which popup, if any, lies over each entry. Of two popups the
// later one is on top.
func (v *View) markCovered() {
	for p, n := range v.tree.nodes {
		inside := v.within(p)
		if n.Role != agent.RolePopup || n.Box.Empty() || !slices.ContainsFunc(inside, func(e *entry) bool { return !e.offscreen() }) {
			continue
		}
		for _, e := range v.entries {
			own := v.tree.above(e.node, hasRole(agent.RolePopup))
			if own >= p || v.tree.holds(p, e.node) || v.tree.holds(e.node, p) || e.offscreen() {
				continue
			}
			// A page's own popup lies under the browser's controls, not over them.
			page := v.tree.above(p, hasRole(agent.RoleDocument))
			if Center(e.Box).In(n.Box) && (page < 0 || v.tree.holds(page, e.node)) {
				e.cover, e.State = p, e.State|agent.Covered
			}
		}
	}
}

// Cover reports whether a popup lies over the item, and returns the popup's close
// button if it has one. No other button will do: it might accept or restore.
func (v *View) Cover(it agent.Item) (closer agent.Ref, covered bool) {
	popup := v.listed[it.Index].cover
	for _, e := range v.within(popup) {
		if name := Fold(e.Text); e.Role == agent.RoleButton && !e.offscreen() && (name == "close" || name == "dismiss") {
			return e.Ref, true
		}
	}
	return "", popup >= 0
}
