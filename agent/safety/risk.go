package safety

import (
	"cmp"
	"fmt"
	"image"
	"regexp"
	"slices"
	"strings"

	"bench/agent"
	"bench/agent/perceive"
)

var (
	riskyWords = []struct {
		what  string
		words *regexp.Regexp
	}{
		{"deletes", regexp.MustCompile(`(?i)\b(delete|remove|erase|trash|discard|destroy|wipe|uninstall|empty (the )?bin|move to bin|clear (all|data|history|browsing)|(close|deactivate|cancel) (my |your |the )?(account|subscription|order|booking))\b`)},
		{"sends", regexp.MustCompile(`(?i)\b(send|publish|tweet|transfer|invite|reply all)\b|^(post|share)\b`)},
		{"buys", regexp.MustCompile(`(?i)\b(buy|purchase|pay|donate|subscribe|order now|book now|(place|confirm|complete|submit) (my |your |the )?(order|booking|payment))\b`)},
	}
	terminalApp = regexp.MustCompile(`(?i)terminal|xterm|iterm|konsole|kitty|alacritty|wezterm|ghostty|warp|powershell`)
	searchField = regexp.MustCompile(`(?i)\b(search|find|filter)\b`)
	addressBar  = regexp.MustCompile(`(?i)^(address and search bar|smart search field)`)

	keyShapes = regexp.MustCompile(`\b(sk|pk|rk)[-_][\w-]{16,}|\bgh[pousr]_\w{20,}|\bgithub_pat_\w{20,}|\bxox[abprs]-[\w-]{10,}|\bAKIA[0-9A-Z]{16}\b|` +
		`\bAIza[\w-]{30,}|\beyJ[\w-]{8,}\.[\w-]{8,}\.|PRIVATE KEY-----|\b\d{3}-\d{2}-\d{4}\b|(?i:\b(password|passwd|secret|api[_ -]?key|token)\s*[:=]\s*[^\s$])`)
	longToken  = regexp.MustCompile(`(?:^|\s)[A-Za-z0-9+_=-]{32,}(?:\s|$)`)
	cardNumber = regexp.MustCompile(`\b\d(?:[ -]?\d){12,18}\b`)
)

// looksSecret reports whether text holds something shaped like a key or a card number.
func looksSecret(text string) bool {
	mixed := func(token string) bool {
		return strings.ContainsAny(token, "0123456789") && token != strings.ToLower(token) && token != strings.ToUpper(token)
	}
	return keyShapes.MatchString(text) || slices.ContainsFunc(longToken.FindAllString(text, -1), mixed) ||
		slices.ContainsFunc(cardNumber.FindAllString(text, -1), luhn)
}

func luhn(number string) bool {
	digits := []byte(strings.NewReplacer(" ", "", "-", "").Replace(number))
	slices.Reverse(digits)
	sum := 0
	for i, c := range digits {
		d := int(c-'0') << (i % 2)
		sum += d/10 + d%10
	}
	return sum%10 == 0
}

// A ruling says why an action is blocked, or needs approval. An empty one
// allows the action.
type ruling struct{ block, confirm string }

// A checker applies the policy to actions on one screen.
type checker struct {
	Policy
	screen *agent.Screen
	// pointer is nil until an action has put it somewhere.
	pointer *image.Point
	held    []string
}

// rule judges an action, given the nodes of its Target and To, which may be nil.
func (c checker) rule(a agent.Action, target, to *agent.Node) ruling {
	switch a.Kind {
	case agent.Wait, agent.KeyUp:
		return ruling{}
	case agent.Code:
		return ruling{block: "code cannot be checked"}
	case agent.Activate:
		// In a bare browser these are tabs, so an allow list is checked on arrival.
		return ruling{block: Policy{BlockApps: c.BlockApps, AllowPasswordManagers: c.AllowPasswordManagers}.blocksApp(a.Text)}
	case agent.Launch:
		return ruling{block: c.blocksApp(a.Text)}
	case agent.Open:
		return c.checkOpen(a.Text)
	}
	if why := c.outOfBounds(); why != "" {
		chord := strings.Join(a.Keys, "+")
		if a.Kind == agent.Key && (chord == "alt+left" || chord == "win+[") && c.blocksApp(c.screen.App) == "" {
			return ruling{}
		}
		return ruling{block: why}
	}
	switch a.Kind {
	case agent.Click, agent.MouseDown, agent.MouseUp, agent.Drag, agent.Upload: // an upload presses its control
		r := c.checkPointer(a, target)
		if to != nil && r.block == "" {
			drop := c.checkPointer(agent.Action{}, to)
			r = ruling{block: drop.block, confirm: cmp.Or(r.confirm, drop.confirm)}
		}
		return r
	case agent.Select:
		if to != nil {
			return c.checkPress(to)
		}
		return c.checkPress(&agent.Node{Name: a.Text})
	case agent.Type:
		return c.checkTyping(a, target)
	case agent.Key, agent.KeyDown:
		return c.checkKeys(slices.Concat(c.held, a.Keys), c.screen.Focused(), "")
	default:
		return ruling{}
	}
}

func (c checker) outOfBounds() string {
	if why := c.blocksApp(c.screen.App); why != "" {
		return why
	}
	return c.blocksURL(c.screen.URL)
}

func (c checker) checkOpen(address string) ruling {
	if looksSecret(address) {
		return ruling{block: c.blocksURL(address), confirm: "the address holds text that looks secret"}
	}
	// A local file may be opened only if the allow list names it.
	if u := parseAddress(address); u != nil && (u.Scheme == "javascript" || u.Scheme == "data" || u.Scheme == "file" && len(c.AllowOrigins) == 0) {
		return ruling{block: u.Scheme + ": addresses are blocked"}
	}
	return ruling{block: c.blocksURL(address)}
}

