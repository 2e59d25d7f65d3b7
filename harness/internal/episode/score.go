package episode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"bench/agent"
	"bench/osworld/evaluate"
	"bench/results"
)

// Score judges the machine. A goal with no task only has its last screen recorded.
func (e *Episode) Score(ctx context.Context) error {
	e.row.Score = nil
	if e.AdHoc {
		return e.phase(ctx, "agent", lookLimit, e.journal.recordEnd)
	}
	if err := e.officialSleep(ctx, sleepBeforeScore); err != nil {
		return err
	}
	return e.phase(ctx, "score", scoreLimit, e.score)
}

func (e *Episode) score(ctx context.Context) error {
	// The last look also shows that the machine is alive, which the score of an
	// agent that gave up would not.
	look, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	if err := e.journal.recordEnd(look); err != nil {
		return err
	}
	// The postconfig may end a program that has frozen, and so hide it.
	monitorErr := e.checkMonitor(ctx)
	if e.site != nil {
		if err := e.site.Check(ctx); err != nil {
			return err
		}
	}
	evidence, err := e.Metrics.Collect(ctx, e.rig, e.Task, e.row.Outcome == string(agent.Infeasible))
	if err != nil {
		return err
	}
	if e.site != nil {
		for _, warning := range e.site.Warnings() {
			e.warn(warning)
		}
	}
	result, err := e.judge(ctx, evidence)
	if err != nil && slices.ContainsFunc(evidence.Readings, func(r evaluate.Reading) bool { return r.Error != "" }) {
		err = getterError{err}
	}
	if monitorErr != nil && e.judged != nil {
		e.judged.Fault = monitorErr.Error()
	}
	// A reader that is interrupted may take a file for broken, and a resumed run
	// would keep that 0.
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if err := e.writeChecks(result); err != nil {
		return err
	}
	if result.Score < 1 {
		if err := errors.Join(monitorErr, e.checkMonitor(ctx)); err != nil {
			e.judged.Fault = err.Error()
			return err
		}
	}
	if err := e.weighIncidents(result.Score, result.Reason); err != nil {
		return err
	}
	e.row.Score, e.row.Reason = &result.Score, result.Reason
	return nil
}

// A getterError is a failure to read the machine's state.
type getterError struct{ error }

func (g getterError) Unwrap() error { return g.error }

// judge stores the evidence, and scores it as it reads back from JSON, so that the
// score depends on nothing that the folder lacks but the secrets.
func (e *Episode) judge(ctx context.Context, evidence *evaluate.Evidence) (result evaluate.Result, err error) {
	data, err := json.Marshal(evidence)
	if err != nil {
		return result, err
	}
	if err := e.writeJSON(results.EvidenceFile, json.RawMessage(e.Secrets.JSONAndKeys(data))); err != nil {
		return result, err
	}
	var stored evaluate.Evidence
	if err := json.Unmarshal(data, &stored); err != nil {
		return result, err
	}
	return e.judgeStored(ctx, &stored, e.rig.Dir)
}

func (e *Episode) judgeStored(ctx context.Context, evidence *evaluate.Evidence, files string) (evaluate.Result, error) {
	result, err := e.Metrics.Judge(ctx, e.Task, evidence, files)
	e.judged = &judgment{}
	for _, warning := range result.Warnings {
		e.warn(warning)
		e.judged.Warnings = append(e.judged.Warnings, e.clip(warning))
	}
	return result, err
}

func (e *Episode) writeChecks(result evaluate.Result) error {
	checks := []results.Check{}
	for _, c := range result.Checks {
		checks = append(checks, results.Check{Func: c.Func, Score: c.Score, Reason: c.Reason})
	}
	return e.writeJSON(results.ChecksFile, checks)
}
