package browser

import (
	"context"
	"errors"
	"time"

	"bench/agent/browser/internal/page"
	"bench/agent/clock"
)

const (
	// quiet is how long nothing must have happened, since the last action too.
	quiet = 100 * time.Millisecond
	// motionCap bounds the wait for a page that has loaded and keeps changing.
	motionCap = 2 * time.Second
	// loadCap bounds the wait for the network and for downloads.
	loadCap = 15 * time.Second
	// downloadCap bounds the wait for a download to begin.
	downloadCap = 5 * time.Second
	// waitCap bounds a Wait action that has no duration.
	waitCap = time.Second
	tick    = 20 * time.Millisecond
)

// settle waits until t has loaded and holds still. It is busy if a cap ended the
// wait.
func (d *Desktop) settle(ctx context.Context, t *tab) (busy bool, err error) {
	loadBy := time.Now().Add(loadCap)
	stillBy := time.Now().Add(motionCap)
	if err := clock.Sleep(ctx, time.Until(d.acted.Add(quiet))); err != nil {
		return false, err
	}
	for {
		asking, cancel := context.WithDeadline(ctx, loadBy)
		stir, err := page.Stirred(asking, t.session)
		cancel()
		loading := d.tabs.loading(t, stir.Download)
		switch {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case errors.Is(err, context.DeadlineExceeded):
			// A page answers nothing while the next one's server is silent.
			d.tabs.notice("the page did not load in time, and was stopped")
			t.stopWaiting()
			return true, errors.Join(t.session.Call(ctx, "Page.stopLoading", nil, nil), d.raise(ctx, t))
		case err != nil && !passing(err), err != nil && !d.tabs.has(t):
			return false, err
		case err == nil && !loading && stir.Still >= quiet:
			return false, d.raise(ctx, t)
		case loading && time.Until(loadBy) > motionCap:
			stillBy = time.Now().Add(motionCap)
		case time.Until(stillBy) < 2*tick:
			t.stopWaiting()
			return true, d.raise(ctx, t)
		}
		if err := clock.Sleep(ctx, tick); err != nil {
			return false, err
		}
	}
}

// raise keeps t in front of any tab that it opened: only the front one is painted.
func (d *Desktop) raise(ctx context.Context, t *tab) error {
	if len(d.tabs.all()) == 1 {
		return nil
	}
	return d.conn.ActivateTab(ctx, t.id)
}

// awaitChange returns once the page stirs, or after [waitCap].
func (d *Desktop) awaitChange(ctx context.Context, t *tab) error {
	start := time.Now()
	err := until(ctx, waitCap, func() bool {
		if d.tabs.loading(t, time.Time{}) {
			return true
		}
		stir, err := page.Stirred(ctx, t.session)
		return err != nil || stir.Still < time.Since(start)
	})
	if ctx.Err() == nil {
		return nil
	}
	return err
}
