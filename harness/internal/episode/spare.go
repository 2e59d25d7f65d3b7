package episode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bench/agent"
	"bench/harness/needs"
	"bench/harness/provider"
	"bench/osworld/machine"
	"bench/osworld/setup"
	"bench/tasks"
	"bench/tasks/cache"
)

// spareLife is how long a spare may wait. After that, an idle desktop may have locked its
// screen or offered an update.
const spareLife = 10 * time.Minute

// A Stage is how far a machine is taken before its episode. Episodes with equal Stages can
// use each other's spares.
type Stage struct {
	// proxy is the one thing of a task that a provider reads.
	proxy bool
	// browser is set if Chrome is started, on a blank page.
	browser bool
	// setUp is the hash of the task whose setup is done, or "".
	setUp string
}

// StageOf returns the furthest that t's machine may be taken. Time passes between that and the
// episode, so no page of a site is loaded, and only OSWorld's tasks are set up: there a minute
// passes after the setup anyway.
func StageOf(t *tasks.Task, n needs.Needs, offer provider.Offer) Stage {
	s := Stage{proxy: t.Proxy}
	switch {
	case len(t.Bench.Files) > 0:
	case t.Bench.Site != "" || t.Bench.Start != "":
		s.browser = offer.Desktop && len(t.Config) == 0
	case needs.Published(t) && !n.Online(offer) && !slices.Contains(n.Programs, "vlc") &&
		len(n.URLs()) == len(n.Downloads) && setup.CanRunEarly(t.Config):
		s.setUp = t.Hash
	}
	return s
}

// Booted returns the stage of a machine that has only been started, for the same episodes as s.
func (s Stage) Booted() Stage { return Stage{proxy: s.proxy} }

// Shared returns as much of s as other tasks can use.
func (s Stage) Shared() Stage { return Stage{proxy: s.proxy, browser: s.browser} }

// A Spare is a machine that is started before its episode. It writes nothing to a run's folder.
type Spare struct {
	Stage Stage

	cancel context.CancelFunc
	// done is closed once the rest may be read.
	done     chan struct{}
	machine  provider.Machine
	err      error
	readyAt  time.Time
	log      bytes.Buffer
	warnings []string
}

// StartSpare takes a new machine to a stage of c's task, in the background. The caller
// gives it to an episode, or closes it.
func StartSpare(machines provider.Provider, c Config, stage Stage) *Spare {
	ctx, cancel := context.WithTimeout(context.Background(), startLimit+setupLimit)
	s := &Spare{Stage: stage, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		defer cancel()
		_, s.err = recoverPanic(func() (any, error) { return nil, s.prepare(ctx, machines, c) })
		s.readyAt = time.Now().Round(0) // the wall clock goes on while the host sleeps
	}()
	return s
}

func (s *Spare) prepare(ctx context.Context, machines provider.Provider, c Config) error {
	m, err := machines.Start(ctx, c.Task)
	if err != nil {
		return err
	}
	s.machine = m
	if s.Stage == s.Stage.Booted() {
		return nil
	}
	rig, err := c.newRig(ctx, m)
	if err != nil {
		return err
	}
	rig.Log, rig.Fetch = &s.log, cache.New(c.Machine.CacheDir, &s.log).Fetch
	rig.Warn = func(text string) { s.warnings = append(s.warnings, text) }
	senses := agent.Pixels | agent.Tree
	if s.Stage.browser {
		senses = agent.Tree // the first page will replace the pixels
		err = rig.Machine.Site.OpenBrowser(ctx, machine.BlankPage)
	} else {
		err = setup.Run(ctx, rig, c.Task.Config)
	}
	if err != nil {
		return err
	}
	// A program is slowest to give its first tree.
	_, err = m.Desktop().Observe(ctx, senses)
	return err
}

// Expired reports whether the spare has waited too long to be used.
func (s *Spare) Expired() bool {
	select {
	case <-s.done:
		return time.Since(s.readyAt) > spareLife
	default:
		return false
	}
}

// check waits until the spare is ready, and returns why it is not as good as a new machine.
func (s *Spare) check(ctx context.Context) error {
	select {
	case <-s.done:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if s.err != nil {
		return s.err
	}
	if s.Expired() {
		return fmt.Errorf("it has waited for over %v", spareLife)
	}
	ctx, cancel := context.WithTimeout(ctx, monitorLimit)
	defer cancel()
	if monitor := s.machine.Abilities().Monitor; monitor != nil {
		incidents, err := monitor.Incidents(ctx)
		for _, incident := range incidents {
			err = errors.Join(err, fmt.Errorf("%s %s", incident.Program, incident.What))
		}
		return err
	}
	_, err := s.machine.Desktop().Observe(ctx, 0)
	return err
}

// Close ends a spare that no episode has taken.
func (s *Spare) Close() error {
	s.cancel()
	return closeInTime(func() error {
		if <-s.done; s.machine == nil {
			return nil
		}
		return s.machine.Close()
	})
}

// adopt makes a spare the episode's machine. One that has failed is ended instead, so that what
// is on the row happened in the episode's own time.
func (e *Episode) adopt(ctx context.Context, s *Spare) {
	if err := s.check(ctx); err != nil {
		fmt.Fprintln(e.log, "the spare machine is not used:", errors.Join(err, s.Close()))
		return
	}
	e.machine, e.stage = s.machine, s.Stage
	fmt.Fprintf(e.log, "the machine is a spare, and was ready %.1f s ago\n%s", time.Since(s.readyAt).Seconds(), &s.log)
	for _, warning := range s.warnings {
		e.warn(warning)
	}
}
