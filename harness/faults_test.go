package harness

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/agent/clock"
	"bench/harness/provider"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks"
)

// failAt is a lampRig's fault at one point.
func failAt(point string, err error) func(context.Context, string) error {
	return func(_ context.Context, at string) error {
		if at == point {
			return err
		}
		return nil
	}
}

func TestACrashIsAnErrorUnlessTheScoreIs1OrTheAgentCausedIt(t *testing.T) {
	for name, c := range map[string]struct {
		agent           string
		cause           machine.Cause
		fatal           bool
		status          results.Status
		reason, warning string
	}{
		"by the rig":              {"noop", machine.ByRig, false, results.Error, "lamp was killed by SIGKILL, ", ""},
		"by the rig, with a pass": {"loop", machine.ByRig, false, results.Pass, "", "lamp was killed by SIGKILL, "},
		"by the agent":            {"noop", machine.ByAgent, false, results.Fail, "", "by the agent's doing"},
		"by either":               {"noop", machine.Ambiguous, false, results.Fail, "", "may or may not"},
		"fatal, by the rig":       {"loop", machine.ByRig, true, results.Error, "s into the episode; agent: EOF", ""},
		"fatal, by the agent":     {"loop", machine.ByAgent, true, results.Fail, "the agent left the machine unusable: lamp was killed", ""},
	} {
		t.Run(name, func(t *testing.T) {
			o, rig := lampOptions(t)
			o.Agent = c.agent
			rig.incidents = []machine.Incident{{Program: "lamp", What: "was killed by SIGKILL", At: time.Now(), Cause: c.cause, Fatal: c.fatal}}
			if c.fatal {
				rig.fault = failAt("do", errors.New("EOF"))
			}
			_, rows := mustRun(t, o)
			assert.Equal(t, c.status, rows[0].Status)
			assert.Equal(t, c.status == results.Error, rows[0].Score == nil)
			assert.Contains(t, rows[0].Reason, c.reason)
			assert.Contains(t, strings.Join(rows[0].Warnings, "\n"), c.warning)
			mustRun(t, o)
			assert.Equal(t, c.status == results.Error, rig.started == 2, "only an error is retried")
		})
	}
}

func TestAZeroThatCannotBeCheckedForCrashesIsAnError(t *testing.T) {
	for agentName, want := range map[string]results.Status{"noop": results.Error, "loop": results.Pass} {
		o, rig := lampOptions(t)
		o.Agent, rig.fault = agentName, failAt("monitor", errors.New("no answer"))
		_, rows := mustRun(t, o)
		assert.Equal(t, want, rows[0].Status, agentName)
	}
}

func TestEveryPhaseHasADeadline(t *testing.T) {
	for point, phase := range map[string]string{"start": "start", "observe": "start", "launch": "setup", "exec": "score", "monitor": "score"} {
		synctest.Test(t, func(t *testing.T) {
			o, rig := lampOptions(t)
			o.Agent = "noop"
			rig.fault = func(ctx context.Context, at string) error {
				if at == point {
					<-ctx.Done()
				}
				return ctx.Err()
			}
			_, rows := mustRun(t, o)
			assert.Equal(t, results.Error, rows[0].Status, point)
			assert.True(t, strings.HasPrefix(rows[0].Reason, phase+": "), rows[0].Reason)
		})
	}
}

func TestACheckThatGetsNoAnswerIsAnErrorAndNoSkip(t *testing.T) {
	o, rig := lampOptions(t)
	lost := &provider.CheckError{Err: errors.New("the connection was lost")}
	rig.offer.Lacks = func(string) (string, error) { return "", lost }
	result, rows := mustRun(t, o)
	assert.False(t, result.OnlySkips)
	assert.Equal(t, results.Error, rows[0].Status)
	assert.Contains(t, rows[0].Reason, "the connection was lost")

	o.kind.Offer = func(context.Context, provider.Config) (provider.Offer, error) { return provider.Offer{}, lost }
	_, err := o.run(t.Context())
	require.ErrorIs(t, err, lost)
	assert.NotErrorAs(t, err, new(*UsageError))
}

