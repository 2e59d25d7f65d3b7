package guest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"bench/osworld/guest/internal/atspi"
	"bench/osworld/guest/internal/x11"
	"bench/osworld/internal/a11y"
	"bench/osworld/internal/wire"
)

func (s *server) observe(w http.ResponseWriter, r *http.Request) error {
	var look wire.Observe
	if err := readJSON(r, &look); err != nil {
		return err
	}
	if look.Tree || look.Pixels {
		if err := s.showBackground(r.Context()); err != nil {
			return err
		}
	}
	obs, tiles, err := s.look(r.Context(), look)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	if json.NewEncoder(w).Encode(obs) == nil {
		_, _ = w.Write(tiles) // if the client has gone, there is nobody to tell
	}
	return nil
}

func (s *server) look(ctx context.Context, look wire.Observe) (obs wire.Observation, tiles []byte, err error) {
	d, err := s.display()
	if err != nil {
		return obs, nil, err
	}
	// A desktop with no bus has no tree, which matters only if one is wanted.
	bus, err := s.bus()
	if err != nil && look.Tree {
		return obs, nil, err
	}
	s.pixels.Lock()
	defer s.pixels.Unlock()
	var v view
	if look.Settle {
		v, err = s.settle(ctx, d, bus)
		s.input.focusMayMove.Store(false)
		s.input.wheelTurned.Store(false)
	} else {
		// The tree is mostly the application's work, so the pixels are read meanwhile.
		refreshed := make(chan error, 1)
		go func() {
			_, err := s.pixels.refresh(d, true)
			refreshed <- err
		}()
		v = readView(ctx, d, bus, nil)
		err = <-refreshed
	}
	if err != nil {
		return obs, nil, err
	}
	s.input.dialogs.see(v.App, s.activity.lastInput())
	obs = v.Observation
	if !look.Tree && obs.App != nil {
		obs.App = &a11y.Element{Name: obs.App.Name}
	}
	if look.Tree {
		obs.Written = lastWritten(expand("~"))
	}
	obs.Size = s.pixels.frame.Size()
	if look.Pixels {
		obs.Frame, obs.Tiles, tiles = s.pixels.frame.Tiles(look.Since)
	}
	return obs, tiles, nil
}

// A view is a reading of the windows and of the tree in front.
type view struct {
	wire.Observation
	// pid is that of the program in front, or 0.
	pid int
	// front is that program on the bus, or nil.
	front *atspi.App
}

// readView reads the desktop. An application that does not answer has no tree, as it
// may be ending: that is no fault of the machine's.
func readView(ctx context.Context, d *x11.Display, bus *atspi.Bus, changes *atspi.Changes) (v view) {
	var apps []*atspi.App
	if bus != nil {
		apps, _ = bus.Apps(ctx)
	}
	var front *atspi.App
	active, shell := d.Active(), running(apps, a11y.Shell)
	for _, app := range shell {
		if windows, _ := app.Read(ctx, atspi.Windows); a11y.ShellIsOpen(windows) {
			front, active = app, 0
		}
	}
	for _, w := range d.Stack() {
		if w.Auxiliary {
			continue
		}
		name := w.Class
		if i := slices.IndexFunc(apps, func(a *atspi.App) bool { return a.PID == w.PID }); i >= 0 {
			name = cmp.Or(apps[i].Name(ctx), name)
			if w.ID == active {
				front = apps[i]
			}
		}
		if w.ID == active {
			v.pid = w.PID
		}
		v.Windows = append(v.Windows, wire.Window{App: name, Title: w.Title, Box: w.Box, Active: w.ID == active, Dialog: w.Dialog})
	}
	// A window may not name its process, and GNOME Shell's own dialogs are no windows.
	if front == nil && len(apps) > 0 {
		desktop, answered, _ := bus.Desktop(ctx, atspi.Windows)
		if i := slices.Index(desktop.Children, a11y.Front(desktop)); i >= 0 {
			front = answered[i]
		}
	}
	if v.front = front; front != nil {
		v.App, _ = front.ReadChanges(ctx, changes)
	}
	if v.App == nil {
		return v
	}
	if v.isBehindChooser() {
		v.App.Children = nil
	}
	trees, others := []*a11y.Element{v.App}, shell
	if a11y.OnDesktop(v.App) {
		others = append(others, running(apps, a11y.Icons)...)
	}
	for _, app := range others {
		if app == front {
			continue
		}
		if tree, err := app.Read(ctx, atspi.Useful); err == nil {
			trees = append(trees, tree)
		}
	}
	v.App = a11y.WithShell(v.App, trees)
	return v
}

// running returns the applications whose process has that name. It asks none of them, as one may be hung.
func running(apps []*atspi.App, program string) []*atspi.App {
	return slices.DeleteFunc(slices.Clone(apps), func(a *atspi.App) bool {
		name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", a.PID))
		return strings.TrimSpace(string(name)) != program
	})
}

// isBehindChooser reports whether Chrome is shut off by a dialog that is not in its tree, as
// its file chooser is. Only the pixels then show what can be used.
func (v view) isBehindChooser() bool {
	return v.App != nil && a11y.IsBrowser(v.App.Name) && slices.ContainsFunc(v.Windows, func(w wire.Window) bool {
		return w.Active && w.Dialog && !slices.ContainsFunc(v.App.Children, func(e *a11y.Element) bool {
			return e.Name == w.Title || e.Is(a11y.Active)
		})
	})
}
