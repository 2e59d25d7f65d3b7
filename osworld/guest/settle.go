package guest

import (
	"context"
	"image"
	"slices"
	"strings"
	"sync"
	"time"

	"bench/agent/clock"
	"bench/agent/perceive"
	"bench/osworld/guest/internal/atspi"
	"bench/osworld/guest/internal/procs"
	"bench/osworld/guest/internal/x11"
	"bench/osworld/internal/a11y"
	"bench/osworld/internal/wire"
)

// The times of settling. docs/guest.md says how they work together.
const (
	settleTick = 10 * time.Millisecond
	// The tree is read once the pixels have rested for two frames, and the events of a
	// batch are in, while the rest of the wait goes on.
	treeQuiet, batchQuiet = 35 * time.Millisecond, 8 * time.Millisecond
	// A screen is settled after so long without a change, or after animationQuiet
	// if it had been changing for longer than an ordinary transition does.
	quiet, animationQuiet, transition = 70 * time.Millisecond, 180 * time.Millisecond, 400 * time.Millisecond
	// A page's transition of at least transitionFrames, whose end its tree has reported, is over after
	// treeQuiet, and frameQuiet from that report.
	transitionFrames, frameQuiet = 3, 25 * time.Millisecond
	// aheadLimit is the longest reading that is also made ahead, during such a transition.
	aheadLimit = 150 * time.Millisecond
	// outcomeLimit is how long an input is given to have an outcome.
	outcomeLimit = 450 * time.Millisecond
	// treeLag is how long Chrome holds changes to its tree back after sending some.
	treeLag = 170 * time.Millisecond
	// workLimit is how long a program that works, and shows nothing, is waited for.
	workLimit = 1500 * time.Millisecond
	// recheck is how often a tree that says it is busy is read again.
	recheck = 200 * time.Millisecond
	// A slow machine is left alone for rest times as long as a look at it took.
	rest = 2
	// boxLag is how long Chrome holds back the boxes of elements that have only moved.
	boxLag = 520 * time.Millisecond
	// The caps: ordinarily, while a page loads or a command runs, and while a program starts.
	settleCap, loadingCap, startingCap = 2500 * time.Millisecond, 10 * time.Second, 30 * time.Second
	// What changed within animationWindow of the cap is taken never to stop.
	animationWindow = 1200 * time.Millisecond
)

// due returns when the screen will count as settled, if nothing more happens.
func (w *wait) due(s times) time.Time {
	due := latest(w.changed, s.touched).Add(quiet)
	if w.transitionEnded(s) {
		due = latest(w.changed.Add(treeQuiet), s.event.Add(frameQuiet))
	}
	if w.changed.Sub(w.moving) > transition {
		due = latest(due, w.changed.Add(animationQuiet))
	}
	if w.changed.After(s.event) {
		due = latest(due, w.caughtUp(latest(s.event, w.probe.at).Add(treeLag)))
	}
	return latest(due, s.expected.Add(outcomeLimit))
}

// inTransition reports whether the last changes were frames of something small, on the page
// that the last wait ended with, and after an input that has had its outcome.
func (t *pixelTracker) inTransition(s times, frames int) bool {
	return t.inPlace >= frames && t.kept.page != nil && t.area.In(t.kept.page.Rect()) && s.answered.After(s.began) && t.moving.After(s.began)
}

// transitionEnded reports whether the last thing to happen was an outcome in the tree, at the end of a transition.
func (t *pixelTracker) transitionEnded(s times) bool {
	return t.inTransition(s, transitionFrames) && s.touched.Equal(s.answered) && s.answered.After(t.changed) && s.answered.Sub(t.changed) < quiet
}

// A wait is one wait for a settled screen.
type wait struct {
	*pixelTracker
	activity *activity
	d        *x11.Display
	bus      *atspi.Bus

	began, deadline time.Time
	// limit is as far from began as the deadline may be moved.
	limit time.Duration
	// delays are how long each of the front program's processes had waited for a
	// processor, when that was last allowed for.
	delays map[int]time.Duration
	// worked is when that program was last seen at work.
	worked time.Time
	// refreshTook is how long the last look at the pixels took.
	refreshTook time.Duration
	// ahead is the reading that is made during a transition, or nil.
	ahead *sync.WaitGroup

	reading
}

// A reading is a view that was read at the time readAt, and has these signs of
// being busy.
type reading struct {
	view   view
	readAt time.Time
	marks  []string
	// page is the view's web page, or nil.
	page     *a11y.Element
	viewport viewport
	treeTook time.Duration
}

