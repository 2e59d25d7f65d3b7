//go:build linux

package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"bench/results"
)

// bench's exit statuses.
const (
	exitCheckFailed = 1
	exitUnfinished  = 3
	exitInterrupted = 130
)

// An outcome is what came of a run.
type outcome struct {
	Number     int
	Provider   string
	Episodes   []episodeOutcome
	Violations []violation
	// Evidence is the folder of the run's files, which are kept only after a violation.
	Evidence string
}

type episodeOutcome struct {
	Task, Fault string
	// Delivered says what the fault hit. It is empty if the fault was not delivered.
	Delivered string
	// Status is that of the row before the resume. It is empty if there was no row.
	Status results.Status
}

// A violation is a broken promise. Task is empty if it concerns the whole run.
type violation struct{ Task, Text string }

func (v violation) String() string { return strings.TrimPrefix(v.Task+": "+v.Text, ": ") }

func (o *outcome) violate(task, format string, args ...any) {
	o.Violations = append(o.Violations, violation{task, fmt.Sprintf(format, args...)})
}

func (o *outcome) delivered() int {
	return len(filter(o.Episodes, func(e episodeOutcome) bool { return e.Delivered != "" }))
}

// checkFaulted checks the invocation that had the faults.
func (o *outcome) checkFaulted(end ending, rows []results.Row) {
	o.checkEnding(end)
	// Only the last episode's fault can end a run, so only its row can be missing.
	last := o.Episodes[len(o.Episodes)-1]
	cutShort := last.Delivered != "" && faultNamed(last.Fault).endsRun
	wanted := 0
	for i := range o.Episodes {
		e := &o.Episodes[i]
		row, found := finalRow(rows, e.Task)
		e.Status = row.Status
		switch {
		case !found && (!cutShort || e.Task != last.Task):
			o.violate(e.Task, "the row is lost")
		case !found || row.Status == results.Error:
			wanted = exitUnfinished
		case row.Status != results.Pass:
			o.violate(e.Task, "%s after %q (%s); outcome %s: %s", row.Status, e.Fault, e.Delivered, row.Outcome, row.Reason)
		}
	}
	allowed := []int{wanted}
	if cutShort {
		allowed = append(allowed, map[string]int{
			killBench.name: statusKilled, interrupt.name: exitInterrupted, fill.name: exitUnfinished, fillBriefly.name: exitUnfinished,
		}[faultNamed(last.Fault).action.name])
	}
	explained := end.hung || end.status == exitCheckFailed && len(o.Violations) > 0
	if !slices.Contains(allowed, end.status) && !explained {
		o.violate("", "bench exited with status %d, and not one of %v", end.status, allowed)
	}
}

// checkResumed checks the invocation without faults, given the rows before and after it.
func (o *outcome) checkResumed(end ending, before, after []results.Row) {
	o.checkEnding(end)
	for i, row := range before {
		if i >= len(after) || !reflect.DeepEqual(row, after[i]) {
			o.violate(row.Task, "the resume lost or changed a row")
		}
	}
	for _, e := range o.Episodes {
		old, _ := finalRow(before, e.Task)
		row, found := finalRow(after, e.Task)
		switch {
		case !found:
			o.violate(e.Task, "there is no row after the resume")
		case old.Score != nil && row.Try != old.Try:
			o.violate(e.Task, "the resume ran a scored episode again")
		case old.Score == nil && row.Status != results.Pass:
			o.violate(e.Task, "%s after the resume: %s", row.Status, row.Reason)
		}
	}
	if end.status != 0 && len(o.Violations) == 0 {
		o.violate("", "the resume exited with status %d", end.status)
	}
}

func (o *outcome) checkEnding(end ending) {
	if end.hung {
		o.violate("", "bench did not end in %s", hangLimit)
	}
	if len(end.left) > 0 {
		o.violate("", "bench left behind: %s", strings.Join(end.left, ", "))
	}
}

func finalRow(rows []results.Row, task string) (results.Row, bool) {
	for _, row := range results.Final(rows) {
		if row.Task == task {
			return row, true
		}
	}
	return results.Row{}, false
}
