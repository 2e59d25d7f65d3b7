// Package guest is the server that runs inside a machine. It speaks OSWorld's
// routes, and adds those that the fast pace needs. See docs/guest.md.
//
// It is not a public package.
package guest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"bench/agent/clock"
	"bench/osworld/guest/internal/procs"
	"bench/osworld/guest/supervisor"
	"bench/osworld/internal/wire"
)

// maxRequest bounds a JSON or form body. Uploads have no bound.
const maxRequest = 16 << 20

type server struct {
	// life ends when the server does.
	life    context.Context
	callers callers
	session session
	// input is locked while input is sent, and pixels while the screen is watched.
	input    inputQueue
	pixels   pixelTracker
	activity activity
	// starting is set from a program's first window until the screen has settled.
	starting atomic.Bool
	// shown is set if the last launch, opening or activation found its window.
	shown    atomic.Bool
	recorder recorder
	monitor  monitor
	modules  moduleService

	background background
}

// Serve answers on l until ctx ends, and then returns nil. It drives the
// display that $DISPLAY names and the applications on the session bus, and
// connects to each when it is first needed.
func Serve(ctx context.Context, l net.Listener) error { return ServeSupervised(ctx, l, nil, nil) }

// ServeSupervised is [Serve] in a machine whose first process is a supervisor. The
// command icons, unless it is nil, is run when the desktop first shows between the windows.
func ServeSupervised(ctx context.Context, l net.Listener, c *supervisor.Client, icons []string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{life: ctx, monitor: monitor{supervisor: c, kernelKills: procs.OutOfMemoryKills()}}
	s.background.command = icons
	defer s.close()
	if err := s.monitor.setPhase(supervisor.Harness); err != nil {
		return err
	}
	if c != nil { // any other machine has its own pyautogui
		if err := s.serveModules(filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), ModuleDir)); err != nil {
			return err
		}
	}
	srv := &http.Server{
		Handler:           RefuseWebPages(s.monitor.trackPhase(s.routes())),
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	context.AfterFunc(ctx, func() { _ = srv.Close() })
	if err := srv.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, h := range map[string]handler{
		"POST /execute":                         s.execute,
		"POST /setup/execute":                   s.execute,
		"POST /execute_with_verification":       s.executeAndVerify,
		"POST /setup/execute_with_verification": s.executeAndVerify,
		"POST /setup/launch":                    s.launch,
		"POST /run_python":                      s.runPython,
		"POST /run_bash_script":                 runBash,

		"POST /file":                sendFile,
		"POST /setup/upload":        upload,
		"POST /setup/download_file": download,
		"POST /list_directory":      listDirectory,
		"POST /desktop_path":        desktopPath,

		"GET /platform":         platform,
		"GET /screenshot":       s.withBackground(s.screenshot),
		"GET /accessibility":    s.withBackground(s.accessibility),
		"GET /terminal":         s.terminal,
		"GET /cursor_position":  s.cursorPosition,
		"POST /screen_size":     s.screenSize,
		"POST /start_recording": s.startRecording,
		"POST /end_recording":   s.endRecording,

		"POST /setup/open_file":        s.openFile,
		"POST /setup/activate_window":  s.activateWindow,
		"POST /setup/close_window":     s.closeWindow,
		"POST /window_size":            s.windowSize,
		"POST /wallpaper":              wallpaper,
		"POST /setup/change_wallpaper": changeWallpaper,

		"GET " + wire.HelloRoute:    hello,
		"GET " + wire.DialRoute:     s.dial,
		"GET " + wire.ListenRoute:   s.listen,
		"GET " + wire.AcceptRoute:   s.accept,
		"POST " + wire.ActRoute:     s.act,
		"POST " + wire.ObserveRoute: s.observe,
		"POST " + wire.RevealRoute:  s.reveal,
		"POST " + wire.HitRoute:     s.hitTest,
		"POST " + wire.FlushRoute:   s.flush,
		"POST " + wire.SleepRoute:   s.sleep,

		"GET " + wire.IncidentsRoute: s.incidents,
	} {
		mux.Handle(pattern, h)
	}
	return mux
}

func hello(w http.ResponseWriter, _ *http.Request) error {
	return sendJSON(w, wire.Hello{Protocol: wire.Protocol})
}

func platform(w http.ResponseWriter, _ *http.Request) error { return sendText(w, "Linux") }

// RefuseWebPages rejects any request that a web page could have sent. The server runs
// any command, and the browser beside it shows untrusted pages.
func RefuseWebPages(next http.Handler) http.Handler {
	hostname, _ := os.Hostname()
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		for name := range r.Header {
			if name == "Origin" || name == "Referer" || strings.HasPrefix(name, "Sec-Fetch-") {
				return failf(http.StatusForbidden, "requests from web pages are refused, and this one has the header %s", name)
			}
		}
		host := r.Host
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
		// A page can point a name of its own at this machine, but not an address.
		if host != "localhost" && !strings.EqualFold(host, hostname) && net.ParseIP(strings.Trim(host, "[]")) == nil {
			return failf(http.StatusForbidden, "the host name %q is refused: use an IP address or localhost", host)
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// A handler's error becomes the reply, with the status 500 unless it is a failure.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := h(w, r)
	if err == nil {
		return
	}
	status := http.StatusInternalServerError
	if f, ok := errors.AsType[*failure](err); ok {
		status = f.status
	}
	// OSWorld's client reads "message" from some routes and "error" from others.
	_ = sendStatus(w, status, map[string]string{"status": "error", "message": err.Error(), "error": err.Error()})
}

type failure struct {
	status int
	text   string
}

func (f *failure) Error() string { return f.text }

func failf(status int, format string, args ...any) error {
	return &failure{status, fmt.Sprintf(format, args...)}
}

func missing(field string) error { return failf(http.StatusBadRequest, "%s is required", field) }

func readJSON(r *http.Request, into any) error {
	if err := json.NewDecoder(io.LimitReader(r.Body, maxRequest)).Decode(into); err != nil {
		return failf(http.StatusBadRequest, "the body is not the JSON that %s takes: %v", r.URL.Path, err)
	}
	return nil
}

func sendJSON(w http.ResponseWriter, v any) error { return sendStatus(w, http.StatusOK, v) }

func sendStatus(w http.ResponseWriter, status int, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data) // if the client has gone, there is nobody to tell
	return nil
}

func sendText(w http.ResponseWriter, format string, args ...any) error {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = fmt.Fprintf(w, format, args...)
	return nil
}

// wantsWait reports whether the client would wait until the effect can be seen.
func wantsWait(r *http.Request) bool { return r.URL.Query().Has(wire.WaitParam) }

// poll asks until done says so, and reports whether it did within the limit.
func poll(ctx context.Context, limit, every time.Duration, done func() bool) bool {
	ok, _ := clock.Poll(ctx, limit, every, func() (bool, error) { return done(), nil }) // an ended ctx is a no
	return ok
}
