package guest

import (
	"context"
	"image"
	"net/http"
	"slices"
	"sync"
	"time"

	"bench/agent/clock"
	"bench/osworld/guest/internal/atspi"
	"bench/osworld/guest/internal/x11"
	"bench/osworld/internal/a11y"
	"bench/osworld/internal/wire"
)

// Until its renderer has answered a hit test, Chrome guesses by the last answer and the elements'
// boxes, and does not say which answer is which. The true one comes with a frame, and so after
// Chrome has gone idle. It is waited for through hitFrames of them.
const hitFrames = 4

func (s *server) hitTest(w http.ResponseWriter, r *http.Request) error {
	var req wire.HitTest
	if err := readJSON(r, &req); err != nil {
		return err
	}
	d, err := s.display()
	if err != nil {
		return err
	}
	apps, err := s.named(r, req.App)
	if err != nil {
		return err
	}
	hits := [][]int{}
	for _, app := range apps {
		if len(apps) > 1 && app.PID != d.ActivePID() {
			continue
		}
		for _, at := range req.Points {
			hit, err := hitAt(r.Context(), d, app, req, at)
			if err != nil {
				break // an application that does not answer is no fault of the machine's
			}
			if hits = append(hits, hit); hit == nil || wire.Leads(req.Path, hit) {
				break
			}
		}
	}
	return sendJSON(w, hits)
}

// hitAt returns what is at a point, once Chrome has changed its answer or has had the time to.
// That time is given to a hit where the boxes may mislead, and to a first miss, which may be the
// answer to a probe.
func hitAt(ctx context.Context, d *x11.Display, app *atspi.App, req wire.HitTest, at image.Point) ([]int, error) {
	guess, err := app.ElementAt(ctx, req.Page, at)
	for frame := 0; err == nil; frame++ {
		awaitIdle(ctx, d)
		hit, _ := app.ElementAt(ctx, req.Page, at)
		found := hit == nil || wire.Leads(req.Path, hit)
		doubted := found && req.Doubtful || !found && at == req.Points[0]
		if !doubted || frame == hitFrames || !slices.Equal(hit, guess) {
			return hit, nil
		}
		err = clock.Sleep(ctx, frameTime)
	}
	return nil, err
}

// dialogDelay is a little longer than Chrome ignores clicks on a dialog that has just appeared,
// or has just been clicked.
const dialogDelay = 600 * time.Millisecond

// A dialogGuard holds a click on one of Chrome's own dialogs back until Chrome would take it.
type dialogGuard struct {
	mu    sync.Mutex
	boxes []image.Rectangle
	since time.Time
}

// see notes the dialogs of the application in front. lastInput is when input was last sent.
func (g *dialogGuard) see(app *a11y.Element, lastInput time.Time) {
	var boxes []image.Rectangle
	if app != nil && a11y.IsBrowser(app.Name) {
		boxes = dialogBoxes(app)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Equal(boxes, g.boxes) || lastInput.After(g.since) {
		g.boxes, g.since = boxes, time.Now()
	}
}

func dialogBoxes(e *a11y.Element) (boxes []image.Rectangle) {
	switch e.Role {
	case "document-web":
		return nil
	case "dialog", "alert":
		return []image.Rectangle{e.Rect()}
	}
	for _, child := range e.Children {
		boxes = append(boxes, dialogBoxes(child)...)
	}
	return boxes
}

// await returns once a click at that point would count.
func (g *dialogGuard) await(ctx context.Context, at image.Point) error {
	g.mu.Lock()
	guarded, due := slices.ContainsFunc(g.boxes, at.In), g.since.Add(dialogDelay)
	g.mu.Unlock()
	if !guarded {
		return nil
	}
	return clock.Sleep(ctx, time.Until(due))
}
