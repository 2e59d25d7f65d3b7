//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A fault is an action on a target.
type fault struct {
	action action
	target target
	weight int
	// endsRun marks a fault after which bench may stop without the remaining rows.
	endsRun bool
}

func (f fault) name() string { return f.target.name + ": " + f.action.name }

// faults is the table of faults. One that bench notices only at a deadline costs minutes,
// and has a low weight.
var faults = []fault{
	{kill, application, 16, false},
	{pause, application, 5, false},
	{freeze, application, 2, false},
	{starve, application, 6, false},

	{kill, renderer, 12, false},
	{pause, renderer, 4, false},
	{freeze, renderer, 2, false},
	{starve, renderer, 6, false},

	{kill, xServer, 4, false},
	{pause, xServer, 3, false},
	{freeze, xServer, 1, false},
	{starve, xServer, 2, false},

	{kill, windowManager, 4, false},
	{pause, windowManager, 3, false},
	{freeze, windowManager, 1, false},

	{kill, guestServer, 4, false},
	{pause, guestServer, 3, false},
	{freeze, guestServer, 1, false},
	{starve, guestServer, 2, false},
	{cut, guestServer, 6, false},

	{kill, bubblewrap, 3, false},
	{killContainer, wholeContainer, 8, false},
	{pauseContainer, wholeContainer, 6, false},
	{freezeContainer, wholeContainer, 2, false},
	{starveContainer, wholeContainer, 6, false},

	{cut, benchItself, 8, false},
	{pause, benchItself, 3, false},
	{suspend, benchItself, 1, false},
	{interrupt, benchItself, 4, true},
	{killBench, benchItself, 4, true},

	{fill, runDisk, 3, true},
	{fillBriefly, runDisk, 3, true},
	{fill, tempDisk, 3, true},
	{fillHome, homeDisk, 4, false},
}

func faultNamed(name string) fault {
	return faults[slices.IndexFunc(faults, func(f fault) bool { return f.name() == name })]
}

// An action is one way to harm a target.
type action struct {
	name string
	// deliver fails if the target is absent. It is then tried again, until the episode ends.
	deliver func(ctx context.Context, w *worker, t target, e episode) (delivery, error)
}

// A delivery is a fault that has reached its target.
type delivery struct {
	detail string
	// undo ends a temporary fault after length. It is nil for a lasting one.
	undo   func() error
	length time.Duration
}

var (
	kill      = send("kill", unix.SIGKILL, unix.SIGKILL, unix.SIGSEGV, unix.SIGABRT, unix.SIGBUS, unix.SIGTERM)
	killBench = send("kill", unix.SIGKILL)
	interrupt = send("interrupt", unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	freeze    = send("freeze", unix.SIGSTOP)

	pause = onProcess("pause", func(p process, e episode) (delivery, error) { return stopFor(p, e.Length) })
	// suspend outlasts the agent's time limit.
	suspend = onProcess("suspend", func(p process, e episode) (delivery, error) { return stopFor(p, agentTimeout+e.Length) })

	// starve makes the process's next allocation fail, and uses no memory itself.
	starve = onProcess("starve", func(p process, _ episode) (delivery, error) {
		return delivery{detail: "limited the data of " + p.String()}, p.limitData()
	})
	cut = onProcess("cut", func(p process, e episode) (delivery, error) {
		socket, err := p.cutConnection(e.Choice)
		return delivery{detail: fmt.Sprintf("shut down %s of %s", socket, p)}, err
	})

	fill = action{"fill", func(_ context.Context, w *worker, t target, _ episode) (delivery, error) {
		return delivery{detail: "filled " + w.disk(t)}, fillDisk(w.disk(t))
	}}
	fillBriefly = action{"fill briefly", func(_ context.Context, w *worker, t target, e episode) (delivery, error) {
		undo := func() error { return emptyDisk(w.disk(t)) }
		return delivery{"filled " + w.disk(t), undo, e.Length / 4}, fillDisk(w.disk(t))
	}}
	fillHome = onProcess("fill", func(p process, _ episode) (delivery, error) {
		home := fmt.Sprintf("/proc/%d/root/home/user", p.pid)
		return delivery{detail: "filled " + home}, fillDisk(home)
	})
)

var errNoTarget = errors.New("the target is not running")

// pick returns the item that a random number stands for.
func pick[T any](items []T, choice uint64) T { return items[choice%uint64(len(items))] }

// onProcess returns an action on one of the run's processes that match the target.
func onProcess(name string, do func(process, episode) (delivery, error)) action {
	return action{name, func(ctx context.Context, w *worker, t target, e episode) (delivery, error) {
		all, err := w.processes(ctx)
		if err != nil {
			return delivery{}, err
		}
		candidates := filter(all, func(p process) bool { return t.matches(w, p) })
		if len(candidates) == 0 {
			return delivery{}, errNoTarget
		}
		return do(pick(candidates, e.Choice>>32), e)
	}}
}

// send returns an action that sends one of the signals.
func send(name string, signals ...syscall.Signal) action {
	return onProcess(name, func(p process, e episode) (delivery, error) {
		signal := pick(signals, e.Choice)
		return delivery{detail: fmt.Sprintf("sent %s to %s", unix.SignalName(signal), p)}, p.signal(signal)
	})
}

func stopFor(p process, length time.Duration) (delivery, error) {
	undo := func() error { return p.signal(unix.SIGCONT) }
	return delivery{"stopped " + p.String(), undo, length}, p.signal(unix.SIGSTOP)
}
