package variant

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"bench/agent"
	"bench/agent/classify/replay"
	"bench/agent/writer"
	"bench/results"
	"bench/tasks"
)

// OpenRecord returns a run, and those of its episodes that kept the loop's steps.
func OpenRecord(name string) (*results.Run, []results.Row, error) {
	run, err := results.Open(name)
	if err != nil {
		return nil, nil, err
	}
	rows := slices.DeleteFunc(results.Final(run.Rows), func(row results.Row) bool {
		return row.Status == results.Error || row.Agent != "loop" || run.Folder(row) == ""
	})
	if len(rows) == 0 {
		return nil, nil, fmt.Errorf("%s holds no recorded decisions; give the folder of a run of the loop", name)
	}
	return run, rows, nil
}

// ofRecord repeats the episodes of a run: the same attempt, or else another.
func ofRecord(c *Config, name string) (*Variant, error) {
	run, rows, err := OpenRecord(name)
	if err != nil {
		return nil, fmt.Errorf("--classifier replay: %w", err)
	}
	byTask := map[string][]results.Row{}
	for _, row := range rows {
		byTask[row.Task] = append(byTask[row.Task], row)
	}
	// Under another gate than the recorded run's, the same answers would make other moves.
	gate := c.MinConfidence
	if recorded, err := strconv.ParseFloat(run.Settings.Flags["min-confidence"], 64); err == nil && gate == nil {
		gate = &recorded
	}
	v := c.withGate(gate).loopVariant("replay:" + rows[0].Run)
	v.Scripted = true
	v.Cannot = func(t *tasks.Task) string {
		if byTask[t.Name] == nil {
			return "the run to replay has no episode of it"
		}
		return ""
	}
	v.newAgent = func(t *tasks.Task, attempt int, _ int64) agent.Agent {
		recorded := byTask[t.Name]
		i := slices.IndexFunc(recorded, func(row results.Row) bool { return row.Attempt == attempt })
		return replayer{c.withGate(gate), run, recorded[max(i, 0)]}
	}
	return v, nil
}

func (c *Config) withGate(minConfidence *float64) *Config {
	changed := *c
	changed.MinConfidence = minConfidence
	return &changed
}

// A replayer is the agent that repeats one recorded episode.
type replayer struct {
	config *Config
	run    *results.Run
	row    results.Row
}

func (r replayer) Run(ctx context.Context, goal agent.Goal, d agent.Desktop, j agent.Journal) (agent.Outcome, error) {
	steps, readErr := r.run.Steps(r.row)
	recording, err := replay.New(steps)
	if err := cmp.Or(readErr, err); err != nil {
		return agent.Outcome{}, &agent.ServiceError{Service: "replay", Err: fmt.Errorf("%s: %w", r.run.Folder(r.row), err)}
	}
	// The loop's questions depend on whether it has a writer.
	var w writer.Writer
	if r.row.Writer != "" || slices.Contains([]string{"solution", "near-miss"}, r.row.Classifier) || slices.ContainsFunc(steps, usesWriter) {
		w = recording
	}
	outcome, err := r.config.newLoop(recording, w).Run(ctx, goal, d, j)
	return scriptOutcome(outcome, err, recording.Err(), j)
}

func usesWriter(step results.Step) bool {
	return slices.ContainsFunc(step.Calls, func(c results.Call) bool {
		return slices.Contains([]writer.Purpose{writer.Text, writer.URL, writer.Keys, writer.Review}, writer.Purpose(c.Purpose))
	})
}
