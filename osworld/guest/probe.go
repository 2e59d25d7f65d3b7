package guest

import (
	"context"
	"image"
	"slices"
	"time"

	"bench/osworld/guest/internal/atspi"
	"bench/osworld/internal/a11y"
)

// Chrome holds a page's changes back from its tree, but sends them all with the answer to a hit
// test, which the page cannot notice. So the page is probed with one once its pixels have rested
// for probeQuiet, and its tree is up to date probeLag later.
const probeQuiet, probeLag = 20 * time.Millisecond, 50 * time.Millisecond

// frameTime is a little longer than an idle renderer waits for its next frame.
const frameTime = 20 * time.Millisecond

// A probeTarget is a page that can be probed. The zero value stands for none.
type probeTarget struct {
	app    *atspi.App
	path   []int
	corner image.Point
}

// probeTargetOf returns a view's page, if it is the only document. A frame may have a renderer of its own.
func probeTargetOf(v view) (target probeTarget) {
	if v.App == nil || !a11y.IsBrowser(v.App.Name) {
		return target
	}
	documents := 0
	var search func(e *a11y.Element, path []int)
	search = func(e *a11y.Element, path []int) {
		if e.Role == "document-web" || e.Role == "internal-frame" || e.Role == "embedded" {
			documents++
			target = probeTarget{v.front, slices.Clone(path), e.Rect().Min.Add(image.Pt(1, 1))}
		}
		for _, child := range e.Children {
			search(child, append(path, child.Index))
		}
	}
	if search(v.App, nil); documents != 1 {
		return probeTarget{}
	}
	return target
}

func (p probeTarget) equal(other probeTarget) bool {
	return p.app == other.app && p.corner == other.corner && slices.Equal(p.path, other.path)
}

// A probe is one that was sent at a time.
type probe struct {
	to probeTarget
	at time.Time
}

// probeDue returns when to probe the page, or zero if that would tell nothing new.
func (w *wait) probeDue(s times) time.Time {
	if w.target.app == nil || w.probed() || !w.changed.After(w.began) && !w.changed.After(s.began) ||
		s.event.After(w.changed) && w.boxesDue(s).IsZero() {
		return time.Time{}
	}
	return w.changed.Add(probeQuiet)
}

func (w *wait) probePage(ctx context.Context, s times) {
	if due := w.probeDue(s); due.IsZero() || time.Now().Before(due) {
		return
	}
	w.awaitAhead()
	if hit, _ := w.target.app.ElementAt(ctx, w.target.path, w.target.corner); hit == nil {
		w.target = probeTarget{} // until the next reading
		return
	}
	w.probe = probe{w.target, time.Now()}
}

// probed reports whether the page has been probed since the pixels last changed.
func (w *wait) probed() bool { return w.probe.at.After(w.changed) && w.probe.to.equal(w.target) }

// caughtUp returns when the tree will have what Chrome would otherwise hold back until a time.
func (w *wait) caughtUp(held time.Time) time.Time {
	if answered := latest(w.probe.at.Add(probeLag), w.worked.Add(frameTime)); w.probed() && answered.Before(held) {
		return answered
	}
	return held
}
