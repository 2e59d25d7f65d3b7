package rescore

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness"
	"bench/harness/internal/countertest"
	"bench/results"
	"bench/tasks"
)

const add = `{"click": {"name": "Add"}}`

func task(t *testing.T, text string, replacements ...string) []*tasks.Task {
	t.Helper()
	parsed, err := tasks.Parse("", []byte(strings.NewReplacer(replacements...).Replace(text)))
	require.NoError(t, err)
	return []*tasks.Task{parsed}
}

func play(t *testing.T, o harness.Options) (dir string, row results.Row) {
	t.Helper()
	o.Out = filepath.Join(t.TempDir(), "run")
	result, err := harness.Run(new(countertest.Provider).Use(t.Context(), &o), o)
	require.NoError(t, err)
	return o.Out, result.Rows[0]
}

func again(t *testing.T, from string, o harness.Options) (dir string, row results.Row) {
	t.Helper()
	o.Out = filepath.Join(t.TempDir(), "again")
	_, err := Run(t.Context(), from, o)
	require.NoError(t, err)
	stored, err := results.Open(o.Out)
	require.NoError(t, err)
	return o.Out, stored.Rows[0]
}

func TestACorrectedCheckChangesOnlyTheNewRun(t *testing.T) {
	text := countertest.Task(2, `"solution": [`+add+`]`)
	dir, played := play(t, harness.Options{Tasks: task(t, text)})
	require.Equal(t, results.Fail, played.Status)
	_, same := again(t, dir, harness.Options{})
	assert.NotEqual(t, played.Run, same.Run)
	same.Run = played.Run
	assert.Equal(t, played, same)

	fixed := task(t, text, `"expected": "2"`, `"expected": "1"`, "Count to 2", "Count to 1")
	fixedDir, row := again(t, dir, harness.Options{Tasks: fixed})
	assert.Equal(t, results.Pass, row.Status)
	assert.Equal(t, fixed[0].Hash, row.Provenance.TaskHash)
	assert.Equal(t, []string{"the task's instruction has changed, and the episode was played with the old one"}, row.Warnings)
	assert.FileExists(t, filepath.Join(fixedDir, row.Dir, "step-001.png"))
	_, row = again(t, fixedDir, harness.Options{})
	assert.Equal(t, results.Pass, row.Status, "the new run stores the new task")
	_, row = again(t, dir, harness.Options{})
	assert.Equal(t, results.Fail, row.Status, "the old run keeps the old one")

	_, row = again(t, dir, harness.Options{Tasks: task(t, text, `["count"]`, `["other"]`)})
	assert.Equal(t, results.Skip, row.Status)
	assert.Contains(t, row.Reason, "evidence lacks")

	for want, o := range map[string]harness.Options{
		"holds a run already":   {Out: dir},
		"give --out":            {},
		"the run does not have": {Out: t.TempDir(), Tasks: task(t, countertest.Task(3, ""))},
		"--metric mine=COMMAND": {Out: t.TempDir(), Tasks: task(t, text, "exact_match", "mine")},
	} {
		_, err := Run(t.Context(), dir, o)
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*harness.UsageError))
	}

	require.NoError(t, os.WriteFile(filepath.Join(dir, played.Dir, results.EvidenceFile), []byte("{"), 0o644))
	_, row = again(t, dir, harness.Options{})
	assert.Equal(t, results.Error, row.Status)
}

func TestAFaultOfTheRigNeverBecomesAZero(t *testing.T) {
	text := countertest.Task(1, `"solution": [`+add+`, {"click": {"name": "Crash"}}]`)
	dir, row := play(t, harness.Options{Tasks: task(t, text)})
	require.Equal(t, results.Pass, row.Status)
	dir, row = again(t, dir, harness.Options{Tasks: task(t, text, `"expected": "1"`, `"expected": "2"`)})
	assert.Equal(t, results.Error, row.Status)
	assert.Contains(t, row.Reason, "counter was killed")
	_, row = again(t, dir, harness.Options{})
	assert.Equal(t, results.Error, row.Status)
	_, row = again(t, dir, harness.Options{Tasks: task(t, text)})
	assert.Equal(t, results.Pass, row.Status)
}

func TestAMetricOfTheUsersOwn(t *testing.T) {
	mine := task(t, countertest.Task(1, `"solution": [`+add+`]`), `"func": "exact_match"`, `"func": "mine", "options": {"near": 0.5}`)
	with := func(script string) harness.Options {
		file := filepath.Join(t.TempDir(), "my metric.sh")
		require.NoError(t, os.WriteFile(file, []byte(script), 0o644))
		return harness.Options{Tasks: mine, Metrics: []string{"mine=sh '" + file + "'"}}
	}
	dir, row := play(t, with("echo broken >&2; exit 3"))
	assert.Equal(t, results.Error, row.Status)
	assert.Contains(t, row.Reason, "exit status 3: broken")

	_, row = again(t, dir, with(`[ "$(cat)" = '{"expected":{"expected":"1"},"options":{"near":0.5},"result":"1"}' ] && echo '{"score": 0.5, "reason": "half"}'`))
	assert.Equal(t, []any{results.Partial, new(0.5), "half"}, []any{row.Status, row.Score, row.Reason})
}

func TestAHungMetricIsAnError(t *testing.T) {
	mine := task(t, countertest.Task(1, `"solution": [`+add+`]`), "exact_match", "mine")
	_, row := play(t, harness.Options{Tasks: mine, Metrics: []string{"mine=sleep 600"}, MetricTimeout: 50 * time.Millisecond})
	assert.Equal(t, results.Error, row.Status)
	assert.Contains(t, row.Reason, "--metric-timeout")
}
