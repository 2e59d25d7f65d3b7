package osworld

import (
	"context"
	"time"

	"bench/agent"
	"bench/agent/pyautogui"
	"bench/osworld/machine"
)

// overviewOpens is allowed for GNOME Shell to show its overview, and then its results.
const overviewOpens = time.Second

// launch starts an installed application: as a person would where GNOME Shell runs, and
// otherwise from its desktop entry.
func (d *Desktop) launch(ctx context.Context, name string) (agent.Effect, error) {
	l, err := d.findLauncher(ctx)
	if err != nil {
		return agent.None, err
	}
	app := l.find(name)
	if app == nil {
		return agent.None, agent.Refuse("%q is not installed", name)
	}
	if l.shell {
		pause := agent.Action{Kind: agent.Wait, Duration: overviewOpens}
		return d.input(ctx, press(1, "super"), pause, agent.Action{Kind: agent.Type, Text: app.name}, pause, press(1, "enter"))
	}
	agent.Trace(ctx, "# start "+pyautogui.Literal(app.name))
	args := []string{"gio", "launch", app.entry}
	for _, name := range d.withheld {
		args = append([]string{"env", "-u", name}, args...)
	}
	// This is no action of OSWorld's, so at the official pace too it waits for the window.
	route := launchRoute
	if d.m.native {
		route += waitQuery
	}
	return outcome(d.m.launch(ctx, route, machine.Command{Args: args}))
}
