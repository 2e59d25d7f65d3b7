package browser

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"syscall"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"bench/agent/devtools"
	"bench/tasks"
)

// connectionFailure matches Chrome's errors for a connection that broke, and not those
// for a request that the page or the browser withdrew.
var connectionFailure = regexp.MustCompile(`ERR_(CONNECTION_|PROXY_CONNECTION_|SOCKET_NOT_|EMPTY_RESPONSE|NETWORK_CHANGED|CONTENT_LENGTH_MISMATCH|INCOMPLETE_CHUNKED)`)

// followEvents records each tab that crashes, and each request to the task's site
// that loses its connection: that server answers every request.
func (mon *monitor) followEvents(ctx context.Context) error {
	toSite := map[network.RequestID]bool{} // only the listener uses it
	mon.m.conn.Listen(func(e devtools.Event) {
		if crash, ok := devtools.As(e, target.TargetCrashed); ok {
			mon.addFault(rendererName, mon.describeCrash(crash))
		}
		if sent, ok := devtools.As(e, network.RequestWillBeSent); ok && sent.Request != nil {
			toSite[sent.RequestID] = mon.m.site.serving() && strings.HasPrefix(sent.Request.URL, tasks.SiteOrigin+"/")
		}
		if finished, ok := devtools.As(e, network.LoadingFinished); ok {
			delete(toSite, finished.RequestID)
		}
		if failed, ok := devtools.As(e, network.LoadingFailed); ok {
			if toSite[failed.RequestID] && connectionFailure.MatchString(failed.ErrorText) {
				mon.addFault(chromeName, fmt.Sprintf("lost a connection to the task's site (%s)", failed.ErrorText))
			}
			delete(toSite, failed.RequestID)
		}
	})
	return devtools.Run(ctx, mon.m.conn.Browser(), target.SetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true})
}

// describeCrash reads the error code as the renderer's wait status.
func (mon *monitor) describeCrash(e target.EventTargetCrashed) string {
	status := syscall.WaitStatus(e.ErrorCode)
	switch {
	case e.Status == "oom":
		return "ran out of memory"
	case status.Signaled() && e.Status != "failed to launch":
		return mon.killedBy(status.Signal())
	default:
		return fmt.Sprintf("ended (%s, code %d)", e.Status, e.ErrorCode)
	}
}
