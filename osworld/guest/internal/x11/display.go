// Package x11 watches and drives an X display: its pixels, its windows, and its
// mouse and keyboard.
package x11

import (
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"sync"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/damage"
	"github.com/jezek/xgb/xfixes"
	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// A Display is a connection to the X server. Input is for one goroutine at a time,
// and so is its [Frame]; the rest is safe for concurrent use.
type Display struct {
	conn   *xgb.Conn
	root   xproto.Window
	damage damage.Damage
	atoms  sync.Map // by name
	keys   keyboard
	pongs  chan uint32
	ping   uint32
	probe  probe
	gone   chan struct{}

	mu        sync.Mutex
	damaged   image.Rectangle
	damagedAt time.Time
}

// Open connects to the display that $DISPLAY names.
func Open() (*Display, error) {
	xgb.Logger.SetOutput(io.Discard) // it remarks on every display that needs no password
	conn, err := xgb.NewConn()
	if err != nil {
		return nil, fmt.Errorf("opening the display %q: %w", os.Getenv("DISPLAY"), err)
	}
	d := &Display{
		conn: conn, root: xproto.Setup(conn).DefaultScreen(conn).Root,
		pongs: make(chan uint32, 16), gone: make(chan struct{}),
		probe: probe{moved: make(chan int16, 16)},
		keys:  keyboard{unread: map[xproto.Keycode]bool{}},
	}
	if err := d.subscribe(); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the display needs the XTEST, XFIXES and DAMAGE extensions: %w", err)
	}
	go d.listen()
	return d, nil
}

func (d *Display) subscribe() (err error) {
	if err := errors.Join(xtest.Init(d.conn), xfixes.Init(d.conn), damage.Init(d.conn)); err != nil {
		return err
	}
	// Neither extension works until it is told the client's version.
	xfixes.QueryVersion(d.conn, 4, 0)
	damage.QueryVersion(d.conn, 1, 1)
	if d.damage, err = damage.NewDamageId(d.conn); err != nil {
		return err
	}
	if err := d.createProbe(); err != nil {
		return err
	}
	// Qt addresses its answer to a ping to those who watch the root itself.
	xproto.ChangeWindowAttributes(d.conn, d.root, xproto.CwEventMask, []uint32{xproto.EventMaskSubstructureNotify | xproto.EventMaskStructureNotify})
	return damage.CreateChecked(d.conn, d.damage, xproto.Drawable(d.root), damage.ReportLevelRawRectangles).Check()
}

func (d *Display) listen() {
	defer close(d.gone)
	for {
		event, err := d.conn.WaitForEvent()
		switch e := event.(type) {
		case nil:
			if err == nil {
				return
			}
		case damage.NotifyEvent:
			d.mu.Lock()
			d.damaged = d.damaged.Union(rect(e.Area.X, e.Area.Y, e.Area.Width, e.Area.Height))
			d.damagedAt = time.Now()
			d.mu.Unlock()
		case xproto.ConfigureNotifyEvent:
			d.probe.notify(e)
		case xproto.ClientMessageEvent:
			if e.Window == d.root && e.Format == 32 {
				select {
				case d.pongs <- e.Data.Data32[1]:
				default:
				}
			}
		}
	}
}

func rect(x, y int16, width, height uint16) image.Rectangle {
	return image.Rect(0, 0, int(width), int(height)).Add(image.Pt(int(x), int(y)))
}

// Alive reports whether the connection still stands.
func (d *Display) Alive() bool {
	select {
	case <-d.gone:
		return false
	default:
		return true
	}
}

// Close ends the connection.
func (d *Display) Close() { d.conn.Close() }

// Size returns the screen's size in pixels.
func (d *Display) Size() (image.Point, error) {
	g, err := xproto.GetGeometry(d.conn, xproto.Drawable(d.root)).Reply()
	if g == nil {
		return image.Point{}, lost(err)
	}
	return image.Pt(int(g.Width), int(g.Height)), nil
}

// Pointer returns where the mouse is.
func (d *Display) Pointer() (image.Point, error) {
	p, err := xproto.QueryPointer(d.conn, d.root).Reply()
	if p == nil {
		return image.Point{}, lost(err)
	}
	return image.Pt(int(p.RootX), int(p.RootY)), nil
}

// DrawnAt returns when anything was last drawn.
func (d *Display) DrawnAt() time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.damagedAt
}

// lost is the error for a reply that did not come, for which xgb may give none.
func lost(err error) error {
	if err == nil {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("the display: %w", err)
}

// atom returns 0 if the display is gone, which the request that uses it reports.
func (d *Display) atom(name string) xproto.Atom {
	if atom, ok := d.atoms.Load(name); ok {
		return atom.(xproto.Atom)
	}
	reply, _ := xproto.InternAtom(d.conn, false, uint16(len(name)), name).Reply()
	if reply == nil {
		return 0
	}
	d.atoms.Store(name, reply.Atom)
	return reply.Atom
}
