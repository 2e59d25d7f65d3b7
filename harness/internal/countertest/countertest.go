// Package countertest provides simulated machines for testing the harness's clients. Each
// shows a counter, and buttons that add to it, break the machine or crash a program.
package countertest

import (
	"context"
	"errors"
	"fmt"
	"image"
	"runtime"
	"strconv"
	"sync/atomic"

	"bench/agent"
	"bench/agent/desktoptest"
	"bench/harness"
	"bench/harness/provider"
	"bench/harness/provider/catalog"
	"bench/osworld/machine"
	"bench/tasks"
)

// Task returns the JSON of a task that passes if the counter ends at n, with more keys under "bench".
func Task(n int, bench string) string {
	return fmt.Sprintf(`{"id": "count-%d", "instruction": "Count to %[1]d", "bench": {%s}, "evaluator": {"func": "exact_match",
		"result": {"type": "vm_command_line", "command": ["count"]}, "expected": {"type": "rule", "rules": {"expected": "%[1]d"}}}}`, n, bench)
}

// A Provider starts counters. Its zero value works.
type Provider struct {
	// Running counts the machines that are up, and Most is the highest that it has been.
	Running, Most atomic.Int64
	// Started counts all that there have been.
	Started atomic.Int64
	// Freed counts those that the garbage collector has taken.
	Freed atomic.Int64
	// Capacity is that of the offer.
	Capacity provider.Capacity
	// Own makes the machines stand for the user's computer.
	Own bool
	// OnStart, if set, is called before a machine starts, and may prevent that.
	OnStart func(context.Context) error
	// OnLaunch, if set, is called when a machine launches a program.
	OnLaunch func(context.Context)
	// OnClose, if set, is called before a machine ends, which it then does with no warning.
	OnClose func()
	// Crashed, if set, says whether a machine has an incident from its start, which has that context.
	Crashed func(context.Context) bool
}

// Use makes p the provider of o under the returned context.
func (p *Provider) Use(ctx context.Context, o *harness.Options) context.Context {
	o.Provider, o.OCR, o.Act = "counter", "off", true
	return catalog.WithSubstitute(ctx, o.Provider, provider.Kind{
		Offer: func(context.Context, provider.Config) (provider.Offer, error) {
			return provider.Offer{
				Abilities: []machine.Ability{machine.CanCommands}, System: machine.SystemLinux, Desktop: true, Own: p.Own, Capacity: p.Capacity,
			}, nil
		},
		Open: func(context.Context, provider.Config) (provider.Provider, error) { return p, nil },
	})
}

// Start implements [provider.Provider].
func (p *Provider) Start(ctx context.Context, _ *tasks.Task) (provider.Machine, error) {
	if p.OnStart != nil {
		if err := p.OnStart(ctx); err != nil {
			return nil, err
		}
	}
	now := p.Running.Add(1)
	for most := p.Most.Load(); now > most && !p.Most.CompareAndSwap(most, now); {
		most = p.Most.Load()
	}
	c := &counter{provider: p}
	runtime.AddCleanup(c, func(n int64) { p.Freed.Add(n) }, 1)
	c.sim = &desktoptest.Sim{App: "Counter", Cannot: []agent.Kind{agent.Code}}
	c.sim.Widgets = []*desktoptest.Widget{
		desktoptest.NewWidget(agent.RoleButton, "Add").Does(func() { c.count++ }),
		desktoptest.NewWidget(agent.RoleButton, "Break").Does(func() { c.broken = true }),
		desktoptest.NewWidget(agent.RoleButton, "Crash").Does(c.crash),
	}
	if p.Started.Add(1); p.Crashed != nil && p.Crashed(ctx) {
		c.crash()
	}
	return c, nil
}

// Close implements [provider.Provider].
func (p *Provider) Close() error { return nil }

type counter struct {
	provider  *Provider
	sim       *desktoptest.Sim
	count     int
	broken    bool
	incidents []machine.Incident
	closed    atomic.Bool
}

func (c *counter) crash() {
	c.incidents = []machine.Incident{{Program: "counter", What: "was killed", Cause: machine.ByRig}}
}

// picture is shared, so that it is encoded once.
var picture = agent.NewPicture(image.NewRGBA(image.Rect(0, 0, 1280, 720)))

func (c *counter) Observe(ctx context.Context, want agent.Senses) (*agent.Screen, error) {
	if c.broken {
		return nil, errors.New("the display is gone")
	}
	s, err := c.sim.Observe(ctx, want&^agent.Pixels)
	if err == nil && want&agent.Pixels != 0 {
		s.Picture = picture
	}
	return s, err
}

func (c *counter) Do(ctx context.Context, a agent.Action) (agent.Effect, error) {
	return c.sim.Do(ctx, a)
}

func (c *counter) Exec(context.Context, machine.Command) (machine.Output, error) {
	return machine.Output{Stdout: strconv.Itoa(c.count)}, nil
}

// Launch adds the command's last argument, if that is a number.
func (c *counter) Launch(ctx context.Context, command machine.Command) error {
	if c.provider.OnLaunch != nil {
		c.provider.OnLaunch(ctx)
	}
	if len(command.Args) > 0 {
		n, _ := strconv.Atoi(command.Args[len(command.Args)-1])
		c.count += n
	}
	return nil
}

func (c *counter) Incidents(context.Context) ([]machine.Incident, error) { return c.incidents, nil }

func (c *counter) Desktop() agent.Desktop { return c }

func (c *counter) Abilities() machine.Abilities { return machine.Abilities{Commands: c, Monitor: c} }

func (c *counter) Describe() provider.Description {
	return provider.Description{ClosesSilently: c.provider.OnClose != nil}
}

func (c *counter) Close() error {
	if c.closed.Swap(true) {
		return nil
	}
	if c.provider.OnClose != nil {
		c.provider.OnClose()
	}
	c.provider.Running.Add(-1)
	return nil
}
