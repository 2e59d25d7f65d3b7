package x11

import (
	"context"
	"time"

	"github.com/jezek/xgb/xproto"

	"bench/agent"
	"bench/agent/pyautogui"
)

// managerLimit bounds one round trip through the window manager.
const managerLimit = 10 * time.Second

// A probe is an unmapped window for round trips through the window manager. The server
// redirects a request to move it to the manager, which carries it out after handling
// all earlier events. Without a manager, the server moves it at once.
type probe struct {
	window xproto.Window
	// x is the last position that was requested, and moved receives those it takes.
	x     int16
	moved chan int16
}

func (d *Display) createProbe() (err error) {
	d.probe.window, err = xproto.NewWindowId(d.conn)
	if err != nil {
		return err
	}
	return xproto.CreateWindowChecked(d.conn, 0, d.probe.window, d.root, 0, 0, 1, 1, 0, xproto.WindowClassInputOnly, 0, 0, nil).Check()
}

func (p *probe) notify(e xproto.ConfigureNotifyEvent) {
	if e.Window != p.window {
		return
	}
	select {
	case p.moved <- e.X:
	default:
	}
}

// managerTrips returns how many round trips show that the window manager is done with op.
//
// A manager grabs the mouse buttons, and the pointer stays frozen until it replays each
// press, while later keys go straight to the application. So each press takes one trip,
// as does a key that may be a shortcut. One more covers the change of focus that follows.
func managerTrips(op pyautogui.Op) int {
	switch op.Kind {
	case agent.Move, agent.Type:
		return 0
	case agent.Click:
		return max(op.Count, 1) + 1
	}
	return 2
}

// awaitManager makes that many round trips, and gives up on a manager that does not answer.
func (d *Display) awaitManager(ctx context.Context, trips int) {
	p := &d.probe
	for range trips {
		p.x = p.x%1000 + 1
		xproto.ConfigureWindow(d.conn, p.window, xproto.ConfigWindowX, []uint32{uint32(p.x)})
		timeout := time.After(managerLimit)
		for x := int16(0); x != p.x; {
			select {
			case x = <-p.moved:
			case <-timeout:
				return
			case <-d.gone:
				return
			case <-ctx.Done():
				return
			}
		}
	}
}
