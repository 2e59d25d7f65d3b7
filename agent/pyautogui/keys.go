// Package pyautogui converts between actions and the Python code, written for
// the pyautogui library, in which OSWorld's agents and tasks state them. It also
// holds the names of keys, for every Desktop.
//
// It is not a public package.
package pyautogui

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bench/agent"
)

// mediaKeys are the names that pyautogui silently drops on X11.
var mediaKeys = strings.Fields(`browserback browserfavorites browserforward browserhome browserrefresh
	browsersearch browserstop clear nexttrack playpause prevtrack stop volumedown volumemute volumeup`)

var keyNames = slices.Concat(mediaKeys, strings.Fields(`
	ctrl ctrlright shift shiftright alt altright win winright
	enter tab space backspace delete insert esc apps
	left right up down home end pageup pagedown
	capslock numlock scrolllock pause printscreen select execute help
	add subtract multiply divide decimal separator num0 num1 num2 num3 num4 num5 num6 num7 num8 num9
	f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17 f18 f19 f20 f21 f22 f23 f24`))

var keyAliases = map[string]string{
	"control": "ctrl", "ctrlleft": "ctrl", "shiftleft": "shift",
	"altleft": "alt", "option": "alt", "optionleft": "alt", "optionright": "altright",
	"super": "win", "cmd": "win", "command": "win", "meta": "win", "windows": "win", "winleft": "win",
	"return": "enter", "\n": "enter", "\r": "enter", "\t": "tab", " ": "space", "\b": "backspace",
	"del": "delete", "ins": "insert", "escape": "esc", "\x1b": "esc", "menu": "apps", "contextmenu": "apps",
	"arrowleft": "left", "arrowright": "right", "arrowup": "up", "arrowdown": "down",
	"pgup": "pageup", "pgdn": "pagedown", "prior": "pageup", "next": "pagedown",
	"print": "printscreen", "prtsc": "printscreen", "prtscr": "printscreen", "prntscrn": "printscreen",
	"plus": "+", "minus": "-", "equal": "=", "comma": ",", "period": ".", "slash": "/", "backslash": `\`,

	// X11's names, which some models use.
	"controll": "ctrl", "controlr": "ctrlright", "shiftl": "shift", "shiftr": "shiftright",
	"altl": "alt", "altr": "altright", "superl": "win", "superr": "winright",
}

// KeyNames lists every name, other than a single character, that [Key] returns.
func KeyNames() []string { return slices.Clone(keyNames) }

// Key returns the one spelling of a key's name: a printable character, which
// keeps its case, or one of [KeyNames]. The system's key is "win", also on a
// Mac; mac decides only what "mod" means. An unknown name is refused.
func Key(name string, mac bool) (string, error) {
	if r, size := utf8.DecodeRuneInString(name); size == len(name) && r != utf8.RuneError && r != ' ' && unicode.IsGraphic(r) {
		return name, nil
	}
	plain := strings.ReplaceAll(strings.ToLower(name), "_", "")
	switch {
	case plain == "mod" && mac:
		return "win", nil
	case plain == "mod":
		return "ctrl", nil
	case keyAliases[plain] != "":
		return keyAliases[plain], nil
	case slices.Contains(keyNames, plain):
		return plain, nil
	}
	return "", agent.Refuse("there is no key named %q", name)
}

// Keys applies [Key] to each name.
func Keys(names []string, mac bool) ([]string, error) {
	keys := make([]string, len(names))
	for i, name := range names {
		var err error
		if keys[i], err = Key(name, mac); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// typeable refuses text that holds something for which there is no key.
func typeable(text string) error {
	if !utf8.ValidString(text) {
		return agent.Refuse("the text is not UTF-8")
	}
	for _, r := range text {
		if unicode.IsControl(r) && keyAliases[string(r)] == "" {
			return agent.Refuse("the control character %U cannot be typed", r)
		}
	}
	return nil
}
