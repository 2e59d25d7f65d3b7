// Package content reads one tab's page, and acts on its elements, over DevTools.
package content

import (
	"context"
	_ "embed"
	"encoding/json"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"bench/agent"
	"bench/agent/devtools"
)

// Watcher is the script that [ReadActivity] relies on. It must run in each new document.
//
//go:embed watch.js
var Watcher string

// Activity is what a page has been doing lately.
type Activity struct {
	// Idle is how long it has gone without a change. It is zero while an animation
	// runs, or a timer is due that the last input set.
	Idle time.Duration
	// Download is when a link last asked for one.
	Download time.Time
}

// ReadActivity queries the page's [Watcher].
func ReadActivity(ctx context.Context, s devtools.Session) (Activity, error) {
	r, err := devtools.Call(ctx, s, runtime.Evaluate, runtime.EvaluateParams{Expression: `window[Symbol.for('bench.watch')]()`, ReturnByValue: new(true)})
	var v struct{ Idle, Download int64 }
	if r.Result == nil || json.Unmarshal(r.Result.Value, &v) != nil {
		return Activity{Idle: time.Hour}, err // a page that runs no script, such as the browser's error page
	}
	return Activity{Idle: time.Duration(v.Idle) * time.Millisecond, Download: time.UnixMilli(v.Download)}, err
}

// Capture takes a screenshot of the viewport.
func Capture(ctx context.Context, s devtools.Session) (*agent.Picture, error) {
	r, err := devtools.Call(ctx, s, page.CaptureScreenshot, page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatPng, OptimizeForSpeed: new(true)})
	if err != nil {
		return nil, err
	}
	return agent.DecodePicture(r.Data)
}

// GoHistory goes back or forward in the tab's history. At either end it does
// nothing, like the browser's buttons.
func GoHistory(ctx context.Context, s devtools.Session, by int) error {
	history, err := devtools.Call(ctx, s, page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return err
	}
	to := int(history.CurrentIndex) + by
	if to < 0 || to >= len(history.Entries) {
		return nil
	}
	return devtools.Run(ctx, s, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[to].ID})
}
