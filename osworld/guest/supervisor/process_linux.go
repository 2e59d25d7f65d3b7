package supervisor

import (
	"iter"
	"time"

	"golang.org/x/sys/unix"

	"bench/osworld/guest/internal/procs"
	"bench/osworld/machine"
)

// A process is what the supervisor knows of a traced process.
type process struct {
	pid int
	// ids are its ids in the machine's process namespace and in those nested in it.
	ids              []int
	name, executable string
	// parent is the process that started it, even if that has ended. command is the
	// ancestor that the guest server started.
	parent, command *process
	started         time.Time
	// session is set for a program of the desktop itself. agent is set for the agent's
	// code, for what runs in a terminal, and for their descendants.
	session, agent bool
	// service is set once the agent has signaled a helper that setup launched.
	service  bool
	threaded bool

	// senders has the origin of each signal that was sent to it.
	senders map[unix.Signal]origin
	// toldToQuit is when a process of the machine last sent it a signal to end.
	toldToQuit        time.Time
	parentDeathSignal unix.Signal
	crash             crash
	// frozenFor counts the polls since it was stopped, and freeze is that incident.
	frozenFor int
	freeze    *machine.Incident

	threadEnded time.Time
	ended       bool
	// cpu is its processor time at the last poll.
	cpu int
}

// find returns the process of a thread, and registers either if it is new. It returns
// nil for a new thread that is dying or has ended.
func (s *supervisor) find(thread int) *process {
	if p := s.threads[thread]; p != nil {
		return p
	}
	status, ok := procs.ReadStatus(thread)
	if !ok || status.Dying() {
		return nil
	}
	if status.PID != thread {
		p := s.find(status.PID)
		if p == nil {
			return nil
		}
		s.threads[thread] = p
		if !p.threaded { // a renderer has named itself by now
			p.threaded = true
			s.identify(p)
		}
		return p
	}
	parent := s.threads[status.Parent]
	if parent == nil { // it was killed before its child was seen
		parent = s.server
	}
	p := &process{
		pid: thread, ids: status.IDs, name: status.Name, executable: parent.executable, parent: parent, command: parent.command,
		started: time.Now(), session: s.phase == "", agent: parent.agent,
	}
	if parent == s.server {
		p.command, p.agent = p, s.phase == Acting
	}
	for sig, from := range parent.senders {
		// A signal to a group also reaches a child that was forked while it was being sent.
		if from.broadcast && time.Since(from.at) < causeWindow {
			p.note(sig, from)
		}
	}
	s.threads[thread] = p
	return p
}

// identify reads what program p runs.
func (s *supervisor) identify(p *process) {
	now, ok := procs.Find(p.pid)
	if !ok || p == s.server {
		return
	}
	p.name, p.executable = now.Program(), now.Executable()
	p.agent = p.agent || now.InTerminal && s.acted
}

func (s *supervisor) processes() iter.Seq[*process] {
	return func(yield func(*process) bool) {
		for thread, p := range s.threads {
			if thread == p.pid && !yield(p) {
				return
			}
		}
	}
}

// lineage yields p and then its ancestors.
func (p *process) lineage() iter.Seq[*process] {
	return func(yield func(*process) bool) {
		for a := p; a != nil && yield(a); {
			a = a.parent
		}
	}
}

// descends reports whether p or one of its ancestors satisfies is.
func (p *process) descends(is func(*process) bool) bool {
	for a := range p.lineage() {
		if is(a) {
			return true
		}
	}
	return false
}

func (p *process) note(sig unix.Signal, from origin) {
	if p.senders == nil {
		p.senders = map[unix.Signal]origin{}
	}
	p.senders[sig] = from
}

func (p *process) graphical() bool { return !p.ended && procs.Process{PID: p.pid}.Graphical() }

// isService reports whether setup launched p, directly or through a shell, to work without
// a window. Scoring may depend on it, as on the socat in front of DevTools.
func (p *process) isService() bool {
	launched := p.command == p || p.command != nil && p.command == p.parent && p.parent.name == "sh"
	return launched && !p.agent && !p.session && !p.graphical()
}

// exiting reports whether p has ended or is about to.
func (p *process) exiting() bool {
	now, ok := procs.Find(p.pid)
	return p.ended || !ok || now.Exiting
}

// leadsNamespace reports whether p is the first process of a nested process namespace.
func (p *process) leadsNamespace() bool { return len(p.ids) > 1 && p.ids[len(p.ids)-1] == 1 }

// followsParent reports whether the kernel had cause to send sig to p: the end of its
// namespace, or of the thread that started it.
func (p *process) followsParent(sig unix.Signal) bool {
	if p.parent == nil {
		return false
	}
	if sig == p.parentDeathSignal && (p.parent.exiting() || time.Since(p.parent.threadEnded) < causeWindow) {
		return true
	}
	return sig == unix.SIGKILL && p.parent.descends(func(a *process) bool { return a.leadsNamespace() && a.exiting() })
}

func (p *process) incident(what string, cause machine.Cause) machine.Incident {
	return machine.Incident{Program: p.name, What: what, Cause: cause, Fatal: p.session || p.service}
}
