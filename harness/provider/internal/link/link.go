// Package link carries connections to a guest server over one byte stream, such as
// a process's standard input and output. A machine that is reached this way needs
// no network, no port and no file on the host, and learns of its owner's death
// when the stream ends.
package link

import (
	"context"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"
)

func config() *yamux.Config {
	c := yamux.DefaultConfig()
	// The calls that travel on a link have deadlines of their own.
	c.EnableKeepAlive = false
	c.StreamOpenTimeout = 0
	// This timer outlives the session and keeps it reachable for minutes. While many are
	// pending, Go also keeps stopped timers, and the clients that those refer to.
	c.StreamCloseTimeout = 0
	c.ConnectionWriteTimeout = time.Minute
	c.MaxStreamWindowSize = 16 << 20 // a whole screen of raw pixels
	c.LogOutput = io.Discard
	return c
}

// A Link is either end of a stream. The host dials, and the machine listens.
type Link struct{ session *yamux.Session }

// Host takes over the host's end of stream, whose Close must interrupt its Read.
func Host(stream io.ReadWriteCloser) (*Link, error) {
	session, err := yamux.Client(stream, config())
	return &Link{session}, err
}

// Machine takes over the machine's end of stream.
func Machine(stream io.ReadWriteCloser) (*Link, error) {
	session, err := yamux.Server(stream, config())
	return &Link{session}, err
}

// A Conn is a connection whose sending half can be closed alone.
type Conn interface {
	net.Conn
	CloseWrite() error
}

// Dial is [Link.Open] in the form of a dialer.
func (l *Link) Dial(ctx context.Context) (net.Conn, error) { return l.Open(ctx) }

// Open opens a connection, and does not wait for the far end to accept it.
func (l *Link) Open(ctx context.Context) (Conn, error) {
	type result struct {
		stream *yamux.Stream
		err    error
	}
	opened := make(chan result)
	go func() {
		stream, err := l.session.OpenStream() // blocks if the far end has stopped reading
		select {
		case opened <- result{stream, err}:
		case <-ctx.Done():
			if err == nil {
				stream.Close()
			}
		}
	}()
	select {
	case r := <-opened:
		if r.err != nil {
			return nil, fmt.Errorf("the machine is gone: %w", r.err)
		}
		return conn{r.stream}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Accept implements net.Listener.
func (l *Link) Accept() (net.Conn, error) { return l.Next() }

// Next waits for the next connection that the far end opens.
func (l *Link) Next() (Conn, error) {
	stream, err := l.session.AcceptStream()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", net.ErrClosed, err)
	}
	return conn{stream}, nil
}

// Addr implements net.Listener.
func (l *Link) Addr() net.Addr { return l.session.Addr() }

// Close ends the link and all its connections.
func (l *Link) Close() error { return l.session.Close() }

// Done is closed once the link has ended.
func (l *Link) Done() <-chan struct{} { return l.session.CloseChan() }

// conn gives a stream the two ways in which a TCP connection closes. The stream's
// own Close ends only the sending half.
type conn struct{ *yamux.Stream }

func (c conn) CloseWrite() error { return c.Stream.Close() }

// Close does not wait to tell the far end, which may have hung.
func (c conn) Close() error {
	go c.Stream.Close()
	return c.SetDeadline(time.Now())
}
