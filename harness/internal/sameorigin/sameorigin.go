// Package sameorigin keeps web pages away from a port that is forwarded to a machine.
// Any page in the user's browser can open a WebSocket to a loopback port, and a VNC
// server accepts one without a password.
package sameorigin

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

const (
	// maxHead bounds the first request's line and headers.
	maxHead = 64 << 10
	refusal = "HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\nbench: requests from other origins are refused\n"
)

// ErrRefused is what Read returns to a caller that is turned away.
var ErrRefused = errors.New("the caller is neither a VNC client nor of this origin")

// Guard returns conn with a check in its first Read. The caller must speak VNC, or send
// an HTTP request that no other site could have made. Any other gets the status 403, and
// none of its bytes are passed on. Writes do not wait, since a VNC server speaks first.
func Guard(conn net.Conn) net.Conn { return &guarded{Conn: conn} }

type guarded struct {
	net.Conn
	// admitted gives the bytes that the check read, and then the rest.
	admitted io.Reader
	refused  bool
}

func (g *guarded) Read(p []byte) (int, error) {
	if g.admitted == nil && !g.refused {
		var head bytes.Buffer
		if admits(bufio.NewReader(io.TeeReader(io.LimitReader(g.Conn, maxHead), &head))) {
			g.admitted = io.MultiReader(&head, g.Conn)
		} else {
			g.refused = true
			_, _ = io.WriteString(g.Conn, refusal) // the caller may have gone
		}
	}
	if g.refused {
		return 0, ErrRefused
	}
	return g.admitted.Read(p)
}

func admits(r *bufio.Reader) bool {
	const vncGreeting = "RFB "
	start, err := r.Peek(len(vncGreeting))
	switch {
	case err != nil || start[0] < 'A' || start[0] > 'Z': // such as TLS, which hides the origin
		return false
	case string(start) == vncGreeting:
		return true
	}
	req, err := http.ReadRequest(r)
	if err != nil {
		return false
	}
	// A site can point a name of its own at this computer, but not an address.
	name := (&url.URL{Host: req.Host}).Hostname()
	if !strings.EqualFold(name, "localhost") && net.ParseIP(name) == nil {
		return false
	}
	for _, origin := range append(req.Header.Values("Origin"), req.Header.Values("Sec-WebSocket-Origin")...) {
		if !strings.EqualFold(origin, "http://"+req.Host) {
			return false
		}
	}
	return true
}
