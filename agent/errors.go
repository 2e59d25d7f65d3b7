package agent

import (
	"errors"
	"fmt"
)

var (
	// ErrRefused is matched by the error for an action that a healthy Desktop
	// would not, or could not, carry out. The agent may try something else.
	ErrRefused = errors.New("refused")
	// ErrStale refuses a reference that is not from the latest Screen.
	ErrStale = fmt.Errorf("%w: the element is from an earlier screen", ErrRefused)
	// ErrCostLimit is the Journal's error once the run has reached its cost limit.
	ErrCostLimit = errors.New("the cost limit was reached")
)

// Refuse returns an error that matches [ErrRefused].
func Refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// A Halt is an error by which a Desktop or a Journal ends the episode with an
// outcome, such as [Checkpoint] or [StepLimit]. The episode is scored.
type Halt struct {
	Stop   Stop
	Reason string
}

func (h *Halt) Error() string { return string(h.Stop) + ": " + h.Reason }

// A ServiceError is the failure of something that an agent relies on, such as a
// model's service. The episode ends in error, and is not the agent's zero.
type ServiceError struct {
	Service string
	Err     error
	// Fatal is set where every other episode would fail alike, as with a refused
	// key. It stops the run.
	Fatal bool
}

func (e *ServiceError) Error() string { return e.Service + ": " + e.Err.Error() }

func (e *ServiceError) Unwrap() error { return e.Err }
