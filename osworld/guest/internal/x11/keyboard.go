package x11

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/jezek/xgb/xproto"

	"bench/agent/clock"
)

// keysyms has a symbol for each of pyautogui.KeyNames.
var keysyms = func() map[string]xproto.Keysym {
	syms := map[string]xproto.Keysym{
		"shift": 0xffe1, "shiftright": 0xffe2, "ctrl": 0xffe3, "ctrlright": 0xffe4, "capslock": 0xffe5,
		"alt": 0xffe9, "altright": 0xffea, "win": 0xffeb, "winright": 0xffec,
		"space": ' ', "backspace": 0xff08, "tab": 0xff09, "clear": 0xff0b, "enter": 0xff0d, "pause": 0xff13,
		"scrolllock": 0xff14, "esc": 0xff1b, "delete": 0xffff,
		"home": 0xff50, "left": 0xff51, "up": 0xff52, "right": 0xff53, "down": 0xff54,
		"pageup": 0xff55, "pagedown": 0xff56, "end": 0xff57,
		"select": 0xff60, "printscreen": 0xff61, "execute": 0xff62, "insert": 0xff63, "apps": 0xff67,
		"help": 0xff6a, "numlock": 0xff7f,
		"multiply": 0xffaa, "add": 0xffab, "separator": 0xffac, "subtract": 0xffad, "decimal": 0xffae, "divide": 0xffaf,
		"volumedown": 0x1008ff11, "volumemute": 0x1008ff12, "volumeup": 0x1008ff13, "playpause": 0x1008ff14,
		"stop": 0x1008ff15, "prevtrack": 0x1008ff16, "nexttrack": 0x1008ff17, "browserhome": 0x1008ff18,
		"browsersearch": 0x1008ff1b, "browserback": 0x1008ff26, "browserforward": 0x1008ff27,
		"browserstop": 0x1008ff28, "browserrefresh": 0x1008ff29, "browserfavorites": 0x1008ff30,
	}
	for i := range xproto.Keysym(24) {
		syms[fmt.Sprint("f", i+1)] = 0xffbe + i
	}
	for i := range xproto.Keysym(10) {
		syms[fmt.Sprint("num", i)] = 0xffb0 + i
	}
	return syms
}()

var controlKeys = map[string]string{"\n": "enter", "\r": "enter", "\t": "tab", "\b": "backspace", "\x1b": "esc"}

// keysym takes a key's name or a single character.
func keysym(key string) (xproto.Keysym, error) {
	if name, ok := controlKeys[key]; ok {
		key = name
	}
	switch r, size := utf8.DecodeRuneInString(key); {
	case keysyms[key] != 0:
		return keysyms[key], nil
	case size != len(key) || key == "":
		return 0, fmt.Errorf("X11 has no key %q", key)
	case r < 0x100:
		return xproto.Keysym(r), nil
	default:
		return xproto.Keysym(0x1000000 + r), nil
	}
}

// A stroke is how to get a symbol from the keyboard.
type stroke struct {
	code    xproto.Keycode
	shifted bool
}

// A keyboard types what its layout lacks by lending an unused key the symbol.
type keyboard struct {
	strokes map[xproto.Keysym]stroke
	// spare keys are lent in turn, and keep their symbol until it is theirs again.
	spare []xproto.Keycode
	next  int
	// unread holds the spare keys whose events a program may not have read yet.
	unread    map[xproto.Keycode]bool
	shiftHeld bool
}

// loadLayout reads the layout, which the user may have changed since the last input.
func (d *Display) loadLayout() error {
	setup := xproto.Setup(d.conn)
	count := int(setup.MaxKeycode-setup.MinKeycode) + 1
	layout, err := xproto.GetKeyboardMapping(d.conn, setup.MinKeycode, byte(count)).Reply()
	if layout == nil {
		return lost(err)
	}
	k := &d.keys
	k.strokes = map[xproto.Keysym]stroke{}
	// The lowest key wins: a high one may be an extra, such as that which has "<"
	// on European keyboards.
	for i := range count {
		code, syms := setup.MinKeycode+xproto.Keycode(i), layout.Keysyms[i*int(layout.KeysymsPerKeycode):][:layout.KeysymsPerKeycode]
		for level, sym := range syms[:min(2, len(syms))] {
			if _, known := k.strokes[sym]; !known && sym != 0 {
				k.strokes[sym] = stroke{code, level == 1}
			}
		}
		// Programs take the very first code for no key at all.
		if i > 0 && slices.Max(syms) == 0 && !slices.Contains(k.spare, code) {
			k.spare = append(k.spare, code)
		}
	}
	return nil
}

func (d *Display) strokeFor(ctx context.Context, sym xproto.Keysym) (stroke, error) {
	k := &d.keys
	if s, ok := k.strokes[sym]; ok {
		return s, nil
	}
	if len(k.spare) == 0 {
		return stroke{}, fmt.Errorf("the keyboard has no spare key for the symbol %#x", sym)
	}
	code := k.spare[k.next%len(k.spare)]
	k.next++
	// A program looks a key up when it reads the event, not when the key was pressed.
	if k.unread[code] {
		if !d.Drain(ctx, typingLimit) {
			return stroke{}, errors.New("the program in front does not keep up with the typing")
		}
		clear(k.unread)
	}
	for old, s := range k.strokes {
		if s.code == code {
			delete(k.strokes, old)
		}
	}
	k.strokes[sym] = stroke{code: code}
	if err := xproto.ChangeKeyboardMappingChecked(d.conn, 1, code, 2, []xproto.Keysym{sym, sym}).Check(); err != nil {
		return stroke{}, err
	}
	// A busy program may read the key before the news of its symbol, and drop it.
	d.Drain(ctx, typingLimit)
	return k.strokes[sym], nil
}

// key presses or releases a key. Like pyautogui, it holds Shift only for the press.
func (d *Display) key(ctx context.Context, name string, down bool) error {
	sym, err := keysym(name)
	if err != nil {
		return err
	}
	s, err := d.strokeFor(ctx, sym)
	if err != nil {
		return err
	}
	k := &d.keys
	if slices.Contains(k.spare, s.code) {
		k.unread[s.code] = true
	}
	if name == "shift" || name == "shiftright" {
		k.shiftHeld = down
	}
	if !down {
		d.fake(xproto.KeyRelease, byte(s.code))
		return nil
	}
	if shift := byte(k.strokes[keysyms["shift"]].code); s.shifted && !k.shiftHeld {
		d.fake(xproto.KeyPress, shift)
		defer d.fake(xproto.KeyRelease, shift)
	}
	d.fake(xproto.KeyPress, byte(s.code))
	return nil
}

// chord presses keys in order and releases them in reverse, whatever happens.
func (d *Display) chord(ctx context.Context, keys []string, interval time.Duration) error {
	if len(keys) == 0 {
		return nil
	}
	if err := d.key(ctx, keys[0], true); err != nil {
		return err
	}
	defer func() { _ = d.key(ctx, keys[0], false) }() // it was found a moment ago
	if len(keys) > 1 {
		if err := clock.Sleep(ctx, interval); err != nil {
			return err
		}
	}
	return d.chord(ctx, keys[1:], interval)
}
