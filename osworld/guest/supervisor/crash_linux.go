package supervisor

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"bench/osworld/guest/internal/procs"
	"bench/osworld/guest/internal/x11"
	"bench/osworld/machine"
)

// crashWindow is how long a program may take to end after a fault or a signal to quit.
const crashWindow = time.Minute

// A crash is a fault of a process. It is an incident only if the process then fails,
// since virtual machines and sandboxes cause faults on purpose.
type crash struct {
	what string
	// cause is empty for a crash that does not concern the episode.
	cause machine.Cause
	at    time.Time
}

// crashing handles a fault while the process is stopped at it, and still has its windows.
func (s *supervisor) crashing(p *process, sig unix.Signal, byKernel bool) {
	status, _ := procs.ReadStatus(p.pid)
	caught := status.Catches(sig)
	if sig == unix.SIGSYS && caught { // Chrome's sandbox handles system calls this way
		return
	}
	if time.Since(p.crash.at) > causeWindow {
		s.identify(p)
		p.crash = crash{what: "crashed with " + signalName(sig), cause: s.crashCause(p), at: time.Now()}
	}
	// The kernel does not let a fault end a traced first process of a namespace, such as
	// a renderer. It would repeat the fault forever.
	if byKernel && !caught && p.leadsNamespace() {
		s.kill(p)
	}
}

// failing handles an exit with a failure. That is a crash if the process leaves a window
// of its own open, as after an exception that it did not handle.
func (s *supervisor) failing(p *process, status int) {
	if p.agent || p.session || p.crash.cause != "" || p.parent.executable == p.executable || !p.graphical() || !s.hasWindow(p) {
		return
	}
	p.crash = crash{what: fmt.Sprintf("exited with status %d while its window was open", status), cause: s.crashCause(p), at: time.Now()}
}

// kill ends p without a further incident.
func (s *supervisor) kill(p *process) {
	p.note(unix.SIGKILL, origin{})
	p.toldToQuit = time.Now()
	_ = unix.Kill(p.pid, unix.SIGKILL) // it may have ended
}

// crashCause decides who answers for a fault in p.
func (s *supervisor) crashCause(p *process) machine.Cause {
	quitting := func(a *process) bool {
		if a.exiting() {
			return a != p && a.executable == p.executable && a.threaded
		}
		return time.Since(a.toldToQuit) < crashWindow
	}
	if p.descends(quitting) {
		return "" // what ended the program is the incident, if there is one
	}
	visible := p.session || s.hasWindow(p)
	switch {
	case !visible && (p.agent || !p.graphical()):
		return ""
	case p.agent || s.hasIncident(isByAgent):
		return machine.Ambiguous
	case visible || !s.acted && p.command == p:
		return machine.ByRig
	}
	// A helper crashed, or a program did on its way out after its last window was closed.
	return machine.Ambiguous
}

// hasWindow reports whether p, or the program of which it is a part, has a window. It
// takes an X server that does not answer for a yes, as p may have grabbed it.
func (s *supervisor) hasWindow(p *process) bool {
	answer := make(chan []x11.Window, 1)
	go func() {
		d, err := x11.Open()
		if err != nil {
			answer <- nil
			return
		}
		defer d.Close()
		answer <- d.Windows()
	}()
	select {
	case windows := <-answer:
		return p.descends(func(a *process) bool {
			return a.executable == p.executable && slices.ContainsFunc(windows, func(w x11.Window) bool { return w.PID == a.pid })
		})
	case <-time.After(causeWindow):
		return true
	}
}
