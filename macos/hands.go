package macos

import (
	"context"
	"errors"
	"image"
	"slices"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/macos/internal/native"
)

const (
	// cornerSide is the side of the square in which the pointer stops all input.
	cornerSide = 4
	// eventGap lets the window server keep up: it drops events that come too fast.
	eventGap = 5 * time.Millisecond
)

var errNoAct = agent.Refuse("nothing is touched on this Mac without --act")

// hands are the one way by which input reaches the Mac. They look for the user's
// stop before each input, and know what they hold down.
type hands struct {
	api     *native.API
	allowed bool

	layout  layout
	keys    []key // held, in the order of pressing
	buttons []agent.Button
	at      image.Point // of the last mouse event
	halt    *agent.Halt

	sent int       // inputs so far
	last time.Time // of the last one
}

// inCorner reports whether a global point is in the top left corner of a display.
func inCorner(displays []image.Rectangle, p image.Point) bool {
	return slices.ContainsFunc(displays, func(display image.Rectangle) bool {
		return p.Sub(display.Min).In(image.Rect(0, 0, cornerSide, cornerSide))
	})
}

// check fails once the user has called a stop, and then lets go of everything. A
// stop by the corner is for good.
func (h *hands) check(ctx context.Context) error {
	if h.allowed && h.halt == nil {
		pointer, err := h.api.Pointer()
		displays, displayErr := h.api.Displays()
		if err := errors.Join(err, displayErr); err != nil {
			return err
		}
		if inCorner(displays, pointer) {
			h.halt = &agent.Halt{Stop: agent.Aborted, Reason: "the pointer is in the top left corner of the screen"}
			h.at = pointer // letting go of a button must not take the pointer back
		}
	}
	stop := context.Cause(ctx)
	if h.halt != nil {
		stop = h.halt
	}
	if stop != nil {
		_ = h.letGo() // the stop is what the caller needs to hear of
	}
	return stop
}

// wait sleeps, with an eye on the corner.
func (h *hands) wait(ctx context.Context, d time.Duration) error {
	for deadline := time.Now().Add(d); ; {
		if err := h.check(ctx); err != nil || !time.Now().Before(deadline) {
			return err
		}
		_ = clock.Sleep(ctx, min(time.Until(deadline), pollEvery)) // check reports an end of ctx
	}
}

// touch makes one input, unless that is forbidden. One that timed out counts as made.
func (h *hands) touch(ctx context.Context, input func() error) error {
	if !h.allowed {
		return errNoAct
	}
	if err := h.check(ctx); err != nil {
		return err
	}
	err := input()
	if err == nil || errors.Is(err, native.CannotComplete) {
		h.sent, h.last = h.sent+1, time.Now()
	}
	return err
}

func (h *hands) post(e native.Event) error {
	for _, k := range h.keys {
		e.Flags |= k.modifier
	}
	defer time.Sleep(eventGap)
	return h.api.Post(e)
}

func (h *hands) keyDown(ctx context.Context, k key) error {
	return h.touch(ctx, func() error {
		if !slices.Contains(h.keys, k) {
			h.keys = append(h.keys, k)
		}
		return h.post(k.event(native.KeyDown))
	})
}

// keyUp, like buttonUp, works after a stop too.
func (h *hands) keyUp(k key) error {
	i := slices.Index(h.keys, k)
	if i < 0 {
		return nil
	}
	h.keys, h.last = slices.Delete(h.keys, i, i+1), time.Now()
	return h.post(k.event(native.KeyUp))
}

// holding runs f with keys down. Those that were down before stay so.
func (h *hands) holding(ctx context.Context, keys []key, f func() error) (err error) {
	for _, k := range keys {
		if k.modifier != 0 && slices.Contains(h.keys, k) {
			continue
		}
		defer func() { err = errors.Join(err, h.keyUp(k)) }()
		if err := h.keyDown(ctx, k); err != nil {
			return err
		}
	}
	return f()
}

func (h *hands) press(ctx context.Context, keys ...key) error {
	return h.holding(ctx, keys, func() error { return nil })
}

var buttons = map[agent.Button]struct{ number, down, up, dragged uint32 }{
	agent.Left:   {native.LeftButton, native.LeftDown, native.LeftUp, native.LeftDragged},
	agent.Right:  {native.RightButton, native.RightDown, native.RightUp, native.RightDragged},
	agent.Middle: {native.CenterButton, native.OtherDown, native.OtherUp, native.OtherDragged},
}

// move takes the pointer to a global point. With a button down, that is a drag.
func (h *hands) move(ctx context.Context, to image.Point) error {
	e := native.Event{Type: native.Moved, At: to}
	if len(h.buttons) > 0 {
		e.Type, e.Button = buttons[h.buttons[0]].dragged, buttons[h.buttons[0]].number
	}
	return h.touch(ctx, func() error {
		h.at = to
		return h.post(e)
	})
}

// buttonDown presses a button for the nth time in a row.
func (h *hands) buttonDown(ctx context.Context, b agent.Button, nth int) error {
	return h.touch(ctx, func() error {
		if !slices.Contains(h.buttons, b) {
			h.buttons = append(h.buttons, b)
		}
		return h.post(native.Event{Type: buttons[b].down, Button: buttons[b].number, At: h.at, Clicks: nth})
	})
}

func (h *hands) buttonUp(b agent.Button, nth int) error {
	i := slices.Index(h.buttons, b)
	if i < 0 {
		return nil
	}
	h.buttons, h.last = slices.Delete(h.buttons, i, i+1), time.Now()
	return h.post(native.Event{Type: buttons[b].up, Button: buttons[b].number, At: h.at, Clicks: nth})
}

func (h *hands) letGo() (err error) {
	for len(h.buttons) > 0 {
		err = errors.Join(err, h.buttonUp(h.buttons[0], 1))
	}
	for len(h.keys) > 0 {
		err = errors.Join(err, h.keyUp(h.keys[len(h.keys)-1]))
	}
	return err
}
