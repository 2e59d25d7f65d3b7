package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"bench/agent"
	"bench/harness/provider"
	"bench/harness/provider/attach"
	"bench/harness/provider/sandbox"
	"bench/osworld"
	"bench/osworld/machine"
)

// A testbed is one desktop, and the ways to drive it.
type testbed struct {
	// ours reaches our server, and theirs the one that it is compared with.
	ours, theirs machine.Ports
	opened       []io.Closer
}

// openTestbed starts a sandbox or, with --against, our server beside the one there.
func openTestbed(ctx context.Context, s settings) (*testbed, error) {
	r, against := &testbed{}, s.against
	boot := func(open func(context.Context, provider.Config) (provider.Booter, error), pace machine.Pace) (machine.Ports, error) {
		booter, err := open(ctx, provider.Config{URL: against, Pace: pace, Progress: io.Discard, CacheDir: os.TempDir()})
		if err != nil {
			return nil, err
		}
		guest, err := booter.Boot(ctx)
		if err == nil {
			r.opened = append(r.opened, guest)
		}
		return guest, err
	}
	var err error
	if against == "" {
		r.ours, err = boot(sandbox.Open, machine.Fast)
		if r.theirs = r.ours; err == nil && s.server != "" {
			r.theirs, err = startStock(ctx, r.ours, s.server)
		}
	} else if r.theirs, err = boot(attach.Open, machine.Official); err == nil {
		r.ours, err = boot(attach.Open, machine.Fast)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// connect returns a client of our server at the fast pace, or of theirs at the official.
func (r *testbed) connect(ctx context.Context, o osworld.Options) (*driver, error) {
	ports := r.ours
	if o.Pace == machine.Official {
		ports = r.theirs
	}
	m, err := osworld.Connect(ctx, ports, o)
	if err != nil {
		return nil, err
	}
	r.opened = append(r.opened, m)
	if o.Pace != machine.Official && !m.Native() {
		return nil, errors.New("our guest server did not start in that machine; bench run --provider attach says why")
	}
	return &driver{Machine: m}, nil
}

func (r *testbed) Close() (err error) {
	for _, c := range slices.Backward(r.opened) {
		err = errors.Join(err, c.Close())
	}
	return err
}

// A driver is a client, and the last screen that it saw.
type driver struct {
	*osworld.Machine
	screen *agent.Screen
}

func (d *driver) observe(ctx context.Context) (err error) {
	d.screen, err = d.Desktop().Observe(ctx, agent.Pixels|agent.Tree)
	return err
}

// step acts and observes, and returns how long that took.
func (d *driver) step(ctx context.Context, a agent.Action) (time.Duration, error) {
	began := time.Now()
	if _, err := d.Desktop().Do(ctx, a); err != nil {
		return 0, err
	}
	err := d.observe(ctx)
	return time.Since(began), err
}

// find returns the last node on the screen that has the role and the name.
func (d *driver) find(role agent.Role, name string) *agent.Node {
	for i, n := range slices.Backward(d.screen.Nodes) {
		if n.Role == role && n.Name == name && !n.Box.Empty() {
			return &d.screen.Nodes[i]
		}
	}
	return nil
}

// await observes until find has a node.
func (d *driver) await(ctx context.Context, role agent.Role, name string) (*agent.Node, error) {
	for began := time.Now(); time.Since(began) < 2*time.Minute; {
		if _, err := d.step(ctx, agent.Action{Kind: agent.Wait}); err != nil {
			return nil, err
		}
		if n := d.find(role, name); n != nil && !d.screen.Busy {
			return n, nil
		}
	}
	return nil, fmt.Errorf("no %s %q appeared in %q", role, name, d.screen.Window)
}
