package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/results"
	"bench/tasks"
	"bench/tasks/solutions"
)

func TestVerdicts(t *testing.T) {
	rows := func(reason string, statuses ...results.Status) (all []results.Row) {
		for _, s := range statuses {
			all = append(all, results.Row{Status: s, Reason: reason})
		}
		return all
	}
	pass, fail, none := rows("", results.Pass), rows("", results.Fail), rows("has no reference solution", results.Skip)
	gap := tasks.Bench{Gap: &tasks.Gap{For: "solution", Why: "the gold file is wrong"}}
	for _, c := range []struct {
		checked
		declared tasks.Bench
		kind     solutions.Kind
		reason   string
	}{
		{checked{pass, fail, fail}, tasks.Bench{}, solutions.Proved, ""},
		{checked{pass, fail, pass}, tasks.Bench{NearMissPasses: "case is ignored"}, solutions.Proved, "wrong work can pass: case is ignored"},
		{checked{pass, pass, none}, tasks.Bench{}, solutions.PassesUndone, ""},
		{checked{rows("", results.Gap), fail, none}, gap, solutions.FailsDone, "the gold file is wrong"},
		{checked{none, fail, none}, gap, solutions.Unsolved, "the gold file is wrong"},
		{checked{rows("", results.Pass, results.Fail), fail, none}, tasks.Bench{}, solutions.Unsolved, "its solution does not always pass"},
		{checked{[]results.Row{{Status: results.Gap, Outcome: "nothing_helps"}}, fail, none}, gap, solutions.Unsolved, "its solution or near miss cannot always be played"},
		{checked{none, rows("needs the web: use --tier live", results.Skip), none}, tasks.Bench{}, solutions.NeedsWeb, ""},
		{checked{none, rows("bench cannot run or score googledrive, login", results.Skip), none}, tasks.Bench{}, solutions.NeedsWeb, "it uses Google Drive, which bench cannot score"},
		{checked{none, rows("needs systemd; use OSWorld's image", results.Skip), none}, tasks.Bench{}, solutions.NeedsVM, "needs systemd"},
		{checked{none, rows("setup: downloading https://example.org/a/b.xlsx: 404 Not Found", results.Error), none}, tasks.Bench{}, solutions.NeedsFiles, "no copy of b.xlsx was to be had"},
	} {
		kind, reason, err := c.judge(c.declared)
		require.NoError(t, err)
		assert.Equal(t, c.kind, kind)
		assert.Equal(t, c.reason, reason)
	}
	_, _, err := checked{rows("Chrome crashed", results.Error), fail, none}.judge(tasks.Bench{})
	assert.ErrorContains(t, err, "Chrome crashed")
	_, _, err = checked{pass, fail, pass}.judge(tasks.Bench{})
	assert.ErrorContains(t, err, "near_miss_passes")
}
