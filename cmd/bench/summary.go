package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"bench/harness"
	"bench/results"
	"bench/results/table"
)

// printSummary prints a run's closing table: a line a task, and the totals.
func printSummary(w io.Writer, run harness.Result) error {
	var names []string
	byTask := map[string][]results.Row{}
	for _, row := range run.Rows {
		if byTask[row.Task] == nil {
			names = append(names, row.Task)
		}
		byTask[row.Task] = append(byTask[row.Task], row)
	}
	slices.Sort(names)
	t := table.Table{Header: []string{"task", "status", "score", "steps", "seconds", "reason"}}
	var sum, sumWithErrors float64
	var scored, tried int
	for _, name := range names {
		var score, steps, seconds, n, errored float64
		reason := ""
		for _, row := range byTask[name] {
			if row.Score != nil {
				score, steps, seconds, n = score+*row.Score, steps+float64(row.Steps), seconds+row.Seconds, n+1
			} else if row.Status == results.Error {
				errored++
			}
			if row.Status != results.Pass {
				reason = table.Clip(row.Reason, 100)
			}
		}
		if n+errored > 0 {
			sumWithErrors, tried = sumWithErrors+score/(n+errored), tried+1
		}
		if n == 0 {
			t.Add(name, statuses(byTask[name]), "", "", "", reason)
			continue
		}
		sum, scored = sum+score/n, scored+1
		t.Add(name, statuses(byTask[name]), fmt.Sprintf("%.2f", score/n), fmt.Sprintf("%.3g", steps/n), fmt.Sprintf("%.1f", seconds/n), reason)
	}
	if len(run.Rows) > 0 {
		if err := t.Write(w, table.Terminal); err != nil {
			return err
		}
		if scored > 0 {
			fmt.Fprintf(w, "Score %.1f%% over %s on %s", 100*sum/float64(scored), count(scored, "task"), run.Rows[0].Provider)
			if sumWithErrors/float64(tried) != sum/float64(scored) {
				fmt.Fprintf(w, " (%.1f%% with errors as 0)", 100*sumWithErrors/float64(tried))
			}
			fmt.Fprint(w, ". ")
		}
		fmt.Fprintf(w, "%s: %s.\n", count(len(run.Rows), "episode"), statuses(run.Rows))
	}
	if failures := failureOutcomes(run.Rows); failures != "" {
		fmt.Fprintf(w, "How the failures ended: %s. bench view shows their steps.\n", table.Text(failures))
	}
	_, err := fmt.Fprintf(w, "Run folder: %s\n", run.Dir)
	return err
}

// statuses counts rows by status: "pass" for one row, else "9 pass, 1 fail".
func statuses(rows []results.Row) string {
	if len(rows) == 1 {
		return string(rows[0].Status)
	}
	counts := map[results.Status]int{}
	for _, row := range rows {
		counts[row.Status]++
	}
	var parts []string
	for _, status := range []results.Status{results.Pass, results.Partial, results.Fail, results.Gap, results.Error, results.Skip} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return strings.Join(parts, ", ")
}

// failureOutcomes counts the scored episodes that did not pass by their outcome, the
// commonest first: "5 low_confidence, 1 done".
func failureOutcomes(rows []results.Row) string {
	counts := map[string]int{}
	for _, row := range rows {
		if row.Score != nil && row.Status != results.Pass && row.Outcome != "" {
			counts[row.Outcome]++
		}
	}
	outcomes := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return strings.Join(each(outcomes, func(outcome string) string { return fmt.Sprintf("%d %s", counts[outcome], outcome) }), ", ")
}
