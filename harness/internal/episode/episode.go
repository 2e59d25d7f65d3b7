// Package episode is one try at a task, on a machine of its own: start, setup, the
// agent's turn, scoring, and the row and the folder that record them.
//
// The agent's Desktop is a stack: recorder, safety policy, secrets, the machine's own.
package episode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/agent/safety"
	"bench/harness/fixture"
	"bench/harness/internal/cost"
	"bench/harness/internal/redact"
	"bench/harness/internal/variant"
	"bench/harness/provider"
	"bench/osworld/evaluate"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks"
)

// Config is all that an episode depends on.
type Config struct {
	Task *tasks.Task
	// AdHoc is set if Task stands for a goal that has no score.
	AdHoc bool
	// System is the one that the task was written for.
	System  string
	Variant *variant.Variant
	// Row has what is known before the episode starts.
	Row results.Row
	// Dir is the episode's folder.
	Dir     string
	Secrets redact.Secrets

	Machine provider.Config
	Offer   provider.Offer
	// App, if set, is the task's site.
	App     *fixture.App
	Metrics evaluate.Custom

	MaxSteps int
	Timeout  time.Duration
	Prices   cost.Prices
	Budget   *cost.Budget
	// Spent, if set, records the cost of each model call as it is made.
	Spent func(dollars float64) error
	// CloseLater, if set, takes the closing of a machine that the row need not wait for.
	CloseLater func(closeMachine func() error)

	Policy  *Policy // nil for none
	Approve func(context.Context, safety.Request) (bool, error)

	OnPhase    func(name string)
	OnStep     func(n int)
	OnDecision func(n int, summary string)
	OnDelay    func(reason string)
}

// An Episode goes through Start, the agent's turn, EndTurn, Score and Close. An
// error from any of them is a failure of the rig, to be passed through Explain.
type Episode struct {
	Config
	log   *redact.Log
	audit *redact.Log // nil without a policy

	machine provider.Machine
	stage   Stage // of the machine, when the episode got it
	rig     *machine.Rig
	site    *fixture.Server // nil without one
	masked  agent.Desktop   // the machine's, with the task's secrets hidden
	journal *journal

	turnStarted time.Time // zero until the agent may act
	turnEnded   bool
	incidents   []machine.Incident
	// judged is set once the evidence is stored.
	judged *judgment

	mu  sync.Mutex // guards row.Warnings, which an agent can add to at any time
	row results.Row
}

// New returns an episode that has not started.
func New(c Config) *Episode {
	e := &Episode{Config: c, row: c.Row}
	e.row.Started, e.row.CostUSD = time.Now(), new(0.0)
	return e
}

// Machine returns the machine of an episode that has started.
func (e *Episode) Machine() provider.Machine { return e.machine }

// The deadlines of the phases that the rig runs. Each call within a phase has a
// shorter one of its own.
const (
	startLimit = 30 * time.Minute // a VM under emulation
	setupLimit = 90 * time.Minute // downloads, and the task's own sleeps
	lookLimit  = 5 * time.Minute
	scoreLimit = time.Hour
	closeLimit = 5 * time.Minute
)

// phase runs f under a deadline, times it, and names the phase in its error. A panic
// is such an error.
func (e *Episode) phase(ctx context.Context, name string, limit time.Duration, f func(context.Context) error) error {
	e.OnPhase(name)
	overdue := fmt.Errorf("the phase did not end within %v", limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, overdue)
	defer cancel()
	started := time.Now()
	_, err := recoverPanic(func() (any, error) { return nil, f(ctx) })
	e.addTime(name, started)
	if err != nil && errors.Is(context.Cause(ctx), overdue) && !errors.Is(err, overdue) {
		err = fmt.Errorf("%w: %w", overdue, err)
	}
	return e.failedIn(name, err)
}

func (e *Episode) addTime(phase string, since time.Time) {
	e.row.Phases[phase] = seconds(e.row.Phases[phase] + time.Since(since).Seconds())
}

// failedIn names the phase in an error, and logs it.
func (e *Episode) failedIn(phase string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s: %w", phase, err)
	fmt.Fprintln(e.log, err)
	return err
}

// recoverPanic turns a panic into an error, so that it costs one episode only.
func recoverPanic[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return f()
}

// OSWorld's sleeps, kept at the official pace.
const (
	sleepAfterSetup  = 60 * time.Second
	sleepBeforeScore = 20 * time.Second
)

// officialSleep sleeps at the official pace, unless a person drives the machine.
func (e *Episode) officialSleep(ctx context.Context, d time.Duration) error {
	if e.Config.Machine.Pace != machine.Official || e.Config.Machine.Watch {
		return nil
	}
	return e.phase(ctx, "sleep", d+time.Hour, func(ctx context.Context) error { return clock.Sleep(ctx, d) })
}

func (e *Episode) path(name string) string { return filepath.Join(e.Dir, name) }

func (e *Episode) writeJSON(name string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(e.path(name), append(e.Secrets.JSON(data), '\n'), 0o644)
}

// Close ends the machine, and waits until the episode's record is on disk. Its error
// is a failure to write that record.
func (e *Episode) Close() error {
	var errs []error
	if e.journal != nil {
		errs = append(errs, e.journal.close(&e.row))
	}
	if e.machine != nil {
		if err := e.phase(context.Background(), "close", closeLimit, e.closeMachine); err != nil {
			e.warn(err.Error())
		}
		for _, warning := range e.machine.Describe().Warnings { // a row has each only once
			e.warn(warning)
		}
	}
	if e.site != nil {
		e.site.Close()
	}
	if e.rig != nil {
		e.removeFiles()
	}
	if e.judged != nil {
		errs = append(errs, e.writeJudgment())
	}
	for _, log := range []*redact.Log{e.audit, e.log} {
		if log != nil {
			errs = append(errs, log.Close())
		}
	}
	return errors.Join(errs...)
}

func (e *Episode) closeMachine(context.Context) error {
	closeNow := func() error { return closeInTime(e.machine.Close) }
	if e.CloseLater != nil && e.machine.Describe().ClosesSilently {
		e.CloseLater(closeNow)
		return nil
	}
	return closeNow()
}

// closeInTime calls closeMachine, which may hang or panic.
func closeInTime(closeMachine func() error) error {
	closed := make(chan error, 1)
	go func() {
		_, err := recoverPanic(func() (any, error) { return nil, closeMachine() })
		closed <- err
	}()
	select {
	case err := <-closed:
		return err
	case <-time.After(closeLimit):
		return fmt.Errorf("the machine did not end within %v", closeLimit)
	}
}
