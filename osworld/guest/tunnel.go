package guest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"bench/osworld/internal/wire"
)

// acceptLimit is how long a caller waits for the host to take its connection.
const acceptLimit = time.Minute

// callers holds, by ticket, the connections that the host has yet to take.
type callers struct{ waiting sync.Map }

func (c *callers) add(conn net.Conn) (ticket string) {
	ticket = rand.Text()
	c.waiting.Store(ticket, conn)
	time.AfterFunc(acceptLimit, func() {
		if conn, ok := c.take(ticket); ok {
			conn.Close()
		}
	})
	return ticket
}

func (c *callers) take(ticket string) (net.Conn, bool) {
	value, _ := c.waiting.LoadAndDelete(ticket)
	conn, ok := value.(net.Conn)
	return conn, ok
}

func tunnelPort(r *http.Request) (string, error) {
	port := r.FormValue("port")
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || r.Header.Get("Upgrade") != wire.Upgrade {
		return "", failf(http.StatusBadRequest, "a tunnel needs a port and the header Upgrade: %s", wire.Upgrade)
	}
	return port, nil
}

func (s *server) dial(w http.ResponseWriter, r *http.Request) error {
	port, err := tunnelPort(r)
	if err != nil {
		return err
	}
	dialer := net.Dialer{Timeout: 10 * time.Second}
	conn, err := dialer.DialContext(r.Context(), "tcp4", net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		var err6 error
		if conn, err6 = dialer.DialContext(r.Context(), "tcp6", net.JoinHostPort("::1", port)); err6 != nil {
			return failf(http.StatusBadGateway, "%v", err)
		}
	}
	s.activity.change()
	defer s.activity.change()
	return s.join(w, conn)
}

// listen keeps a loopback port open for as long as the request's connection is.
func (s *server) listen(w http.ResponseWriter, r *http.Request) error {
	port, err := tunnelPort(r)
	if err != nil {
		return err
	}
	l, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		return err
	}
	defer l.Close()
	host, fromHost, err := upgrade(w)
	if err != nil {
		return err
	}
	defer host.Close()
	defer context.AfterFunc(s.life, func() { l.Close() })()
	go func() {
		_, _ = io.Copy(io.Discard, fromHost)
		l.Close()
	}()
	for {
		conn, err := l.Accept()
		if err != nil {
			return nil
		}
		_, _ = fmt.Fprintln(host, s.callers.add(s.activity.follow(conn))) // a failure ends the copy above
	}
}

func (s *server) accept(w http.ResponseWriter, r *http.Request) error {
	conn, ok := s.callers.take(r.FormValue("ticket"))
	if !ok {
		return failf(http.StatusNotFound, "no caller has that ticket")
	}
	return s.join(w, conn)
}

func upgrade(w http.ResponseWriter) (net.Conn, io.Reader, error) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, nil, err
	}
	// A failure here shows at the next read.
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", wire.Upgrade)
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	return conn, io.MultiReader(io.LimitReader(buffered, int64(len(early))), conn), nil
}

// join copies between the request's connection and local until both have ended.
func (s *server) join(w http.ResponseWriter, local net.Conn) error {
	defer local.Close()
	host, fromHost, err := upgrade(w)
	if err != nil {
		return err
	}
	defer host.Close()
	defer context.AfterFunc(s.life, func() { local.Close(); host.Close() })()
	var both sync.WaitGroup
	both.Go(func() { copyHalf(local, fromHost) })
	both.Go(func() { copyHalf(host, local) })
	both.Wait()
	return nil
}

// copyHalf copies one direction, and forwards its end of file.
func copyHalf(to net.Conn, from io.Reader) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
		to.Close()
	}
}
