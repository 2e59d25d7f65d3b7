package pyautogui

import (
	"slices"
	"strings"
	"unicode"
)

// spareKeyTyping defines a Python function that types what the real library drops on X11. It gives each
// character an unused key, through the Xlib that pyautogui depends on. A program looks a key up when
// it reads the event, so there is a pause on either side.
const spareKeyTyping = `def _type(text: str) -> None:
    from Xlib import X, display
    from Xlib.ext import xtest
    d = display.Display()
    first, last = d.display.info.min_keycode + 1, d.display.info.max_keycode
    spare = [first + i for i, row in enumerate(d.get_keyboard_mapping(first, last - first + 1)) if not any(row)]
    for at in range(0, len(text), len(spare)):
        keys = list(zip(spare, map(ord, text[at:at + len(spare)])))
        for code, c in keys:
            d.change_keyboard_mapping(code, [(c if c < 256 else c + 0x1000000,) * 2])
        d.sync()
        time.sleep(0.5)
        for code, _ in keys:
            xtest.fake_input(d, X.KeyPress, code)
            xtest.fake_input(d, X.KeyRelease, code)
        d.sync()
        time.sleep(0.5)
        for code, _ in keys:
            d.change_keyboard_mapping(code, [(0, 0)])
    d.sync()
    d.close()`

func beyondASCII(r rune) bool { return r > unicode.MaxASCII }

// writeOnX11 types text around the faults of the real library.
func (s *script) writeOnX11(text string) {
	for text != "" {
		end := 1
		switch {
		case text[0] == '<': // which comes out as ">"
			s.call("hotkey", `"shift"`, `","`)
		case beyondASCII(rune(text[0])):
			end = len(text) - len(strings.TrimLeftFunc(text, beyondASCII))
			if define := "exec(" + Literal(spareKeyTyping) + ")"; !slices.Contains(s.calls, define) {
				s.calls = append(s.calls, define)
			}
			s.calls = append(s.calls, "_type("+Literal(text[:end])+")")
		default:
			end = len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return r != '<' && !beyondASCII(r) }))
			s.call("write", Literal(text[:end]))
		}
		text = text[end:]
	}
}
