package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness/provider/catalog"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks"
)

func newLampEnv(t *testing.T, o lampRun) *Env {
	t.Helper()
	env, err := NewEnv(o.context(t.Context()), o.Options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, env.Close()) })
	return env
}

func TestAnEnvGivesAFreshMachineAtEachReset(t *testing.T) {
	o, rig := lampOptions(t)
	task := o.Tasks[0]
	o.Tasks = nil
	env := newLampEnv(t, o)
	_, err := env.Score(t.Context(), agent.Outcome{})
	require.ErrorContains(t, err, "call Reset first")

	for attempt, want := range []results.Status{results.Pass, results.Fail} {
		goal, err := env.Reset(t.Context(), task)
		require.NoError(t, err)
		assert.Equal(t, "Switch on the lamp", goal.Text)
		if want == results.Pass {
			require.NoError(t, press(t.Context(), env.Desktop(), env.Journal(), "Switch on"))
		}
		for range 2 {
			row, err := env.Score(t.Context(), agent.Outcome{})
			require.NoError(t, err)
			assert.Equal(t, want, row.Status)
			assert.Equal(t, []any{attempt + 1, 1 - attempt, "custom", "model"}, []any{row.Attempt, row.Steps, row.Agent, row.Tier})
			assert.FileExists(t, filepath.Join(o.Out, row.Dir, results.ChecksFile))
		}
		assert.Error(t, press(t.Context(), env.Desktop(), env.Journal(), "Switch on"), "a scored episode takes no action")
	}
	require.NoError(t, env.Close())
	assert.Equal(t, []int{2, 2}, []int{rig.started, rig.closed})
	_, err = env.Reset(t.Context(), task)
	assert.ErrorContains(t, err, "closed")
}

func TestAnEnvWithNoOutKeepsOnlyTheCurrentEpisodesFiles(t *testing.T) {
	o, _ := lampOptions(t)
	o.Out = ""
	env := newLampEnv(t, o)
	for range 3 {
		_, err := env.Reset(t.Context(), o.Tasks[0])
		require.NoError(t, err)
	}
	files, err := filepath.Glob(filepath.Join(env.dir, o.Tasks[0].Name, "*", results.TaskFile))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(env.dir, o.Tasks[0].Name, "attempt-3", results.TaskFile)}, files)
}

func TestAnEnvOnAMacNeedsNoTask(t *testing.T) {
	o, rig := lampOptions(t)
	rig.offer.System, rig.offer.Own = machine.SystemMac, true
	env, err := NewEnv(catalog.WithSubstitute(t.Context(), "macos", *o.kind), Options{Provider: "macos", Act: true})
	require.NoError(t, err)
	_, err = env.Reset(t.Context(), nil)
	assert.NoError(t, errors.Join(err, env.Close()))
}

func TestDoPlaysOneEpisodeWhateverTheSchedule(t *testing.T) {
	o, rig := lampOptions(t)
	rig.offer.Open = true
	o.Agent, o.Act, o.Repeat, o.Shard = "noop", true, 2, "2/2"
	result, err := Do(o.context(t.Context()), AdHocGoal{Text: "Look"}, o.Options)
	require.NoError(t, err)
	assert.Len(t, result.Rows, 1)
}

func TestAnEmptyAllowNetIsNoError(t *testing.T) {
	o, _ := lampOptions(t)
	o.AllowNet = []string{""}
	_, rows := mustRun(t, o)
	assert.Equal(t, results.Pass, rows[0].Status)
}

func TestResetSaysWhoseFaultAFailureIs(t *testing.T) {
	o, rig := lampOptions(t)
	env := newLampEnv(t, o)
	_, err := env.Reset(t.Context(), lampTask(t, "online", `"needs": ["web"]`))
	require.ErrorAs(t, err, new(*SkipError))
	assert.ErrorContains(t, err, "--tier live")
	_, err = env.Reset(t.Context(), lampTask(t, "bad", `"policy": {"nonsense": 1}`))
	require.ErrorAs(t, err, new(*UsageError))
	assert.Zero(t, rig.started)

	rig.fault = failAt("launch", errors.New("the guest died"))
	_, err = env.Reset(t.Context(), o.Tasks[0])
	require.ErrorContains(t, err, "the guest died")
	assert.Equal(t, []int{1, 1}, []int{rig.started, rig.closed})
	assert.Nil(t, env.Desktop())
}

