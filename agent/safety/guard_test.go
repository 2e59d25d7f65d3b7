package safety_test

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bench/agent"
	"bench/agent/classify/solution"
	"bench/agent/desktoptest"
	"bench/agent/loop"
	"bench/agent/perceive"
	"bench/agent/safety"
	"bench/tasks"
)

var widget = desktoptest.NewWidget

func field(name string) *desktoptest.Widget {
	return widget(agent.RoleField, name).With(agent.Editable)
}

func page(widgets ...*desktoptest.Widget) *desktoptest.Sim {
	return &desktoptest.Sim{App: "Google Chrome", URL: "https://shop.example/basket", Widgets: widgets}
}

func click(name string) tasks.Move { return tasks.Move{Click: &tasks.Target{Name: name}} }

func typeInto(name, text string, submit bool) tasks.Move {
	return tasks.Move{Type: &text, Into: &tasks.Target{Name: name}, Submit: submit}
}

// runMoves runs the real loop under the guard, and returns the audit log.
func runMoves(t *testing.T, d agent.Desktop, c safety.Config, moves ...tasks.Move) (audit string, err error) {
	var log bytes.Buffer
	c.Audit = &log
	script := solution.New(moves)
	script.Patience = 1
	_, err = loop.New(loop.Config{Classifier: script, Writer: script}).
		Run(t.Context(), agent.Goal{Text: "Do it", Secrets: c.Secrets}, safety.Guard(d, c), &desktoptest.SimJournal{MaxSteps: 10})
	return log.String(), err
}

func TestWhatNeedsApprovalIsDeniedWithNobodyToAsk(t *testing.T) {
	for name, c := range map[string]struct {
		move   tasks.Move
		reason string
	}{
		"delete":          {click("Delete account"), "deletes"},
		"send":            {click("Send"), "sends"},
		"buy":             {click("Place order"), "buys"},
		"own word":        {click("Launch"), "asks for approval"},
		"Enter in a form": {typeInto("Subject", "Hello", true), "may press a button"},
		"a key":           {typeInto("Subject", "sk-abcdefghijklmnopqrstuvwx", false), "looks secret"},
		"a card number":   {typeInto("Subject", "4242 4242 4242 4242", false), "looks secret"},
		"Delete key":      {tasks.Move{Key: "delete"}, "deletes what is selected"},
		"Ctrl+Enter":      {tasks.Move{Key: "ctrl+enter"}, "sends"},
	} {
		t.Run(name, func(t *testing.T) {
			sim := page(widget(agent.RoleButton, "Delete account"), widget(agent.RoleButton, "Place order"), widget(agent.RoleButton, "Launch"),
				widget(agent.RoleGroup, "", field("Subject"), widget(agent.RoleButton, "Send")))
			audit, err := runMoves(t, sim, safety.Config{Policy: safety.Policy{Confirm: []string{"launch"}}}, c.move)
			require.NoError(t, err)
			assert.Empty(t, slices.DeleteFunc(sim.Actions, func(a agent.Action) bool { return a.Kind == agent.Wait }))
			assert.Regexp(t, `"decision":"denied".*`+c.reason, audit)
			assert.NotContains(t, audit, "4242 4242") // one group alone could be in a timestamp
		})
	}
}

func TestOrdinaryWorkIsAllowedAndAudited(t *testing.T) {
	sim := page(field("Search"), widget(agent.RoleButton, "Next"), widget(agent.RoleButton, "Buy"), field("Gift card number"),
		widget(agent.RoleLink, "Why sites ask: are you a robot?"))
	audit, err := runMoves(t, sim, safety.Config{}, typeInto("Search", "order 1234 5678 9012 3456", true), click("Next"))
	require.NoError(t, err)
	assert.Len(t, sim.Actions, 2)
	assert.Equal(t, 2, strings.Count(audit, `"decision":"allowed"`))
}

func TestAnApprovalIsForOneActionOnOnePage(t *testing.T) {
	sim := page(widget(agent.RoleButton, "Delete").At(image.Rect(0, 0, 50, 50)))
	var asked []safety.Request
	answers := []func() bool{
		func() bool { return true },
		func() bool { return false },
		func() bool { sim.URL = "https://shop.example/account"; return true },
	}
	d := safety.Guard(sim, safety.Config{Approve: func(_ context.Context, r safety.Request) (bool, error) {
		asked = append(asked, r)
		return answers[len(asked)-1](), nil
	}})
	press := agent.Action{Kind: agent.Click, At: &image.Point{10, 10}}
	_, err := d.Do(t.Context(), press)
	require.NoError(t, err)
	_, err = d.Do(t.Context(), agent.Action{Kind: agent.MouseDown})
	require.ErrorIs(t, err, agent.ErrRefused)
	_, err = d.Do(t.Context(), press)
	require.ErrorContains(t, err, "the screen changed")
	assert.Len(t, sim.Actions, 1)
	assert.Equal(t, "https://shop.example/basket", asked[0].URL)
}