func TestNoVariableOfTheEnvironmentRewritesTheGoal(t *testing.T) {
	t.Setenv("CACHE_KEY", "the lamp")
	t.Setenv("SOME_API_KEY", "lamp-0123456789")
	o, _ := lampOptions(t)
	o.Tasks[0].Instruction = "Switch on the lamp lamp-0123456789"
	var told string
	o.playedBy(func(_ context.Context, goal agent.Goal, _ agent.Desktop, _ agent.Journal) (agent.Outcome, error) {
		told = goal.Text
		return agent.Outcome{Answer: goal.Text}, nil
	})
	_, rows := mustRun(t, o)
	assert.Equal(t, o.Tasks[0].Instruction, told)
	assert.Equal(t, "Switch on the lamp ${SOME_API_KEY}", rows[0].Answer)
}

var aDollar = agent.Call{Model: "m", Usage: agent.Usage{CostUSD: new(1.0)}}

func TestSpendingStopsWithinAStep(t *testing.T) {
	for looks, want := range map[bool]float64{true: 2, false: 3} {
		o, _ := lampOptions(t)
		o.MaxCost = 2
		o.playedBy(func(ctx context.Context, _ agent.Goal, d agent.Desktop, j agent.Journal) (agent.Outcome, error) {
			err := j.Begin()
			for n := 0; n < 30 && err == nil; n++ {
				if err = j.Call(aDollar); err == nil && looks {
					_, err = d.Observe(ctx, 0)
				}
			}
			return agent.Outcome{}, nil
		})
		result, err := o.run(t.Context())
		require.ErrorIs(t, err, agent.ErrCostLimit)
		assert.Equal(t, results.Error, result.Rows[0].Status)
		assert.Equal(t, &want, result.Rows[0].CostUSD)
	}
}

func TestWhatAnInterruptedEpisodeSpentCounts(t *testing.T) {
	o, rig := lampOptions(t)
	o.MaxCost = 3
	for range 3 {
		ctx, interrupt := context.WithCancel(t.Context())
		o.playedBy(func(ctx context.Context, _ agent.Goal, _ agent.Desktop, j agent.Journal) (agent.Outcome, error) {
			defer interrupt()
			return agent.Outcome{}, errors.Join(j.Begin(), j.Call(aDollar))
		})
		result, err := o.run(ctx)
		require.ErrorIs(t, err, context.Canceled)
		require.Empty(t, result.Rows)
	}
	_, err := o.run(t.Context())
	require.ErrorContains(t, err, "the run has spent $3 of $3")
	assert.Equal(t, 3, rig.started)
}

func TestNoRowIsLostWhenItsFileIsDisturbed(t *testing.T) {
	replace := func(text string) func(string) error {
		return func(file string) error {
			return errors.Join(os.WriteFile(file+".new", []byte(text), 0o644), os.Rename(file+".new", file))
		}
	}
	for name, disturb := range map[string]func(file string) error{
		"removed":     os.Remove,
		"emptied":     func(file string) error { return os.Truncate(file, 0) },
		"replaced":    replace("my notes\n"),
		"overwritten": func(file string) error { return os.WriteFile(file, []byte("my notes\n"), 0o644) },
		"saved again": func(file string) error {
			data, err := os.ReadFile(file)
			return errors.Join(err, replace(string(data))(file))
		},
	} {
		for _, after := range []int{1, 3} {
			o, _ := lampOptions(t)
			file := filepath.Join(o.Out, results.RowsFile)
			o.Repeat, o.OnEvent = 3, func(event Event) {
				if ended, _ := event.(EpisodeEnded); ended.Attempt == after {
					assert.NoError(t, disturb(file))
				}
			}
			mustRun(t, o)
			stored, err := results.Open(o.Out)
			require.NoError(t, err, name)
			assert.Len(t, stored.Rows, 3, name)
			found, _ := os.ReadFile(file + ".found")
			assert.Equal(t, name == "replaced" || name == "overwritten", string(found) == "my notes\n", name)
		}
	}
}

