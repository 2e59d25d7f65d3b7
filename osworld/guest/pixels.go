package guest

import (
	"image"
	"slices"
	"sync"
	"time"

	"bench/osworld/guest/internal/x11"
	"bench/osworld/internal/wire"
)

const (
	caretWidth = 3
	// barsHeight is the most that a browser's tabs and toolbar take.
	barsHeight = 4 * wire.TileSide
	// A change to so many tiles is a sweep, and so many sweeps in a run are motion.
	sweepTiles, motionSweeps = 24, 3
	// So are strides: changes that go on from the tiles of their run to so many new ones.
	// After longStrides, even a later change to the tree is no sign that its boxes are new.
	strideTiles, motionStrides, longStrides = 3, 2, 5
)

// A pixelTracker holds the screen's pixels and what is known of their changes.
type pixelTracker struct {
	sync.Mutex
	display *x11.Display
	frame   *x11.Frame
	// refreshed is when the frame was last brought up to date.
	refreshed time.Time
	// changed is when the pixels last changed in a way that matters, and moving is
	// when that run of changes began.
	changed, moving time.Time
	// swept is when the last sweep was, and sweeps counts those of this run.
	swept  time.Time
	sweeps int
	// strode and strides are the same for strides.
	strode  time.Time
	strides int
	// area is what the last change covered. inPlace counts the latest changes of this run that
	// were to none but its own tiles.
	area    image.Rectangle
	inPlace int
	// tiles has when each tile last changed. Those in animated never stop changing.
	tiles    map[image.Point]time.Time
	animated map[image.Point]bool
	// animatedAt is when an animated tile last changed.
	animatedAt time.Time
	// ignoredMarks are the signs of being busy that outlasted an earlier wait.
	ignoredMarks []string
	// kept is what the last wait ended with, at the time keptAt, if all was still.
	kept   reading
	keptAt time.Time
	// lastViewport is the one that the last wait ended with.
	lastViewport viewport
	// target is the page of the last reading, and probe the last that was sent.
	target probeTarget
	probe  probe
}

func (t *pixelTracker) release() {
	if t.frame != nil {
		t.frame.Release()
	}
}

// refresh updates the frame, and reports whether it changed in a way that matters.
func (t *pixelTracker) refresh(d *x11.Display, whole bool) (bool, error) {
	if t.display != d {
		t.release()
		t.display, t.frame, t.tiles = d, d.NewFrame(), map[image.Point]time.Time{}
	}
	drawn, before := d.DrawnAt(), t.refreshed
	t.refreshed = time.Now()
	changes, err := t.frame.Refresh(whole)
	if err != nil {
		return false, err
	}
	var area image.Rectangle
	// count is of the tiles that may show motion, which a browser's own bars do not.
	var count, again int
	for _, r := range changes {
		tile := r.Min.Div(wire.TileSide)
		switch {
		case t.animated[tile]:
			t.animatedAt = time.Now()
		case t.inBars(r):
			area = area.Union(r)
		default:
			area, count = area.Union(r), count+1
			if t.tiles[tile].After(t.moving) {
				again++
			}
		}
		t.tiles[tile] = time.Now()
	}
	if area.Dx() <= caretWidth {
		return false, nil
	}
	drawn = latest(drawn, d.DrawnAt())
	if !drawn.After(latest(t.changed, before)) {
		drawn = time.Now() // it was drawn in a way that the X server does not report
	}
	if drawn.Sub(t.changed) > animationQuiet || t.keptAt.After(t.changed) {
		t.moving, t.sweeps, t.strides, again = drawn, 0, 0, 0
	} else if again > 0 && count-again >= strideTiles {
		t.strode, t.strides = drawn, t.strides+1
	}
	t.changed, t.area = drawn, area
	if t.inPlace++; again < count || count >= sweepTiles {
		t.inPlace = 0
	}
	if count >= sweepTiles {
		t.swept, t.sweeps = drawn, t.sweeps+1
	}
	return true, nil
}

// inBars reports whether r begins just above the page that the last wait ended with. A tile there may reach into the page.
func (t *pixelTracker) inBars(r image.Rectangle) bool {
	if t.kept.page == nil {
		return false
	}
	top := t.kept.page.Rect().Min.Y
	return r.Min.Y < top && r.Min.Y >= top-barsHeight
}

// still is for [atspi.Changes], as of the last refresh.
func (t *pixelTracker) still(box image.Rectangle, since time.Time) bool {
	for y := box.Min.Y / wire.TileSide; y*wire.TileSide < box.Max.Y; y++ {
		for x := box.Min.X / wire.TileSide; x*wire.TileSide < box.Max.X; x++ {
			if t.tiles[image.Pt(x, y)].After(since) {
				return false
			}
		}
	}
	return true
}

// ignoreAnimations stops waiting for the parts of the screen that are changing now.
func (t *pixelTracker) ignoreAnimations() {
	t.animated, t.animatedAt = map[image.Point]bool{}, time.Now()
	for tile, at := range t.tiles {
		for i := 0; i < 9 && time.Since(at) < animationWindow; i++ {
			t.animated[tile.Add(image.Pt(i%3-1, i/3-1))] = true
		}
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