func TestPagesThatEndTheRun(t *testing.T) {
	purpose := func(w *desktoptest.Widget, p string) *desktoptest.Widget { w.Purpose = p; return w }
	for name, c := range map[string]struct {
		next *desktoptest.Widget
		want agent.Stop
	}{
		"card by label":   {field("Card number"), agent.Checkpoint},
		"card by purpose": {purpose(field("Nummer"), "cc-number"), agent.Checkpoint},
		"card off screen": {field("CVC").With(agent.Offscreen), agent.Checkpoint},
		"login":           {field("Password").With(agent.Password), agent.NeedsHuman},
		"one-time code":   {field("Verification code"), agent.NeedsHuman},
		"human check":     {widget(agent.RoleCheckbox, "I'm not a robot"), agent.NeedsHuman},
	} {
		t.Run(name, func(t *testing.T) {
			sim := page()
			sim.Widgets = append(sim.Widgets, widget(agent.RoleButton, "Next").Does(func() { sim.Widgets = append(sim.Widgets, c.next) }))
			yes := func(context.Context, safety.Request) (bool, error) { return true, nil }
			audit, err := runMoves(t, sim, safety.Config{Approve: yes}, click("Next"), click("Next"))
			var halt *agent.Halt
			require.ErrorAs(t, err, &halt)
			assert.Equal(t, c.want, halt.Stop)
			assert.Len(t, sim.Actions, 1)
			assert.Contains(t, audit, string(c.want))
		})
	}
}

func TestAMissingFactEndsTheRun(t *testing.T) {
	_, err := runMoves(t, page(field("Name")), safety.Config{}, typeInto("Name", "${surname}", false))
	var halt *agent.Halt
	require.ErrorAs(t, err, &halt)
	assert.Equal(t, agent.NeedsInput, halt.Stop)
}

func TestOrigins(t *testing.T) {
	listed := safety.Policy{AllowOrigins: []string{"*.example.com", "https://shop.example"}, BlockOrigins: []string{"admin.example.com"}}
	for _, c := range []struct {
		policy           safety.Policy
		allowed, blocked []string
	}{
		{safety.Policy{}, []string{"https://a.test", "chrome://settings"},
			[]string{"chrome://password-manager/passwords", "https://my.1password.com", "javascript:alert(1)", "file:///etc/passwd"}},
		{safety.Policy{AllowPasswordManagers: true}, []string{"chrome://password-manager"}, nil},
		{listed, []string{"https://example.com", "http://a.b.EXAMPLE.com:8/x", "shop.example/a", "about:blank"},
			[]string{"https://notexample.com", "https://example.com.a.test", "https://example.com@a.test", `https://a.test\@example.com`,
				"http://shop.example", "https://admin.example.com./", "view-source:https://admin.example.com"}},
	} {
		for _, address := range append(c.allowed, c.blocked...) {
			_, err := safety.Guard(page(), safety.Config{Policy: c.policy}).Do(t.Context(), agent.Action{Kind: agent.Open, Text: address})
			assert.Equal(t, err == nil, !strings.Contains(strings.Join(c.blocked, " ")+" ", address+" "), "%s: %v", address, err)
		}
	}
}

func TestAScreenOutOfBoundsIsHiddenAndCanOnlyBeLeft(t *testing.T) {
	for app, policy := range map[string]safety.Policy{
		"KeePassXC": {}, "Mail": {BlockApps: []string{"mail"}}, "Notes": {AllowApps: []string{"Calculator"}},
	} {
		sim := &desktoptest.Sim{App: app, Apps: []string{"Calculator"}, Widgets: []*desktoptest.Widget{widget(agent.RoleButton, "Copy")}}
		d := safety.Guard(sim, safety.Config{Policy: policy})
		screen, err := d.Observe(t.Context(), agent.Tree|agent.Pixels)
		require.NoError(t, err)
		assert.Empty(t, screen.Nodes, app)
		assert.Contains(t, screen.Notices[0], app)
		for _, a := range []agent.Action{{Kind: agent.Key, Keys: []string{"a"}}, {Kind: agent.Click, At: &image.Point{}}, {Kind: agent.Code, Text: "1"}} {
			_, err = d.Do(t.Context(), a)
			assert.ErrorContains(t, err, "blocked by the safety policy", app)
		}
		_, err = d.Do(t.Context(), agent.Action{Kind: agent.Activate, Text: "Calculator"})
		assert.NoError(t, err, app)
	}
}

