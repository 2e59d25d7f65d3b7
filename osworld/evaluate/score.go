// Package evaluate scores a machine's state by a task's evaluator, as OSWorld would.
// It is not a public package.
package evaluate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"bench/agent/clock"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/metric"
	"bench/osworld/machine"
	"bench/osworld/setup"
	"bench/tasks"
)

// A Result is a task's score, from 0 to 1, and the reason for it.
type Result struct {
	Score  float64
	Reason string
	// Checks are those that ran, in order. A list stops once its score is certain.
	Checks []Check
}

// A Check is the outcome of one metric. Its Score is raw, so it may be negative.
type Check struct {
	Func   string
	Score  float64
	Reason string
}

// Score runs the postconfig of t, once, and then its checks. gaveUp says that the
// agent's last action was FAIL. Warnings go to r.Warn.
//
// What the agent left missing or broken scores 0. An error means that the rig or
// the task is at fault; the getter or metric concerned has by then been tried
// again, so the caller should not call Score a second time.
func Score(ctx context.Context, r *machine.Rig, t *tasks.Task, gaveUp bool) (Result, error) {
	return standard().score(ctx, r, t, gaveUp)
}

func (l library) score(ctx context.Context, r *machine.Rig, t *tasks.Task, gaveUp bool) (Result, error) {
	checks, needs, err := l.plan(t)
	if err != nil {
		return Result{}, err
	}
	if len(needs.Missing) > 0 {
		return Result{}, fmt.Errorf("bench lacks %s", strings.Join(needs.Missing, ", "))
	}
	s := scoring{rig: warnOnce(r), metrics: l.metrics, fromMachine: map[string]bool{}}
	if gaveUp {
		checks = nil
	}
	if err := s.postconfig(ctx, t.Evaluator.Postconfig, checks); err != nil {
		return Result{}, err
	}
	var result Result
	switch {
	case t.Evaluator.Infeasible && gaveUp:
		result = Result{Score: 1, Reason: "the task cannot be done, and the agent said so"}
	case t.Evaluator.Infeasible:
		result.Reason = "the task cannot be done, and the agent did not say so"
	case gaveUp:
		return Result{Reason: "the agent gave up on a task that can be done"}, nil
	default:
		if result, err = s.combine(ctx, checks, t.Evaluator.Any); err != nil {
			return result, err
		}
	}
	if fault := knownFault(t, result.Score); fault != "" {
		s.rig.Warn(fault)
	}
	if result.Score < 0 {
		s.rig.Warn(fmt.Sprintf("OSWorld's score is %.4g; a negative score counts as 0", result.Score))
		result.Score = 0
	}
	return result, nil
}

// warnOnce returns a copy of r whose Warn drops repeats, and is not nil.
func warnOnce(r *machine.Rig) *machine.Rig {
	rig, seen := *r, map[string]bool{}
	rig.Warn = func(text string) {
		if !seen[text] && r.Warn != nil {
			r.Warn(text)
		}
		seen[text] = true
	}
	return &rig
}

// A scoring is the state of one call of [Score].
type scoring struct {
	rig         *machine.Rig
	metrics     metric.Set
	fromMachine map[string]bool
}

// postconfig runs steps, and sees to it that the checks will read settled files.
// OSWorld sleeps before the steps, which may kill the program that is yet to write;
// the steps may also ask for a write of their own, by Ctrl+S.
func (s scoring) postconfig(ctx context.Context, steps []tasks.Step, checks []check) error {
	var paths []string
	for _, c := range checks {
		for _, g := range c.sides {
			if g.Late != nil && !setup.Quits(steps, g.Late.SavedOnQuit) {
				paths = append(paths, g.Late.Paths(s.rig.System)...)
			}
		}
	}
	flush := func(ctx context.Context) error { return (&getter.Scene{Rig: s.rig}).Flush(ctx, paths) }
	const waiting = "waiting for files to be saved"
	if err := s.retry(ctx, waiting, flush); err != nil {
		return err
	}
	if err := setup.Run(ctx, s.rig, steps); err != nil {
		return fmt.Errorf("postconfig: %w", err)
	}
	if len(paths) == 0 || s.rig.Pace == machine.Official || !setup.SendsInput(steps) {
		return nil
	}
	return s.retry(ctx, waiting, func(ctx context.Context) error {
		// A long save keeps the screen from settling before it touches the file.
		if _, err := s.rig.Desktop.Observe(ctx, 0); err != nil {
			return err
		}
		return flush(ctx)
	})
}