// A viewport is the room that a page is laid out in. It is zero where there is no page.
type viewport struct {
	pid          int
	window, page image.Point
}

func viewportOf(v view, page *a11y.Element) viewport {
	window := v.ActiveWindow()
	if page == nil || window == nil {
		return viewport{}
	}
	return viewport{v.pid, window.Box.Size(), page.Rect().Size()}
}

// settle waits until the screen is still, or for the cap, and returns a view that
// was read after the last change to the pixels that the frame then holds.
func (s *server) settle(ctx context.Context, d *x11.Display, bus *atspi.Bus) (view, error) {
	w := &wait{pixelTracker: &s.pixels, activity: &s.activity, d: d, bus: bus, began: time.Now(), delays: map[int]time.Duration{}}
	w.deadline, w.limit = w.began.Add(settleCap), loadingCap
	if s.starting.Swap(false) {
		w.limit = startingCap
	}
	if time.Since(w.keptAt) < recheck {
		w.reading = w.kept // check reads again if anything has happened since
	}
	w.cpuWait()
	if s.activity.read().wasStill {
		w.animated = nil
	}
	defer w.awaitAhead()
	defer func() { w.lastViewport = w.viewport }()
	for {
		if time.Now().After(w.deadline) && !w.extend(ctx) {
			w.ignoreAnimations()
			s.activity.ignoreOngoing()
			w.view.Busy, w.ignoredMarks = true, w.marks
			_, err := w.refresh(d, true)
			return w.view, err
		}
		looked := time.Now()
		if settled, err := w.check(ctx); settled || err != nil {
			return w.view, err
		}
		if err := clock.Sleep(ctx, max(time.Until(w.nextLook(looked)), rest*w.refreshTook)); err != nil {
			return w.view, err
		}
	}
}

// nextLook returns when to look again: after a tick, or when something is due before that.
func (w *wait) nextLook(looked time.Time) time.Time {
	times, next := w.activity.read(), looked.Add(settleTick)
	if w.transitionEnded(times) {
		next = looked.Add(idleTick)
	}
	for _, at := range []time.Time{w.probeDue(times), w.readable(times), w.due(times)} {
		if at.After(looked) && at.Before(next) {
			next = at
		}
	}
	return next
}

// check takes one look, and reports whether the screen has settled.
func (w *wait) check(ctx context.Context) (bool, error) {
	// A page that has loaded has new boxes, whatever was drawn on the way to it.
	if loaded := w.activity.read().loaded; loaded.After(w.refreshed) && w.strides < longStrides {
		w.strides, w.sweeps = 0, 0
	}
	first := w.display != w.d // which is slow on any machine
	if _, err := w.refresh(w.d, false); err != nil {
		return false, err
	}
	if !first {
		w.refreshTook = time.Since(w.refreshed)
	}
	times := w.activity.read()
	last := latest(w.changed, times.touched)
	w.probePage(ctx, times)
	switch {
	case w.activity.fetching():
	case time.Now().Before(w.readable(times)):
		w.readAhead(ctx, times)
	case w.readAt.Before(last):
		// Reading the tree slows its program, so it is left until that has done.
		if !w.working(last) {
			w.read(ctx, &atspi.Changes{Wait: w.began, Still: w.still})
		}
	case w.readAt.Before(w.caughtUp(w.boxesDue(times).Add(treeQuiet))):
		// Without a probe, Chrome may send them only once a reading has asked, so it takes two.
		if time.Now().After(w.caughtUp(w.boxesDue(times))) && (!w.probed() || !w.working(last)) {
			w.read(ctx, nil)
		}
	case len(w.busy()) > 0:
		if time.Since(w.readAt) > max(recheck, (1+rest)*w.treeTook) {
			w.read(ctx, nil)
		}
	case time.Now().Before(w.due(times)), w.working(last):
	default:
		changed, err := w.refresh(w.d, true)
		if changed || w.activity.read().touched.After(w.readAt) {
			return false, err
		}
		w.ignoredMarks = w.marks
		if time.Since(w.animatedAt) > animationWindow {
			w.animated = nil
		}
		if w.animated == nil && len(w.marks) == 0 && !times.animated {
			w.kept, w.keptAt = w.reading, time.Now()
		}
		return true, err
	}
	return false, nil
}

// readable returns when the tree will be worth reading, if nothing more happens.
func (t *pixelTracker) readable(s times) time.Time {
	if t.transitionEnded(s) {
		return s.event.Add(batchQuiet / 2)
	}
	if s.touched.Equal(s.event) && s.event.After(t.changed) && t.changed.After(s.began) {
		return latest(t.changed.Add(treeQuiet), s.event.Add(batchQuiet))
	}
	return latest(t.changed, s.touched).Add(treeQuiet)
}