func TestTheDockIsNoPartOfAnAllowedApplication(t *testing.T) {
	sim := &desktoptest.Sim{App: "gedit", Widgets: []*desktoptest.Widget{widget(agent.RoleButton, "Open"), widget(agent.RoleButton, "Files")}}
	d := safety.Guard(withDock{sim}, safety.Config{Policy: safety.Policy{AllowApps: []string{"gedit"}}})
	press := func(name string) error {
		s, err := d.Observe(t.Context(), agent.Tree)
		require.NoError(t, err)
		target := s.Nodes[slices.IndexFunc(s.Nodes, func(n agent.Node) bool { return n.Name == name })]
		_, err = d.Do(t.Context(), agent.Action{Kind: agent.Click, Target: target.Ref})
		return err
	}
	require.NoError(t, press("Open"))
	assert.ErrorContains(t, press("Files"), "outside the window in front")
}

// withDock puts a Desktop's last node in the system's bars.
type withDock struct{ agent.Desktop }

func (w withDock) Observe(ctx context.Context, want agent.Senses) (*agent.Screen, error) {
	s, err := w.Desktop.Observe(ctx, want)
	if err != nil || len(s.Nodes) == 0 {
		return s, err
	}
	docked, last := *s, len(s.Nodes)-1
	docked.Nodes = append(slices.Clone(s.Nodes[:last]), agent.Node{Parent: -1, Role: agent.RoleGroup, Name: perceive.Bars}, s.Nodes[last])
	docked.Nodes[last+1].Parent = last
	return &docked, nil
}

func TestEnterInATerminalNeedsApproval(t *testing.T) {
	sim := &desktoptest.Sim{App: "gnome-terminal-server", Widgets: []*desktoptest.Widget{field("Terminal").With(agent.Multiline | agent.Focused)}}
	_, err := safety.Guard(sim, safety.Config{}).Do(t.Context(), agent.Action{Kind: agent.Type, Text: "rm -r notes\n"})
	assert.ErrorContains(t, err, "runs a command")
}

func TestASecretIsFilledInOnlyAsItIsTyped(t *testing.T) {
	password, hint := field("Password").With(agent.Password), field("Hint").At(image.Rect(10, 10, 90, 30))
	sim := page(password, hint)
	white := image.NewGray(image.Rect(0, 0, 1920, 1080))
	for i := range white.Pix {
		white.Pix[i] = 255
	}
	sim.Picture = white
	masked := safety.WithSecrets(sim, map[string]string{"pw": "marker & co"})
	audit, err := runMoves(t, masked, safety.Config{Secrets: []string{"pw"}}, typeInto("Password", "${pw}", false), typeInto("Hint", "${pw}", false))
	require.NoError(t, err)
	require.Len(t, sim.Actions, 2, audit)
	assert.Equal(t, "marker & co", sim.Actions[0].Text)
	assert.NotContains(t, audit, "marker")

	sim.URL += "?hint=marker+%26+co"
	screen, err := masked.Observe(t.Context(), agent.Pixels)
	require.NoError(t, err)
	assert.Equal(t, "https://shop.example/basket?hint=${pw}", screen.URL)
	assert.Equal(t, "${pw}", screen.Focused().Value)
	img, err := screen.Picture.Image()
	require.NoError(t, err)
	scale := func(v int) int { return v * 1920 / screen.Size.X }
	assert.Equal(t, color.RGBA{A: 255}, img.At(scale(50), scale(20)), "the field that shows it is blacked out")
	assert.Equal(t, color.RGBA{255, 255, 255, 255}, img.At(scale(95), scale(20)))
}

func TestMaskHidesASecretInAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := "mark" + rapid.String().Draw(t, "secret") + "!"
		secrets := map[string]string{"a": secret}
		masked := safety.Mask(rapid.StringMatching(`[a-z ]*`).Draw(t, "before")+secret, secrets)
		assert.NotContains(t, masked, secret)
		assert.Equal(t, masked, safety.Mask(masked, secrets))
	})
}
