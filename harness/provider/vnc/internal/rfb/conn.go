// Package rfb is a client of the Remote Framebuffer protocol, RFC 6143.
//
// It never leaves a request for pixels open. So each frame that it reads was made after
// the server had read all earlier input.
package rfb

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"net"
	"os"
	"time"
)

// The client's messages.
const (
	setPixelFormat = 0
	setEncodings   = 2
	requestUpdate  = 3
	keyEvent       = 4
	pointerEvent   = 5
)

// answerLimit bounds one exchange with the server.
const answerLimit = time.Minute

// A Conn is for one goroutine at a time. After any error it is closed, since it may have
// stopped in the middle of a message.
type Conn struct {
	socket net.Conn
	in     *bufio.Reader
	// err is the first failure. Later reads give zeros, and later writes do nothing.
	err   error
	frame *image.RGBA
	zrle  zrleStream
}

// Open does the handshake on socket, and shares the screen with any other viewer.
func Open(ctx context.Context, socket net.Conn, password string) (*Conn, error) {
	c := &Conn{socket: socket, in: bufio.NewReaderSize(socket, 64<<10)}
	return c, c.exchange(ctx, func() { c.handshake(password) })
}

// Close ends the connection.
func (c *Conn) Close() error { return c.socket.Close() }

// Size returns that of the screen.
func (c *Conn) Size() image.Point { return c.frame.Rect.Max }

// Key presses or releases the key of an X11 keysym.
func (c *Conn) Key(ctx context.Context, keysym uint32, down bool) error {
	return c.exchange(ctx, func() { c.write(uint8(keyEvent), down, uint16(0), keysym) })
}

// Pointer moves the pointer. Bit n of buttons holds button n+1 down.
func (c *Conn) Pointer(ctx context.Context, at image.Point, buttons uint8) error {
	return c.exchange(ctx, func() { c.write(uint8(pointerEvent), buttons, uint16(at.X), uint16(at.Y)) })
}

// exchange runs talk under a deadline, and returns the connection's first failure.
func (c *Conn) exchange(ctx context.Context, talk func()) error {
	if c.err != nil {
		return c.err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, answerLimit, fmt.Errorf("the server gave no answer within %v", answerLimit))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { c.socket.Close() })
	talk()
	if !stop() {
		c.err = context.Cause(ctx)
	}
	if c.err != nil {
		c.socket.Close()
	}
	return c.err
}

func (c *Conn) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// ErrDropped is matched by the error for a connection that the other side has ended.
var ErrDropped = errors.New("the connection was dropped")

func (c *Conn) failInTransfer(err error) {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		c.fail(ErrDropped)
	case err != nil:
		c.fail(fmt.Errorf("%w: %w", ErrDropped, err))
	}
}

func (c *Conn) write(fields ...any) {
	var message []byte
	for _, field := range fields {
		message, _ = binary.Append(message, binary.BigEndian, field) // each has a fixed size
	}
	if c.err == nil {
		_, err := c.socket.Write(message)
		c.failInTransfer(err)
	}
}

func read[T any](c *Conn) (value T) {
	if c.err == nil {
		c.failInTransfer(binary.Read(c.in, binary.BigEndian, &value))
	}
	return value
}

// speaksWithin reports whether there is something to read, or soon will be.
func (c *Conn) speaksWithin(limit time.Duration) bool {
	c.failInTransfer(c.socket.SetReadDeadline(time.Now().Add(limit)))
	_, err := c.in.Peek(1)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		c.failInTransfer(err)
	}
	c.failInTransfer(c.socket.SetReadDeadline(time.Time{}))
	return err == nil
}

func (c *Conn) copyTo(w io.Writer, n int64) {
	if c.err == nil {
		_, err := io.CopyN(w, c.in, n)
		c.failInTransfer(err)
	}
}