func TestAFailureUnderAnEnvIsNoScore(t *testing.T) {
	o, rig := lampOptions(t)
	env := newLampEnv(t, o)
	_, err := env.Reset(t.Context(), o.Tasks[0])
	require.NoError(t, err)
	rig.fault = failAt("do", errors.New("the guest died"))
	require.Error(t, press(t.Context(), env.Desktop(), env.Journal(), "Switch on"))
	row, err := env.Score(t.Context(), agent.Outcome{})
	require.ErrorContains(t, err, "the guest died")
	assert.Equal(t, results.Error, row.Status)
	assert.Nil(t, row.Score)
}

func TestAnEpisodeWrittenAsJSONPlaysToTheSameRow(t *testing.T) {
	o, _ := lampOptions(t)
	o.Classifiers, o.Seed, o.MaxSteps, o.Policy, o.Label = []string{"a=solution", "b=random"}, 7, 3, "default", "ab"
	var written [][]byte
	o.OnEvent = func(event Event) {
		if started, ok := event.(EpisodeStarted); ok {
			data, err := json.Marshal(started.Episode)
			assert.NoError(t, err)
			written = append(written, data)
		}
	}
	_, rows := mustRun(t, o)
	require.Len(t, written, 2)
	for i, data := range written {
		var e Episode
		require.NoError(t, json.Unmarshal(data, &e))
		local := Options{Tasks: []*tasks.Task{lampTask(t, "other", ""), o.Tasks[0]}, Out: t.TempDir(), MaxSteps: 99}
		row, err := Play(o.context(t.Context()), e, local)
		require.NoError(t, err)
		assert.Equal(t, withoutTimes(rows[i]), withoutTimes(row))
		assert.FileExists(t, filepath.Join(local.Out, row.Dir, results.StepsFile))

		_, err = Play(o.context(t.Context()), e, local)
		require.ErrorContains(t, err, "exists already")
		local.Tasks = []*tasks.Task{lampTask(t, "lamp", `"facts": {"a": "b"}`)}
		_, err = Play(o.context(t.Context()), e, local)
		require.ErrorContains(t, err, "another version of the task")
		e.Settings["newer"], local.Tasks = json.RawMessage("1"), o.Tasks
		_, err = Play(o.context(t.Context()), e, local)
		require.ErrorContains(t, err, "[newer]")
	}
}

func withoutTimes(row results.Row) results.Row {
	row.Started, row.Seconds, row.Phases = results.Row{}.Started, 0, nil
	for name, use := range row.Models {
		use.Seconds = 0
		row.Models[name] = use
	}
	return row
}

func TestEventsComeInOrderAndHoldNoKey(t *testing.T) {
	o, _ := lampOptions(t)
	t.Setenv("SOME_API_KEY", "marker-key-1")
	o.playedBy(func(_ context.Context, _ agent.Goal, _ agent.Desktop, j agent.Journal) (agent.Outcome, error) {
		err := j.Begin()
		j.Note(agent.Note{Summary: "use marker-key-1"})
		return agent.Outcome{}, err
	})
	o.Agent = "own@http://name:marker-password@127.0.0.1:1"
	var seen []string
	o.OnEvent = func(event Event) {
		data, err := json.Marshal(event)
		assert.NoError(t, err)
		if _, hasRow := event.(EpisodeEnded); !hasRow {
			assert.NotContains(t, string(data), "marker")
		}
		if phase, ok := event.(PhaseStarted); ok {
			seen = append(seen, phase.Phase)
		} else {
			seen = append(seen, fmt.Sprintf("%T", event)[len("harness."):])
		}
	}
	mustRun(t, o)
	assert.Equal(t, []string{"RunStarted", "EpisodeStarted", "start", "setup", "agent", "StepStarted", "StepDecided", "score", "close", "EpisodeEnded"}, seen)
}
