package episode

import (
	"fmt"
	"time"

	"bench/agent"
	"bench/osworld/machine"
)

const (
	// slowCall is longer than a healthy machine takes for a look or an input.
	slowCall = 10 * time.Second
	// longText is how many bytes may take that long to type.
	longText = 200
)

// A slowness sums the calls in which a machine was slow, as one that thrashes is.
type slowness struct {
	total time.Duration
	first time.Time
	// ranCode is set if the agent has run code, which can slow a machine down.
	ranCode bool
}

// add counts a call that has just ended.
func (s *slowness) add(started time.Time) {
	took := time.Since(started)
	if took <= slowCall {
		return
	}
	if s.total == 0 {
		s.first = started
	}
	s.total += took
}

// addAction leaves out the actions whose length the agent chooses.
func (s *slowness) addAction(a agent.Action, started time.Time) {
	s.ranCode = s.ranCode || a.Kind == agent.Code
	if a.Kind != agent.Code && a.Kind != agent.Wait && a.Duration == 0 && len(a.Text) <= longText && a.Count <= 3 {
		s.add(started)
	}
}

// checkSlowness records an incident if a slow machine used up most of the agent's time.
// The turn must have ended.
func (e *Episode) checkSlowness() {
	slow := e.journal.slow
	if slow.total <= e.Timeout/2 {
		return
	}
	cause := machine.ByRig
	if slow.ranCode {
		cause = machine.Ambiguous
	}
	what := fmt.Sprintf("became slow, and took %.0f s of the agent's %v (a longer --timeout allows for that)", slow.total.Seconds(), e.Timeout)
	e.incidents = append(e.incidents, machine.Incident{Program: "the machine", What: what, At: slow.first, Cause: cause})
}
