package osworld

import (
	"context"
	"strings"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/osworld/internal/a11y"
	"bench/osworld/internal/wire"
)

// lookupLimit bounds the wait for a file chooser to accept a name. It never accepts some.
const lookupLimit = 3 * time.Second

func (d *Desktop) typeInto(ctx context.Context, target *agent.Node, a agent.Action) (agent.Effect, error) {
	if target == nil && a.At == nil && d.screen != nil {
		target = d.screen.Focused()
	}
	switch {
	case target != nil && a11y.IsAddressBar(*target) && a.Submit && (a.Replace || a.At != nil):
		return d.goTo(ctx, a.Text)
	case target != nil && a11y.IsAddressBar(*target) && a.Submit:
		a.Submit = false
		return d.input(ctx, a, press(1, "delete"), press(1, "enter"))
	case a.Submit && chooserIn(d.read.app) != nil:
		return d.submitPath(ctx, target, a)
	case a.Replace && a.Target != "" && d.isPartOfDocument(target):
		return d.input(ctx, d.overwrite(target, a)...)
	case target != nil && d.segmented(target, a.Text):
		return d.input(ctx, oneByOne(a)...)
	case a.At == nil || a.Target == "" || a.Replace || target.Value == "" || target.Role != agent.RoleField || a11y.IsAddressBar(*target):
		return d.input(ctx, a)
	}
	// The click leaves the caret somewhere in the old text.
	click := agent.Action{Kind: agent.Click, At: a.At}
	a.At = nil
	return d.input(ctx, click, press(1, "ctrl", "end"), a)
}

func chooserIn(app *a11y.Element) *a11y.Element {
	return app.Find(func(e *a11y.Element) bool { return e.Role == "file-chooser" && e.Shown() })
}

// submitPath types into a file chooser and presses Enter. GTK drops that key until it has
// looked the name up, and has enabled its default button.
func (d *Desktop) submitPath(ctx context.Context, target *agent.Node, a agent.Action) (agent.Effect, error) {
	a.Submit = false
	if effect, err := d.typeInto(ctx, target, a); err != nil {
		return effect, err
	}
	disabled := func(e *a11y.Element) bool { return e.Is(a11y.Default) && !e.Is(a11y.Enabled) }
	if _, err := clock.Poll(ctx, lookupLimit, 50*time.Millisecond, func() (bool, error) {
		obs, err := d.readBack(ctx, true)
		return err == nil && chooserIn(obs.App).Find(disabled) == nil, err
	}); err != nil {
		return agent.Possible, err
	}
	return then(d.input(ctx, press(1, "enter")))
}

// isPartOfDocument reports whether n is a cell or a paragraph of an office document,
// where selecting all would select the whole document.
func (d *Desktop) isPartOfDocument(n *agent.Node) bool {
	return d.screen.URL == "" && (n.Role == agent.RoleCell || n.Is(agent.Paragraph))
}

// overwrite returns the actions that replace the text of such a part, and no other.
func (d *Desktop) overwrite(part *agent.Node, a agent.Action) []agent.Action {
	actions := []agent.Action{{Kind: agent.Click, At: a.At}}
	if part.Role != agent.RoleCell && part.Value != "" {
		actions = d.selectText(part, agent.Action{At: a.At}, 0)
	}
	actions = append(actions, agent.Action{Kind: agent.Type, Text: a.Text})
	// Delete empties the part, or drops what Calc has added to complete the text.
	if a.Text == "" && part.Value != "" || part.Role == agent.RoleCell && !strings.ContainsAny(a.Text, "\r\n\t") {
		actions = append(actions, press(1, "delete"))
	}
	if a.Submit {
		actions = append(actions, press(1, "enter"))
	}
	return actions
}

// readBack reads the tree in the middle of an action, by either server.
func (d *Desktop) readBack(ctx context.Context, settle bool) (wire.Observation, error) {
	if d.m.fast() {
		return d.requestObservation(ctx, wire.Observe{Tree: true, Settle: settle})
	}
	return d.observeStock(ctx, agent.Tree, &agent.Screen{})
}
