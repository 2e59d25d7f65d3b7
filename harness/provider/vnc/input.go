package vnc

import (
	"context"
	"errors"
	"image"
	"slices"
	"strings"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/agent/perceive"
	"bench/agent/pyautogui"
	"bench/harness/provider/vnc/internal/rfb"
)

// A server passes input on at once, and gives no sign of when the application has taken it.
const (
	eventGap = 15 * time.Millisecond
	// focusTime is allowed for a click or a shortcut to move the focus, before more keys follow.
	focusTime = 150 * time.Millisecond
)

// The bits of the buttons.
const (
	leftButton = 1 << iota
	middleButton
	rightButton
	wheelUp
	wheelDown
	wheelLeft
	wheelRight
)

var buttons = map[agent.Button]uint8{agent.Left: leftButton, agent.Middle: middleButton, agent.Right: rightButton}

// held is the state of the mouse and the keyboard, which the protocol leaves to the client.
type held struct {
	pointer *image.Point // nil until it has been put somewhere
	buttons uint8
	keys    []heldKey
}

type heldKey struct {
	name   string
	keysym uint32
}

// Do implements [agent.Desktop].
func (d *desktop) Do(ctx context.Context, a agent.Action) (agent.Effect, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return agent.None, err
	}
	if !slices.Contains(can, a.Kind) {
		return agent.None, agent.Refuse("a VNC screen cannot %q", a.Kind)
	}
	if a.Kind == agent.Wait {
		d.settled = nil
		return agent.Applied, clock.Sleep(ctx, a.Duration)
	}
	ops, err := d.plan(ctx, a)
	if err != nil {
		return agent.None, err
	}
	d.settled = nil
	exchanges, cancel := withGrace(ctx)
	defer cancel()
	s := sender{desktop: d, ctx: ctx, exchanges: exchanges}
	for i, op := range ops {
		if i > 0 && a.Kind == agent.Type && ops[i-1].Kind == agent.Click {
			s.still() // keys can overtake a click, which a window manager may hold back
		} else if i > 0 {
			s.pause(focusTime)
		}
		s.perform(op)
	}
	if s.err != nil {
		_ = d.release(exchanges) // the first error says more
	} else if s.err = d.conn.Sync(exchanges); errors.Is(s.err, rfb.ErrResized) {
		s.err = d.reconnect(ctx)
	}
	if s.err != nil {
		return agent.Possible, d.explain(s.err)
	}
	return agent.Applied, nil
}

// plan checks an action, and breaks it into single operations at points.
func (d *desktop) plan(ctx context.Context, a agent.Action) ([]pyautogui.Op, error) {
	if a.Target != "" {
		target, err := d.screen.Node(a.Target)
		if err != nil {
			return nil, err
		}
		a.At = new(perceive.Center(target.Box))
	}
	if a.To != "" {
		to, err := d.screen.Node(a.To)
		if err != nil {
			return nil, err
		}
		a.Path = []image.Point{perceive.Center(to.Box)}
	}
	keyboard := slices.Contains([]agent.Kind{agent.Type, agent.Key, agent.KeyDown, agent.KeyUp}, a.Kind)
	switch {
	case a.At != nil && !a.At.In(image.Rectangle{Max: d.conn.Size()}):
		return nil, agent.Refuse("%v is not on the screen", a.At)
	case a.At == nil && d.held.pointer == nil && !keyboard:
		return nil, agent.Refuse("the pointer's position is unknown; name a place")
	}
	if err := checkText(a.Text); err != nil {
		return nil, err
	}
	code, err := pyautogui.Exact.Code(a)
	if err != nil {
		return nil, err
	}
	ops, err := pyautogui.Parse(code, pyautogui.Start{Size: d.conn.Size(), Pointer: d.held.pointer})
	if errors.Is(err, pyautogui.ErrNotPlain) {
		return nil, agent.Refuse("the action is too long")
	} else if err == nil {
		agent.Trace(ctx, code)
	}
	return ops, err
}

// release lets go of every key and button.
func (d *desktop) release(ctx context.Context) error {
	s := sender{desktop: d, ctx: ctx, exchanges: ctx}
	for _, key := range slices.Backward(slices.Clone(d.held.keys)) {
		s.keyUp(key.name)
	}
	if d.held.buttons != 0 {
		s.setButtons(0)
	}
	return s.err
}

