package guest

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bench/osworld/guest/internal/procs"
	"bench/osworld/guest/internal/x11"
	"bench/osworld/machine"
)

const (
	// windowGrace is how long a window has to appear, or to obey a request, at the fast pace.
	windowGrace = 2 * time.Second
	// A window has up to startupGrace to appear while a program younger than that is busy.
	startupGrace = 15 * time.Second
)

// find returns the first window that wmctrl would choose, or nil. Chromium also
// answers to Chrome's name, and GNOME Terminal to the title that it has until its shell
// sets one, so that a task does not race the shell.
func find(d *x11.Display, want machine.Window) *x11.Window {
	for _, w := range d.Windows() {
		names := []string{w.Title, strings.Replace(w.Title, " - Chromium", " - Google Chrome", 1)}
		if w.Class == "Gnome-terminal" {
			names = append(names, "Terminal")
		}
		if want.ByClass {
			names = []string{w.Instance + "." + w.Class}
		}
		for _, name := range names {
			if name == want.Name || !want.Strict && strings.Contains(strings.ToLower(name), strings.ToLower(want.Name)) {
				return &w
			}
		}
	}
	return nil
}

func (s *server) activateWindow(w http.ResponseWriter, r *http.Request) error {
	return s.withWindow(w, r, func(d *x11.Display, window x11.Window) error { return s.raise(r, d, window) })
}

func (s *server) closeWindow(w http.ResponseWriter, r *http.Request) error {
	return s.withWindow(w, r, func(d *x11.Display, window x11.Window) error {
		err := d.Dismiss(window)
		if err == nil && wantsWait(r) {
			poll(r.Context(), windowGrace, watchTick, func() bool {
				return !slices.ContainsFunc(d.Windows(), func(w x11.Window) bool { return w.ID == window.ID })
			})
		}
		s.activity.touch()
		return err
	})
}

// withWindow does something to the window that the request names. Like OSWorld, it
// does not mind if there is none, unless the client waits.
func (s *server) withWindow(w http.ResponseWriter, r *http.Request, do func(*x11.Display, x11.Window) error) error {
	var want machine.Window
	if err := readJSON(r, &want); err != nil {
		return err
	}
	if want.Name == "" {
		return missing("window_name")
	}
	d, err := s.display()
	if err != nil {
		return err
	}
	s.shown.Store(false)
	var window *x11.Window
	worked := time.Now()
	poll(r.Context(), startupGrace, 3*watchTick, func() bool {
		window = find(d, want)
		if window != nil || !wantsWait(r) {
			return true
		}
		if programIsStarting() {
			worked = time.Now()
		}
		return time.Since(worked) > windowGrace
	})
	switch {
	case window != nil:
		if err := do(d, *window); err != nil {
			return err
		}
		return sendText(w, "Done")
	case wantsWait(r):
		return failf(http.StatusNotFound, "no window matches %q", want.Name)
	}
	return sendText(w, "No window matches")
}

func programIsStarting() bool {
	old := func(p procs.Process) bool { return p.PID == os.Getpid() || time.Since(p.Started()) > startupGrace }
	return procs.Working(slices.DeleteFunc(procs.All(), old))
}

func (s *server) raise(r *http.Request, d *x11.Display, window x11.Window) error {
	if err := d.Activate(window); err != nil {
		return err
	}
	s.shown.Store(poll(r.Context(), windowGrace, watchTick, func() bool { return d.Active() == window.ID }))
	s.activity.touch()
	return nil
}

func (s *server) windowSize(w http.ResponseWriter, r *http.Request) error {
	class := r.PostFormValue("app_class_name")
	if class == "" {
		return missing("app_class_name")
	}
	d, err := s.display()
	if err != nil {
		return err
	}
	for _, window := range d.Windows() {
		if strings.EqualFold(window.Instance, class) || strings.EqualFold(window.Class, class) {
			return sendJSON(w, map[string]int{"width": window.Box.Dx(), "height": window.Box.Dy()})
		}
	}
	return fmt.Errorf("no window has the class %q", class)
}

func backgroundSetting(r *http.Request, verb string, value ...string) (string, error) {
	argv := append([]string{"gsettings", verb, "org.gnome.desktop.background", "picture-uri"}, value...)
	done, err := capture(r.Context(), executeLimit, command(argv))
	if err == nil && *done.Code != 0 {
		err = fmt.Errorf("gsettings: %s", done.Error)
	}
	return strings.Trim(done.Output, "'\"\n"), err
}

func wallpaper(w http.ResponseWriter, r *http.Request) error {
	address, err := backgroundSetting(r, "get")
	if err != nil {
		return err
	}
	path := strings.TrimPrefix(address, "file://")
	if plain, err := url.PathUnescape(path); err == nil {
		path = plain
	}
	return streamFile(w, path, "image/png")
}

func changeWallpaper(w http.ResponseWriter, r *http.Request) error {
	path, err := readPath(r)
	if err != nil {
		return err
	}
	if path, err = filepath.Abs(expand(path)); err != nil {
		return err
	}
	if _, err := os.Stat(path); err != nil {
		return failf(http.StatusNotFound, "file not found: %s", path)
	}
	if _, err := backgroundSetting(r, "set", "file://"+path); err != nil {
		return err
	}
	return sendText(w, "Wallpaper changed successfully")
}
