package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"

	"bench/harness/provider"
)

// A handle keeps a booter or a guest open in the server.
type handle struct {
	conn  *connection
	id    int64
	close func() error // may be called twice
}

func (c *connection) hold(ctx context.Context, req request) (handle, reply, error) {
	x, r, err := c.begin(ctx, req)
	if err != nil {
		return handle{}, r, err
	}
	return handle{c, r.ID, sync.OnceValue(func() error { return c.release(x) })}, r, nil
}

// A booter boots the machines of a remote back end, which it reopens on each connection.
type booter struct {
	host    *Host
	opening request

	mu     contextMutex
	opened handle
}

func (h *Host) open(ctx context.Context, opening request) (provider.Booter, error) {
	b := &booter{host: h, opening: opening, mu: make(contextMutex, 1)}
	return b, h.use(ctx, func(conn *connection) error {
		_, err := b.openOn(ctx, conn)
		return err
	})
}

// openOn returns the ID of the back end on conn.
func (b *booter) openOn(ctx context.Context, conn *connection) (int64, error) {
	if err := b.mu.lock(ctx); err != nil {
		return 0, err
	}
	defer b.mu.unlock()
	if b.opened.conn != conn {
		opened, _, err := conn.hold(ctx, b.opening)
		if err != nil {
			return 0, err
		}
		b.opened = opened
	}
	return b.opened.id, nil
}

// Boot implements provider.Booter.
func (b *booter) Boot(ctx context.Context) (booted provider.Guest, err error) {
	err = b.host.use(ctx, func(conn *connection) error {
		id, err := b.openOn(ctx, conn)
		if err != nil {
			return err
		}
		held, r, err := conn.hold(ctx, request{Op: opBoot, ID: id})
		if err == nil {
			booted = &guest{held, r.About}
		}
		return err
	})
	return booted, err
}

// Close closes the back end, and leaves the connection to the Host.
func (b *booter) Close() error {
	b.mu <- struct{}{}
	defer b.mu.unlock()
	return b.opened.close()
}

// A guest lasts no longer than the connection that it was booted on.
type guest struct {
	handle
	about provider.Description
}

func (g *guest) Dial(ctx context.Context, port int) (net.Conn, error) {
	x, _, err := g.conn.begin(ctx, request{Op: opDial, ID: g.id, Port: port})
	if err != nil {
		return nil, err
	}
	return tunnel{x, g.conn}, nil
}

func (g *guest) Describe() provider.Description { return g.about }

func (g *guest) Close() error { return g.close() }

// A tunnel is a connection to a guest's port. It reports a lost SSH connection as
// an error, since EOF would look like the end of a reply.
type tunnel struct {
	net.Conn
	over *connection
}

func (t tunnel) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	if errors.Is(err, io.EOF) && t.over.lost() {
		err = errLost
	}
	return n, err
}
