package machine

import (
	"context"
	"time"
)

// Monitor reports the programs of a machine that have crashed or frozen.
type Monitor interface {
	// Incidents returns all that have happened since the machine started, oldest
	// first. A program that quit in an orderly way, or that a setup step ended,
	// is not an incident.
	Incidents(ctx context.Context) ([]Incident, error)
}

// An Incident is a program that was killed, crashed, froze or ran out of memory.
type Incident struct {
	Program string `json:"program"`
	// What completes a sentence about Program: "was killed by SIGKILL".
	What  string    `json:"what"`
	At    time.Time `json:"at"`
	Cause Cause     `json:"cause"`
	// Fatal is set if the incident accounts for a failure to drive or score the machine:
	// the session has ended, or the agent has killed a helper that setup launched, or
	// has left a program frozen or the disk full.
	Fatal bool `json:"fatal,omitempty"`
}

// A Cause says who brought about an [Incident].
type Cause string

// The causes. Each decides the row of an episode that scored less than 1.
const (
	ByRig     Cause = "rig"     // the row is an error
	ByAgent   Cause = "agent"   // the episode is scored
	Ambiguous Cause = "unknown" // the episode is scored, with a warning
)