// combine applies OSWorld's rule: the mean of the checks, or 0 if one is 0; or, with
// best set, the highest.
func (s scoring) combine(ctx context.Context, checks []check, best bool) (Result, error) {
	if len(checks) == 0 {
		return Result{}, errors.New("the task has no checks")
	}
	var result Result
	var scores []float64
	var reasons []string
	for _, c := range checks {
		outcome, err := s.check(ctx, c)
		if err != nil {
			return Result{Checks: result.Checks}, err
		}
		result.Checks = append(result.Checks, outcome)
		if best && outcome.Score == 1 || !best && outcome.Score == 0 {
			result.Score, result.Reason = outcome.Score, outcome.Reason
			return result, nil
		}
		result.Score += outcome.Score
		scores = append(scores, outcome.Score)
		if !slices.Contains(reasons, outcome.Reason) {
			reasons = append(reasons, outcome.Reason)
		}
	}
	result.Score /= float64(len(scores))
	if best {
		result.Score = slices.Max(scores)
	}
	result.Reason = strings.Join(reasons, "; ")
	return result, nil
}

// roundoff is how far above 1 a similarity may come out and still count as 1.
const roundoff = 1e-9

func (s scoring) check(ctx context.Context, c check) (Check, error) {
	scene := &getter.Scene{Rig: s.rig, FromMachine: s.fromMachine}
	verdict, err := s.judge(ctx, scene, c)
	if zero, ok := errors.AsType[*getter.Zero](err); ok {
		verdict, err = metric.Fail("%s", zero.Reason), nil
	}
	switch {
	case err != nil:
		return Check{}, err
	case math.IsNaN(verdict.Score) || math.IsInf(verdict.Score, 0) || verdict.Score > 1+roundoff:
		return Check{}, fmt.Errorf("metric %s gave %v, which is not a score", c.name, verdict.Score)
	case verdict.Score == 0 && verdict.Reason == "":
		return Check{}, fmt.Errorf("metric %s gave nothing", c.name)
	}
	if verdict.Score > 0 {
		verdict.Warnings = slices.Concat(verdict.Warnings, scene.Doubts)
	}
	for _, warning := range verdict.Warnings {
		s.rig.Warn(warning)
	}
	if verdict.Score < 1 {
		verdict.Reason = strings.Join(append(slices.Compact(scene.Notes), verdict.Reason), "; ")
	}
	return Check{Func: c.name, Score: min(verdict.Score, 1), Reason: verdict.Reason}, nil
}

// judge fetches the values of c and hands them to its metric.
func (s scoring) judge(ctx context.Context, scene *getter.Scene, c check) (metric.Verdict, error) {
	var values [2]any
	for i, g := range c.sides {
		before := *scene
		err := s.retry(ctx, "getter "+g.name, func(ctx context.Context) (err error) {
			*scene = before
			values[i], err = g.Get(ctx, scene)
			return err
		})
		if err != nil {
			return metric.Verdict{}, err
		}
		if i == 1 && values[i] == nil && len(scene.Notes) > len(before.Notes) {
			// A metric would blame the task for a gold file that the agent has removed.
			return metric.Fail("there is nothing to compare with"), nil
		}
	}
	var verdict metric.Verdict
	err := s.retry(ctx, "metric "+c.name, func(ctx context.Context) error {
		scratch, err := os.MkdirTemp(s.rig.Dir, ".scratch-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		verdict, err = c.metric.Score(ctx, metric.Input{
			Result: values[0], Expected: values[1], Options: c.options, Dir: scratch, Rig: s.rig, Metrics: s.metrics,
		})
		return err
	})
	return verdict, err
}

const (
	tries      = 3
	tryLimit   = 5 * time.Minute
	firstPause = 250 * time.Millisecond
)

// retry calls try until it succeeds, finds the agent at fault, or has had its tries.
func (s scoring) retry(ctx context.Context, what string, try func(context.Context) error) error {
	for n, wait := 1, firstPause; ; n, wait = n+1, 4*wait {
		err := once(ctx, try)
		if err == nil || getter.IsZero(err) {
			return err
		}
		if n == tries || errors.Is(err, metric.ErrAbandoned) || clock.Sleep(ctx, wait) != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		if s.rig.Log != nil {
			fmt.Fprintf(s.rig.Log, "%s failed, and is tried again: %v\n", what, err)
		}
	}
}

// once calls try under a deadline. A panic, as of a library on a strange file, ends
// this episode and not the whole run.
func once(ctx context.Context, try func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, tryLimit)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return try(ctx)
}
