package episode

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"bench/agent"
	"bench/results"
)

// Row returns the episode's row as it stands. cause, if not nil, is the failure of
// the rig that ended the episode.
func (e *Episode) Row(cause error) results.Row {
	row := e.snapshot()
	switch {
	case cause != nil:
		row.Status, row.Score, row.Reason = results.Error, nil, cause.Error()
	case e.AdHoc:
		row.Status, row.Reason = results.Skip, "a goal with no task has no score"
	case row.Score == nil:
		row.Status, row.Reason = results.Skip, "the episode has not been scored"
	case *row.Score == 1:
		row.Status = results.Pass
	case e.Variant.HasGap(e.Task):
		row.Status, row.Reason = results.Gap, e.Task.Bench.Gap.Why+"; "+row.Reason
	case *row.Score > 0:
		row.Status = results.Partial
	default:
		row.Status = results.Fail
	}
	if row.Score != nil && *row.Score < 1 && row.Outcome != string(agent.Done) && row.OutcomeDetail != "" {
		row.Reason = fmt.Sprintf("%s (%s: %s)", row.Reason, row.Outcome, row.OutcomeDetail)
	}
	row.Reason, row.OutcomeDetail, row.Answer = e.clip(row.Reason), e.clip(row.OutcomeDetail), e.clip(row.Answer)
	return row
}

// Skipped returns the row of an episode that never starts.
func (e *Episode) Skipped(reason string) results.Row {
	row := e.snapshot()
	row.Status, row.Reason = results.Skip, e.clip(reason)
	return row
}

func (e *Episode) snapshot() results.Row {
	e.mu.Lock()
	defer e.mu.Unlock()
	row := e.row
	row.Warnings, row.Phases = slices.Clone(row.Warnings), maps.Clone(row.Phases)
	row.Seconds, row.Started = seconds(time.Since(row.Started).Seconds()), row.Started.UTC().Truncate(time.Millisecond)
	return row
}

// maxWarnings keeps a row short whatever an agent does.
const maxWarnings = 20

func (e *Episode) warn(text string) {
	fmt.Fprintln(e.log, "warning:", text)
	text = e.clip(text)
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.row.Warnings) < maxWarnings && !slices.Contains(e.row.Warnings, text) {
		e.row.Warnings = append(e.row.Warnings, text)
	}
}

// clip redacts text, and shortens it for a row. The log has all of it.
func (e *Episode) clip(text string) string {
	const most = 4000
	runes := []rune(e.Secrets.Text(text))
	if len(runes) > most {
		runes = slices.Concat(runes[:most/2], []rune(" … "), runes[len(runes)-most/2:])
	}
	return string(runes)
}

// seconds rounds to the millisecond.
func seconds(s float64) float64 { return math.Round(s*1000) / 1000 }
