package browser

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"bench/tasks"
)

// siteHost is the host and port of the task's site.
var siteHost = strings.TrimPrefix(tasks.SiteOrigin, "http://")

// A siteServer serves the task's site to one browser. On a closed network it is also that
// browser's proxy, and one that never dials.
type siteServer struct {
	handler  atomic.Pointer[http.Handler]
	listener net.Listener
	server   *http.Server
}

func startSiteServer(ctx context.Context) (*siteServer, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &siteServer{listener: l}
	s.server = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go s.server.Serve(l) //nolint:errcheck // it ends when the machine closes
	return s, nil
}

func (s *siteServer) address() string { return s.listener.Addr().String() }

func (s *siteServer) serving() bool { return s.handler.Load() != nil }

func (s *siteServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	site := s.handler.Load()
	if site == nil || r.Method == http.MethodConnect || r.Host != siteHost {
		// Any response would pass for the other host's. This fails as a closed network does.
		panic(http.ErrAbortHandler)
	}
	(*site).ServeHTTP(w, r)
}
