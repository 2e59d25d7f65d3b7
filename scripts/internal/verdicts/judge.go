package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"bench/agent"
	"bench/results"
	"bench/tasks"
	"bench/tasks/solutions"
)

// checked holds the rows of one task.
type checked struct{ solution, noop, nearMiss []results.Row }

// declaredFor returns the task's file in tasks/solutions, or nothing if it has none.
func declaredFor(task string) (declared tasks.Bench, err error) {
	data, err := solutions.Files.ReadFile(task + ".json")
	if errors.Is(err, fs.ErrNotExist) {
		return declared, nil
	}
	return declared, errors.Join(err, json.Unmarshal(data, &declared))
}

func judgeAll(solution, noop, nearMiss []results.Row, declared func(task string) (tasks.Bench, error)) ([]solutions.Verdict, error) {
	byTask := map[string]bool{}
	for _, row := range noop {
		byTask[row.Task] = true
	}
	var verdicts []solutions.Verdict
	var errs []error
	for _, task := range slices.Sorted(maps.Keys(byTask)) {
		of := func(rows []results.Row) []results.Row {
			return slices.DeleteFunc(slices.Clone(rows), func(row results.Row) bool { return row.Task != task })
		}
		c := checked{of(solution), of(noop), of(nearMiss)}
		v := solutions.Verdict{Task: task, Hash: c.noop[0].Provenance.TaskHash}
		b, err := declared(task)
		if err == nil {
			v.Kind, v.Reason, err = c.judge(b)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", task, err))
		}
		verdicts = append(verdicts, v)
	}
	return verdicts, errors.Join(errs...)
}

var missingFile = regexp.MustCompile(`([^/\s]+): 404\b`)

func (c checked) judge(b tasks.Bench) (kind solutions.Kind, reason string, err error) {
	all := slices.Concat(c.noop, c.solution, c.nearMiss)
	for _, row := range all {
		if row.Status != results.Error {
			continue
		}
		if m := missingFile.FindStringSubmatch(row.Reason); m != nil {
			return solutions.NeedsFiles, "no copy of " + m[1] + " was to be had", nil
		}
		return "", "", fmt.Errorf("the rig failed, so resume the run and record it again: %s", row.Reason)
	}
	if start := c.noop[0]; start.Status == results.Skip {
		reason, _, _ = strings.Cut(start.Reason, "; use ")
		if strings.HasPrefix(reason, "needs the web") {
			return solutions.NeedsWeb, "", nil
		}
		if strings.Contains(reason, "googledrive") {
			return solutions.NeedsWeb, "it uses Google Drive, which bench cannot score", nil
		}
		return solutions.NeedsVM, reason, nil
	}
	gap := cmp.Or(b.Gap, &tasks.Gap{}).Why
	failed := func(row results.Row) bool { return !passed(row) }
	brokeOff := func(row results.Row) bool { return row.Outcome == string(agent.NothingHelps) && !passed(row) }
	switch {
	case slices.ContainsFunc(c.noop, passed):
		return solutions.PassesUndone, "", nil
	case len(c.solution) == 0 || c.solution[0].Status == results.Skip:
		return solutions.Unsolved, gap, nil
	case slices.ContainsFunc(all, brokeOff):
		return solutions.Unsolved, "its solution or near miss cannot always be played", nil
	case gap != "" && !slices.ContainsFunc(c.solution, passed):
		return solutions.FailsDone, gap, nil
	case slices.ContainsFunc(c.solution, failed):
		return solutions.Unsolved, "its solution does not always pass", nil
	case !slices.ContainsFunc(c.nearMiss, passed):
		return solutions.Proved, "", nil
	case b.NearMissPasses == "":
		return "", "", errors.New(`its near miss passes; say why in "near_miss_passes"`)
	}
	return solutions.Proved, "wrong work can pass: " + b.NearMissPasses, nil
}

func passed(row results.Row) bool { return row.Status == results.Pass }
