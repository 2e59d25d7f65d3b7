// Package metric is the contract between the evaluator and its metrics.
// It is not a public package.
//
// Values are as Python's json module would give them: nil, bool, int64, float64,
// string, []any and map[string]any; and [File].
package metric

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bench/osworld/machine"
)

// A File is the path of a file on the host. Only getters and case lists make
// one, so text from a guest is never taken for a path.
type File string

// A Metric compares what a machine holds with what a task expects.
type Metric struct {
	// Score judges in. What the agent left, however broken, is a verdict of 0 with
	// its reason. An error means that the task or the rig is at fault.
	Score func(ctx context.Context, in Input) (Verdict, error)
	// Unknown, if set, names the options and rule kinds in a task that OSWorld
	// acts on and Score does not. Rules is the expected value where the task
	// spells it out, and else nil.
	Unknown func(rules any, options map[string]any) []string
	// Needs holds the programs that Score runs, and the abilities that it uses.
	Needs machine.Needs
	// InMachine is set if Score uses the machine. Such a metric is called while
	// evidence is collected, and its verdict is stored.
	InMachine bool
}

// A Set holds metrics by OSWorld's names for them.
type Set map[string]Metric

// Input is a metric's arguments.
type Input struct {
	Result, Expected any
	Options          map[string]any
	// Dir is a folder for scratch files, which the caller removes.
	Dir string
	// Now is when the episode ended, by the host's clock and zone.
	Now time.Time
	// Rig is set only in an episode, for a metric that is InMachine.
	Rig *machine.Rig
	// Metrics are all the metrics, for one that hands its parts to another.
	Metrics Set
}

// A Verdict is a raw score, as OSWorld would give it, and the reason for it.
type Verdict struct {
	Score float64
	// Reason says what was expected and found: "Sheet1!C7: want 41.5, got 41".
	Reason string
	// Warnings say where OSWorld's score is plainly wrong for this input, or where
	// ours can only be close to it.
	Warnings []string
}

// Pass is a verdict of 1.
func Pass(format string, args ...any) Verdict { return Scored(1, format, args...) }

// Fail is a verdict of 0.
func Fail(format string, args ...any) Verdict { return Scored(0, format, args...) }

// Scored is a verdict of any score.
func Scored(score float64, format string, args ...any) Verdict {
	return Verdict{Score: score, Reason: fmt.Sprintf(format, args...)}
}

// Warn returns v with one more warning.
func (v Verdict) Warn(format string, args ...any) Verdict {
	v.Warnings = append(v.Warnings[:len(v.Warnings):len(v.Warnings)], fmt.Sprintf(format, args...))
	return v
}

// ErrAbandoned marks the error for a metric that was still computing when its time
// ran out. It is not worth another try.
var ErrAbandoned = errors.New("the metric did not finish in time")
