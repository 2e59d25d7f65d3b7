package osworld

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/agent/pyautogui"
	"bench/osworld/internal/a11y"
	"bench/osworld/internal/wire"
)

const addressTries = 3

// commandLineAddress matches what Chrome can be started with. For an address of its own, it shows a new tab.
var commandLineAddress = regexp.MustCompile(`(?i)^\s*((https?|file)://|about:blank$)`)

func (d *Desktop) open(ctx context.Context, address string) (agent.Effect, error) {
	if strings.TrimSpace(address) == "" || strings.ContainsAny(address, "\r\n\t") {
		return agent.None, agent.Refuse("%q is not an address", address)
	}
	if d.screen != nil && a11y.IsBrowser(d.screen.App) {
		return d.goTo(ctx, address)
	}
	if i := slices.IndexFunc(d.windows, func(w wire.Window) bool { return a11y.IsBrowser(w.App) }); i >= 0 {
		if effect, err := d.activate(ctx, d.windows[i].App); err != nil {
			return effect, err
		}
		return then(d.goTo(ctx, address))
	}
	if commandLineAddress.MatchString(address) {
		return d.startBrowser(ctx, address)
	}
	if effect, err := d.startBrowser(ctx, aboutBlank); err != nil {
		return effect, err
	}
	shown, err := clock.Poll(ctx, loadLimit, 100*time.Millisecond, func() (bool, error) {
		obs, err := d.readBack(ctx, true)
		return err == nil && a11y.AddressBarIn(obs.App) != nil, err
	})
	if err != nil {
		return agent.Possible, err
	} else if !shown {
		return agent.Possible, agent.Refuse("the browser was started, and has shown no address bar in %v", loadLimit)
	}
	return then(d.goTo(ctx, address))
}

func (d *Desktop) startBrowser(ctx context.Context, address string) (agent.Effect, error) {
	agent.Trace(ctx, "# start the browser at "+pyautogui.Literal(address))
	return outcome(d.m.launchBrowser(ctx, address))
}

// goTo enters text in the address bar. Delete removes the bar's own completion,
// which is another address.
func (d *Desktop) goTo(ctx context.Context, text string) (agent.Effect, error) {
	fill := []agent.Action{press(1, "mod", "l"), {Kind: agent.Type, Text: text}, press(1, "delete")}
	if strings.ContainsAny(text, "\r\n\t") {
		return d.input(ctx, append(fill, press(1, "enter"))...)
	}
	// A busy page keeps the first keys, and one that loads resets the bar, so the text is read back first.
	for try := range addressTries {
		if effect, err := d.input(ctx, fill...); err != nil {
			return effect, err
		}
		obs, err := d.readBack(ctx, try > 0)
		if err != nil {
			return agent.Possible, err
		}
		last := try == addressTries-1
		// A browser that is too busy to give its tree may have lost the keys too. Some never give one.
		if (obs.App == nil || len(obs.App.Children) == 0) && !last {
			continue
		}
		// A dialog of the page may also take the keyboard back. Not every tree tells who has it.
		if bar := a11y.AddressBarIn(obs.App); bar == nil || squeeze(bar.Text) == squeeze(text) && (bar.Is(a11y.Focused) || last) {
			return then(d.input(ctx, press(1, "enter")))
		}
	}
	return agent.Possible, agent.Refuse("the address bar did not take the text")
}
