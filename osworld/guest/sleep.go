package guest

import (
	"context"
	"net/http"
	"os"
	"slices"
	"time"

	"bench/osworld/guest/internal/procs"
	"bench/osworld/internal/wire"
)

// The machine is idle once no program has been at work in idleLooks looks, idleGap apart.
const idleLooks, idleGap = 3, 10 * time.Millisecond

func (s *server) sleep(w http.ResponseWriter, r *http.Request) error {
	var req wire.Sleep
	if err := readJSON(r, &req); err != nil {
		return err
	}
	// What is cut off in the middle of a reading loses its connection, so the length is no deadline.
	ctx, since := r.Context(), latest(time.Now().Add(-req.Within), s.activity.read().began)
	happened := func() bool {
		return slices.ContainsFunc(req.Saved, func(path string) bool { return isSaved(expand(path), since) })
	}
	if req.Ready {
		happened = func() bool { return s.shown.Load() && s.isSettled(ctx) }
	}
	poll(ctx, req.Length, 2*idleGap, func() bool { return isIdle(ctx) && happened() })
	return sendText(w, "Slept")
}

func (s *server) isSettled(ctx context.Context) bool {
	obs, _, err := s.look(ctx, wire.Observe{Settle: true})
	return err == nil && !obs.Busy
}

// isSaved reports whether a file has been written since a time, and is finished.
func isSaved(path string, since time.Time) bool {
	file, err := os.Stat(path)
	if err != nil || file.Size() == 0 || !file.ModTime().After(since) || time.Since(file.ModTime()) < writeQuiet {
		return false
	}
	return !slices.ContainsFunc(procs.All(), func(p procs.Process) bool { return p.Writes(file) })
}

// isIdle reports whether every program is waiting, other than the server and what started it.
func isIdle(ctx context.Context) bool {
	ours := func(p procs.Process) bool { return p.PID == os.Getpid() || p.PID == os.Getppid() }
	looks := 0
	poll(ctx, time.Second, idleGap, func() bool {
		if procs.Working(slices.DeleteFunc(procs.All(), ours)) {
			return true
		}
		looks++
		return looks == idleLooks
	})
	return looks == idleLooks
}
