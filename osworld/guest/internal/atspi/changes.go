package atspi

import (
	"context"
	"image"
	"slices"
	"time"

	"bench/osworld/internal/a11y"
)

// Changes tell a reading what it may keep of the last one.
type Changes struct {
	// Wait is when the wait for a settled screen began, which was after any input.
	Wait time.Time
	// Still reports whether the pixels of a box have stayed the same since a time.
	Still func(box image.Rectangle, since time.Time) bool
}

// ReadAhead reads Chrome's tree only so that a later ReadChanges in the same wait has less to ask.
func (a *App) ReadAhead(ctx context.Context) {
	_, _ = a.read(ctx, walker{extent: Useful, ahead: true}) // after a failure, nothing is kept
}

// ReadChanges is Read of what is [Useful]. It keeps what is unchanged, unless changes is nil.
func (a *App) ReadChanges(ctx context.Context, changes *Changes) (*a11y.Element, error) {
	return a.read(ctx, walker{extent: Useful, changes: changes})
}

// again reports whether the last reading was in the same wait.
func (w *walker) again() bool { return w.changes != nil && w.memory.readAt.After(w.changes.Wait) }

// unchanged returns the last reading of an element of Chrome's, if that was in this wait and
// nothing in it has sent an event since, or been drawn anew in the whole wait. Otherwise it is nil.
// Other toolkits change without an event.
func (w *walker) unchanged(o *object) *object {
	if !w.browser || !w.again() || o.depth < 2 {
		return nil
	}
	old := w.memory.objects[o.path]
	if old == nil || old.Box == nil || old.State != o.State || old.within != o.within || !w.isStill(old) {
		return nil
	}
	return old
}

func (w *walker) isStill(old *object) bool {
	// A page is always asked for its overdue boxes.
	return !old.deferred && old.Role != "document-web" && !w.memory.hasChanged(old.path) && (old.Box == nil || w.changes.Still(old.Rect(), w.changes.Wait)) &&
		!slices.ContainsFunc(old.children, func(c *object) bool { return !w.isStill(c) })
}

// keep gives o all that old had, unless it has moved: rows that look alike can trade places.
func (w *walker) keep(o, old *object) {
	w.ask(o.path, component+"GetExtents", func(r *reply) {
		if *old.Box != [4]int{r.integer(), r.integer(), r.integer(), r.integer()} {
			w.identify(o)
			return
		}
		index := o.Index
		*o.Element, o.children = *old.Element, old.children
		o.Index = index
	}, screenCoordinates)
}

// index adds o and all under it to a map by their paths.
func (o *object) index(objects map[string]*object) map[string]*object {
	objects[o.path] = o
	for _, c := range o.children {
		c.parent = o // the one from an earlier reading can then be freed
		c.index(objects)
	}
	return objects
}
