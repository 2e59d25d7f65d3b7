package perceive

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bench/agent"
)

// markPitch is the height, in points, within which a mark has not moved.
const markPitch = 20

// A Mark is what a visible item contributes to the identity of a screen.
type Mark struct {
	Role        agent.Role
	Text, Value string
	State       agent.State
	Selection   [2]int
	// Line is how far down the screen it is.
	Line int
}

// memoryUse is what a browser adds to a tab's name from time to time.
var memoryUse = regexp.MustCompile(`(?i) - (high )?memory usage.*$`)

// Marks returns the marks of the window's title and of all that is visible,
// whether or not there was room for it among the items.
func (v *View) Marks() []Mark {
	marks := []Mark{{Role: agent.RoleText, Text: v.Screen.Window, Line: -1}}
	for _, e := range v.entries {
		if e.offscreen() || e.inSheet() && e.Value == "" && e.State&agent.Focused == 0 {
			continue
		}
		m := Mark{Role: e.Role, Text: e.Text, Value: e.Value, State: e.State, Line: Center(e.Box).Y / markPitch}
		if e.Role == agent.RoleTab {
			m.Text = memoryUse.ReplaceAllString(m.Text, "")
		}
		if e.node >= 0 && (m.Value != "" || e.State&agent.Paragraph != 0) {
			n := &v.tree.nodes[e.node]
			m.Value, m.Selection = cmp.Or(n.Value, m.Value), n.Selection // a long text changes beyond what an item shows
		}
		marks = append(marks, m)
	}
	return marks
}

// Missing returns the members of a that b lacks, counting copies.
func Missing[T comparable](a, b []T) []T {
	left := map[T]int{}
	for _, x := range b {
		left[x]++
	}
	return slices.DeleteFunc(slices.Clone(a), func(x T) bool {
		left[x]--
		return left[x] >= 0
	})
}

// Change describes the coarsest difference between two views, in a few tokens. It is
// empty if only one of them had a tree, since all would seem to have changed.
func Change(before, after *View) string {
	change := coarsestChange(before, after)
	if notices := strings.Join(after.Screen.Notices, "; "); notices != "" && (change == noChange || change == redrawn) {
		return notices
	}
	return change
}

const noChange, redrawn = "no change", "the picture changed"

func coarsestChange(before, after *View) string {
	a, b := before.Screen, after.Screen
	switch {
	case Treeless(a) != Treeless(b):
		return ""
	case a.App != b.App:
		return "now in " + b.App
	case a.URL != b.URL && b.URL != "":
		return "now at " + Clip(b.URL, maxQuotedText)
	case a.Window != b.Window:
		return "the window is now " + quote(b.Window)
	}
	popups, popupsNow := before.popups(), after.popups()
	least := noChange
	if before.Drawing != after.Drawing {
		least = redrawn
	}
	return cmp.Or(
		summarize(Missing(popupsNow, popups), 1, "opened"),
		summarize(Missing(popups, popupsNow), 1, "closed"),
		changeOfTerminal(before, after),
		changeOfSheet(before.Sheet, after.Sheet),
		changeOfSelection(before, after),
		changeOfItems(before.Marks(), after.Marks()),
		least,
	)
}

func (v *View) popups() []string {
	var names []string
	for i, n := range v.tree.nodes {
		if n.Role == agent.RolePopup && !n.Box.Empty() {
			names = append(names, v.popupName(i))
		}
	}
	return names
}

func changeOfItems(before, after []Mark) string {
	texts := func(marks []Mark) (texts []string) {
		for _, m := range marks {
			texts = append(texts, m.Text)
		}
		return texts
	}
	was, is := texts(before), texts(after)
	came, went := summarize(Missing(is, was), 2, "appeared"), summarize(Missing(was, is), 1, "went")
	if came != "" || went != "" {
		return strings.Trim(came+"; "+went, "; ")
	}
	change, olds := "", Missing(before, after)
	for _, m := range Missing(after, before) {
		i := slices.IndexFunc(olds, func(old Mark) bool { return old.Text == m.Text && old.Line == m.Line })
		if i < 0 {
			return "the view moved"
		}
		old := olds[i]
		switch words := Missing(states(m.Role, m.State), states(old.Role, old.State)); {
		case old.Value != m.Value:
			return fmt.Sprintf("%s now holds %s", quote(m.Text), quote(m.Value))
		case len(words) > 0:
			change = fmt.Sprintf("%s is now %s", quote(m.Text), strings.Join(words, " and "))
		}
	}
	return change
}

// summarize quotes the first few texts, and says what happened to them.
func summarize(texts []string, limit int, verb string) string {
	if len(texts) == 0 {
		return ""
	}
	return quoteAll(texts, limit) + " " + verb
}
