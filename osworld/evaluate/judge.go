// Package evaluate scores a machine's state by a task's evaluator, as OSWorld would.
// [Collect] takes evidence from the machine, and [Judge] scores that evidence.
// It is not a public package.
package evaluate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bench/osworld/evaluate/metric"
	"bench/tasks"
)

// A Result is a task's score, from 0 to 1, and the reason for it.
type Result struct {
	Score  float64
	Reason string
	// Checks are those that ran, in order. A list stops once its score is certain.
	Checks []Check
	// Warnings are for the episode's row. None is repeated.
	Warnings []string
}

// A Check is the outcome of one metric. Its Score is raw, so it may be negative.
type Check struct {
	Func   string
	Score  float64
	Reason string
}

// Judge scores evidence by the checks of t, with no machine. dir holds the files that
// [Collect] saved, and is not changed. t may differ from the task that was played: its
// rules, options, metrics and gold files are taken as they are in t.
//
// What the agent left missing or broken scores 0. An error means that the rig or the
// task is at fault, or is a [*NotCollectedError]; the Result then holds the checks and
// the warnings so far.
func Judge(ctx context.Context, t *tasks.Task, evidence *Evidence, dir string) (Result, error) {
	return standard().judge(ctx, t, evidence, dir)
}

func (l library) judge(ctx context.Context, t *tasks.Task, e *Evidence, dir string) (Result, error) {
	if e.Version != evidenceVersion {
		return Result{}, fmt.Errorf("the evidence has version %d and this bench reads version %d; use the bench that wrote it", e.Version, evidenceVersion)
	}
	checks, err := l.runnable(t)
	if err != nil {
		return Result{}, err
	}
	j := newJudgment(l, t, e, dir)
	j.warn(e.Warnings...)
	result, err := j.score(ctx, checks)
	result.Warnings = j.warnings
	return result, err
}

// A judgment is the state of one walk through a task's checks.
type judgment struct {
	task     *tasks.Task
	evidence *Evidence
	metrics  metric.Set
	// live takes readings as the walk needs them. It is nil outside [Collect].
	live *collector

	// dir holds the episode's files. scratch is temporary, and holds the workspace.
	dir, scratch, workspace string
	// fromMachine holds the workspace's files that came from the machine.
	fromMachine map[string]bool
	// uses counts the times that each spec has been looked up.
	uses     map[string]int
	warnings []string
}

func newJudgment(l library, t *tasks.Task, e *Evidence, dir string) *judgment {
	return &judgment{task: t, evidence: e, metrics: l.metrics, dir: dir, fromMachine: map[string]bool{}, uses: map[string]int{}}
}

func (j *judgment) warn(texts ...string) {
	for _, text := range texts {
		if !slices.Contains(j.warnings, text) {
			j.warnings = append(j.warnings, text)
		}
	}
}

// log returns the episode's log, or nil outside [Collect].
func (j *judgment) log() io.Writer {
	if j.live == nil {
		return nil
	}
	return j.live.rig.Log
}

func (j *judgment) score(ctx context.Context, checks []check) (result Result, err error) {
	switch infeasible, gaveUp := j.task.Evaluator.Infeasible, j.evidence.GaveUp; {
	case infeasible && gaveUp:
		result = Result{Score: 1, Reason: "the task cannot be done, and the agent said so"}
	case infeasible:
		result.Reason = "the task cannot be done, and the agent did not say so"
	case gaveUp:
		return Result{Reason: "the agent gave up on a task that can be done"}, nil
	case j.evidence.Zero != "":
		return Result{Reason: j.evidence.Zero}, nil
	default:
		if result, err = j.run(ctx, checks); err != nil {
			return result, err
		}
	}
	if fault := knownFault(j.task, result.Score); fault != "" {
		j.warn(fault)
	}
	if result.Score < 0 {
		j.warn(fmt.Sprintf("OSWorld's score is %.4g; a negative score counts as 0", result.Score))
		result.Score = 0
	}
	return result, nil
}

// run scores the checks in a new workspace.
func (j *judgment) run(ctx context.Context, checks []check) (_ Result, err error) {
	if j.scratch, err = os.MkdirTemp("", "bench-judge-"); err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(j.scratch)
	j.workspace = filepath.Join(j.scratch, "files")
	if err := os.Mkdir(j.workspace, 0o700); err != nil {
		return Result{}, err
	}
	for _, name := range stepOutputs(j.task) {
		if _, err := j.link(name, name); err != nil {
			return Result{}, err
		}
	}
	return j.combine(ctx, checks, j.task.Evaluator.Any)
}

// combine applies OSWorld's rule: the mean of the checks, or 0 if one is 0; or, with
// best set, the highest.
func (j *judgment) combine(ctx context.Context, checks []check, best bool) (Result, error) {
	if len(checks) == 0 {
		return Result{}, errors.New("the task has no checks")
	}
	var result Result
	var scores []float64
	var reasons []string
	for i, c := range checks {
		outcome, err := j.check(ctx, c, i == len(checks)-1)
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
