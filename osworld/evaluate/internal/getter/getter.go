// Package getter is the contract between the evaluator and its getters, and holds
// the code that getters share.
package getter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"bench/osworld/internal/param"
	"bench/osworld/machine"
)

// A Getter fetches one of a metric's arguments.
type Getter struct {
	// Get returns a value of the kinds that package metric lists. It may be called
	// again after an error. Any error but a [*Zero] means that the rig failed.
	Get   func(context.Context, *Scene) (any, error)
	Needs machine.Needs
	// Rules is the value, where the task spells it out.
	Rules any
	// Late is set if Get reads files that a program may not have written yet.
	Late *Late
}

// Late describes the writes that a getter waits for at the fast pace.
type Late struct {
	Paths func(system string) []string
	// SavedOnQuit names the program, if any, that writes the files when asked to quit.
	SavedOnQuit string
}

// flushLimit is the longest wait for late writes: OSWorld's sleep before it scores.
const flushLimit = 20 * time.Second

// Flush waits for late writes to the files at paths, at the fast pace and where the
// machine can see them.
func (s *Scene) Flush(ctx context.Context, paths []string) error {
	flusher := s.Machine.Flusher
	if flusher == nil || s.Pace == machine.Official || len(paths) == 0 {
		return nil
	}
	return flusher.Flush(ctx, paths, flushLimit)
}

// A Kind makes a Getter from its JSON object in a task.
type Kind func(json.RawMessage) (Getter, error)

// A Set holds kinds by OSWorld's names for them.
type Set map[string]Kind

// From decodes the parameters that build takes. As in OSWorld, other keys are ignored.
func From[P any](build func(P) (Getter, error)) Kind {
	return func(raw json.RawMessage) (Getter, error) {
		var p P
		if err := param.Decode(raw, &p); err != nil {
			return Getter{}, err
		}
		return build(p)
	}
}

// Plain is the kind of a getter that has no parameters.
func Plain(g Getter) Kind {
	return func(json.RawMessage) (Getter, error) { return g, nil }
}

// Using makes a getter that works with one ability of the machine.
func Using[T any](needs machine.Needs, get func(context.Context, *Scene, T) (any, error)) Getter {
	return Getter{Needs: needs, Get: func(ctx context.Context, s *Scene) (any, error) {
		ability, err := machine.As[T](s.Rig)
		if err != nil {
			return nil, err
		}
		return get(ctx, s, ability)
	}}
}

// Can returns the needs that consist of abilities.
func Can(abilities ...machine.Ability) machine.Needs { return machine.Needs{Abilities: abilities} }

// A Scene is the rig during one check. Its Warn is never nil.
type Scene struct {
	*machine.Rig
	// Notes say what was not there. They lead the reason of a check that falls short.
	Notes []string
	// Doubts become warnings if the check scores above 0.
	Doubts []string
	// FromMachine holds the host's paths of the files that came from the machine,
	// in this check and those before it.
	FromMachine map[string]bool
}

// Note adds to Notes.
func (s *Scene) Note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// Doubt adds to Doubts.
func (s *Scene) Doubt(format string, args ...any) {
	s.Doubts = append(s.Doubts, fmt.Sprintf(format, args...))
}

// A Zero is the error for what the agent left so broken that there is no value to
// judge. The check scores 0.
type Zero struct{ Reason string }

func (z *Zero) Error() string { return z.Reason }

// IsZero reports whether err is a [*Zero].
func IsZero(err error) bool {
	_, ok := errors.AsType[*Zero](err)
	return ok
}

// Zerof returns a [*Zero].
func Zerof(format string, args ...any) error { return &Zero{Reason: fmt.Sprintf(format, args...)} }
