package convert

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bench/results"
	"bench/results/internal/jsonl"
)

// A jevRow is a row of typesafe-computer-use's record.
type jevRow struct {
	V             int
	Schema        int
	Run, Task     string
	Agent         string
	Score         *float64
	Outcome       string
	Error         string
	Errors        []any
	Steps         int
	Seconds       float64
	AgentSeconds  float64        `json:"agent_seconds"`
	AgentSettings map[string]any `json:"agent_settings"`
	Sleep         *float64       `json:"sleep_after_execution"`
	Tree, Machine string
	GitCommit     string `json:"git_commit"`
	GitDirty      bool   `json:"git_dirty"`
	OSWorldCommit string `json:"osworld_commit"`
	Usage         map[string]struct {
		Requests int
		Input    int `json:"input_tokens"`
		Cached   int `json:"cached_input_tokens"`
		Output   int `json:"output_tokens"`
	}
}

func parseJev(line []byte) (jevRow, error) {
	j, err := jsonl.Parse[jevRow](line)
	switch {
	case err != nil:
		return j, fmt.Errorf("not a row of typesafe-computer-use: %w", err)
	case j.V > 0:
		return j, errors.New("this is one of bench's own rows; every command reads it as it is")
	case j.Schema > 1:
		return j, fmt.Errorf("schema %d is newer than this bench reads (1)", j.Schema)
	case j.Schema != 1 || j.Run == "" || j.Task == "":
		return j, errors.New(`not a row of typesafe-computer-use: it needs "schema", "run" and "task"`)
	}
	return j, nil
}

func readJev(path string) ([]*Imported, error) {
	var runs []*Imported
	attempts := map[[2]string]int{}
	truncated, err := jsonl.Scan(path, parseJev, func(j jevRow) {
		id := j.Run + "-" + cmp.Or(j.Agent, "jev")
		i := slices.IndexFunc(runs, func(run *Imported) bool { return run.ID == id })
		if i < 0 {
			i = len(runs)
			runs = append(runs, &Imported{ID: id, Source: path, flags: map[string]string{}})
		}
		attempts[[2]string{id, j.Task}]++
		runs[i].Rows = append(runs[i].Rows, j.row(attempts[[2]string{id, j.Task}]))
		j.addFlags(runs[i].flags)
	})
	if truncated > 0 && len(runs) > 0 {
		runs[0].Warnings = append(runs[0].Warnings, fmt.Sprintf("%s:%d: the last row was cut short, and is left out", path, truncated))
	}
	return runs, err
}

func (j jevRow) addFlags(flags map[string]string) {
	for name, value := range j.AgentSettings {
		flags[name] = fmt.Sprint(value)
	}
	if j.Tree != "" {
		flags["tree"] = j.Tree
	}
	if j.Sleep != nil {
		flags["sleep_after_execution"] = fmt.Sprint(*j.Sleep)
	}
}

// row leaves the cost unknown: the source has tokens, and no prices.
func (j jevRow) row(attempt int) results.Row {
	row := results.Row{
		Task: j.Task, Attempt: attempt, Label: j.Agent, Agent: j.Agent, Pace: "official", Steps: j.Steps, Seconds: j.Seconds,
		Outcome:    strings.ReplaceAll(j.Outcome, " ", "_"),
		Provenance: results.Provenance{GitCommit: j.GitCommit, GitDirty: j.GitDirty, OSWorldCommit: j.OSWorldCommit},
		Models:     map[string]results.ModelUse{},
	}
	if j.Machine != "" {
		row.Provenance.Machine = map[string]string{"name": j.Machine}
	}
	if j.AgentSeconds > 0 {
		row.Phases = map[string]float64{"agent": j.AgentSeconds}
	}
	for _, model := range slices.Sorted(maps.Keys(j.Usage)) {
		use := j.Usage[model]
		row.Models[model] = results.ModelUse{Calls: use.Requests, Input: use.Input, CacheRead: use.Cached, Output: use.Output}
		if strings.HasPrefix(model, "jev") {
			row.Classifier = model
		} else if model != j.Agent {
			row.Writer = model
		}
	}
	for _, e := range j.Errors {
		row.Warnings = append(row.Warnings, fmt.Sprint(e))
	}
	if j.Score == nil {
		row.Status, row.Reason = results.Error, cmp.Or(j.Error, strings.Join(row.Warnings, "; "), "never evaluated")
	} else {
		setScore(&row, *j.Score)
	}
	return row
}
