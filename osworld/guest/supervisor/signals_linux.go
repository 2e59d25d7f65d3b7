package supervisor

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"bench/osworld/guest/internal/procs"
	"bench/osworld/machine"
)

var (
	quitSignals     = []unix.Signal{unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT}
	stopSignals     = []unix.Signal{unix.SIGSTOP, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU}
	harmlessSignals = []unix.Signal{unix.SIGCHLD, unix.SIGCONT, unix.SIGURG, unix.SIGWINCH}
)

// causeWindow is how long after one event another may be its consequence.
const causeWindow = 2 * time.Second

// An origin is where a signal came from. Every signal that a traced process sends is
// seen, so one that has no origin came from the kernel or from outside the machine.
type origin struct {
	// cause is empty for a signal that is part of normal work.
	cause machine.Cause
	// phrase completes "was killed by SIGTERM".
	phrase string
	// broadcast is set for a signal to a group of processes.
	broadcast bool
	at        time.Time
}

var (
	outside   = origin{cause: machine.ByRig, phrase: "from outside the machine"}
	fromAgent = origin{cause: machine.ByAgent, phrase: "from the agent"}
)

// signalSent notes the origin of a signal that is about to be sent.
func (s *supervisor) signalSent(sender *process, targets []*process, sig unix.Signal, broadcast bool) {
	if slices.Contains(harmlessSignals, sig) {
		return
	}
	s.identify(sender) // a shell may have been in its terminal since before the agent's turn
	for _, p := range targets {
		// Chrome kills a renderer that it finds dead, which must not hide the real cause.
		if status, _ := procs.ReadStatus(p.pid); status.Dying() {
			continue
		}
		from := s.classify(sender, p)
		from.broadcast, from.at = broadcast, time.Now()
		p.note(sig, from)
		p.service = from.cause == machine.ByAgent && p.isService()
		if sig == unix.SIGKILL || slices.Contains(quitSignals, sig) || from.cause != "" && slices.Contains(crashSignals, sig) {
			p.toldToQuit = from.at
		}
	}
}

// classify decides who answers for a signal from sender to target.
func (s *supervisor) classify(sender, target *process) origin {
	switch {
	case target.descends(func(a *process) bool { return a == sender }), sender.command == target.command && !sender.agent:
		return origin{} // a program manages its own processes, as Chrome does its renderers
	case sender.agent, s.acted && sender.descends((*process).graphical):
		return fromAgent
	case s.phase != Harness && sender.command != nil && sender.command.started.Before(s.turnBegan):
		return origin{cause: machine.ByRig, phrase: "from a process that setup left running"}
	}
	return origin{} // setup and postconfig end programs on purpose
}

// signalDelivered handles a signal that p is about to receive.
func (s *supervisor) signalDelivered(p *process, sig unix.Signal, info signalInfo) {
	const sentByKill, sentByQueue, sentToThread = 0, -1, -6 // values of si_code
	from, known := p.senders[sig]
	sent := info.code == sentByKill || info.code == sentByQueue || info.code == sentToThread
	switch {
	case sent && !known && s.isForeign(p, int(info.sender)) && !p.followsParent(sig):
		s.signalFromOutside(p, sig)
	case slices.Contains(crashSignals, sig) && (!sent || from.cause == ""):
		s.crashing(p, sig, !sent)
	}
}

// isForeign reports whether the sender that p sees for a signal is not a traced process.
// The kernel names p itself as the sender of SIGPIPE, and gives 0 for one that p cannot see.
func (s *supervisor) isForeign(p *process, sender int) bool {
	return sender == 0 || len(p.ids) == 1 && s.threads[sender] == nil
}

// signalAwaited handles a signal that p took with sigwait, as VLC does.
func (s *supervisor) signalAwaited(p *process, sig unix.Signal) {
	_, known := p.senders[sig]
	fromTerminal := p.agent && sig != unix.SIGTERM
	if slices.Contains(quitSignals, sig) && !known && !fromTerminal && !p.followsParent(sig) {
		s.signalFromOutside(p, sig)
	}
}

// signalFromOutside records the signal at once, since a program may catch it and then
// exit with the status 0, or stay to show a dialog.
func (s *supervisor) signalFromOutside(p *process, sig unix.Signal) {
	s.identify(p)
	if slices.Contains(stopSignals, sig) {
		p.note(sig, outside) // for frozen
		return
	}
	p.toldToQuit = time.Now()
	s.record(p.incident(killedBy(sig, outside), machine.ByRig))
}

func killedBy(sig unix.Signal, from origin) string {
	return fmt.Sprintf("was killed by %s %s", signalName(sig), from.phrase)
}

// processEnded records the end of p, if that is an incident.
func (s *supervisor) processEnded(p *process, status unix.WaitStatus) {
	sig := status.Signal() // -1 after an exit
	from, known := p.senders[sig]
	if !status.Signaled() { // it may have caught a signal and quit
		sig, from, known = p.lastSignal()
	}
	switch {
	case p.crash.cause != "" && status != 0 && time.Since(p.crash.at) < crashWindow:
		s.record(p.incident(p.crash.what, p.crash.cause))
	case known && from.cause == machine.ByAgent && p.agent:
		// The agent ended a process of its own.
	case known && from.cause != "":
		s.record(p.incident(killedBy(sig, from), from.cause))
	case status.Signal() == unix.SIGKILL && !known && !p.followsParent(sig):
		s.killedUnseen(p)
	case p.session && p != s.server && s.phase != "" && time.Since(s.sessionExit.At) > causeWindow:
		s.sessionExit = p.incident(Describe(status), machine.ByRig)
		s.sessionExit.At = time.Now()
		if s.acted && status == 0 { // as after openbox --exit
			s.sessionExit.Cause = machine.ByAgent
		}
	}
}

// lastSignal returns the signal with which p was recently told to quit, if any.
func (p *process) lastSignal() (unix.Signal, origin, bool) {
	for sig, from := range p.senders {
		if from.at.Equal(p.toldToQuit) && time.Since(from.at) < crashWindow {
			return sig, from, true
		}
	}
	return 0, origin{}, false
}

// killedUnseen records a SIGKILL that no traced process sent.
func (s *supervisor) killedUnseen(p *process) {
	switch {
	case procs.OutOfMemoryKills() > s.usage.kernelKills:
		cause := machine.ByRig
		if p.agent { // it may have grown since the last poll
			cause = machine.Ambiguous
		}
		s.record(p.incident(KilledByKernel, s.memoryCause(cause)))
	case s.tracing:
		s.record(p.incident(killedBy(unix.SIGKILL, outside), machine.ByRig))
	}
}

// catchUp waits briefly for the processes that are dying, so that an answer includes them.
func (s *supervisor) catchUp() {
	for deadline := time.Now().Add(causeWindow); s.anyDying() && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	s.check()
}

func (s *supervisor) anyDying() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for p := range s.processes() {
		if status, ok := procs.ReadStatus(p.pid); !ok || status.Dying() {
			return true
		}
	}
	return false
}
