package convert

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"bench/results"
	"bench/results/internal/evidence"
	"bench/results/internal/stats"
	"bench/results/output"
	"bench/results/tally"
)

// A Layout is where, under a result folder, OSWorld looks for a run.
type Layout struct{ ActionSpace, Observation, Model string }

func (l Layout) dir() string {
	return filepath.Join(output.Name(l.ActionSpace), output.Name(l.Observation), l.Model)
}

// Episodes returns the rows to export: the last try of each attempt that was not
// skipped, and of only one attempt a task if that is not 0.
func Episodes(run *results.Run, attempt int) ([]results.Row, error) {
	rows := slices.DeleteFunc(results.Final(run.Rows), func(row results.Row) bool {
		return row.Status == results.Skip || attempt != 0 && row.Attempt != attempt
	})
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s holds no episode to export", run.File)
	}
	slices.SortStableFunc(rows, func(a, b results.Row) int {
		return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Attempt, b.Attempt))
	})
	return rows, nil
}

// ExportOSWorld writes rows of the run in OSWorld's layout, and returns where it
// put them. An empty model is named after the run.
//
// That layout has one result a task. It gets the task's mean, so that OSWorld's
// show_result.py prints our score, and the steps of the first scored attempt. A
// task with nothing but errors has no result, as in OSWorld.
func ExportOSWorld(run *results.Run, rows []results.Row, out string, layout Layout) (Layout, error) {
	collected := tally.Collect(rows)
	groups := collected.Groups()
	for _, g := range groups {
		if g.Provider != groups[0].Provider || g.Agent != groups[0].Agent {
			return layout, fmt.Errorf("%s mixes %s and %s, whose scores are never pooled; export each on its own", run.File, groups[0], g)
		}
	}
	layout.Model = output.Name(cmp.Or(layout.Model, groups[0].Label))
	shown := map[string]results.Row{}
	for _, row := range rows {
		if shown[row.Task].Score == nil {
			shown[row.Task] = row
		}
	}
	return layout, output.Create(out, func(dir string) error {
		var summary []map[string]any
		taken := map[string]string{}
		for _, task := range collected.Tasks() {
			domain, id := output.Name(strings.TrimPrefix(task.Domain(), "-")), output.Name(path.Base(task.Name))
			to := filepath.Join(dir, layout.dir(), domain, id)
			if other, ok := taken[to]; ok {
				return fmt.Errorf("the tasks %q and %q would share a folder; rename one", other, task.Name)
			}
			taken[to] = task.Name
			row := shown[task.Name]
			entry := map[string]any{"application": domain, "task_id": id, "status": "success", "score": stats.Mean(task.Scores), "timestamp": row.Started.UTC().Format(time.DateTime)}
			if len(task.Scores) == 0 {
				entry["status"], entry["err_message"] = "error", row.Reason
			}
			summary = append(summary, entry)
			if err := exportTask(run, row, task.Scores, to); err != nil {
				return err
			}
		}
		if err := output.WriteJSON(filepath.Join(dir, "summary", "results.json"), summary); err != nil {
			return err
		}
		return output.WriteJSON(filepath.Join(dir, layout.dir(), argsFile), map[string]any{
			"action_space": layout.ActionSpace, "observation_type": layout.Observation, "model": layout.Model,
			"provider_name": groups[0].Provider, "tier": groups[0].Tier, "pace": rows[0].Pace, "max_steps": rows[0].Limits.MaxSteps,
		})
	})
}

func exportTask(run *results.Run, row results.Row, scores []float64, to string) error {
	e, err := evidence.Read(run, row)
	if err != nil {
		return err
	}
	var lines []any
	at := row.Started.UTC()
	for i, step := range e.Trajectory {
		for _, seconds := range step.Seconds {
			at = at.Add(time.Duration(seconds * float64(time.Second)))
		}
		codes := stepCodes(e, i)
		if len(codes) == 0 {
			continue
		}
		line := trajectoryLine{
			Step: step.N, Timestamp: fmt.Sprintf("%s%06d", at.Format(osworldStamp), at.Nanosecond()/1000),
			Response: cmp.Or(step.Thought, step.Summary), Info: struct{}{},
		}
		if screen := e.File(e.After(i)); screen != nil {
			line.Screenshot = fmt.Sprintf("step_%d_%s.png", step.N, line.Timestamp)
			if err := output.WriteFile(filepath.Join(to, line.Screenshot), screen); err != nil {
				return err
			}
		}
		for _, code := range codes {
			line.Action, line.Done = code, code == "DONE" || code == "FAIL"
			lines = append(lines, line)
		}
	}
	if len(scores) == 0 {
		return output.WriteLines(filepath.Join(to, trajectoryFile), append(lines, map[string]string{"Error": row.Reason}))
	}
	if err := output.WriteLines(filepath.Join(to, trajectoryFile), lines); err != nil {
		return err
	}
	return output.WriteFile(filepath.Join(to, resultFile), []byte(strconv.FormatFloat(stats.Mean(scores), 'f', -1, 64)+"\n"))
}

// stepCodes returns a step's actions as OSWorld spells them, where they have such a form.
func stepCodes(e *evidence.Episode, i int) []string {
	var codes []string
	for _, action := range e.Trajectory[i].Actions {
		codes = append(codes, cmp.Or(action.Code, action.Text))
	}
	end := map[string]string{"done": "DONE", "infeasible": "FAIL"}[e.Outcome]
	if i == len(e.Trajectory)-1 && end != "" && !slices.Contains(codes, end) {
		codes = append(codes, end)
	}
	return codes
}
