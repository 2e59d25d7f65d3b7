package browser

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"golang.org/x/sys/unix"

	"bench/agent/clock"
	"bench/agent/devtools"
	"bench/osworld/machine"
)

const (
	// scanInterval is how often the browser's processes are listed.
	scanInterval = 250 * time.Millisecond
	// maxStoppedScans is how many scans in a row, 20 s of them, may find a stopped process.
	// Then the browser is killed, which ends every wait for it.
	maxStoppedScans = 80
	// pingInterval is how often the page is checked for a hang.
	pingInterval = time.Second
	// pingLimit is how long the browser or its page may take to answer.
	pingLimit = 4 * time.Second
)

// A monitor is the [machine.Monitor] of one browser.
//
// Nearly every incident is the rig's, since the Desktop gives an agent no way to end a
// process: it opens only web addresses, and the browser outlives its last tab.
type monitor struct {
	m        *browserMachine
	cancel   context.CancelFunc
	wg       sync.WaitGroup
	oomKills int // the kernel's count at the start
	// finalPingLimit is the pingLimit of Incidents.
	finalPingLimit time.Duration

	scanMu       sync.Mutex
	services     map[int]string // their names, by PID
	browser      member         // at the latest scan
	stoppedScans int

	mu        sync.Mutex
	incidents []machine.Incident
}

// startMonitor watches the browser of m until [monitor.stop].
func startMonitor(ctx context.Context, m *browserMachine) (*monitor, error) {
	mon := &monitor{m: m, services: map[int]string{}, oomKills: oomKills(), finalPingLimit: pingLimit}
	if err := mon.followEvents(ctx); err != nil {
		return nil, err
	}
	if err := mon.scan(); err != nil {
		return nil, err
	}
	ctx, mon.cancel = context.WithCancel(context.WithoutCancel(ctx))
	mon.every(ctx, scanInterval, func() { _ = mon.scan() }) // Incidents reports a failure that lasts
	mon.every(ctx, pingInterval, func() {
		// A page that recovers may only have been busy with what the agent asked of it.
		if m.desktop.PageHangs(ctx, pingLimit) && !slices.ContainsFunc(mon.list(), byRig) {
			mon.add(machine.Incident{Program: rendererName, What: fmt.Sprintf("gave no answer for %v", pingLimit), Cause: machine.Ambiguous})
		}
	})
	return mon, nil
}

func (mon *monitor) every(ctx context.Context, interval time.Duration, check func()) {
	mon.wg.Go(func() {
		for clock.Sleep(ctx, interval) == nil {
			check()
		}
	})
}

func (mon *monitor) stop() {
	mon.cancel()
	mon.wg.Wait()
}

// Incidents implements [machine.Monitor]. It first checks that the browser and its
// page answer, so a hang that outlasts the agent's time is the rig's.
func (mon *monitor) Incidents(ctx context.Context) ([]machine.Incident, error) {
	err := mon.scan()
	if !slices.ContainsFunc(mon.list(), byRig) {
		err = errors.Join(err, mon.ping(ctx))
	}
	return mon.list(), err
}

func byRig(i machine.Incident) bool { return i.Cause == machine.ByRig }

func (mon *monitor) list() []machine.Incident {
	mon.mu.Lock()
	defer mon.mu.Unlock()
	return slices.Clone(mon.incidents)
}

// add records an incident, unless it repeats one or follows from a fatal one.
func (mon *monitor) add(i machine.Incident) {
	mon.mu.Lock()
	defer mon.mu.Unlock()
	covers := func(old machine.Incident) bool { return old.Fatal || old.Program == i.Program && old.What == i.What }
	if !slices.ContainsFunc(mon.incidents, covers) {
		i.At = time.Now()
		mon.incidents = append(mon.incidents, i)
	}
}

func (mon *monitor) addFault(program, what string) {
	mon.add(machine.Incident{Program: program, What: what, Cause: machine.ByRig})
}

func (mon *monitor) addFatal(program, what string) {
	mon.add(machine.Incident{Program: program, What: what, Cause: machine.ByRig, Fatal: true})
}

