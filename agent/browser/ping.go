package browser

import (
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"bench/agent/devtools"
)

// PageHangs reports whether the page in the front tab leaves a trivial script
// unanswered for limit. A page that shows a dialog, or waits for the next page's
// server, does not count. It may be called during Observe or Do.
func (d *Desktop) PageHangs(ctx context.Context, limit time.Duration) bool {
	start := time.Now()
	t := d.tabs.active()
	excused := func() bool { return d.tabs.dialogSince(start) || t.navigatedSince(start) }
	if t == nil || !t.prepared() || excused() {
		return false
	}
	err := devtools.Run(ctx, t.session.WithTimeout(limit), runtime.Evaluate, runtime.EvaluateParams{Expression: "0"})
	return errors.Is(err, devtools.ErrTimeout) && !excused()
}
