package pyautogui

import (
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bench/agent"
)

// Prelude is what OSWorld puts before an action's code, on the same line.
const Prelude = "import pyautogui; import time; pyautogui.FAILSAFE = False; "

// A Dialect is what will run the code. The real library silently loses some
// input, so code for it works around those faults, or is refused.
type Dialect int

// The dialects.
const (
	Exact   Dialect = iota // [Parse], which has no such faults
	Linux                  // the real library, on X11
	Windows                // the real library, on Windows
	Mac                    // the real library, on macOS
)

// maxCount bounds repeats and wheel notches.
const maxCount = 1000

// Literal returns text as a Python string literal of printable ASCII.
func Literal(text string) string {
	// For valid UTF-8, each of Go's escapes means the same in Python.
	return strconv.QuoteToASCII(strings.ToValidUTF8(text, "\uFFFD"))
}

// Code returns one line of Python that performs the actions. Places must be
// given by At; [agent.Type] clicks At first, if there is one. Kinds that are more
// than input, such as [agent.Open], are refused.
func (d Dialect) Code(actions ...agent.Action) (string, error) {
	s := script{dialect: d}
	for _, a := range actions {
		if err := s.action(a); err != nil {
			return "", err
		}
	}
	return strings.Join(s.calls, "; "), nil
}

type script struct {
	dialect Dialect
	calls   []string
}

// call adds a call with those of args that are not empty.
func (s *script) call(name string, args ...string) {
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "" })
	s.calls = append(s.calls, "pyautogui."+name+"("+strings.Join(args, ", ")+")")
}

func (s *script) action(a agent.Action) error {
	keys, err := s.keys(a.Keys)
	if err != nil {
		return err
	}
	if a.Count < 0 || max(a.Count, a.Wheel.X, -a.Wheel.X, a.Wheel.Y, -a.Wheel.Y) > maxCount {
		return agent.Refuse("a count must be from 0 to %d", maxCount)
	}
	switch a.Kind {
	case agent.Click, agent.Move, agent.Drag, agent.MouseDown, agent.MouseUp, agent.Scroll:
		s.keysDown(keys)
		defer s.keysUp(keys)
		return s.pointer(a)
	case agent.Key, agent.KeyDown, agent.KeyUp:
		return s.keyboard(a, keys)
	case agent.Type:
		return s.typing(a)
	case agent.Wait:
		s.calls = append(s.calls, fmt.Sprintf("time.sleep(%g)", max(a.Duration, 0).Seconds()))
		return nil
	}
	return agent.Refuse("%q is not an action of the mouse or the keyboard", a.Kind)
}

func place(p *image.Point) string {
	if p == nil {
		return ""
	}
	return fmt.Sprintf("%d, %d", p.X, p.Y)
}

func repeat(keyword string, count int) string {
	if count <= 1 {
		return ""
	}
	return fmt.Sprintf("%s=%d", keyword, count)
}

func (s *script) pointer(a agent.Action) error {
	var button string
	switch a.Button {
	case agent.Left:
	case agent.Right, agent.Middle:
		button = "button=" + Literal(string(a.Button))
	default:
		return agent.Refuse("there is no button named %q", a.Button)
	}
	switch a.Kind {
	case agent.Click:
		s.call("click", place(a.At), repeat("clicks", a.Count), button)
	case agent.Move:
		s.call("moveTo", place(a.At))
	case agent.MouseDown:
		s.call("mouseDown", place(a.At), button)
	case agent.MouseUp:
		s.call("mouseUp", place(a.At), button)
	case agent.Drag:
		if len(a.Path) == 0 {
			return agent.Refuse("a drag needs a path")
		}
		s.call("mouseDown", place(a.At), button)
		for _, p := range a.Path {
			s.call("moveTo", place(&p), "duration=0.2") // toolkits do not treat a jump as a drag
		}
		s.call("mouseUp", button)
	default:
		s.scroll(a)
	}
	return nil
}

func (s *script) scroll(a agent.Action) {
	notch := 1
	if s.dialect == Windows {
		notch = 120
	}
	if a.Wheel.X != 0 && s.dialect == Windows { // where hscroll turns the ordinary wheel
		s.keysDown([]string{`"shift"`})
		s.call("scroll", strconv.Itoa(-a.Wheel.X*notch), place(a.At))
		s.keysUp([]string{`"shift"`})
	} else if a.Wheel.X != 0 {
		s.call("hscroll", strconv.Itoa(a.Wheel.X), place(a.At))
	}
	if a.Wheel.Y != 0 || a.Wheel.X == 0 {
		s.call("scroll", strconv.Itoa(-a.Wheel.Y*notch), place(a.At))
	}
}

// keys returns the literals for names.
func (s *script) keys(names []string) ([]string, error) {
	keys, err := Keys(names, s.dialect == Mac)
	if err != nil {
		return nil, err
	}
	var literals []string
	for _, key := range keys {
		switch {
		case s.dialect == Linux && key == "<":
			literals, key = append(literals, `"shift"`), ","
		case s.dialect == Mac && strings.HasPrefix(key, "win"):
			key = "command"
		case s.dialect == Linux && slices.Contains(mediaKeys, key), s.dialect != Exact && key[0] > unicode.MaxASCII:
			return nil, agent.Refuse("this guest's pyautogui cannot press %q", key)
		}
		literals = append(literals, Literal(key))
	}
	return literals, nil
}

func (s *script) keysDown(keys []string) {
	for _, key := range keys {
		s.call("keyDown", key)
	}
}

func (s *script) keysUp(keys []string) {
	for _, key := range slices.Backward(keys) {
		s.call("keyUp", key)
	}
}

func (s *script) keyboard(a agent.Action, keys []string) error {
	switch {
	case len(keys) == 0:
		return agent.Refuse("no key is named")
	case a.Kind == agent.KeyDown:
		s.keysDown(keys)
	case a.Kind == agent.KeyUp:
		s.keysUp(keys)
	case len(keys) == 1:
		s.call("press", keys[0], repeat("presses", a.Count))
	default:
		for range max(a.Count, 1) {
			s.call("hotkey", keys...)
		}
	}
	return nil
}

func (s *script) typing(a agent.Action) error {
	if err := typeable(a.Text); err != nil {
		return err
	}
	if s.dialect != Exact && s.dialect != Linux && strings.ContainsFunc(a.Text, beyondASCII) {
		return agent.Refuse("this guest's pyautogui types only ASCII; bench's own guest server types any text")
	}
	if a.At != nil {
		s.call("click", place(a.At))
	}
	if a.Replace {
		selectAll, _ := s.keys([]string{"mod", "a"}) // both are known
		s.call("hotkey", selectAll...)
		s.call("press", `"backspace"`)
	}
	if text := strings.ReplaceAll(a.Text, "\r\n", "\n"); s.dialect == Linux && text != "" {
		s.writeOnX11(text)
	} else {
		s.call("write", Literal(text))
	}
	if a.Submit {
		s.call("press", `"enter"`)
	}
	return nil
}
