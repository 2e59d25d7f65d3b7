package guest

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"bench/osworld/guest/internal/procs"
	"bench/osworld/internal/place"
	"bench/osworld/internal/wire"
)

const (
	// otherDelay is allowed to a program that is not known to write late, and is added
	// to the delay of one that is.
	otherDelay = 1500 * time.Millisecond
	// savingLimit is how long after the input a busy program may be saving.
	savingLimit = 10 * time.Second
	// A write so soon after the input may have been begun before it.
	reactionTime = 300 * time.Millisecond
	// A file is finished once it has been left alone for so long.
	writeQuiet = 100 * time.Millisecond
)

func (s *server) flush(w http.ResponseWriter, r *http.Request) error {
	var req wire.Flush
	if err := readJSON(r, &req); err != nil {
		return err
	}
	input, change := s.activity.lastInput(), s.activity.lastChange()
	saving := func() bool {
		d, err := s.display()
		return err == nil && time.Since(input) < savingLimit && procs.Working(procs.Family(d.ActivePID()))
	}
	due := func(path string) bool {
		written := modified(expand(path))
		if age := time.Since(written); age >= 0 && age < writeQuiet {
			return true
		}
		if writer := place.WriterOf(path); writer.Delay > 0 {
			return lateWriteDue(writer, written, change)
		}
		return time.Since(input) < otherDelay && !written.After(input.Add(reactionTime)) || saving()
	}
	poll(r.Context(), req.Limit, 50*time.Millisecond, func() bool { return !slices.ContainsFunc(req.Paths, due) })
	return sendText(w, "Flushed")
}

// modified returns when a file was last written, or zero if it is absent.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// lateWriteDue reports whether a process of writer has yet to save a change.
func lateWriteDue(writer place.Writer, written, change time.Time) bool {
	// A program that has ended, or that started after the change, has nothing to write.
	running := slices.DeleteFunc(procs.All(), func(p procs.Process) bool {
		return !strings.HasPrefix(p.Name, writer.Process) || p.Name == "chrome_crashpad" || p.Started().After(change)
	})
	// A write before the program's first timer can have fired holds no pending change.
	afterTimer := slices.ContainsFunc(running, func(p procs.Process) bool { return written.Sub(p.Started()) >= writer.Delay })
	if written.After(change.Add(reactionTime)) && (afterTimer || !writer.Database) {
		return false
	}
	// A process may be late by as long as it has waited for a processor.
	return slices.ContainsFunc(running, func(p procs.Process) bool { return time.Since(change) < writer.Delay+otherDelay+p.Delay() })
}
