package osworld

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"bench/agent/clock"
	"bench/agent/devtools"
	"bench/osworld/machine"
	"bench/tasks"
)

const browserTick, loadLimit = 20 * time.Millisecond, 30 * time.Second

// aboutBlank leaves its renderer to the next page, which saves starting one.
const aboutBlank = "about:blank"

// ServeSite implements [machine.Site].
func (m *Machine) ServeSite(ctx context.Context, site http.Handler) error {
	origin, err := url.Parse(tasks.SiteOrigin)
	if err != nil {
		return err
	}
	port, err := strconv.Atoi(origin.Port())
	if err != nil {
		return err
	}
	l, err := m.Listen(ctx, port)
	if err != nil {
		return err
	}
	m.serve(l, site)
	return nil
}

// OpenBrowser implements [machine.Site]. It waits for the page to load.
func (m *Machine) OpenBrowser(ctx context.Context, address string) error {
	running := m.blank.Swap(address == machine.BlankPage)
	address = cmp.Or(address, aboutBlank)
	if !running {
		if err := m.launchWithDevTools(ctx, address); err != nil {
			return err
		}
	}
	limit := cmp.Or(m.limit, quickLimit)
	endpoint := devtools.Endpoint{Port: machine.DevToolsPort, Dial: m.Dial}
	var conn *devtools.Conn
	var last error
	ok, err := clock.Poll(ctx, limit, browserTick, func() (bool, error) {
		try, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		conn, last = endpoint.Connect(try)
		return last == nil, nil
	})
	if !ok {
		return fmt.Errorf("the browser did not start: %w", cmp.Or(err, last))
	}
	defer conn.Close()
	// A page that never finishes loading is the agent's to deal with.
	loading, cancel := context.WithTimeout(ctx, loadLimit)
	defer cancel()
	if running && address != aboutBlank {
		if err := replaceBlank(loading, conn, address); err != nil && loading.Err() == nil {
			return fmt.Errorf("showing the first page: %w", err)
		}
	}
	_, _ = clock.Poll(loading, loadLimit, browserTick, func() (bool, error) { return loaded(loading, conn, address), nil })
	return ctx.Err()
}

// launchWithDevTools is launchBrowser for a Chrome that answers on [machine.DevToolsPort]. Chrome
// listens only on loopback, which OSWorld's server cannot reach, so there socat relays, as in its tasks.
func (m *Machine) launchWithDevTools(ctx context.Context, address string) error {
	const flag, inner = "--remote-debugging-port=", 1337
	if m.native || m.system != machine.SystemLinux {
		return m.launchBrowser(ctx, address, fmt.Sprint(flag, machine.DevToolsPort))
	}
	if err := m.launchBrowser(ctx, address, fmt.Sprint(flag, inner)); err != nil {
		return err
	}
	return m.Launch(ctx, machine.Command{Args: []string{"socat", fmt.Sprintf("tcp-listen:%d,fork", machine.DevToolsPort), fmt.Sprint("tcp:localhost:", inner)}})
}

// replaceBlank leaves the only tab as it would be had the browser started with address.
func replaceBlank(ctx context.Context, conn *devtools.Conn, address string) error {
	tabs, err := conn.Tabs(ctx)
	if err != nil || len(tabs) != 1 {
		return cmp.Or(err, fmt.Errorf("the browser has %d tabs", len(tabs)))
	}
	tab, err := conn.Attach(ctx, tabs[0].TargetID)
	if err != nil {
		return err
	}
	// Until now the address bar has had the keyboard's focus.
	if err := devtools.Run(ctx, tab, page.BringToFront, cdp.Empty{}); err != nil {
		return err
	}
	// A page that does not load is shown as an error, as it is from the command line.
	if err := devtools.Run(ctx, tab, page.Navigate, page.NavigateParams{URL: address, TransitionType: page.TransitionTypeAutoToplevel}); err != nil {
		return err
	}
	_, err = clock.Poll(ctx, loadLimit, 5*time.Millisecond, func() (bool, error) {
		history, err := devtools.Call(ctx, tab, page.GetNavigationHistory, cdp.Empty{}) // both fail while the page is replaced
		return err == nil && history.CurrentIndex > 0 && devtools.Run(ctx, tab, page.ResetNavigationHistory, cdp.Empty{}) == nil, nil
	})
	return err
}

// loaded reports whether a tab has finished loading a page of the address's site.
func loaded(ctx context.Context, conn *devtools.Conn, address string) bool {
	const test = `address => location.origin == new URL(address).origin && document.readyState == "complete"`
	tabs, _ := conn.Tabs(ctx) // a tab that is changing pages may fail any of these calls
	return slices.ContainsFunc(tabs, func(tab *target.Info) (done bool) {
		session, err := conn.Attach(ctx, tab.TargetID)
		return err == nil && session.Evaluate(ctx, &done, test, address) == nil && done
	})
}

// launchBrowser shows an address in Chrome, which is started if it is not running.
func (m *Machine) launchBrowser(ctx context.Context, address string, flags ...string) error {
	if strings.HasPrefix(strings.TrimSpace(address), "-") {
		return &machine.Rejected{Reason: fmt.Sprintf("%q is not an address", address)}
	}
	program := "google-chrome"
	if m.system == machine.SystemWindows {
		program = `C:\Program Files\Google\Chrome\Application\chrome.exe`
	}
	return m.Launch(ctx, machine.Command{Args: append(append([]string{program}, flags...), address)})
}
