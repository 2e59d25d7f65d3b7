package x11

import (
	"context"
	"fmt"
	"image"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"

	"bench/agent"
	"bench/agent/clock"
	"bench/agent/pyautogui"
)

var buttons = map[agent.Button]byte{agent.Left: 1, agent.Middle: 2, agent.Right: 3}

// The buttons that turn the wheel.
const (
	wheelUp = 4 + iota
	wheelDown
	wheelLeft
	wheelRight
)

const (
	glideStep = 20 * time.Millisecond
	// burst is how many characters are typed before the program has to catch up,
	// for which it has typingLimit.
	burst, typingLimit = 200, 45 * time.Second
)

// clickGap separates the clicks of a double click. Chrome takes two in the same
// millisecond for single ones.
const clickGap = 5 * time.Millisecond

// Perform sends one operation through XTEST, and returns once the window manager has
// passed it on. It does not make the pause that follows.
func (d *Display) Perform(ctx context.Context, op pyautogui.Op) error {
	var err error
	switch op.Kind {
	case agent.Wait:
		return clock.Sleep(ctx, op.Duration)
	case agent.Type, agent.Key, agent.KeyDown, agent.KeyUp:
		if err = d.loadLayout(); err == nil {
			err = d.keyboard(ctx, op)
		}
	default:
		err = d.mouse(ctx, op)
	}
	if err != nil {
		return err
	}
	d.awaitManager(ctx, managerTrips(op))
	_, err = d.Pointer() // any reply shows that the requests before it were carried out
	return err
}

func (d *Display) fake(event, detail byte) { xtest.FakeInput(d.conn, event, detail, 0, 0, 0, 0, 0) }

func repeat(ctx context.Context, times int, interval time.Duration, do func() error) error {
	for range times {
		if err := do(); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := clock.Sleep(ctx, interval); err != nil {
			return err
		}
	}
	return nil
}

func (d *Display) keyboard(ctx context.Context, op pyautogui.Op) error {
	switch op.Kind {
	case agent.Type:
		for i, r := range []rune(op.Text) {
			if i%burst == burst-1 {
				d.Drain(ctx, typingLimit)
			}
			if err := repeat(ctx, 1, op.Interval, func() error { return d.chord(ctx, []string{string(r)}, 0) }); err != nil {
				return err
			}
		}
	case agent.Key:
		return repeat(ctx, max(op.Count, 1), op.Interval, func() error { return d.chord(ctx, op.Keys, op.Interval) })
	default:
		for _, key := range op.Keys {
			if err := d.key(ctx, key, op.Kind == agent.KeyDown); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Display) mouse(ctx context.Context, op pyautogui.Op) error {
	if op.At != nil {
		if err := d.glide(ctx, *op.At, op.Duration); err != nil {
			return err
		}
	}
	click := func(button byte, times int) error {
		return repeat(ctx, times, op.Interval, func() error {
			d.fake(xproto.ButtonPress, button)
			d.fake(xproto.ButtonRelease, button)
			if op.Interval > 0 {
				d.conn.Sync() // the server stamps the time, so the interval runs from there
			}
			return nil
		})
	}
	switch button := buttons[op.Button]; op.Kind {
	case agent.Move:
	case agent.Click:
		if op.Count > 1 {
			op.Interval = max(op.Interval, clickGap)
		}
		return click(button, max(op.Count, 1))
	case agent.MouseDown:
		d.fake(xproto.ButtonPress, button)
	case agent.MouseUp:
		d.fake(xproto.ButtonRelease, button)
	case agent.Drag:
		d.fake(xproto.ButtonPress, button)
		defer d.fake(xproto.ButtonRelease, button)
		return d.glide(ctx, op.Path[len(op.Path)-1], op.Duration)
	case agent.Scroll:
		for button, times := range map[byte]int{wheelUp: -op.Wheel.Y, wheelDown: op.Wheel.Y, wheelLeft: -op.Wheel.X, wheelRight: op.Wheel.X} {
			if err := click(button, times); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("%q is not input", op.Kind)
	}
	return nil
}

// glide moves the pointer in a straight line, over the given time.
func (d *Display) glide(ctx context.Context, to image.Point, over time.Duration) error {
	move := func(p image.Point) {
		xtest.FakeInput(d.conn, xproto.MotionNotify, 0, 0, d.root, int16(p.X), int16(p.Y), 0)
	}
	if steps := int(over / glideStep); steps > 0 {
		from, err := d.Pointer()
		if err != nil {
			return err
		}
		for i := range steps {
			move(from.Add(to.Sub(from).Mul(i + 1).Div(steps)))
			if err := clock.Sleep(ctx, glideStep); err != nil {
				return err
			}
		}
	}
	move(to)
	return nil
}
