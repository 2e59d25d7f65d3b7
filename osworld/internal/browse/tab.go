package browse

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"bench/agent/clock"
	"bench/agent/devtools"
)

// LoadLimit is how long a page gets to load, as in OSWorld.
const LoadLimit = time.Minute

// ErrSlow is the error for a page that is still loading at its limit.
var ErrSlow = errors.New("is still loading")

// A Tab is a tab that is attached.
type Tab struct {
	devtools.Session
	Target target.ID
	conn   *devtools.Conn
}

// Attach attaches to the tab with the given ID.
func Attach(ctx context.Context, conn *devtools.Conn, id target.ID) (Tab, error) {
	session, err := conn.Attach(ctx, id)
	return Tab{Session: session, Target: id, conn: conn}, err
}

// NewTab opens an empty tab in the user's own profile.
func NewTab(ctx context.Context, conn *devtools.Conn) (Tab, error) {
	id, err := conn.NewTab(ctx, "about:blank")
	if err != nil {
		return Tab{}, err
	}
	return Attach(ctx, conn, id)
}

// NewPrivateTab opens an empty tab that has none of the user's cookies, at the size
// that OSWorld gives one. It closes with conn.
func NewPrivateTab(ctx context.Context, conn *devtools.Conn) (Tab, error) {
	private, err := devtools.Call(ctx, conn.Browser(), target.CreateBrowserContext, target.CreateBrowserContextParams{DisposeOnDetach: new(true)})
	if err != nil {
		return Tab{}, err
	}
	made, err := devtools.Call(ctx, conn.Browser(), target.CreateTarget, target.CreateTargetParams{URL: "about:blank", BrowserContextID: private.BrowserContextID})
	if err != nil {
		return Tab{}, err
	}
	tab, err := Attach(ctx, conn, made.TargetID)
	if err != nil {
		return Tab{}, err
	}
	size := emulation.SetDeviceMetricsOverrideParams{Width: 1280, Height: 720, DeviceScaleFactor: 1}
	return tab, devtools.Run(ctx, tab.Session, emulation.SetDeviceMetricsOverride, size)
}

// Load shows url and waits for it to load. A page that fails gives a
// [*devtools.LoadError], and one that outlasts [LoadLimit] gives [ErrSlow].
func (t Tab) Load(ctx context.Context, url string) error {
	bounded, cancel := context.WithTimeout(ctx, LoadLimit)
	defer cancel()
	t.Session = t.WithTimeout(2 * LoadLimit) // a slow server holds back every call, and bounded ends them
	err := t.Navigate(bounded, url)
	if refusal, ok := errors.AsType[*devtools.Error](err); ok {
		return &devtools.LoadError{URL: url, Reason: refusal.Message}
	}
	if err == nil {
		_, err = t.Await(bounded, LoadLimit, `() => document.readyState === "complete"`)
	}
	if bounded.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("%q %w after %v", url, ErrSlow, LoadLimit)
	}
	return err
}

// PageFailed reports whether an error of [Tab.Load] is the page's fault, and not the browser's.
func PageFailed(err error) bool {
	_, failed := errors.AsType[*devtools.LoadError](err)
	return failed || errors.Is(err, ErrSlow)
}

// Await calls a JavaScript function in the page until it returns true, for at most
// limit, and returns its last answer. It outlasts navigations.
func (t Tab) Await(ctx context.Context, limit time.Duration, function string, args ...any) (bool, error) {
	return clock.Poll(ctx, limit, poll, func() (bool, error) {
		var ok bool
		err := t.Evaluate(ctx, &ok, function, args...)
		if _, between := errors.AsType[*devtools.Error](err); between {
			return false, nil // the page that was asked has gone, and the next is to come
		}
		return ok, err
	})
}

// Settle waits until the page has loaded and its network has been idle, or for
// limit: some pages never go idle, and one that shows a dialog never answers.
func (t Tab) Settle(ctx context.Context, limit time.Duration) error {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer t.conn.Listen(func(e devtools.Event) {
		event, ok := devtools.As(e, page.LifecycleEvent)
		if ok && event.Name == "networkIdle" && event.FrameID == cdp.FrameID(t.Target) {
			cancel()
		}
	})()
	// Turning the events on replays those that the page has already had.
	err := devtools.Run(bounded, t.Session, page.Enable, page.EnableParams{})
	if err == nil {
		err = devtools.Run(bounded, t.Session, page.SetLifecycleEventsEnabled, page.SetLifecycleEventsEnabledParams{Enabled: true})
	}
	if err != nil && bounded.Err() == nil {
		return err
	}
	<-bounded.Done()
	return ctx.Err()
}

// Click clicks the first element that a CSS selector matches, with the mouse, so
// that the page may open a window.
func (t Tab) Click(ctx context.Context, selector string) error {
	var at struct{ X, Y float64 }
	err := t.Evaluate(ctx, &at, `selector => {
		const element = document.querySelector(selector);
		element.scrollIntoView({block: "center", behavior: "instant"});
		const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
		return {x: box.x + box.width / 2, y: box.y + box.height / 2};
	}`, selector)
	for _, event := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMouseMoved, input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased} {
		if err == nil {
			err = devtools.Run(ctx, t.Session, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: event, X: at.X, Y: at.Y, Button: input.MouseButtonLeft, ClickCount: 1})
		}
	}
	return err
}
