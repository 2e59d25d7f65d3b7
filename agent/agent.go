// Package agent is the vocabulary shared by agents and the computers that they
// drive: an [Agent] pursues a [Goal] on a [Desktop] and reports to a [Journal].
package agent

import (
	"context"
	"image"
)

// An Agent runs one episode. It never sees the task's evaluator.
type Agent interface {
	// Run acts until the agent stops or ctx ends. It returns the errors of d
	// and j as they are or wrapped. Any error of its own, other than a
	// [*ServiceError], counts as a crash: the episode is still scored.
	Run(ctx context.Context, goal Goal, d Desktop, j Journal) (Outcome, error)
}

// A Desktop is a computer that can be watched and driven. It has no optional
// methods, so a Desktop that wraps another cannot be bypassed.
//
// An error that matches [ErrRefused] means that the action was not acceptable
// and the computer is healthy. A [*Halt] ends the episode. Any other error is a
// failure of the machine or the harness.
type Desktop interface {
	// Observe waits, for a bounded time, until the screen has settled, and
	// returns it. The references of every earlier Screen become stale.
	Observe(ctx context.Context, want Senses) (*Screen, error)
	// Do performs one action, at most once.
	Do(ctx context.Context, a Action) (Effect, error)
}

// A Goal is all that an agent is told.
type Goal struct {
	Text string
	// Facts are values that the agent may type, by name.
	Facts map[string]string
	// Secrets are names only. The agent types "${name}", and the Desktop that it
	// was given fills the value in.
	Secrets []string
	// MaxSteps is the budget that the Journal enforces.
	MaxSteps int
}

// An Outcome is the agent's own report of how it ended. Only [Infeasible]
// affects the score.
type Outcome struct {
	Stop Stop
	// Detail says why, for a person.
	Detail string
	// Answer is what the agent has to tell the user, if anything.
	Answer string
}

// A Stop is the way in which an episode ended.
type Stop string

// The ways to stop.
const (
	Done          Stop = "done"
	Infeasible    Stop = "infeasible" // OSWorld's FAIL
	NothingHelps  Stop = "nothing_helps"
	LowConfidence Stop = "low_confidence"
	Stalled       Stop = "stalled"
	Stuck         Stop = "stuck"
	StepLimit     Stop = "step_limit"
	TimeLimit     Stop = "time_limit"
	DryRun        Stop = "dry_run"
	Aborted       Stop = "aborted" // the user stopped it
	Crashed       Stop = "crashed"
	Checkpoint    Stop = "checkpoint"  // a payment page
	NeedsHuman    Stop = "needs_human" // a login, one-time code or human check
	NeedsInput    Stop = "needs_input" // a fact that nobody gave
)

// OCR reads the text in an image.
type OCR interface {
	// Read returns lines of text, with boxes in img's own coordinates.
	Read(ctx context.Context, img image.Image) ([]Line, error)
}

// A Line is one line of text found by [OCR].
type Line struct {
	Text       string
	Confidence float64 // from 0 to 1
	Box        image.Rectangle
}
