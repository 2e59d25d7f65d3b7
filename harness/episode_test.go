package harness

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/agent/clock"
	"bench/harness/provider"
	"bench/results"
	"bench/tasks"
)

func TestAnEpisodeLeavesARowAndItsEvidence(t *testing.T) {
	o, rig := lampOptions(t)
	report, rows := mustRun(t, o)
	require.Len(t, rows, 1)
	row := rows[0]
	assert.Equal(t, results.Pass, row.Status)
	assert.Equal(t, []string{"local", "loop", "solution", "lamps", "fast", "done"},
		[]string{row.Tier, row.Agent, row.Classifier, row.Provider, row.Pace, row.Outcome})
	assert.Equal(t, new(0.0), row.CostUSD)
	assert.Equal(t, o.Tasks[0].Hash, row.Provenance.TaskHash)
	assert.Empty(t, report.Failed)
	assert.Equal(t, 1, rig.closed)

	steps := stepsOf(t, o.Out, row)
	require.Len(t, steps, row.Steps+1)
	assert.Equal(t, "Lamp", steps[0].App, "the screen is recorded before step 1")
	assert.Equal(t, "Switch on", steps[1].Items[*steps[1].Chosen].Text)
	assert.Contains(t, string(steps[1].Calls[0].Request), "Switch on the lamp")
	assert.Equal(t, "applied", steps[1].Actions[0].Effect)
	for _, name := range []string{steps[0].Screenshot, steps[1].Screenshot, results.ChecksFile, results.EvidenceFile, results.TaskFile, results.LogFile} {
		assert.FileExists(t, filepath.Join(o.Out, row.Dir, name))
	}
}

func TestTheScoreIsTheMachinesHoweverTheAgentEnds(t *testing.T) {
	type ending func(ctx context.Context, d agent.Desktop, j agent.Journal) (agent.Outcome, error)
	for name, c := range map[string]struct {
		end     ending
		outcome agent.Stop
		score   float64
	}{
		"done": {func(context.Context, agent.Desktop, agent.Journal) (agent.Outcome, error) {
			return agent.Outcome{Stop: agent.Done}, nil
		}, agent.Done, 1},
		"gives up": {func(context.Context, agent.Desktop, agent.Journal) (agent.Outcome, error) {
			return agent.Outcome{Stop: agent.Infeasible}, nil
		}, agent.Infeasible, 0},
		"fails": {func(context.Context, agent.Desktop, agent.Journal) (agent.Outcome, error) {
			return agent.Outcome{}, errors.New("oops")
		}, agent.Crashed, 1},
		"panics": {func(context.Context, agent.Desktop, agent.Journal) (agent.Outcome, error) {
			panic("oops")
		}, agent.Crashed, 1},
		"never stops": {func(ctx context.Context, d agent.Desktop, j agent.Journal) (agent.Outcome, error) {
			for press(ctx, d, j, "Note") == nil {
			}
			return agent.Outcome{Stop: agent.Done}, nil
		}, agent.StepLimit, 1},
		"never answers": {func(ctx context.Context, _ agent.Desktop, _ agent.Journal) (agent.Outcome, error) {
			<-ctx.Done()
			return agent.Outcome{}, ctx.Err()
		}, agent.TimeLimit, 1},
	} {
		t.Run(name, func(t *testing.T) {
			o, _ := lampOptions(t)
			o.MaxSteps = 3
			if c.outcome == agent.TimeLimit {
				o.Timeout = 2 * time.Second
			}
			o.playedBy(func(ctx context.Context, _ agent.Goal, d agent.Desktop, j agent.Journal) (agent.Outcome, error) {
				assert.NoError(t, press(ctx, d, j, "Switch on"))
				return c.end(ctx, d, j)
			})
			_, rows := mustRun(t, o)
			assert.Equal(t, string(c.outcome), rows[0].Outcome)
			assert.Equal(t, &c.score, rows[0].Score)
			assert.LessOrEqual(t, rows[0].Steps, 3)
		})
	}
}

func TestAFailureOfTheRigIsAnErrorEvenIfTheAgentHidesIt(t *testing.T) {
	for _, point := range []string{"start", "launch", "observe", "do", "exec"} {
		for how, fail := range map[string]func() error{
			"error": func() error { return errors.New("the guest died") },
			"panic": func() error { panic("the guest died") },
		} {
			t.Run(point+" "+how, func(t *testing.T) {
				t.Parallel()
				o, rig := lampOptions(t)
				rig.fault = func(_ context.Context, at string) error {
					if at == point {
						return fail()
					}
					return nil
				}
				o.playedBy(func(ctx context.Context, _ agent.Goal, d agent.Desktop, j agent.Journal) (agent.Outcome, error) {
					_ = press(ctx, d, j, "Switch on")
					return agent.Outcome{Stop: agent.Done}, nil
				})
				_, rows := mustRun(t, o)
				assert.Equal(t, results.Error, rows[0].Status)
				assert.Nil(t, rows[0].Score)
				assert.Contains(t, rows[0].Reason, "the guest died")
				assert.Equal(t, rig.started, rig.closed)
			})
		}
	}
}

func TestAGuestThatDiesAtStepThreeKeepsItsStepsAndTheRunGoesOn(t *testing.T) {
	o, rig := lampOptions(t)
	actions := 0
	rig.fault = func(_ context.Context, at string) error {
		if at == "do" {
			if actions++; actions == 3 {
				return errors.New("connection reset")
			}
		}
		return nil
	}
	o.Repeat = 2
	o.playedBy(func(ctx context.Context, _ agent.Goal, d agent.Desktop, j agent.Journal) (agent.Outcome, error) {
		return agent.Outcome{}, errors.Join(press(ctx, d, j, "Note"), press(ctx, d, j, "Note"), press(ctx, d, j, "Switch on"))
	})
	_, rows := mustRun(t, o)
	assert.Equal(t, []results.Status{results.Error, results.Pass}, []results.Status{rows[0].Status, rows[1].Status})
	steps := stepsOf(t, o.Out, rows[0])
	require.Len(t, steps, 4)
	assert.Equal(t, "connection reset", steps[3].Actions[0].Error)
}

