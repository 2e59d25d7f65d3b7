package rfb

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"
	"time"
)

// The server's messages.
const (
	update     = 0
	setColors  = 1
	bell       = 2
	serverText = 3
)

const (
	encodingRaw  = 0
	encodingZRLE = 16
	encodingSize = -223
	// With encodingCursor, the server leaves the pointer out of the picture.
	encodingCursor = -239
	// lightCompression costs the server the least time.
	lightCompression = -255
)

var encodings = []int32{encodingZRLE, encodingRaw, encodingSize, encodingCursor, lightCompression}

// ErrResized ends a connection whose screen has changed its size. Servers differ in whether
// they still answer the request that was open, so only a new connection gives fresh frames.
var ErrResized = errors.New("the screen has changed its size")

// Frame returns a new picture of the whole screen.
func (c *Conn) Frame(ctx context.Context) (*image.RGBA, error) {
	if err := c.exchange(ctx, func() { c.refresh(c.frame.Rect) }); err != nil {
		return nil, err
	}
	return &image.RGBA{Pix: slices.Clone(c.frame.Pix), Stride: c.frame.Stride, Rect: c.frame.Rect}, nil
}

// Sync returns once the server has read all that was sent.
func (c *Conn) Sync(ctx context.Context) error {
	return c.exchange(ctx, func() { c.refresh(image.Rect(0, 0, 1, 1)) })
}

// A request asks for an area at the top left of the screen.
type request struct {
	Kind          uint8
	OnlyChanges   bool
	_             [2]uint16
	Width, Height uint16
}

// After some large update, x11vnc times the link. It repaints a corner four times, and waits for
// a viewer's requests for changes. Until they come, or for 5 s and more, it holds back clicks
// and serves an old picture. The request that follows these closes them.
var timingRequests = slices.Repeat([]request{{Kind: requestUpdate, OnlyChanges: true, Width: 16, Height: 16}}, 12)

// pause is how long a server may take between two updates that it owes.
const pause = 500 * time.Millisecond

// refresh asks for all of an area, changed or not, and reads until it has come.
func (c *Conn) refresh(want image.Rectangle) {
	area := request{Kind: requestUpdate, Width: uint16(want.Dx()), Height: uint16(want.Dy())}
	c.write(timingRequests, area)
	for missing := want.Dx() * want.Dy(); missing > 0 && c.err == nil; {
		switch kind := read[uint8](c); kind {
		case update:
			read[uint8](c)
			before := missing
			for range read[uint16](c) {
				got := c.readRectangle().Intersect(want)
				missing -= got.Dx() * got.Dy()
			}
			// TigerVNC may spend the request on a new shape of the pointer. It still owes the
			// area then, and sends it when asked for changes.
			if missing == before && !c.speaksWithin(pause) {
				area.OnlyChanges = true
				c.write(area)
			}
		case setColors:
			read[[3]byte](c)
			c.copyTo(io.Discard, 6*int64(read[uint16](c)))
		case bell:
		case serverText:
			read[[3]byte](c)
			c.copyTo(io.Discard, int64(read[uint32](c)))
		default:
			c.fail(fmt.Errorf("the server sent a message of the unknown type %d", kind))
		}
	}
}

// readRectangle returns the part of the frame that it has painted.
func (c *Conn) readRectangle() image.Rectangle {
	h := read[struct {
		X, Y, Width, Height uint16
		Encoding            int32
	}](c)
	box := image.Rect(0, 0, int(h.Width), int(h.Height)).Add(image.Pt(int(h.X), int(h.Y)))
	switch {
	case c.err != nil:
	case h.Encoding == encodingCursor: // its pixels, and a bit for each
		c.copyTo(io.Discard, int64(box.Dy())*int64(4*box.Dx()+(box.Dx()+7)/8))
	case h.Encoding == encodingSize:
		if box.Size() != c.Size() {
			c.fail(ErrResized)
		}
	case !box.In(c.frame.Rect):
		c.fail(fmt.Errorf("the server painted %v, which is not on its screen", box))
	case h.Encoding == encodingRaw:
		c.readRaw(box)
		return box
	case h.Encoding == encodingZRLE:
		c.readZRLE(box)
		return box
	default:
		c.fail(fmt.Errorf("the server used the encoding %d, which it was not offered", h.Encoding))
	}
	return image.Rectangle{}
}

func (c *Conn) readRaw(box image.Rectangle) {
	for y := box.Min.Y; y < box.Max.Y && !box.Empty() && c.err == nil; y++ {
		row := c.frame.Pix[c.frame.PixOffset(box.Min.X, y):][:4*box.Dx()]
		_, err := io.ReadFull(c.in, row)
		c.failInTransfer(err)
		for alpha := 3; alpha < len(row); alpha += 4 {
			row[alpha] = 0xff
		}
	}
}
