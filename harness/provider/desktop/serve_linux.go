package desktop

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"bench/osworld/guest"
)

// serveInVM runs the guest server beside a VM's own, on the desktop that the
// environment names.
func serveInVM(secret string) error {
	if secret == "" {
		return errors.New("the guest server needs a secret")
	}
	l, err := net.ListenTCP("tcp", &net.TCPAddr{Port: ServePort})
	// The server of an earlier episode may still be exiting.
	for tries := 0; errors.Is(err, syscall.EADDRINUSE) && tries < 50; tries++ {
		time.Sleep(100 * time.Millisecond)
		l, err = net.ListenTCP("tcp", &net.TCPAddr{Port: ServePort})
	}
	if err != nil {
		return err
	}
	fmt.Println(Serving)
	return guest.Serve(context.Background(), secretListener{l, secret})
}

// secretListener is a listener whose connections must open with a secret.
type secretListener struct {
	*net.TCPListener
	secret string
}

func (g secretListener) Accept() (net.Conn, error) {
	conn, err := g.AcceptTCP()
	if err != nil {
		return nil, err
	}
	// The first Read checks, so that a silent client does not block the others.
	return &authenticatedConn{conn, sync.OnceValue(func() error {
		prefix := make([]byte, len(g.secret))
		if _, err := io.ReadFull(conn, prefix); err != nil || subtle.ConstantTimeCompare(prefix, []byte(g.secret)) != 1 {
			conn.Close()
			return io.EOF
		}
		return nil
	})}, nil
}

type authenticatedConn struct {
	halfCloser
	authenticate func() error
}

// halfCloser hides a TCP connection's other ways to be read.
type halfCloser interface {
	net.Conn
	CloseWrite() error
}

func (c *authenticatedConn) Read(p []byte) (int, error) {
	if err := c.authenticate(); err != nil {
		return 0, err
	}
	return c.halfCloser.Read(p)
}
