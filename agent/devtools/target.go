package devtools

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto/target"

	"bench/agent/clock"
)

// Tabs returns the browser's tabs, in no particular order.
func (c *Conn) Tabs(ctx context.Context) ([]*target.Info, error) {
	r, err := Call(ctx, c.Browser(), target.GetTargets, target.GetTargetsParams{})
	return slices.DeleteFunc(r.TargetInfos, func(t *target.Info) bool { return t == nil || t.Type != "page" }), err
}

// NewTab opens url in a new tab and returns its ID, without waiting for it to load.
func (c *Conn) NewTab(ctx context.Context, url string) (target.ID, error) {
	r, err := Call(ctx, c.Browser(), target.CreateTarget, target.CreateTargetParams{URL: url})
	return r.TargetID, err
}

// ActivateTab brings a tab to the front.
func (c *Conn) ActivateTab(ctx context.Context, id target.ID) error {
	return Run(ctx, c.Browser(), target.ActivateTarget, target.ActivateTargetParams{TargetID: id})
}

// CloseTab closes a tab, and waits until the browser has removed it.
func (c *Conn) CloseTab(ctx context.Context, id target.ID) error {
	if err := Run(ctx, c.Browser(), target.CloseTarget, target.CloseTargetParams{TargetID: id}); err != nil {
		return err
	}
	closed, err := clock.Poll(ctx, DefaultTimeout, 10*time.Millisecond, func() (bool, error) {
		tabs, err := c.Tabs(ctx)
		return !slices.ContainsFunc(tabs, func(t *target.Info) bool { return t.TargetID == id }), err
	})
	switch {
	case c.ended(): // a browser exits with its last tab
		return nil
	case err == nil && !closed:
		return fmt.Errorf("the tab is still open %v after it was told to close", DefaultTimeout)
	}
	return err
}

// Attach starts a session with a target. It lasts as long as both the target and c.
func (c *Conn) Attach(ctx context.Context, id target.ID) (Session, error) {
	r, err := Call(ctx, c.Browser(), target.AttachToTarget, target.AttachToTargetParams{TargetID: id, Flatten: new(true)})
	return c.Session(r.SessionID), err
}

// Browser returns the session of the browser itself.
func (c *Conn) Browser() Session { return c.Session("") }

// Session returns the session that an event names.
func (c *Conn) Session(id target.SessionID) Session {
	return Session{ID: id, conn: c, timeout: DefaultTimeout}
}
