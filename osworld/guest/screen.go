package guest

import (
	"errors"
	"image"
	"net/http"
	"strings"
	"unicode"

	"bench/agent"
	"bench/osworld/guest/internal/atspi"
	"bench/osworld/internal/a11y"
	"bench/osworld/internal/wire"
)

func (s *server) screenshot(w http.ResponseWriter, _ *http.Request) error {
	img, err := s.grab()
	if err != nil {
		return err
	}
	data, err := agent.NewPicture(img).PNG()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "image/png")
	_, _ = w.Write(data) // if the client has gone, there is nobody to tell
	return nil
}

func (s *server) grab() (image.Image, error) {
	d, err := s.display()
	if err != nil {
		return nil, err
	}
	s.pixels.Lock()
	defer s.pixels.Unlock()
	if _, err := s.pixels.refresh(d, true); err != nil {
		return nil, err
	}
	return s.pixels.frame.WithCursor(), nil
}

func (s *server) screenSize(w http.ResponseWriter, _ *http.Request) error {
	d, err := s.display()
	if err != nil {
		return err
	}
	size, err := d.Size()
	if err != nil {
		return err
	}
	return sendJSON(w, map[string]int{"width": size.X, "height": size.Y})
}

func (s *server) cursorPosition(w http.ResponseWriter, _ *http.Request) error {
	d, err := s.display()
	if err != nil {
		return err
	}
	at, err := d.Pointer()
	if err != nil {
		return err
	}
	return sendJSON(w, []int{at.X, at.Y})
}

func (s *server) accessibility(w http.ResponseWriter, r *http.Request) error {
	bus, err := s.bus()
	if err != nil {
		return err
	}
	desktop, _, err := bus.Desktop(r.Context(), atspi.Whole)
	if err != nil {
		return err
	}
	return sendJSON(w, map[string]string{"AT": a11y.XML(desktop)})
}

// named returns the applications of that name.
func (s *server) named(r *http.Request, name string) ([]*atspi.App, error) {
	bus, err := s.bus()
	if err != nil {
		return nil, err
	}
	apps, err := bus.Apps(r.Context())
	var found []*atspi.App
	for _, app := range apps {
		if app.Name(r.Context()) == name {
			found = append(found, app)
		}
	}
	return found, err
}

func (s *server) terminal(w http.ResponseWriter, r *http.Request) error {
	apps, err := s.named(r, "gnome-terminal-server")
	if err != nil {
		return err
	}
	var output *string
	for _, app := range apps {
		tree, err := app.Read(r.Context(), atspi.Whole)
		if errors.Is(err, atspi.ErrEnded) {
			continue
		}
		if err != nil {
			return err
		}
		window := tree.Find(func(e *a11y.Element) bool { return e.Role == "frame" && e.Is(a11y.Active) })
		if t := window.Find(func(e *a11y.Element) bool { return e.Role == "terminal" && e.Is(a11y.Focused) }); t != nil {
			output = new(strings.TrimRightFunc(t.Text, unicode.IsSpace))
		}
	}
	return sendJSON(w, map[string]any{"output": output, "status": "success"})
}

func (s *server) reveal(w http.ResponseWriter, r *http.Request) error {
	var req wire.Reveal
	if err := readJSON(r, &req); err != nil {
		return err
	}
	apps, err := s.named(r, req.App)
	if err != nil {
		return err
	}
	for _, app := range apps {
		done, err := app.Reveal(r.Context(), req)
		if err != nil && !errors.Is(err, atspi.ErrEnded) {
			return err
		}
		if done {
			s.activity.expect()
			return sendText(w, "Revealed")
		}
	}
	return failf(http.StatusNotFound, "the element has gone, or cannot be scrolled to")
}