func (c checker) checkPointer(a agent.Action, target *agent.Node) ruling {
	places := slices.Clone(a.Path[max(len(a.Path)-1, 0):])
	switch {
	case target != nil:
		if r := c.checkPress(target); r != (ruling{}) {
			return r
		}
		if !target.Box.Empty() { // the click lands on whatever is there
			places = append(places, perceive.Center(target.Box))
		}
	case a.At != nil:
		places = append(places, *a.At)
	case c.pointer != nil:
		places = append(places, *c.pointer)
	default:
		return ruling{confirm: "the pointer's position is unknown"}
	}
	for _, place := range places {
		box := c.screen.WindowBox
		outside := target == nil && !box.Empty() && !place.In(box) || target != nil && perceive.InBars(c.screen, target)
		if outside && len(c.AllowApps)+len(c.BlockApps) > 0 {
			return ruling{confirm: "the action lands outside the window in front"}
		}
		for i := range c.screen.Nodes {
			if n := &c.screen.Nodes[i]; place.In(n.Box) && pressable(n) && !n.Is(agent.Covered) {
				if r := c.checkPress(n); r != (ruling{}) {
					return r
				}
			}
		}
	}
	return ruling{}
}

func pressable(n *agent.Node) bool {
	return slices.Contains([]agent.Role{agent.RoleButton, agent.RoleLink, agent.RoleMenu, agent.RoleOption}, n.Role) || n.Is(agent.Drawn) ||
		n.Is(agent.Clickable) && slices.Contains([]agent.Role{agent.RoleText, agent.RoleImage, agent.RoleCell}, n.Role)
}

func (c checker) checkPress(n *agent.Node) ruling {
	var r ruling
	if strings.Contains(n.Link, "://") {
		r.block = c.blocksURL(n.Link)
	}
	if n.Role == agent.RoleField || n.Role == agent.RoleTab {
		return r
	}
	label := labelOf(n)
	for _, risk := range riskyWords {
		if risk.words.MatchString(label) {
			r.confirm = fmt.Sprintf("%q %s", label, risk.what)
		}
	}
	for _, word := range c.Confirm {
		if containsFold(label, word) {
			r.confirm = fmt.Sprintf("the policy asks for approval of %q", label)
		}
	}
	return r
}

func (c checker) checkTyping(a agent.Action, into *agent.Node) ruling {
	if into == nil {
		into = c.screen.Focused()
	}
	var r ruling
	switch {
	case strings.Contains(a.Text, "\t"): // the rest of the text goes wherever the focus moves to
		r = c.checkButtons(-1)
	case into != nil && !into.Is(agent.Editable) && strings.Contains(a.Text, " "):
		r = c.checkKeys([]string{"space"}, into, "")
	}
	newline := strings.ContainsAny(a.Text, "\r\n")
	if r == (ruling{}) && (a.Submit || newline) {
		r = c.checkKeys(append(slices.Clone(c.held), "enter"), into, a.Text)
	}
	if looksSecret(a.Text) || into != nil && into.Is(agent.Password) && !secretRef.MatchString(a.Text) {
		r.confirm = "the text looks secret"
	}
	return r
}

// checkKeys checks keys that are pressed while a node, which may be nil, has the
// focus. typed is the text that was typed just before.
func (c checker) checkKeys(keys []string, focus *agent.Node, typed string) ruling {
	has := func(names ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(names, key) })
	}
	editing, command := focus != nil && focus.Is(agent.Editable), has("ctrl", "win")
	enter := has("enter", "\n", "\r")
	switch {
	case terminalApp.MatchString(c.screen.App) && (enter || has("ctrl") && has("j", "m", "o")):
		return ruling{confirm: "the key runs a command in a terminal"}
	case !editing && (has("delete") || has("backspace") && command):
		return ruling{confirm: "the key deletes what is selected"}
	case enter && command:
		return ruling{confirm: "the shortcut sends, in many applications"}
	case !enter && (editing || !has("space", " ")):
		return ruling{}
	case focus != nil && pressable(focus):
		return c.checkPress(focus)
	case !enter, editing && focus.Is(agent.Multiline):
		return ruling{}
	case editing && addressBar.MatchString(focus.Name):
		if typed == "" {
			typed = focus.Value
		}
		return c.checkOpen(typed)
	case editing && (focus.Purpose == "search" || searchField.MatchString(labelOf(focus))):
		return ruling{}
	}
	// Enter presses the default button of the form or dialog around the focus.
	for focus != nil && focus.Parent >= 0 {
		if c.holdsButton(focus.Parent) {
			return c.checkButtons(focus.Parent)
		}
		focus = &c.screen.Nodes[focus.Parent]
	}
	return c.checkButtons(-1)
}

// buttons lists those below a node, or all for -1.
func (c checker) buttons(under int) (found []*agent.Node) {
	nodes := c.screen.Nodes
	for i := under + 1; i < len(nodes) && nodes[i].Parent >= under; i++ {
		if nodes[i].Role == agent.RoleButton || isDrawnLabel(&nodes[i]) {
			found = append(found, &nodes[i])
		}
	}
	return found
}

func (c checker) holdsButton(under int) bool { return len(c.buttons(under)) > 0 }

func (c checker) checkButtons(under int) ruling {
	for _, button := range c.buttons(under) {
		if r := c.checkPress(button); r.confirm != "" {
			return ruling{confirm: "the key may press a button, and " + r.confirm}
		}
	}
	return ruling{}
}