// ping records a browser or a page that does not answer.
func (mon *monitor) ping(ctx context.Context) error {
	limit := mon.finalPingLimit
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)*3/4)
	}
	pageHangs := make(chan bool, 1)
	go func() { pageHangs <- mon.m.desktop.PageHangs(ctx, limit) }()
	// The reply also follows the events of any tab that has crashed.
	err := devtools.Run(ctx, mon.m.conn.Browser().WithTimeout(limit), browser.GetVersion, cdp.Empty{})
	hangs := <-pageHangs
	if err != nil || hangs {
		// A process that stopped or died during the ping explains it better.
		if scanErr := mon.scan(); scanErr == nil && slices.ContainsFunc(mon.list(), byRig) {
			return nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("checking that Chrome answers: %w", ctx.Err())
	case errors.Is(err, devtools.ErrTimeout):
		mon.addFault(chromeName, "stopped answering")
	case err != nil:
		mon.recordDisconnect(ctx, limit)
	case hangs:
		mon.addFault(rendererName, "stopped answering: the page hangs")
	}
	return nil
}

// recordDisconnect records why the DevTools connection has ended. It closes a moment
// before the exit status of a dead browser is known.
func (mon *monitor) recordDisconnect(ctx context.Context, limit time.Duration) {
	select {
	case <-mon.m.process.child.Ended():
		mon.recordExit()
		return
	case <-time.After(limit):
	case <-ctx.Done():
	}
	mon.addFatal(chromeName, "lost its DevTools connection")
}

func (mon *monitor) recordExit() {
	exit, _ := mon.m.process.child.Stop() // Close reports the error
	switch {
	case exit.Signal != 0:
		mon.addFatal(chromeName, mon.killedBy(exit.Signal))
	case exit.Code == 0:
		mon.addFatal(chromeName, "quit, as it does on SIGTERM")
	default:
		mon.addFatal(chromeName, fmt.Sprintf("ended (%s)", exit.Status))
	}
}

func (mon *monitor) killedBy(signal syscall.Signal) string {
	what := "was killed by " + unix.SignalName(signal)
	if signal == syscall.SIGKILL && oomKills() > mon.oomKills {
		what += ", and the host has run out of memory"
	}
	return what
}

// scan records the processes that have ended or are stopped.
func (mon *monitor) scan() error {
	mon.scanMu.Lock()
	defer mon.scanMu.Unlock()
	if mon.m.process.exited() {
		mon.recordExit()
		return nil
	}
	pid := mon.m.process.child.PID
	members, err := listGroup(pid)
	if err != nil {
		return fmt.Errorf("listing Chrome's processes: %w", err)
	}
	index := func(pid int) int { return slices.IndexFunc(members, func(m member) bool { return m.pid == pid }) }
	i := index(pid)
	if i < 0 {
		return nil // the exit status, which is about to arrive, explains the rest
	}
	// A browser that is quitting closes its tabs, and may live on once the Desktop opens a blank one.
	if signal := quitSignal(mon.browser, members[i]); signal != 0 {
		mon.addFault(chromeName, "was told to quit by "+unix.SignalName(signal))
	}
	mon.browser = members[i]
	for pid, name := range mon.services {
		if index(pid) < 0 {
			mon.addFault(name, "was killed or crashed")
			delete(mon.services, pid)
		}
	}
	maps.Copy(mon.services, services(members, pid))
	mon.recordStopped(members, pid)
	return nil
}

func (mon *monitor) recordStopped(members []member, browserPID int) {
	i := slices.IndexFunc(members, func(m member) bool { return m.stopped })
	if i < 0 {
		mon.stoppedScans = 0
		return
	}
	name := members[i].name(browserPID)
	mon.addFault(name, "was frozen by SIGSTOP")
	mon.stoppedScans++
	if mon.stoppedScans == maxStoppedScans {
		mon.addFatal(name, "stayed frozen, so the browser was shut down")
		_, _ = mon.m.process.child.Stop() // Close reports the error
	}
}
