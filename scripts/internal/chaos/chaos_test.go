//go:build linux

package main

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"bench/results"
)

func TestPlansFollowTheSeedAndCoverEveryFault(t *testing.T) {
	p, err := newPlanner(t.Context(), 1, providers, "")
	require.NoError(t, err)
	drawn := map[string]bool{}
	for number := 1; number <= 500; number++ {
		r := p.plan(number)
		require.Equal(t, r, p.plan(number))
		for i, e := range r.Episodes {
			drawn[e.Fault] = true
			assert.False(t, faultNamed(e.Fault).endsRun && i < len(r.Episodes)-1, "a fault that ends the run comes last")
		}
	}
	assert.Len(t, drawn, len(faults))
	first := p.plan(1)
	p.seed++
	assert.NotEqual(t, first.Episodes, p.plan(1).Episodes)

	_, err = newPlanner(t.Context(), 1, []string{"browser"}, "^X")
	assert.ErrorContains(t, err, "matches no fault")
}

func row(task string, status results.Status, try int) results.Row {
	r := results.Row{Task: task, Attempt: 1, Try: try, Status: status}
	if status != results.Error {
		r.Score = new(0.0)
	}
	return r
}

func TestChecks(t *testing.T) {
	type rows = []results.Row
	a, b := row("a", results.Pass, 1), row("b", results.Pass, 1)
	failed, broken, retried := row("b", results.Fail, 1), row("b", results.Error, 1), row("b", results.Pass, 2)
	for _, c := range []struct {
		name, fault   string
		end           ending
		before, after rows
		want          string
	}{
		{"an error that the resume repairs", "X: kill", ending{status: 3}, rows{a, broken}, rows{a, broken, retried}, ""},
		{"a killed bench", "bench: kill", ending{status: statusKilled}, rows{a}, rows{a, retried}, ""},
		{"a failure", "X: kill", ending{status: 1}, rows{a, failed}, rows{a, failed}, "b: fail after"},
		{"a missing row", "X: kill", ending{}, rows{a}, rows{a, b}, "b: the row is lost"},
		{"an earlier row that a kill loses", "bench: kill", ending{status: statusKilled}, nil, rows{a, b}, "a: the row is lost"},
		{"a full disk that goes unreported", "run folder: fill", ending{}, rows{a}, rows{a, b}, "status 0"},
		{"an error with status 0", "X: kill", ending{}, rows{a, broken}, rows{a, broken, retried}, "status 0"},
		{"a process that is left", "X: pause", ending{left: []string{"Xvfb"}}, rows{a, b}, rows{a, b}, "left behind: Xvfb"},
		{"a hang", "X: freeze", ending{hung: true}, rows{a, b}, rows{a, b}, "did not end"},
		{"an error that stays", "X: kill", ending{status: 3}, rows{a, broken}, rows{a, broken}, "b: error after the resume"},
		{"a row that the resume drops", "X: kill", ending{status: 3}, rows{a, broken}, rows{a, retried}, "lost or changed"},
		{"a pass that runs again", "X: pause", ending{}, rows{a, b}, rows{a, b, retried}, "scored episode again"},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := outcome{Episodes: []episodeOutcome{{Task: "a", Fault: "X: pause"}, {Task: "b", Fault: c.fault, Delivered: "yes"}}}
			o.checkFaulted(c.end, c.before)
			o.checkResumed(ending{}, c.before, c.after)
			if c.want == "" {
				assert.Empty(t, o.Violations)
				return
			}
			require.Len(t, o.Violations, 1)
			assert.Contains(t, o.Violations[0].String(), c.want)
		})
	}
}

func TestOnlyASmallTmpfsIsFilled(t *testing.T) {
	assert.ErrorContains(t, fillDisk("/proc"), "is not on a tmpfs")
}

func TestOnlyDescendantsAreFoundAndSignaled(t *testing.T) {
	child := exec.CommandContext(t.Context(), "sleep", "600")
	require.NoError(t, child.Start())
	found := descendants(unix.Getpid())
	require.Len(t, found, 1)
	require.Equal(t, child.Process.Pid, found[0].pid)
	assert.Empty(t, descendants(child.Process.Pid))

	successor := found[0]
	successor.started += "0"
	assert.ErrorIs(t, successor.signal(unix.SIGKILL), unix.ESRCH, "another process with the same id is spared")
	require.NoError(t, found[0].signal(unix.SIGTERM))
	assert.EqualError(t, child.Wait(), "signal: terminated")
}
