// Package serve is the environment server: OpenEnv's WebSocket, and the routes that describe it.
//
// It is not a public package.
package serve

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"bench/harness/session"
	"bench/osworld/guest"
)

// TokenVariable names the environment variable that holds the server's token.
const TokenVariable = "BENCH_SERVE_TOKEN"

// DefaultIdle is the [Config.Idle] of bench serve.
const DefaultIdle = 15 * time.Minute

// Config holds the server's own settings.
type Config struct {
	// Token, if set, is required of every client.
	Token string
	// Idle is how long a session may go without a request.
	Idle time.Duration
	// Log, if set, is told of what no client can be.
	Log io.Writer
}

// Listen opens address, which is host:port, or a port alone on loopback. It refuses any
// other host than loopback unless there is a token.
func Listen(address, token string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w; want HOST:PORT, such as 127.0.0.1:8000", err)
	}
	if !at.IP.IsLoopback() && token == "" {
		return nil, fmt.Errorf("--listen %s would let other computers start machines here; set %s to a token for clients to send, "+
			"or listen on 127.0.0.1", address, TokenVariable)
	}
	listener, err := net.ListenTCP("tcp", at)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --listen", err)
	}
	return listener, nil
}

// URL returns the address at which a client on this host finds the listener.
func URL(listener net.Listener) string {
	at := *listener.Addr().(*net.TCPAddr)
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + at.String()
}

type server struct {
	Config
	host *session.Host
	// life ends when the server stops.
	life context.Context
	// seats is a semaphore, with a place for each client that may be connected.
	seats chan struct{}
	// open is held for reading by each session.
	open sync.RWMutex
}

var errStopped = errors.New("the server was stopped")

// Serve answers clients until ctx ends. Every session has ended when it returns.
func Serve(ctx context.Context, listener net.Listener, host *session.Host, c Config) error {
	life, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	c.Log = cmp.Or(c.Log, io.Discard)
	s := &server{Config: c, host: host, life: life, seats: make(chan struct{}, host.Options().Jobs)}
	web := &http.Server{Handler: s.guard(s.routes()), ReadHeaderTimeout: time.Minute, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	err := web.Serve(listener)
	stop(errStopped)
	s.open.Lock()
	defer s.open.Unlock()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// guard turns away web pages, which any site could use to reach loopback, and clients
// without the token.
func (s *server) guard(next http.Handler) http.Handler {
	if s.Token == "" {
		return guest.RefuseWebPages(next)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header["Origin"] != nil:
			http.Error(w, "requests from web pages are refused", http.StatusForbidden)
		case r.URL.Path != "/health" && !s.hasToken(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "this server needs its token: send it as a bearer token, or as the password in the URL", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// hasToken also takes the token as a password, since OpenEnv's client can send no header of its own.
func (s *server) hasToken(r *http.Request) bool {
	_, sent, isBasic := r.BasicAuth()
	if !isBasic {
		sent = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	}
	return subtle.ConstantTimeCompare([]byte(sent), []byte(s.Token)) == 1
}
