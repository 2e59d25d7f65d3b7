package setup

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/target"
	"golang.org/x/net/publicsuffix"

	"bench/agent/clock"
	"bench/agent/devtools"
	"bench/osworld/internal/browse"
	"bench/osworld/internal/shell"
	"bench/osworld/machine"
)

// inBrowser makes a step that is handed the browser's tabs, once it has any, and
// that loads the given number of pages.
func inBrowser(needs machine.Needs, loads int, run func(context.Context, *machine.Rig, *devtools.Conn, []*target.Info) error) step {
	limit := browse.StartLimit + defaultLimit + time.Duration(loads)*browse.LoadLimit
	return step{needs: needs, limit: limit, run: func(ctx context.Context, r *machine.Rig) error {
		conn, err := browse.Connect(ctx, r, browse.StartLimit)
		if err != nil {
			return err
		}
		defer conn.Close()
		var tabs []*target.Info
		found, err := clock.Poll(ctx, browse.StartLimit, 50*time.Millisecond, func() (bool, error) {
			tabs, err = conn.Tabs(ctx)
			return len(tabs) > 0, err
		})
		if err == nil && !found {
			err = errors.New("the browser has opened no tab")
		}
		if err != nil {
			return err
		}
		return run(ctx, r, conn, tabs)
	}}
}

// openTabs opens a tab for each URL, in place of the one that the browser started with.
func openTabs(p struct {
	URLs []string `json:"urls_to_open" param:"required"`
}) (step, error) {
	needs := can(machine.CanPorts)
	needs.Web = slices.ContainsFunc(p.URLs, shell.OnWeb)
	return inBrowser(needs, len(p.URLs), func(ctx context.Context, r *machine.Rig, conn *devtools.Conn, before []*target.Info) error {
		for i, address := range p.URLs {
			tab, err := browse.NewTab(ctx, conn)
			if err == nil {
				err = tab.Load(ctx, address)
			}
			if browse.PageFailed(err) {
				warn(r, "%v", err)
			} else if err != nil {
				return err
			}
			if i == 0 {
				if err := conn.CloseTab(ctx, before[0].TargetID); err != nil {
					return err
				}
			}
		}
		return nil
	}), nil
}

func closeTabs(p struct {
	URLs []string `json:"urls_to_close" param:"required"`
}) (step, error) {
	return inBrowser(can(machine.CanPorts), 0, func(ctx context.Context, r *machine.Rig, conn *devtools.Conn, tabs []*target.Info) error {
		if r.Pace == machine.Official {
			if err := clock.Sleep(ctx, 5*time.Second); err != nil {
				return err
			}
		}
		for _, address := range p.URLs {
			i := slices.IndexFunc(tabs, func(tab *target.Info) bool { return normalizeURL(tab.URL) == normalizeURL(address) })
			if i < 0 {
				warn(r, "no tab shows %q, so none was closed", address)
				continue
			}
			if err := conn.CloseTab(ctx, tabs[i].TargetID); err != nil {
				return err
			}
			tabs = slices.Delete(tabs, i, i+1)
		}
		return nil
	}), nil
}

// normalizeURL drops from a URL what a site may change in sending a visitor to its
// edition for a country: "www.", the public suffix, and a path of just "/".
func normalizeURL(address string) string {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	u.Host = strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.")
	if suffix, listed := publicsuffix.PublicSuffix(u.Host); listed {
		u.Host = strings.TrimSuffix(u.Host, suffix)
	}
	if u.Path == "/" {
		u.Path = ""
	}
	return u.String()
}
