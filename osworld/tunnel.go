package osworld

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"bench/osworld/internal/wire"
	"bench/osworld/machine"
)

// Tunnel reaches every port of a machine that runs our guest server, given a way
// to dial that server alone. It implements [machine.Ports].
type Tunnel func(ctx context.Context) (net.Conn, error)

// Dial connects to a port on the guest's loopback.
func (t Tunnel) Dial(ctx context.Context, port int) (net.Conn, error) {
	if port == machine.ServerPort {
		return t(ctx)
	}
	conn, err := t.upgrade(ctx, fmt.Sprintf("%s?port=%d", wire.DialRoute, port))
	if err != nil {
		return nil, fmt.Errorf("port %d of the guest: %w", port, err)
	}
	return conn, nil
}

// upgrade turns a request for route into a plain connection.
func (t Tunnel) upgrade(ctx context.Context, route string) (*tunnelConn, error) {
	ctx, cancel := context.WithTimeout(ctx, quickLimit)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, serverURL+route, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Connection", "Upgrade")
	req.Header.Set("Upgrade", wire.Upgrade)
	raw, err := t(ctx)
	if err != nil {
		return nil, err
	}
	conn := &tunnelConn{Conn: raw, reader: bufio.NewReader(raw)}
	stop := context.AfterFunc(ctx, func() { raw.Close() })
	err = conn.handshake(req)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		raw.Close()
		return nil, err
	}
	return conn, nil
}

// A tunnelConn first gives the bytes that were read along with the handshake.
type tunnelConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c *tunnelConn) handshake(req *http.Request) error {
	if err := req.Write(c.Conn); err != nil {
		return err
	}
	resp, err := http.ReadResponse(c.reader, req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusSwitchingProtocols {
		return readStatus(resp)
	}
	return nil
}

func (c *tunnelConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// CloseWrite ends the sending half, or the whole connection if it has no halves.
func (c *tunnelConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}

// Listen opens a port on the guest's loopback, and passes its connections to the
// host. It needs our server. ctx bounds the opening; the listener lasts until it
// or the machine is closed.
func (m *Machine) Listen(ctx context.Context, port int) (net.Listener, error) {
	if !m.native {
		return nil, errors.New("OSWorld's own guest server cannot pass a port to the host: this needs bench's guest server")
	}
	server := Tunnel(m.dialServer)
	control, err := server.upgrade(ctx, fmt.Sprintf("%s?port=%d", wire.ListenRoute, port))
	if err != nil {
		return nil, fmt.Errorf("listening on port %d of the guest: %w", port, err)
	}
	l := &listener{server: server, control: control, port: port}
	l.life, l.end = context.WithCancel(m.life)
	context.AfterFunc(l.life, func() { control.Close() })
	return l, nil
}

type listener struct {
	server  Tunnel
	control *tunnelConn
	port    int
	life    context.Context
	end     context.CancelFunc
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		ticket, err := l.control.reader.ReadSlice('\n')
		if err != nil {
			return nil, fmt.Errorf("port %d of the guest: %w", l.port, errors.Join(net.ErrClosed, err))
		}
		// One lost connection must not close the listener.
		if conn, err := l.server.upgrade(l.life, wire.AcceptRoute+"?ticket="+strings.TrimSpace(string(ticket))); err == nil {
			return conn, nil
		}
	}
}

func (l *listener) Close() error {
	l.end()
	return nil
}

func (l *listener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: l.port} }

// serve answers on l until the machine closes.
func (m *Machine) serve(l net.Listener, h http.Handler) {
	srv := &http.Server{Handler: h, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(m.life, func() { _ = srv.Close() })
	go func() { _ = srv.Serve(l) }()
}
