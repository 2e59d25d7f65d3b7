package episode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"bench/harness/internal/redact"
	"bench/osworld/evaluate"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks/textfile"
)

// judgmentFile is in an episode's folder if a later score has to allow for something.
const judgmentFile = "judgment.json"

// A judgment is what [Rescore] needs to know of an episode, beyond its evidence and its row.
type judgment struct {
	// Warnings are those of the row that came from the checks.
	Warnings []string `json:"warnings,omitempty"`
	// Fault is a failure of the rig, because of which no score below 1 is the agent's.
	Fault string `json:"fault,omitempty"`
}

func (e *Episode) writeJudgment() error {
	j := e.judged
	j.Fault = cmp.Or(e.summary(causedBy(machine.ByRig)), j.Fault)
	if j.Fault == "" && len(j.Warnings) == 0 {
		return nil
	}
	return e.writeJSON(judgmentFile, j)
}

// NoEvidence is the reason on the row of an episode that was scored and stored no evidence.
const NoEvidence = "the episode stored no evidence; run the task again to collect it"

// WithoutEvidence is [Rescore] for an episode that has none. A row that never rested on any stands.
func WithoutEvidence(row results.Row) results.Row {
	if row.Score == nil || strings.HasPrefix(row.Reason, leftUnusable) {
		return row
	}
	return unscored(row, results.Skip, NoEvidence)
}

// Rescore judges the evidence in c.Dir by c.Task, and returns c.Row with the new score. It
// rewrites the folder's task, checks and judgment, and adds the warnings to the row. The
// error is a failure to write them, or the end of ctx.
func Rescore(ctx context.Context, c Config, warnings ...string) (results.Row, error) {
	if strings.HasPrefix(c.Row.Reason, leftUnusable) {
		return c.Row, nil
	}
	e := &Episode{Config: c, row: c.Row}
	var evidence evaluate.Evidence
	var before judgment
	if err := e.readJSON(results.EvidenceFile, &evidence); err != nil {
		return unscored(c.Row, results.Error, err.Error()), nil
	}
	if err := e.readJSON(judgmentFile, &before); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return unscored(c.Row, results.Error, err.Error()), nil
	}
	for _, name := range []string{results.TaskFile, results.ChecksFile, judgmentFile} {
		if err := e.detach(name); err != nil {
			return c.Row, err
		}
	}
	if err := os.WriteFile(e.path(results.TaskFile), e.Secrets.JSON(e.Task.Raw), 0o644); err != nil {
		return c.Row, err
	}
	e.log = redact.Discard()
	e.row.Warnings = slices.DeleteFunc(slices.Clone(e.row.Warnings), func(text string) bool { return slices.Contains(before.Warnings, text) })
	for _, warning := range warnings {
		e.warn(warning)
	}
	result, cause := e.judgeStored(ctx, &evidence, e.path(filesDir))
	e.judged.Fault = before.Fault
	if err := cmp.Or(ctx.Err(), errors.Join(e.writeChecks(result), e.writeJudgment())); err != nil {
		return c.Row, err
	}
	if cause == nil && before.Fault != "" && result.Score < 1 {
		cause = notTheAgents(before.Fault, result.Score, result.Reason)
	}
	e.row.Score, e.row.Reason = &result.Score, result.Reason
	row := e.Row(cause)
	row.Seconds = c.Row.Seconds
	if _, absent := errors.AsType[*evaluate.NotCollectedError](cause); absent {
		row.Status = results.Skip
	}
	return row, nil
}

func unscored(row results.Row, status results.Status, reason string) results.Row {
	row.Status, row.Score, row.Reason = status, nil, reason
	return row
}

// detach removes a file that may be a link to the original run's.
func (e *Episode) detach(name string) error {
	if err := os.Remove(e.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// readJSON reads a file of the episode's folder, with the task's secrets put back.
func (e *Episode) readJSON(name string, v any) error {
	data, err := textfile.Read(e.path(name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(redact.Secrets(e.Task.Bench.Secrets).Restore(data), v); err != nil {
		return fmt.Errorf("%s of %s is damaged: %w", name, e.row.Dir, err)
	}
	return nil
}
