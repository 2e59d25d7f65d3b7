package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"bench/agent/browser/internal/content"
	"bench/agent/clock"
	"bench/agent/devtools"
)

const (
	// quiet is how long nothing must have happened, since the last action too.
	quiet = 100 * time.Millisecond
	// motionCap bounds the wait for a page that has loaded and keeps changing.
	motionCap = 2 * time.Second
	// loadCap bounds the wait for the network, for downloads, and for a page to answer.
	loadCap = 15 * time.Second
	// hangLimit is how long a page may take to answer once its loading has been stopped.
	hangLimit = 10 * time.Second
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
		asked := time.Now()
		activity, err := content.ReadActivity(ctx, t.session.WithTimeout(loadCap))
		loading := d.tabs.loading(t, activity.Download)
		if err == nil && !loading {
			err = t.focus(ctx)
		}
		switch {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case errors.Is(err, devtools.ErrTimeout) && !t.navigatedSince(asked):
			return false, fmt.Errorf("the page hangs: %w", err)
		case errors.Is(err, devtools.ErrTimeout):
			// A page answers nothing while the next one's server is silent.
			if err := stopLoading(ctx, t); err != nil {
				return false, err
			}
			d.tabs.notice("the page did not load in time, and was stopped")
			t.stopWaiting()
			return true, d.raise(ctx, t)
		case err != nil && !transient(err), err != nil && !d.tabs.has(t):
			return false, err
		case err == nil && !loading && activity.Idle >= quiet:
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

// stopLoading stops the navigation that t may be waiting for. It fails if the page
// still does not answer.
func stopLoading(ctx context.Context, t *tab) error {
	s := t.session.WithTimeout(hangLimit)
	if err := devtools.Run(ctx, s, page.StopLoading, cdp.Empty{}); err != nil {
		return err
	}
	if _, err := content.ReadActivity(ctx, s); errors.Is(err, devtools.ErrTimeout) {
		return fmt.Errorf("the page hangs: %w", err)
	}
	return nil
}

// raise keeps t in front of any tab that it opened: only the front one is painted.
func (d *Desktop) raise(ctx context.Context, t *tab) error {
	if len(d.tabs.all()) == 1 {
		return nil
	}
	return d.conn.ActivateTab(ctx, t.id)
}

// awaitChange returns once the page changes, or after [waitCap].
func (d *Desktop) awaitChange(ctx context.Context, t *tab) error {
	start := time.Now()
	_, err := clock.Poll(ctx, waitCap, tick, func() (bool, error) {
		if d.tabs.loading(t, time.Time{}) {
			return true, nil
		}
		activity, err := content.ReadActivity(ctx, t.session.WithTimeout(waitCap))
		return err != nil || activity.Idle < time.Since(start), ctx.Err()
	})
	return err
}
