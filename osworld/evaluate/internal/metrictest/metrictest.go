// Package metrictest runs metrics in tests: on the cases that OSWorld's own code
// scored, and on tables of the project's own.
package metrictest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/cases"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// SharedPath returns a path under ../shared, and skips the test where it is absent.
func SharedPath(t testing.TB, path string) string {
	t.Helper()
	// A test runs in its package's folder; source paths are lost under -trimpath.
	here, err := os.Getwd()
	require.NoError(t, err)
	module := here[:max(0, strings.LastIndex(here, "/osworld/evaluate"))]
	shared := filepath.Join(filepath.Dir(module), "shared")
	if _, err := os.Stat(shared); err != nil {
		t.Skip("the folder ../shared, with the cases that OSWorld scored, is absent")
	}
	return filepath.Join(shared, path)
}

// Shared runs the cases whose metric is in set, from the folders of
// ../shared/metric-cases that match the patterns, such as "apps/*". Each must give
// OSWorld's score and a reason; 0 where OSWorld raises; and a warning for a fault.
func Shared(t *testing.T, set metric.Set, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		lists, err := filepath.Glob(filepath.Join(SharedPath(t, "metric-cases"), pattern, "cases.jsonl"))
		require.NoError(t, err)
		ran := 0
		for _, path := range lists {
			list, err := cases.Read(path)
			require.NoError(t, err)
			for _, c := range list {
				if _, ok := set[c.Func]; ok {
					ran++
					t.Run(filepath.Base(filepath.Dir(path))+"/"+c.Name, func(t *testing.T) { runShared(t, set, c) })
				}
			}
		}
		require.NotZero(t, ran, "no case under %s is for these metrics", pattern)
	}
}

func runShared(t *testing.T, set metric.Set, c cases.Case) {
	Need(t, set[c.Func].Needs.HostPrograms...)
	got, err := c.Score(t.Context(), set)
	require.NoError(t, err)
	want, _ := py.Number(c.Fields["score"])
	checkScore(t, want, got)
	if fault, ok := c.Fields["fault"]; ok {
		assert.NotEmpty(t, got.Warnings, "no warning that %s", fault)
	}
}

func checkScore(t *testing.T, want float64, got metric.Verdict) {
	t.Helper()
	t.Logf("%v (want %v): %s %q", got.Score, want, got.Reason, got.Warnings)
	if want == 0 || want == 1 {
		assert.Equal(t, want, got.Score)
	} else {
		assert.InDelta(t, want, got.Score, 0.01)
	}
	assert.NotEmpty(t, got.Reason)
}

// Need skips the test unless the programs are installed.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

// A Row is one of the project's own cases.
type Row struct {
	Name, Func       string
	Result, Expected any
	Options          string // a JSON object, or empty
	Score            float64
	// Reason, Warning and Err are parts of what is expected. An empty Warning means
	// that there must be none.
	Reason, Warning, Err string
}

// Run checks each row against set.
func Run(t *testing.T, set metric.Set, rows []Row) {
	t.Helper()
	for _, row := range rows {
		t.Run(row.Func+"/"+row.Name, func(t *testing.T) {
			Need(t, set[row.Func].Needs.HostPrograms...)
			c := cases.Case{Func: row.Func, Result: row.Result, Expected: row.Expected}
			if row.Options != "" {
				c.Options = JSON(row.Options).(map[string]any)
			}
			got, err := c.Score(t.Context(), set)
			if row.Err != "" {
				require.ErrorContains(t, err, row.Err)
				return
			}
			require.NoError(t, err)
			checkScore(t, row.Score, got)
			assert.Contains(t, got.Reason, row.Reason)
			assert.Equal(t, row.Warning != "", len(got.Warnings) > 0, "whether there is a warning")
			assert.Contains(t, py.Repr(got.Warnings), row.Warning)
		})
	}
}

// Fuzz hands a metric any file for its result. Whatever that holds, the metric must
// give a score with a reason, and no error.
func Fuzz(f *testing.F, m metric.Metric, expected any, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		v, err := m.Score(t.Context(), metric.Input{Result: File(t, "result", content), Expected: expected})
		require.NoError(t, err)
		assert.InDelta(t, 0.5, v.Score, 0.5)
		assert.NotEmpty(t, v.Reason)
	})
}

// JSON returns the value of a text that is part of a test.
func JSON(text string) any {
	v, err := py.ParseJSON([]byte(text))
	if err != nil {
		panic(text + ": " + err.Error())
	}
	return v
}

// File writes a file in a new folder, which is removed after the test.
func File[T string | []byte](t testing.TB, name string, content T) metric.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return metric.File(path)
}