// A sender sends the events of one action. After its first error it does nothing.
type sender struct {
	*desktop
	// ctx ends the action between two events, and exchanges in the middle of one.
	ctx, exchanges context.Context
	err            error
}

func (s *sender) pause(d time.Duration) {
	if s.err == nil {
		s.err = clock.Sleep(s.ctx, d)
	}
}

func (s *sender) perform(op pyautogui.Op) {
	if op.At != nil {
		s.glide(*op.At, op.Duration)
	}
	switch button := buttons[op.Button]; op.Kind {
	case agent.Wait:
		s.pause(op.Duration)
	case agent.Click:
		s.click(button, max(op.Count, 1))
	case agent.MouseDown:
		s.setButtons(s.held.buttons | button)
	case agent.MouseUp:
		s.setButtons(s.held.buttons &^ button)
	case agent.Scroll:
		s.click(wheelUp, -op.Wheel.Y)
		s.click(wheelDown, op.Wheel.Y)
		s.click(wheelLeft, -op.Wheel.X)
		s.click(wheelRight, op.Wheel.X)
	case agent.Type:
		s.write(op.Text)
	case agent.Key:
		for range max(op.Count, 1) {
			s.chord(op.Keys...)
		}
	case agent.KeyDown:
		for _, name := range op.Keys {
			s.keyDown(name)
		}
	case agent.KeyUp:
		for _, name := range op.Keys {
			s.keyUp(name)
		}
	}
}

func (s *sender) glide(to image.Point, over time.Duration) {
	from, steps := to, 1
	if s.held.pointer != nil {
		from, steps = *s.held.pointer, max(1, int(over/eventGap))
	}
	for i := range steps {
		s.held.pointer = new(from.Add(to.Sub(from).Mul(i + 1).Div(steps)))
		s.setButtons(s.held.buttons)
	}
}

func (s *sender) setButtons(buttons uint8) {
	if s.err == nil {
		s.held.buttons = buttons
		s.err = s.conn.Pointer(s.exchanges, *s.held.pointer, buttons)
	}
	s.pause(eventGap)
}

func (s *sender) click(button uint8, times int) {
	for range times {
		s.setButtons(s.held.buttons | button)
		s.setButtons(s.held.buttons &^ button)
	}
}

// The keys of a US keyboard that give another sign with Shift, and those signs.
const (
	plainSigns   = "`1234567890-=[]\\;',./abcdefghijklmnopqrstuvwxyz"
	shiftedSigns = `~!@#$%^&*()_+{}|:"<>?ABCDEFGHIJKLMNOPQRSTUVWXYZ`
)

func (s *sender) shiftHeld() bool {
	return slices.ContainsFunc(s.held.keys, func(k heldKey) bool { return k.name == "shift" || k.name == "shiftright" })
}

// chord presses keys in order, and releases them in reverse. It adds Shift for a sign that
// needs it, since the server of a virtual machine does not.
func (s *sender) chord(names ...string) {
	if last := names[len(names)-1]; len(last) == 1 && strings.Contains(shiftedSigns, last) && !s.shiftHeld() && !slices.Contains(names, "shift") {
		names = append([]string{"shift"}, names...)
	}
	for _, name := range names {
		s.keyDown(name)
	}
	for _, name := range slices.Backward(names) {
		s.keyUp(name)
	}
	s.pause(eventGap)
}

// keyDown sends the sign that the key gives now: for any other, a server would lift Shift.
func (s *sender) keyDown(name string) {
	sign := name
	if i := strings.Index(plainSigns, name); i >= 0 && len(name) == 1 && s.shiftHeld() {
		sign = shiftedSigns[i : i+1]
	}
	if s.err != nil {
		return
	}
	var keysym uint32
	if keysym, s.err = pyautogui.Keysym(sign); s.err == nil {
		s.held.keys = append(s.held.keys, heldKey{name, keysym})
		s.err = s.conn.Key(s.exchanges, keysym, true)
	}
}

func (s *sender) keyUp(name string) {
	i := slices.IndexFunc(s.held.keys, func(k heldKey) bool { return k.name == name })
	if s.err != nil || i < 0 {
		return
	}
	s.err = s.conn.Key(s.exchanges, s.held.keys[i].keysym, false)
	s.held.keys = slices.Delete(s.held.keys, i, i+1)
}
