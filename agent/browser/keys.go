package browser

import (
	"runtime"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/input"

	"bench/agent"
	"bench/agent/pyautogui"
)

// The modifiers, as DevTools counts them.
const (
	alt = 1 << iota
	control
	meta
	shift
)

// onMac decides what "mod" means: the browser runs on this host.
const onMac = runtime.GOOS == "darwin"

// A key is what a page is told of a key.
type key struct {
	key, code string // as KeyboardEvent has them
	number    int    // its keyCode
	text      string // what it types
	modifier  int
}

// namedKeys are by pyautogui's names.
var namedKeys = map[string]key{
	"ctrl": {"Control", "ControlLeft", 17, "", control}, "ctrlright": {"Control", "ControlRight", 17, "", control},
	"shift": {"Shift", "ShiftLeft", 16, "", shift}, "shiftright": {"Shift", "ShiftRight", 16, "", shift},
	"alt": {"Alt", "AltLeft", 18, "", alt}, "altright": {"Alt", "AltRight", 18, "", alt},
	"win": {"Meta", "MetaLeft", 91, "", meta}, "winright": {"Meta", "MetaRight", 92, "", meta},

	"enter": {"Enter", "Enter", 13, "\r", 0}, "space": {" ", "Space", 32, " ", 0},
	"add": {"+", "NumpadAdd", 107, "+", 0}, "subtract": {"-", "NumpadSubtract", 109, "-", 0},
	"multiply": {"*", "NumpadMultiply", 106, "*", 0}, "divide": {"/", "NumpadDivide", 111, "/", 0},
	"decimal": {".", "NumpadDecimal", 110, ".", 0}, "separator": {",", "NumpadComma", 108, ",", 0},

	"tab": nonPrinting("Tab", 9), "backspace": nonPrinting("Backspace", 8), "delete": nonPrinting("Delete", 46),
	"insert": nonPrinting("Insert", 45), "esc": nonPrinting("Escape", 27), "apps": nonPrinting("ContextMenu", 93),
	"left": nonPrinting("ArrowLeft", 37), "up": nonPrinting("ArrowUp", 38), "right": nonPrinting("ArrowRight", 39), "down": nonPrinting("ArrowDown", 40),
	"pageup": nonPrinting("PageUp", 33), "pagedown": nonPrinting("PageDown", 34), "end": nonPrinting("End", 35), "home": nonPrinting("Home", 36),
	"capslock": nonPrinting("CapsLock", 20), "numlock": nonPrinting("NumLock", 144), "scrolllock": nonPrinting("ScrollLock", 145),
	"pause": nonPrinting("Pause", 19), "printscreen": nonPrinting("PrintScreen", 44),
	"browserback": nonPrinting("BrowserBack", 166), "browserforward": nonPrinting("BrowserForward", 167), "browserrefresh": nonPrinting("BrowserRefresh", 168),
}

func nonPrinting(name string, number int) key { return key{key: name, code: name, number: number} }

// A US keyboard's keys that type something: without Shift, and with it.
const (
	unshifted = "abcdefghijklmnopqrstuvwxyz0123456789;=,-./`[\\]'"
	shifted   = `ABCDEFGHIJKLMNOPQRSTUVWXYZ)!@#$%^&*(:+<_>?~{|}"`
)

var punctuation = []struct {
	code   string
	number int
}{
	{"Semicolon", 186}, {"Equal", 187}, {"Comma", 188}, {"Minus", 189}, {"Period", 190}, {"Slash", 191},
	{"Backquote", 192}, {"BracketLeft", 219}, {"Backslash", 220}, {"BracketRight", 221}, {"Quote", 222},
}

// keyNamed returns the key with one of pyautogui's names, under the modifiers held.
func keyNamed(name string, held int) (k key, ok bool) {
	if k, ok := namedKeys[name]; ok {
		return k, true
	}
	if len([]rune(name)) == 1 {
		return characterKey(name, held), true
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(name, "f")); err == nil {
		return nonPrinting(strings.ToUpper(name), 111+n), true
	}
	digit := strings.TrimPrefix(name, "num")
	if n, err := strconv.Atoi(digit); err == nil {
		return key{key: digit, code: "Numpad" + digit, number: 96 + n, text: digit}, true
	}
	return key{}, false
}

func characterKey(char string, held int) key {
	i := max(strings.Index(unshifted, char), strings.Index(shifted, char))
	if i >= 0 && held&shift != 0 {
		char = shifted[i : i+1]
	}
	k := key{key: char, text: char}
	switch {
	case i < 0: // of another layout
	case i < 26:
		k.code, k.number = "Key"+shifted[i:i+1], int(shifted[i])
	case i < 36:
		k.code, k.number = "Digit"+unshifted[i:i+1], int(unshifted[i])
	default:
		k.code, k.number = punctuation[i-36].code, punctuation[i-36].number
	}
	return k
}

func (k key) event(kind input.DispatchKeyEventType, held int) input.DispatchKeyEventParams {
	return input.DispatchKeyEventParams{Type: kind, Key: k.key, Code: k.code, WindowsVirtualKeyCode: int64(k.number), Modifiers: int64(held)}
}

// keyNames returns each name in its one spelling, and refuses a key that a page
// cannot be sent.
func keyNames(names []string) ([]string, error) {
	names, err := pyautogui.Keys(names, onMac)
	for _, name := range names {
		if _, ok := keyNamed(name, 0); !ok {
			return nil, agent.Refuse("a browser has no key %q", name)
		}
	}
	return names, err
}

func modifiersOf(names []string) (modifiers int) {
	for _, name := range names {
		modifiers |= namedKeys[name].modifier
	}
	return modifiers
}