func TestARunFolderThatIsRemovedStopsTheRun(t *testing.T) {
	o, _ := lampOptions(t)
	o.Repeat, o.OnEvent = 3, func(event Event) {
		if ended, _ := event.(EpisodeEnded); ended.Attempt == 1 {
			assert.NoError(t, os.RemoveAll(o.Out))
		}
	}
	_, err := o.run(t.Context())
	require.ErrorContains(t, err, "was moved or removed during the run")
	assert.NotErrorAs(t, err, new(*UsageError))
	o.OnEvent = nil
	_, rows := mustRun(t, o)
	assert.Len(t, rows, 3)
}

func TestRowsNameTheCommitOfOSWorld(t *testing.T) {
	cache := t.TempDir()
	file := filepath.Join(cache, "osworld", "at-abc123", "evaluation_examples", "examples", "os", "0123abcd.json")
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(t, os.WriteFile(file, []byte(`{"instruction": "Fly", "evaluator": {"func": "infeasible"}}`), 0o644))
	o, _ := lampOptions(t)
	list, err := (&tasks.Library{CacheDir: cache, Ref: "abc123"}).Select(t.Context(), "os/0123abcd")
	require.NoError(t, err)
	o.Tasks = append(list, o.Tasks...)
	_, rows := mustRun(t, o)
	commits := map[string]string{}
	for _, row := range rows {
		commits[row.Task] = row.Provenance.OSWorldCommit
	}
	assert.Equal(t, map[string]string{"os/0123abcd": "abc123", "local/lamp": ""}, commits)
}

func TestTimeThatASlowMachineUsedUpIsNotTheAgentsZero(t *testing.T) {
	for name, c := range map[string]struct {
		lag    time.Duration
		action agent.Action
		want   results.Status
	}{
		"slow inputs":       {25 * time.Second, agent.Action{Kind: agent.Key, Keys: []string{"tab"}}, results.Error},
		"many quick inputs": {time.Second, agent.Action{Kind: agent.Key, Keys: []string{"tab"}}, results.Fail},
		"the agent's waits": {25 * time.Second, agent.Action{Kind: agent.Wait}, results.Fail},
		"the agent's code":  {25 * time.Second, agent.Action{Kind: agent.Code, Text: "pass"}, results.Fail},
	} {
		synctest.Test(t, func(t *testing.T) {
			o, rig := lampOptions(t)
			o.Timeout = time.Minute
			rig.fault = func(ctx context.Context, at string) error {
				if at != "do" {
					return nil
				}
				return clock.Sleep(ctx, c.lag)
			}
			o.playedBy(func(ctx context.Context, _ agent.Goal, d agent.Desktop, _ agent.Journal) (agent.Outcome, error) {
				for ctx.Err() == nil {
					_, _ = d.Do(ctx, c.action)
				}
				return agent.Outcome{}, ctx.Err()
			})
			_, rows := mustRun(t, o)
			assert.Equal(t, c.want, rows[0].Status, name)
			assert.Equal(t, c.want == results.Error, strings.Contains(rows[0].Reason, "the machine became slow"), rows[0].Reason)
		})
	}
}

func TestAGetterThatFailsAfterTheAgentKilledAProgramEarnsNoRetry(t *testing.T) {
	for cause, want := range map[machine.Cause]results.Status{machine.ByAgent: results.Fail, machine.Ambiguous: results.Error, machine.ByRig: results.Error} {
		synctest.Test(t, func(t *testing.T) {
			o, rig := lampOptions(t)
			rig.incidents = []machine.Incident{{Program: "lamp", What: "was killed by SIGKILL", At: time.Now(), Cause: cause}}
			rig.fault = failAt("exec", errors.New("the tab crashed"))
			_, rows := mustRun(t, o)
			assert.Equal(t, want, rows[0].Status, cause)
			assert.Contains(t, rows[0].Reason, "lamp was killed by SIGKILL")
			assert.Equal(t, want == results.Fail, strings.Contains(strings.Join(rows[0].Warnings, ""), "the tab crashed"), cause)
		})
	}
}
