package pyautogui

import (
	"image"
	"slices"
	"strings"
	"time"

	"github.com/go-python/gpython/ast"

	"bench/agent"
)

// A function is one that plain code may call.
type function struct {
	// params are the names, in order; "*" takes all positional arguments.
	params string
	run    func(c *call) any
}

const common = " logScreenshot _pause"

var functions = map[symbol]function{
	"pyautogui.click":       {"x y clicks interval button duration tween" + common, clicker(agent.Left, 1)},
	"pyautogui.leftClick":   {"x y interval duration tween" + common, clicker(agent.Left, 1)},
	"pyautogui.rightClick":  {"x y interval duration tween" + common, clicker(agent.Right, 1)},
	"pyautogui.middleClick": {"x y interval duration tween" + common, clicker(agent.Middle, 1)},
	"pyautogui.doubleClick": {"x y interval button duration tween" + common, clicker(agent.Left, 2)},
	"pyautogui.tripleClick": {"x y interval button duration tween" + common, clicker(agent.Left, 3)},
	"pyautogui.mouseDown":   {"x y button duration tween" + common, mouse(agent.MouseDown)},
	"pyautogui.mouseUp":     {"x y button duration tween" + common, mouse(agent.MouseUp)},
	"pyautogui.moveTo":      {"x y duration tween" + common, mouse(agent.Move)},
	"pyautogui.moveRel":     {"xOffset yOffset duration tween" + common, mouse(agent.Move)},
	"pyautogui.move":        {"xOffset yOffset duration tween" + common, mouse(agent.Move)},
	"pyautogui.dragTo":      {"x y duration tween button" + common + " mouseDownUp", drag},
	"pyautogui.dragRel":     {"xOffset yOffset duration tween button" + common + " mouseDownUp", drag},
	"pyautogui.drag":        {"xOffset yOffset duration tween button" + common + " mouseDownUp", drag},
	"pyautogui.scroll":      {"clicks x y" + common, wheel(image.Pt(0, -1))},
	"pyautogui.vscroll":     {"clicks x y" + common, wheel(image.Pt(0, -1))},
	"pyautogui.hscroll":     {"clicks x y" + common, wheel(image.Pt(1, 0))},
	"pyautogui.press":       {"keys presses interval" + common, press},
	"pyautogui.keyDown":     {"key" + common, keyer(agent.KeyDown, "key")},
	"pyautogui.keyUp":       {"key" + common, keyer(agent.KeyUp, "key")},
	"pyautogui.hotkey":      {"* interval" + common, keyer(agent.Key, "*")},
	"pyautogui.shortcut":    {"* interval" + common, keyer(agent.Key, "*")},
	"pyautogui.write":       {"message interval" + common, write},
	"pyautogui.typewrite":   {"message interval" + common, write},
	"pyautogui.hold":        {"keys" + common, func(c *call) any { return held{c.keys("keys")} }},
	"pyautogui.position":    {"", func(c *call) any { return pair(c.pointer()) }},
	"pyautogui.size":        {"", size},
	"pyautogui.sleep":       {"seconds", sleep},
	"time.sleep":            {"seconds", sleep},
	"int":                   {"x", func(c *call) any { return float64(c.integer("x", 0)) }},
	"range":                 {"from to step", numbers},
}

// A call reads its arguments, and keeps the first thing that is wrong with them.
type call struct {
	in     *interpreter
	name   symbol
	params []string
	args   map[string]any
	err    error
}

func (in *interpreter) call(e *ast.Call) (any, error) {
	callee, err := in.eval(e.Func)
	if err != nil {
		return nil, err
	}
	name, _ := callee.(symbol)
	f, ok := functions[name]
	if !ok || e.Kwargs != nil {
		return nil, notPlain("the code calls %v", callee)
	}
	c := &call{in: in, name: name, params: strings.Fields(f.params), args: map[string]any{}}
	if err := c.bind(e); err != nil {
		return nil, err
	}
	before := len(in.ops)
	result := f.run(c)
	if last := len(in.ops) - 1; last >= before && in.ops[last].Kind != agent.Wait && c.args["_pause"] != false {
		in.ops[last].Pause = in.pause
	}
	return result, c.err
}

