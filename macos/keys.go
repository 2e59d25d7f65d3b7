package macos

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bench/agent"
	"bench/agent/pyautogui"
	"bench/macos/internal/native"
)

// A key is something that can be pressed.
type key struct {
	code     uint16
	modifier uint64 // the flag that it sets while it is down
	flags    uint64 // those of its own press, such as Shift for a capital
	text     string // what it types, where that is not left to the layout
}

func (k key) event(eventType uint32) native.Event {
	e := native.Event{Type: eventType, Key: k.code, Text: k.text}
	if eventType == native.KeyDown { // those of the last event stay on in the session
		e.Flags = k.flags
	}
	return e
}

var functionKey = regexp.MustCompile(`^f\d+$`)

var modifiers = map[string]uint64{"shift": native.Shift, "ctrl": native.Control, "alt": native.Option, "win": native.Command}

// named gives a key the flags that a keyboard would. Without them the system's own
// shortcuts, such as Control-Left, do not match.
func named(name string) key {
	k := key{code: native.NamedKeys[name], modifier: modifiers[strings.TrimSuffix(name, "right")]}
	switch {
	case slices.Contains([]string{"left", "right", "up", "down"}, name):
		k.flags = native.Function | native.Keypad
	case slices.Contains([]string{"home", "end", "pageup", "pagedown", "delete", "help"}, name), functionKey.MatchString(name):
		k.flags = native.Function
	}
	return k
}

// A layout says which key has each character. A key code is a place on the
// keyboard: that of Command-A in the US is Command-Q in France.
type layout map[string]key

func currentLayout(api *native.API) layout {
	l, us, american := layout{}, layout{}, true
	for i, c := range native.USKeys {
		if code := uint16(i); c != ' ' {
			char := strings.ToLower(api.Character(code)) // Caps Lock may be on
			l[char], american = key{code: code}, american && char == string(c)
			us[string(c)], us[native.USShifted[i:i+1]] = key{code: code}, key{code: code, flags: native.Shift}
		}
	}
	// Where the letters are not Latin, shortcuts are at their US places.
	if _, latin := l["a"]; american || !latin {
		return us
	}
	for c := 'a'; c <= 'z'; c++ {
		if k, ok := l[string(c)]; ok {
			l[string(unicode.ToUpper(c))] = key{code: k.code, flags: native.Shift}
		}
	}
	return l
}

// chord returns the keys of an action. With no modifier, a character is typed as
// text, so it need not be in the layout.
func (l layout) chord(names []string, modified bool) ([]key, error) {
	names, err := pyautogui.Keys(names, true)
	if err != nil {
		return nil, err
	}
	if slices.Equal(names, []string{"alt", "left"}) { // Back, on other systems
		names = []string{"win", "["}
		if _, ok := l["["]; !ok {
			names[1] = "left"
		}
	}
	modified = modified || slices.ContainsFunc(names, func(name string) bool { return named(name).modifier != 0 })
	keys := make([]key, len(names))
	for i, name := range names {
		_, isNamed := native.NamedKeys[name]
		k, inLayout := l[name]
		switch {
		case isNamed:
			k = named(name)
		case !modified && utf8.RuneCountInString(name) == 1:
			k.text = name
		case !inLayout:
			return nil, agent.Refuse("this Mac's keyboard has no key %q", name)
		}
		keys[i] = k
	}
	return keys, nil
}

var controlKeys = map[rune]string{'\n': "enter", '\r': "enter", '\t': "tab", '\b': "backspace", '\x1b': "esc", ' ': "space"}

// keysFor returns the keys that type text.
func (l layout) keysFor(text string) ([]key, error) {
	if !utf8.ValidString(text) {
		return nil, agent.Refuse("the text is not UTF-8")
	}
	var keys []key
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		k := l[string(r)]
		switch k.text = string(r); {
		case controlKeys[r] != "":
			k = named(controlKeys[r])
		case unicode.IsControl(r):
			return nil, agent.Refuse("the control character %U cannot be typed", r)
		}
		keys = append(keys, k)
	}
	return keys, nil
}
