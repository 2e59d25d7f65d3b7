package guest

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bench/osworld/guest/internal/procs"
	"bench/osworld/guest/internal/x11"
)

const (
	// These bound the wait for an opened file's window, at OSWorld's pace and at the fast one.
	openLimit, fastOpenLimit = 1800 * time.Second, 180 * time.Second
	// openIdle is how long the applications must be idle before the wait for a window
	// with the file's name ends.
	openIdle = 4 * time.Second
)

func (s *server) openFile(w http.ResponseWriter, r *http.Request) error {
	path, err := readPath(r)
	if err != nil {
		return err
	}
	argv := []string{"xdg-open", expand(path)}
	if _, err := os.Stat(argv[1]); err != nil {
		if _, err := exec.LookPath(path); err != nil {
			return failf(http.StatusNotFound, "%s is neither a file nor a program", path)
		}
		argv = []string{path}
	}
	d, err := s.display()
	if err != nil {
		return err
	}
	limit := openLimit
	if wantsWait(r) {
		limit = fastOpenLimit
		_, _ = s.bus() // as for a launch
	}
	o := opening{d: d, name: filepath.Base(path), oldWindows: d.Windows(), oldProcesses: procs.All()}
	o.opener, err = start(argv)
	if err != nil {
		return err
	}
	s.watchExit(o.opener)
	window, err := o.await(r.Context(), limit)
	if err != nil {
		return err
	}
	if err := s.raise(r, d, window); err != nil {
		return err
	}
	s.starting.Store(wantsWait(r))
	return sendText(w, "File opened and window activated successfully")
}

// An opening is the wait for a file's window.
type opening struct {
	d      *x11.Display
	name   string
	opener *program
	// These are from before the opener started.
	oldWindows   []x11.Window
	oldProcesses []procs.Process
}

// await returns the window that shows the file. That is a new or retitled window with
// the file's name. Once the applications are idle, it may also be one that had the name
// before, or a new one with another title, such as a browser gives a document.
func (o opening) await(ctx context.Context, limit time.Duration) (window x11.Window, err error) {
	worked := time.Now()
	ended := poll(ctx, limit, 3*watchTick, func() bool {
		windows := slices.DeleteFunc(o.d.Windows(), func(w x11.Window) bool { return w.Auxiliary })
		changed := slices.DeleteFunc(slices.Clone(windows), o.unchanged)
		pick := func(from []x11.Window, match func(x11.Window) bool) bool {
			i := slices.IndexFunc(from, match)
			if i >= 0 {
				window = from[i]
			}
			return i >= 0
		}
		if pick(changed, o.named) {
			return true
		}
		if o.opener.ended() && !o.opener.cmd.ProcessState.Success() {
			err = fmt.Errorf("no installed application opens %s (%s: %v)", o.name, o.opener.cmd.Args[0], o.opener.cmd.ProcessState)
			return true
		}
		started, owners := o.processes(windows)
		if procs.Working(started) || procs.Working(owners) {
			worked = time.Now()
		}
		switch {
		case time.Since(worked) < openIdle:
			return false
		case pick(changed, func(w x11.Window) bool { return w.Dialog }):
			err = fmt.Errorf("%s did not open: the application shows the dialog %q", o.name, window.Title)
		case pick(changed, func(x11.Window) bool { return true }), pick(windows, o.named):
		case len(started) == 0:
			err = fmt.Errorf("the application for %s exited without showing it", o.name)
		default:
			return false
		}
		return true
	})
	if !ended {
		return window, fmt.Errorf("no window showed %s within %v", o.name, limit)
	}
	return window, err
}

// named reports whether w's title has the file's name, with or without its extension.
func (o opening) named(w x11.Window) bool {
	stem := strings.TrimSuffix(o.name, filepath.Ext(o.name))
	return strings.Contains(w.Title, o.name) || stem != "" && !w.Dialog && containsWord(w.Title, stem)
}

// containsWord ignores case. It keeps a file named "o.txt" from matching "LibreOffice".
func containsWord(text, word string) bool {
	return strings.Contains(strings.ToLower(" "+text+" "), strings.ToLower(" "+word+" "))
}

func (o opening) unchanged(w x11.Window) bool {
	return slices.ContainsFunc(o.oldWindows, func(old x11.Window) bool { return old.ID == w.ID && old.Title == w.Title })
}

// processes returns those that have started since the opener did, and the older ones
// that own a window, to which the opener may have handed the file.
func (o opening) processes(windows []x11.Window) (started, owners []procs.Process) {
	for _, p := range procs.All() {
		switch {
		case !slices.ContainsFunc(o.oldProcesses, func(old procs.Process) bool { return old.PID == p.PID }):
			started = append(started, p)
		case slices.ContainsFunc(windows, func(w x11.Window) bool { return w.PID == p.PID }):
			owners = append(owners, p)
		}
	}
	return started, owners
}