func TestASlowingGuestShowsInTheStepsTimes(t *testing.T) {
	o, rig := lampOptions(t)
	const lag = 30 * time.Millisecond
	calls := 0
	rig.fault = func(ctx context.Context, at string) error {
		if at != "do" {
			return nil
		}
		if calls++; calls == 4 {
			return errors.New("no answer within 2m")
		}
		return clock.Sleep(ctx, time.Duration(calls)*lag)
	}
	o.playedBy(func(ctx context.Context, _ agent.Goal, d agent.Desktop, j agent.Journal) (agent.Outcome, error) {
		for press(ctx, d, j, "Note") == nil {
		}
		return agent.Outcome{}, nil
	})
	_, rows := mustRun(t, o)
	assert.Equal(t, results.Error, rows[0].Status)
	assert.GreaterOrEqual(t, rows[0].Phases["agent.act"], (6 * lag).Seconds())
	steps := stepsOf(t, o.Out, rows[0])
	require.Len(t, steps, 5)
	for n := 1; n <= 3; n++ {
		assert.GreaterOrEqual(t, steps[n].Seconds["act"], (time.Duration(n) * lag).Seconds())
	}
}

func TestAProviderThatCannotOpenScoresNothing(t *testing.T) {
	o, _ := lampOptions(t)
	o.Repeat = 3
	o.kind.Open = func(context.Context, provider.Config) (provider.Provider, error) {
		return nil, errors.New("the image lamp:1 cannot be pulled")
	}
	_, err := o.run(t.Context())
	require.EqualError(t, err, "provider lamps: the image lamp:1 cannot be pulled")
	stored, err := results.Open(o.Out)
	require.NoError(t, err)
	assert.Empty(t, stored.Rows)
}

func TestATaskThatLacksItsProxySaysSoOnTheRow(t *testing.T) {
	o, _ := lampOptions(t)
	o.Tasks[0].Proxy = true
	_, rows := mustRun(t, o)
	require.Len(t, rows[0].Warnings, 1)
	assert.Contains(t, rows[0].Warnings[0], "--proxy")
}

func TestGivingUpOnADeadMachineIsNoScore(t *testing.T) {
	o, rig := lampOptions(t)
	o.playedBy(func(context.Context, agent.Goal, agent.Desktop, agent.Journal) (agent.Outcome, error) {
		rig.fault = func(context.Context, string) error { return errors.New("the guest died") }
		return agent.Outcome{Stop: agent.Infeasible}, nil
	})
	_, rows := mustRun(t, o)
	assert.Equal(t, results.Error, rows[0].Status)
}

func TestAnInterruptInAnyPhaseLeavesNoMachineAndNoRow(t *testing.T) {
	for _, point := range []string{"start", "launch", "observe", "do", "exec"} {
		o, rig := lampOptions(t)
		ctx, interrupt := context.WithCancel(t.Context())
		rig.fault = func(ctx context.Context, at string) error {
			if at == point {
				interrupt()
			}
			return ctx.Err()
		}
		report, err := o.run(ctx)
		require.ErrorIs(t, err, context.Canceled, point)
		assert.Empty(t, report.Rows, point)
		assert.Equal(t, rig.started, rig.closed, point)

		rig.fault = nil
		_, rows := mustRun(t, o)
		assert.Equal(t, results.Pass, rows[0].Status, point)
		assert.DirExists(t, filepath.Join(o.Out, "local/lamp/attempt-1"), "the interrupted try keeps its evidence")
		assert.Equal(t, "local/lamp/attempt-1-try-2", rows[0].Dir)
	}
}

func TestAScoreReachedDuringAnInterruptIsNotKept(t *testing.T) {
	o, rig := lampOptions(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	rig.fault = func(_ context.Context, at string) error {
		if at == "exec" {
			interrupt()
		}
		return nil
	}
	report, err := o.run(ctx)
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, report.Rows)
}

func TestOnlyTheOfficialPaceSleeps(t *testing.T) {
	for pace, want := range map[string]float64{"fast": 0, "official": 80} {
		synctest.Test(t, func(t *testing.T) {
			o, _ := lampOptions(t)
			o.Pace = pace
			_, rows := mustRun(t, o)
			assert.Equal(t, want, rows[0].Phases["sleep"], pace)
		})
	}
}

func TestAFailedSolutionAndAClosedGapFailTheRun(t *testing.T) {
	const wrong = `"solution": [{"click": {"name": "Note"}}]`
	for bench, want := range map[string]struct {
		status results.Status
		failed string
	}{
		wrong: {results.Fail, "the reference solution of local/lamp failed"},
		wrong + `, "gap": {"for": "solution", "why": "known"}`:    {results.Gap, ""},
		wrong + `, "gap": {"for": "baseline", "why": "known"}`:    {results.Fail, "the reference solution"},
		switchOn + `, "gap": {"for": "solution", "why": "known"}`: {results.Pass, "remove bench.gap"},
	} {
		o, _ := lampOptions(t)
		o.Tasks = []*tasks.Task{lampTask(t, "lamp", bench)}
		report, rows := mustRun(t, o)
		assert.Equal(t, want.status, rows[0].Status, bench)
		if want.failed == "" {
			assert.Empty(t, report.Failed)
		} else if assert.Len(t, report.Failed, 1) {
			assert.Contains(t, report.Failed[0], want.failed)
		}
	}
}
