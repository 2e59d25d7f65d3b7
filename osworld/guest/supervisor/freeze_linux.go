package supervisor

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"bench/osworld/machine"
)

const (
	// freezeLimit is how long a program may stay frozen. It is counted in polls, so that
	// a suspended host uses none of it.
	freezeLimit = 15 * time.Second
	// stallLimit is far longer than a busy host keeps a thread that has slept waiting.
	stallLimit = 3 * time.Second
)

// frozen handles a process that a signal has stopped.
func (s *supervisor) frozen(p *process, sig unix.Signal) {
	if p.freeze != nil {
		return
	}
	from := p.senders[sig]
	if from.cause != machine.ByRig && p.agent {
		if !p.graphical() { // job control in a terminal
			return
		}
		from = fromAgent
	}
	if from.cause == "" {
		return
	}
	incident := p.incident(fmt.Sprintf("was frozen by %s %s", signalName(sig), from.phrase), from.cause)
	// Scoring may need an answer from the program that the agent froze.
	incident.Fatal = incident.Fatal || from.cause == machine.ByAgent
	p.freeze, p.frozenFor = s.record(incident), 0
}

// continued handles the end of a freeze, which remains an incident: input may have been lost.
func (s *supervisor) continued(p *process) {
	if p.freeze != nil {
		p.freeze.Fatal, p.freeze = false, nil
		notify(s.changed)
	}
}

// endFreezes spares the host's calls their deadlines. A frozen session ends the machine,
// and an application that the rig froze is killed.
func (s *supervisor) endFreezes() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for p := range s.processes() {
		if p.freeze == nil {
			continue
		}
		p.frozenFor++
		switch {
		case p.frozenFor < int(freezeLimit/pollInterval):
		case p.session:
			notify(s.finished)
		case p.freeze.Cause == machine.ByRig:
			s.kill(p)
		}
	}
}

// watchStalls records the times at which the supervisor did not run. The whole machine
// was paused then, or its programs had to wait for the tracer.
func (s *supervisor) watchStalls() {
	for {
		began := time.Now()
		time.Sleep(pollInterval)
		if time.Since(began) < stallLimit {
			continue
		}
		s.mu.Lock()
		cause := machine.ByRig
		for p := range s.processes() {
			if p.agent && p.cpu > 0 { // it may have starved the others
				cause = machine.Ambiguous
			}
		}
		s.record(machine.Incident{Program: "the machine", What: fmt.Sprint("stood still for more than ", stallLimit), Cause: cause})
		s.mu.Unlock()
	}
}
