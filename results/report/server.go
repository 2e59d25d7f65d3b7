package report

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"bench/results/compare"
	"bench/results/decision"
	"bench/results/internal/evidence"
)

// With no run named, a server shows the runs of the newest folders in defaultDir.
const (
	defaultDir    = "runs"
	newestFolders = 4
)

// A server serves the page. It only reads, and learns of a run from its folder alone.
type server struct {
	sources  func() []source
	targetOf decision.TargetFunc

	mu     sync.Mutex
	latest *snapshot

	tracing sync.Mutex
	traces  compare.Traces
}

// NewServer returns the handler of the page for these runs, which are named as in [Options].
// With none it follows the newest in ./runs. The handler is for a loopback address only.
func NewServer(runs []string, targetOf decision.TargetFunc) (http.Handler, error) {
	s := &server{targetOf: targetOf, traces: compare.Traces{}, sources: func() []source { return expand(runs) }}
	if len(runs) == 0 {
		s.sources = func() []source { return newestIn(defaultDir, newestFolders) }
	} else if err := errors.Join(s.refresh().unread...); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = writePage(w, "view", nil) // only a reader who has left can fail it
	})
	mux.HandleFunc("GET /api/live", s.serveLive)
	mux.HandleFunc("GET /api/overview", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, s.refresh().overview()) })
	mux.HandleFunc("GET /api/comparisons", s.serveComparisons)
	mux.HandleFunc("GET /api/episode", s.serveEpisode)
	mux.HandleFunc("GET /api/picture", s.servePicture)
	return sameOrigin(mux), nil
}

// sameOrigin refuses what a page of another site could ask for, except to open this page.
func sameOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A site can point a name of its own at this computer, but not an address.
		host := (&url.URL{Host: r.Host}).Hostname()
		local := host == "localhost" || net.ParseIP(host).IsLoopback()
		origin := r.Header.Get("Origin")
		foreign := !slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
		followsLink := r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
		if !local || origin != "" && origin != "http://"+r.Host || foreign && !followsLink {
			http.Error(w, "bench: requests from other origins are refused", http.StatusForbidden)
			return
		}
		h := w.Header()
		h.Set("Content-Security-Policy", "frame-ancestors 'none'")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func (s *server) refresh() *snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = refresh(s.latest, s.sources())
	return s.latest
}

func writeJSON(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // only a reader who has left can fail it
}

// serveLive answers the page's poll: whether the overview has changed, and where the
// episodes without a row stand.
func (s *server) serveLive(w http.ResponseWriter, _ *http.Request) {
	now := s.refresh()
	var machines []machine
	for _, r := range now.runs {
		for _, row := range now.unfinished(r) {
			machines = append(machines, newMachine(r, row))
		}
	}
	writeJSON(w, map[string]any{"version": now.version, "runs": now.live, "machines": machines})
}

// serveComparisons is apart from the overview, which should not wait for steps to be read.
func (s *server) serveComparisons(w http.ResponseWriter, _ *http.Request) {
	s.tracing.Lock()
	defer s.tracing.Unlock()
	now := s.refresh()
	writeJSON(w, compareRuns(now.runs, s.traces))
}

func (s *server) serveEpisode(w http.ResponseWriter, r *http.Request) {
	run, row, ok := s.refresh().find(r.FormValue("run"), r.FormValue("dir"))
	if !ok {
		http.Error(w, "these runs have no such episode", http.StatusNotFound)
		return
	}
	e, err := readEpisode(run.Run, row, s.targetOf)
	if err != nil {
		e = &episode{Note: "The steps could not be read: " + err.Error()}
	}
	writeJSON(w, e)
}

// servePicture serves a PNG or JPEG file of an episode, and no other kind.
func (s *server) servePicture(w http.ResponseWriter, r *http.Request) {
	run, row, ok := s.refresh().find(r.FormValue("run"), r.FormValue("dir"))
	if !ok {
		http.NotFound(w, r)
		return
	}
	f, err := evidence.Open(run.Run, row, r.FormValue("name"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 512)) // a short read is no picture
	kind := http.DetectContentType(head)
	if kind != "image/png" && kind != "image/jpeg" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", kind)
	http.ServeContent(w, r, "", time.Time{}, f)
}
