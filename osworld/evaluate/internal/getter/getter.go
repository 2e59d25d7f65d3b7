// Package getter is the contract between the evaluator and its getters, and holds
// the code that getters share.
package getter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"bench/osworld/internal/param"
	"bench/osworld/internal/place"
	"bench/osworld/machine"
)

// A Getter fetches one of a metric's arguments.
type Getter struct {
	// Get returns a value of the kinds that package metric lists. It may be called
	// again after an error. Any error but a [*Zero] means that the rig failed.
	Get func(context.Context, *State) (any, error)
	// Needs holds the abilities that Get uses without checking for them.
	Needs machine.Needs
	// Rules is the value, where the task spells it out.
	Rules any
	// Late is set if Get reads files that a program may not have written yet.
	Late *Late
	// Offline is set if Get needs no machine. It is then called when evidence is
	// judged, so that a correction to the task takes effect.
	Offline bool
	// Intrusive is set if Get types or opens tabs. It is then called only if the
	// score depends on it.
	Intrusive bool
	// Limit replaces [DefaultLimit].
	Limit time.Duration
}

// DefaultLimit is how long a call of a getter may take. The time starts anew whenever
// a part of a file arrives.
const DefaultLimit = 75 * time.Second

// Late describes the writes that a getter waits for.
type Late struct {
	Paths func(system string) []string
	// SavedOnQuit names the program, if any, that writes the files when asked to quit.
	SavedOnQuit string
}

// officialWait is OSWorld's sleep before it scores.
const officialWait = 20 * time.Second

// Flush waits for late writes to the files at paths. At the official pace, which has
// slept already, it waits only for files that take longer than that sleep, so that the
// two paces read the same.
func Flush(ctx context.Context, r *machine.Rig, paths []string) error {
	if r.Pace == machine.Official {
		paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return place.WriterOf(path).Delay <= officialWait })
	}
	return FlushNew(ctx, r, paths)
}

// FlushNew waits at both paces, for writes that were asked for after OSWorld's sleep.
func FlushNew(ctx context.Context, r *machine.Rig, paths []string) error {
	const margin = 15 * time.Second // for a busy machine
	limit := officialWait
	for _, path := range paths {
		if delay := place.WriterOf(path).Delay; delay > officialWait {
			limit = max(limit, delay+margin)
		}
	}
	if r.Machine.Flusher == nil || len(paths) == 0 {
		return nil
	}
	return r.Machine.Flusher.Flush(ctx, paths, limit)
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

// Can returns the needs that consist of abilities.
func Can(abilities ...machine.Ability) machine.Needs { return machine.Needs{Abilities: abilities} }

// A State is what a getter works with. Its Warn is never nil.
type State struct {
	*machine.Rig
	// Notes say what was not there. They start the reason of a check that scores below 1.
	Notes []string
	// Doubts become warnings if the check scores above 0.
	Doubts []string

	// The next fields are for getters that use the machine.

	Store *Store
	// Saved maps the name of each file that the getter saved to its path under Dir.
	Saved map[string]string
	// Progress starts the getter's time limit anew.
	Progress func()

	// The rest are for offline getters.

	// Now is when the episode ended, by the host's clock. MachineTime returns what the
	// machine's clock showed then.
	Now         time.Time
	MachineTime func(context.Context) (time.Time, error)
	// FromMachine holds the host's paths of the files that came from the machine,
	// in this check and those before it.
	FromMachine map[string]bool
}

// Note adds to Notes.
func (s *State) Note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// Doubt adds to Doubts.
func (s *State) Doubt(format string, args ...any) {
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

// Broken marks the error for a file that the machine really holds in a damaged state, or
// lacks. A program may be writing it, so the getter is tried again; then the check scores 0.
type Broken struct{ Err error }

func (b *Broken) Error() string { return b.Err.Error() }
