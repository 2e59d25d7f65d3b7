package sameorigin

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A caller has sent all that it will, and keeps the reply.
type caller struct {
	net.Conn
	sent  io.Reader
	reply strings.Builder
}

func (c *caller) Read(p []byte) (int, error)  { return c.sent.Read(p[:min(len(p), 3)]) }
func (c *caller) Write(p []byte) (int, error) { return c.reply.Write(p) }

func handshake(host, header string) string {
	return "GET / HTTP/1.1\r\nHost: " + host + "\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" + header + "\r\nframes"
}

func TestOnlyVNCClientsAndTheSameOriginPass(t *testing.T) {
	const here = "127.0.0.1:4000"
	for name, c := range map[string]struct {
		sent   string
		passes bool
	}{
		"a VNC client":        {"RFB 003.008\n\x01", true},
		"a DevTools client":   {handshake(here, ""), true},
		"the port's own page": {handshake(here, "Origin: http://"+here+"\r\n"), true},
		"the same, by name":   {handshake("localhost:4000", "Origin: http://localhost:4000\r\n"), true},
		"another site":        {handshake(here, "origin: https://page.example\r\n"), false},
		"another port":        {handshake(here, "Origin: http://127.0.0.1:4001\r\n"), false},
		"a sandboxed frame":   {handshake(here, "Origin: null\r\n"), false},
		"an old WebSocket":    {handshake(here, "Sec-WebSocket-Origin: http://page.example\r\n"), false},
		"a rebound name":      {handshake("page.example:4000", "Origin: http://page.example:4000\r\n"), false},
		"endless headers":     {handshake(here, "Cookie: "+strings.Repeat("x", maxHead)+"\r\n"), false},
		"TLS":                 {"\x16\x03\x01\x02\x00\x01", false},
	} {
		conn := &caller{sent: strings.NewReader(c.sent)}
		passed, err := io.ReadAll(Guard(conn))
		if c.passes {
			assert.NoError(t, err, name)
			assert.Equal(t, c.sent, string(passed), name)
			assert.Empty(t, conn.reply.String(), name)
		} else {
			assert.ErrorIs(t, err, ErrRefused, name)
			assert.Empty(t, passed, name)
			assert.Contains(t, conn.reply.String(), "403 Forbidden", name)
		}
	}
}
