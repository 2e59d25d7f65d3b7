package hold

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"time"

	"bench/harness/internal/sameorigin"
	"bench/harness/internal/splice"
	"bench/osworld/guest"
	"bench/osworld/machine"
)

// ScoreRoute scores the task. With ?fail=true, it is as if the agent gave up.
const ScoreRoute = "/bench/score"

// Addresses are where a machine can be reached, each as host:port.
type Addresses struct {
	Server, DevTools string
	// Watch is a vnc:// or http:// URL, or empty.
	Watch string
}

// Expose serves the machine on loopback until ctx ends: its guest server on port, or on any
// if that is 0, and its other ports on any.
func (m *Machine) Expose(ctx context.Context, port int) (at Addresses, err error) {
	listener, err := listen(ctx, port)
	if err != nil {
		return at, fmt.Errorf("%w; choose another --port", err)
	}
	server := &http.Server{Handler: guest.RefuseWebPages(m.routes()), ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	at.Server = listener.Addr().String()
	screenPort := m.env.ScreenPort()
	if at.DevTools, err = forward(ctx, m, machine.DevToolsPort); err != nil || screenPort == 0 {
		return at, err
	}
	watch, err := forward(ctx, m, screenPort)
	at.Watch = "http://" + watch
	if screenPort == machine.VNCPort {
		at.Watch = "vnc://" + watch
	}
	return at, err
}

func listen(ctx context.Context, port int) (net.Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err == nil {
		context.AfterFunc(ctx, func() { _ = listener.Close() })
	}
	return listener, err
}

func (m *Machine) routes() http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "localhost"})
	proxy.Transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return m.Dial(ctx, machine.ServerPort)
	}}
	mux := http.NewServeMux()
	mux.Handle("/", proxy)
	mux.HandleFunc("POST "+ScoreRoute, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		row, err := m.Score(r.Context(), r.URL.Query().Get("fail") == "true")
		reply := map[string]any{"score": row.Score, "reason": row.Reason}
		if err != nil {
			w.WriteHeader(http.StatusInternalServerError)
			reply = map[string]any{"score": nil, "reason": err.Error()}
		}
		_ = json.NewEncoder(w).Encode(reply)
	})
	return mux
}

// forward joins each connection to a new loopback port to one of the machine's.
func forward(ctx context.Context, to machine.Ports, port int) (address string, err error) {
	listener, err := listen(ctx, 0)
	if err != nil {
		return "", err
	}
	go func() {
		for {
			outside, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err == nil {
				go join(ctx, outside, to, port)
			}
		}
	}()
	return listener.Addr().String(), nil
}

func join(ctx context.Context, outside net.Conn, to machine.Ports, port int) {
	defer outside.Close()
	if inside, err := to.Dial(ctx, port); err == nil {
		splice.Both(inside, sameorigin.Guard(outside))
	}
}