func (c *call) bind(e *ast.Call) error {
	values, err := c.in.evalAll(e.Args)
	if err != nil {
		return err
	}
	if e.Starargs != nil {
		value, err := c.in.eval(e.Starargs)
		more, ok := value.([]any)
		if err != nil || !ok {
			return unsupported(e.Starargs)
		}
		values = append(values, more...)
	}
	switch {
	case slices.Contains(c.params, "*") && len(values) == 1:
		c.args["*"] = values[0]
	case slices.Contains(c.params, "*"):
		c.args["*"] = values
	case len(values) > len(c.params):
		return notPlain("%s has too many arguments", c.name)
	default:
		for i, value := range values {
			c.args[c.params[i]] = value
		}
	}
	for _, keyword := range e.Keywords {
		name := string(keyword.Arg)
		if _, twice := c.args[name]; twice || !slices.Contains(c.params, name) {
			return notPlain("%s cannot take %s", c.name, name)
		}
		if c.args[name], err = c.in.eval(keyword.Value); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *call) bad(param string) { c.fail(notPlain("%s has an unusual %s", c.name, param)) }

func (c *call) number(param string, absent float64) float64 {
	n, ok := c.args[param].(float64)
	if c.args[param] == nil {
		return absent
	} else if !ok || n > 1e9 || n < -1e9 {
		c.bad(param)
		return absent
	}
	return n
}

func (c *call) integer(param string, absent int) int { return int(c.number(param, float64(absent))) }

func (c *call) seconds(param string) time.Duration { return duration(c.number(param, 0)) }

// count reads a number of repeats, which may be negative for a wheel.
func (c *call) count(param string, absent int) int {
	n := c.integer(param, absent)
	if max(n, -n) > maxSteps {
		c.bad(param)
		return 0
	}
	return n
}

func (c *call) button(absent agent.Button) agent.Button {
	given := c.args["button"]
	if name, ok := given.(string); ok {
		given = strings.ToLower(name)
	}
	switch given {
	case nil:
		return absent
	case "left", "primary", 1.0:
	case "middle", 2.0:
		return agent.Middle
	case "right", "secondary", 3.0:
		return agent.Right
	default:
		c.bad("button")
	}
	return agent.Left
}

func (c *call) keys(param string) []string {
	values, ok := c.args[param].([]any)
	if !ok {
		values = []any{c.args[param]}
	}
	names := make([]string, len(values))
	for i, value := range values {
		if names[i], ok = value.(string); !ok {
			c.bad("key")
		}
	}
	keys, err := Keys(names, false)
	c.fail(err)
	return keys
}

func (c *call) pointer() image.Point {
	if c.in.Pointer == nil {
		c.fail(notPlain("%s needs to know where the pointer is", c.name))
		return image.Point{}
	}
	return *c.in.Pointer
}

// place moves the pointer as the arguments say, and is nil if they say nothing.
func (c *call) place() *image.Point {
	x, y := "x", "y"
	relative := slices.Contains(c.params, "xOffset")
	if relative {
		x, y = "xOffset", "yOffset"
	}
	if both, ok := c.args[x].([]any); ok && len(both) == 2 && c.args[y] == nil {
		c.args[x], c.args[y] = both[0], both[1]
	}
	var p image.Point
	switch {
	case c.args[x] == nil && c.args[y] == nil:
		return nil
	case relative:
		p = c.pointer().Add(image.Pt(c.integer(x, 0), c.integer(y, 0)))
	case c.args[x] == nil || c.args[y] == nil:
		p = c.pointer()
		fallthrough
	default:
		p = image.Pt(c.integer(x, p.X), c.integer(y, p.Y))
	}
	if size := c.in.Size; size != (image.Point{}) {
		p = image.Pt(min(max(p.X, 0), size.X-1), min(max(p.Y, 0), size.Y-1))
	}
	c.in.Pointer = &p
	return &p
}

func (c *call) emit(a agent.Action) {
	c.in.ops = append(c.in.ops, Op{Action: a, Interval: c.seconds("interval")})
}

func clicker(button agent.Button, clicks int) func(*call) any {
	return func(c *call) any {
		a := agent.Action{Kind: agent.Click, At: c.place(), Button: c.button(button), Duration: c.seconds("duration")}
		if n := c.count("clicks", clicks); n < 1 {
			a.Kind = agent.Move
		} else if n > 1 {
			a.Count = n
		}
		c.emit(a)
		return nil
	}
}

func mouse(kind agent.Kind) func(*call) any {
	return func(c *call) any {
		c.emit(agent.Action{Kind: kind, At: c.place(), Button: c.button(agent.Left), Duration: c.seconds("duration")})
		return nil
	}
}

func drag(c *call) any {
	if c.args["mouseDownUp"] == false {
		return mouse(agent.Move)(c)
	}
	if to := c.place(); to != nil {
		c.emit(agent.Action{Kind: agent.Drag, Path: []image.Point{*to}, Button: c.button(agent.Left), Duration: c.seconds("duration")})
	}
	return nil
}

func wheel(notch image.Point) func(*call) any {
	return func(c *call) any {
		if c.args["clicks"] == nil {
			c.bad("clicks")
		} else if n := c.count("clicks", 0); n != 0 {
			c.emit(agent.Action{Kind: agent.Scroll, At: c.place(), Wheel: notch.Mul(n)})
		}
		return nil
	}
}

func keyer(kind agent.Kind, param string) func(*call) any {
	return func(c *call) any {
		if keys := c.keys(param); len(keys) > 0 {
			c.emit(agent.Action{Kind: kind, Keys: keys})
		}
		return nil
	}
}

func press(c *call) any {
	c.pressEach(c.keys("keys"), c.count("presses", 1))
	return nil
}

func (c *call) pressEach(keys []string, times int) {
	switch {
	case len(keys)*times > maxSteps:
		c.bad("number of keys")
	case len(keys) == 1 && times > 1:
		c.emit(agent.Action{Kind: agent.Key, Keys: keys, Count: times})
	default:
		for _, key := range slices.Repeat(keys, max(times, 0)) {
			c.emit(agent.Action{Kind: agent.Key, Keys: []string{key}})
		}
	}
}

func write(c *call) any {
	if text, ok := c.args["message"].(string); !ok {
		c.pressEach(c.keys("message"), 1)
	} else if text != "" {
		c.fail(typeable(text))
		c.emit(agent.Action{Kind: agent.Type, Text: text})
	}
	return nil
}

func sleep(c *call) any {
	if d := c.seconds("seconds"); d > 0 {
		c.emit(agent.Action{Kind: agent.Wait, Duration: d})
	}
	return nil
}

func pair(p image.Point) []any { return []any{float64(p.X), float64(p.Y)} }

func size(c *call) any {
	if c.in.Size == (image.Point{}) {
		c.fail(notPlain("the code needs to know the screen's size"))
	}
	return pair(c.in.Size)
}

// numbers is Python's range.
func numbers(c *call) any {
	from, to, step := c.integer("from", 0), c.integer("to", 0), c.integer("step", 1)
	if c.args["to"] == nil {
		from, to = 0, from
	}
	values := []any{}
	for n := from; step >= 0 && n < to || step < 0 && n > to; n += step {
		c.in.steps++
		if c.in.steps > maxSteps {
			c.bad("length")
			break
		}
		values = append(values, float64(n))
	}
	return values
}
