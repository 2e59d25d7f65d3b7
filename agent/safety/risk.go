package safety

import (
	"fmt"
	"image"
	"regexp"
	"slices"
	"strings"

	"bench/agent"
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

// A ruling is what the policy makes of an action: blocked, in need of approval,
// or, if it is empty, allowed.
type ruling struct{ block, confirm string }

// A judge rules on actions on one screen.
type judge struct {
	Policy
	screen *agent.Screen
	// pointer is nil until an action has put it somewhere.
	pointer *image.Point
	held    []string
}

func (j judge) rule(a agent.Action, target *agent.Node) ruling {
	switch a.Kind {
	case agent.Wait, agent.KeyUp:
		return ruling{}
	case agent.Code:
		return ruling{block: "code cannot be checked"}
	case agent.Activate:
		// In a bare browser these are tabs, so an allow list is checked on arrival.
		return ruling{block: Policy{BlockApps: j.BlockApps, AllowPasswordManagers: j.AllowPasswordManagers}.blocksApp(a.Text)}
	case agent.Open:
		return j.opening(a.Text)
	}
	if why := j.outOfBounds(); why != "" {
		if back := strings.Join(a.Keys, "+"); a.Kind == agent.Key && (back == "alt+left" || back == "win+[") && j.blocksApp(j.screen.App) == "" {
			return ruling{}
		}
		return ruling{block: why}
	}
	switch a.Kind {
	case agent.Click, agent.MouseDown, agent.MouseUp, agent.Drag:
		return j.pointing(a, target)
	case agent.Select:
		return j.pressing(&agent.Node{Name: a.Text})
	case agent.Type:
		return j.typing(a, target)
	case agent.Key, agent.KeyDown:
		return j.keying(slices.Concat(j.held, a.Keys), j.screen.Focused(), "")
	default:
		return ruling{}
	}
}

func (j judge) outOfBounds() string {
	if why := j.blocksApp(j.screen.App); why != "" {
		return why
	}
	return j.blocksURL(j.screen.URL)
}

func (j judge) opening(address string) ruling {
	if looksSecret(address) {
		return ruling{block: j.blocksURL(address), confirm: "the address holds text that looks secret"}
	}
	// A local file may be opened only if the allow list names it.
	if u := parseAddress(address); u != nil && (u.Scheme == "javascript" || u.Scheme == "data" || u.Scheme == "file" && len(j.AllowOrigins) == 0) {
		return ruling{block: u.Scheme + ": addresses are blocked"}
	}
	return ruling{block: j.blocksURL(address)}
}

func (j judge) pointing(a agent.Action, target *agent.Node) ruling {
	places := slices.Clone(a.Path[max(len(a.Path)-1, 0):])
	switch {
	case target != nil:
		if r := j.pressing(target); r != (ruling{}) {
			return r
		}
		if !target.Box.Empty() { // the click lands on whatever is there
			places = append(places, middle(target.Box))
		}
	case a.At != nil:
		places = append(places, *a.At)
	case j.pointer != nil:
		places = append(places, *j.pointer)
	default:
		return ruling{confirm: "it is not known what the pointer is on"}
	}
	for _, place := range places {
		if box := j.screen.WindowBox; len(j.AllowApps)+len(j.BlockApps) > 0 && target == nil && !box.Empty() && !place.In(box) {
			return ruling{confirm: "it lands outside the window in front"}
		}
		for i := range j.screen.Nodes {
			if n := &j.screen.Nodes[i]; place.In(n.Box) && pressable(n) && !n.Is(agent.Covered) {
				if r := j.pressing(n); r != (ruling{}) {
					return r
				}
			}
		}
	}
	return ruling{}
}

func middle(box image.Rectangle) image.Point { return box.Min.Add(box.Max).Div(2) }

func pressable(n *agent.Node) bool {
	return slices.Contains([]agent.Role{agent.RoleButton, agent.RoleLink, agent.RoleMenu, agent.RoleOption}, n.Role) ||
		n.Is(agent.Clickable) && slices.Contains([]agent.Role{agent.RoleText, agent.RoleImage, agent.RoleCell}, n.Role)
}

func (j judge) pressing(n *agent.Node) ruling {
	var r ruling
	if strings.Contains(n.Link, "://") {
		r.block = j.blocksURL(n.Link)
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
	for _, word := range j.Confirm {
		if containsFold(label, word) {
			r.confirm = fmt.Sprintf("the policy asks for approval of %q", label)
		}
	}
	return r
}

func (j judge) typing(a agent.Action, into *agent.Node) ruling {
	if into == nil {
		into = j.screen.Focused()
	}
	var r ruling
	switch {
	case strings.Contains(a.Text, "\t"): // the rest of the text goes wherever the focus moves to
		r = j.anyButton(-1)
	case into != nil && !into.Is(agent.Editable) && strings.Contains(a.Text, " "):
		r = j.keying([]string{"space"}, into, "")
	}
	newline := strings.ContainsAny(a.Text, "\r\n")
	if r == (ruling{}) && (a.Submit || newline) {
		r = j.keying(append(slices.Clone(j.held), "enter"), into, a.Text)
	}
	if looksSecret(a.Text) || into != nil && into.Is(agent.Password) && !secretRef.MatchString(a.Text) {
		r.confirm = "the text looks secret"
	}
	return r
}

// keying rules on keys pressed with the focus on a node, which may be nil, just
// after typed.
func (j judge) keying(keys []string, focus *agent.Node, typed string) ruling {
	has := func(names ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(names, key) })
	}
	editing, command := focus != nil && focus.Is(agent.Editable), has("ctrl", "win")
	enter := has("enter", "\n", "\r")
	switch {
	case terminalApp.MatchString(j.screen.App) && (enter || has("ctrl") && has("j", "m", "o")):
		return ruling{confirm: "it runs a command in a terminal"}
	case !editing && (has("delete") || has("backspace") && command):
		return ruling{confirm: "the key deletes what is selected"}
	case enter && command:
		return ruling{confirm: "the shortcut sends, in many applications"}
	case !enter && (editing || !has("space", " ")):
		return ruling{}
	case focus != nil && pressable(focus):
		return j.pressing(focus)
	case !enter, editing && focus.Is(agent.Multiline):
		return ruling{}
	case editing && addressBar.MatchString(focus.Name):
		if typed == "" {
			typed = focus.Value
		}
		return j.opening(typed)
	case editing && (focus.Purpose == "search" || searchField.MatchString(labelOf(focus))):
		return ruling{}
	}
	// Enter presses the default button of the form or dialog around the focus.
	for focus != nil && focus.Parent >= 0 {
		if j.holdsButton(focus.Parent) {
			return j.anyButton(focus.Parent)
		}
		focus = &j.screen.Nodes[focus.Parent]
	}
	return j.anyButton(-1)
}

// buttons lists those below a node, or all for -1.
func (j judge) buttons(under int) (found []*agent.Node) {
	nodes := j.screen.Nodes
	for i := under + 1; i < len(nodes) && nodes[i].Parent >= under; i++ {
		if nodes[i].Role == agent.RoleButton {
			found = append(found, &nodes[i])
		}
	}
	return found
}

func (j judge) holdsButton(under int) bool { return len(j.buttons(under)) > 0 }

func (j judge) anyButton(under int) ruling {
	for _, button := range j.buttons(under) {
		if r := j.pressing(button); r.confirm != "" {
			return ruling{confirm: "it may press a button, and " + r.confirm}
		}
	}
	return ruling{}
}