// readAhead reads a page once while a transition plays, so that only what has changed is left for its end.
func (w *wait) readAhead(ctx context.Context, s times) {
	if w.ahead == nil && w.readAt.Before(w.began) && w.inTransition(s, 1) && w.kept.treeTook < aheadLimit && time.Since(s.event) > batchQuiet {
		front := w.kept.view.front
		w.ahead = &sync.WaitGroup{}
		w.ahead.Go(func() { front.ReadAhead(ctx) })
	}
}

func (w *wait) awaitAhead() {
	if w.ahead != nil {
		w.ahead.Wait()
	}
}

func (w *wait) read(ctx context.Context, changes *atspi.Changes) {
	w.awaitAhead()
	w.readAt = time.Now()
	w.view = readView(ctx, w.d, w.bus, changes)
	w.page, w.target = w.view.App.Find(hasContent), probeTargetOf(w.view)
	w.viewport = viewportOf(w.view, w.page)
	w.marks, w.treeTook = append(busyMarks(w.view), commandMarks(w.view, w.d)...), time.Since(w.readAt)
}

// boxesDue returns when a page's boxes will agree with its pixels, if things on it
// may have moved with no event: in a scroll, as they slid into place, or with their window's
// size. Chrome lays out its first page before that window is maximized.
func (w *wait) boxesDue(s times) time.Time {
	scrolled := w.swept.After(s.began) && s.answered.Before(s.began)
	switch page := w.page; {
	case page == nil:
	case w.viewport != w.lastViewport, w.strides >= longStrides, w.strides >= motionStrides && w.strode.After(s.event),
		w.changed.After(latest(s.event, w.keptAt)) && w.sawBefore(page) && page.Find(w.left) != nil:
		return w.changed.Add(boxLag)
	case scrolled, w.sweeps >= motionSweeps && w.swept.After(s.event):
		return w.swept.Add(boxLag)
	}
	return time.Time{}
}

// sawBefore reports whether the last wait ended on that page. A new one often has
// controls that stay blank until the mouse is over them.
func (w *wait) sawBefore(page *a11y.Element) bool {
	return w.kept.page != nil && w.kept.page.URL == page.URL
}

// left reports whether a text or a control has left its box, which has just turned blank.
func (w *wait) left(e *a11y.Element) bool {
	const smallest = 8 // pages hide text for screen readers in a pixel or two
	box := e.Rect()
	return e.Name != "" && slices.Contains([]string{"static", "push-button", "link"}, e.Role) && min(box.Dx(), box.Dy()) >= smallest &&
		w.tiles[perceive.Center(box).Div(wire.TileSide)].After(w.moving) && w.frame.Blank(box)
}

func (w *wait) busy() []string {
	return slices.DeleteFunc(slices.Clone(w.marks), func(mark string) bool { return slices.Contains(w.ignoredMarks, mark) })
}

// working reports whether the program in front is at work on what happened last.
// A program that animates something always is, so it does not count.
func (w *wait) working(last time.Time) bool {
	if !w.animatedAt.Before(w.began) || time.Since(last) >= workLimit {
		return false
	}
	// Reading the threads takes time from the program, so it is done less often the
	// longer that works.
	if time.Since(w.worked) < min(time.Since(last)/8, treeQuiet) {
		return true
	}
	if !procs.Working(procs.Family(w.d.ActivePID())) {
		return false
	}
	w.worked = time.Now()
	return true
}

// cpuWait returns how long the program in front has waited for a processor since
// this was last asked.
func (w *wait) cpuWait() (longest time.Duration) {
	for _, p := range procs.Family(w.d.ActivePID()) {
		delay := p.Delay()
		longest, w.delays[p.PID] = max(longest, delay-w.delays[p.PID]), delay
	}
	return longest
}

// extend moves the deadline on if there is a reason to, and else leaves a fresh view.
func (w *wait) extend(ctx context.Context) bool {
	inTime := time.Since(w.began) < w.limit
	if more := w.cpuWait(); inTime && more > recheck {
		w.deadline = time.Now().Add(more)
		return true
	}
	w.read(ctx, nil)
	moving := time.Since(w.changed) < animationWindow || w.limit == startingCap
	w.deadline = time.Now().Add(time.Second)
	return inTime && (w.activity.fetching() || slices.ContainsFunc(w.busy(), func(mark string) bool {
		return strings.HasPrefix(mark, pageLoading) || strings.HasPrefix(mark, commandRuns) || moving && strings.HasPrefix(mark, pageEmpty)
	}))
}
