package serve

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness"
	"bench/harness/internal/countertest"
	"bench/results"
	"bench/tasks"
)

func TestAnEpisodeIsRewardedAtItsEndAndRecorded(t *testing.T) {
	s := new(testServer).start(t)
	c := s.connect(t)
	first := c.reset(`{"episode_id": "mine", "seed": 1, "observation": ["items", "screenshot", "accessibility_tree", "terminal"], "task": ` +
		countertest.Task(2, "") + `}`).Data
	assert.Nil(t, first.Reward)
	assert.Equal(t, "Count to 2", first.Observation["instruction"])
	assert.Contains(t, first.Observation["screenshot"], "iVBORw0KGgo", "a PNG file in base 64")
	assert.Contains(t, first.Observation["accessibility_tree"], `<push-button name="Add"`)
	assert.Contains(t, first.Observation, "terminal")
	box := first.Observation["items"].([]any)[0].(object)["box"].([]any)

	for _, step := range []string{
		fmt.Sprintf(`{"action": "pyautogui.click(%v + 2, %v + 2)", "metadata": {"any": 1}}`, box[0], box[1]),
		`{"action": "WAIT"}`, `{"observe": []}`, `{"action": "", "move": {"click": {"name": "Add"}}}`,
	} {
		r := c.step(step).Data
		assert.Equal(t, new(0.0), r.Reward, step)
		assert.False(t, r.Done)
		assert.NotContains(t, r.Observation, "refused", step)
	}
	assert.Contains(t, fmt.Sprint(c.step(`{"action": "import os; os.system('true')"}`).Data.Observation["refused"]), "only inside a guest")
	assert.Len(t, c.step(`{"observe": ["terminal"]}`).Data.Observation, 2)
	state := c.ask(`{"type": "state"}`).Data
	assert.Equal(t, "mine", *state.EpisodeID)
	assert.Equal(t, 4, state.StepCount)

	last := c.step(done).Data
	assert.Equal(t, new(1.0), last.Reward)
	assert.True(t, last.Done)
	assert.Subset(t, last.Observation, object{"status": "pass", "truncated": false, "screenshot": first.Observation["screenshot"]})
	assert.Zero(t, s.machines.Running.Load())
	assert.Equal(t, codeFailed, c.step(done).Data.Code, "a reward is given once")

	assert.Equal(t, object{"instruction": "Count to 2"}, c.countTo(2).Data.Observation)
	assert.Equal(t, new(0.0), c.step(`{"move": {"fail": true}}`).Data.Reward)
	run, err := results.Open(s.Out)
	require.NoError(t, err)
	require.Len(t, run.Rows, 2)
	assert.Equal(t, []string{"local/count-2"}, run.Settings.Tasks)
	assert.Equal(t, []any{results.Pass, 5, 1}, []any{run.Rows[0].Status, run.Rows[0].Steps, run.Rows[0].Attempt})
	assert.Equal(t, []any{results.Fail, "infeasible", 2}, []any{run.Rows[1].Status, run.Rows[1].Outcome, run.Rows[1].Attempt})
	steps, err := run.Steps(run.Rows[0])
	require.NoError(t, err)
	require.Len(t, steps, 6)
	assert.Contains(t, steps[3].Summary, `"click"`)
	assert.Len(t, steps[3].Actions, 1)
	assert.FileExists(t, filepath.Join(run.Folder(run.Rows[0]), steps[3].Screenshot))
}

func TestAFaultOfTheRigIsNeverAReward(t *testing.T) {
	s := new(testServer)
	failures := make(chan error, 1)
	s.machines.OnStart = func(context.Context) error {
		select {
		case err := <-failures:
			return err
		default:
			return nil
		}
	}
	c := s.start(t).connect(t)
	failures <- errors.New("no room for hunter2-secret")
	assert.Contains(t, c.reset(`{"task": `+countertest.Task(1, `"secrets": {"pin": "hunter2-secret"}`)+`}`).Data.Message, "no room for ${pin}")
	c.countTo(1)
	assert.Contains(t, c.click("Break").Data.Message, "the display is gone")
	c.countTo(1)
	c.click("Crash")
	assert.Contains(t, c.step(done).Data.Message, "is not the agent's")
	c.countTo(1)
	c.countTo(1) // abandons the one before
	c.click("Add")
	assert.Equal(t, new(1.0), c.step(done).Data.Reward)

	rows := s.rows(t)
	require.Len(t, rows, 5)
	for i, row := range rows[:4] {
		assert.Equal(t, []any{results.Error, 1, i + 1}, []any{row.Status, row.Attempt, row.Try})
	}
	assert.Equal(t, rows[4:], results.Final(rows), "an attempt that ended in error is tried again")

	c.countTo(0)
	require.NoError(t, os.Remove(filepath.Join(s.Out, results.RowsFile)))
	assert.Contains(t, c.step(done).Data.Message, "cannot write the run folder")
}

func TestTheStepLimitEndsAnEpisode(t *testing.T) {
	s := (&testServer{Options: harness.Options{MaxSteps: 2}}).start(t)
	c := s.connect(t)
	c.countTo(2)
	assert.False(t, c.click("Add").Data.Done)
	last := c.click("Add").Data
	assert.Equal(t, new(1.0), last.Reward)
	assert.Subset(t, last.Observation, object{"truncated": true, "outcome": "step_limit"})
	assert.Equal(t, 2, s.rows(t)[0].Steps)
}

func TestTheTimeLimitFreesTheMachineOfASilentClient(t *testing.T) {
	s := (&testServer{Options: harness.Options{Timeout: 200 * time.Millisecond}}).start(t)
	c := s.connect(t)
	last := c.countTo(0).Data
	s.awaitNoMachine(t)
	if !last.Done { // a slow host may use the time up in the reset
		last = c.click("Add").Data
	}
	assert.Equal(t, new(1.0), last.Reward, "the late step was not taken")
	assert.Subset(t, last.Observation, object{"truncated": true, "outcome": "time_limit"})
}

func TestAResetWithNoTaskTakesTheServersInTurn(t *testing.T) {
	s := new(testServer)
	for n := range 2 {
		task, err := tasks.Parse("", []byte(countertest.Task(n, "")))
		require.NoError(t, err)
		s.Tasks = append(s.Tasks, task)
	}
	c := s.start(t).connect(t)
	for _, turn := range [][2]string{{`{}`, "0"}, {`{}`, "1"}, {`{"seed": 3}`, "1"}, {`{"task": "local/count-0"}`, "0"}} {
		assert.Equal(t, "Count to "+turn[1], c.reset(turn[0]).Data.Observation["instruction"])
	}
}

func TestTheSameFolderIsAddedTo(t *testing.T) {
	out := filepath.Join(t.TempDir(), "run")
	var rows []results.Row
	for range 2 {
		s := (&testServer{Options: harness.Options{Out: out}}).start(t)
		c := s.connect(t)
		c.countTo(0)
		c.step(done)
		c.countTo(1)
		s.stop()
		rows = s.rows(t)
	}
	require.Len(t, rows, 4)
	assert.Equal(t, []any{rows[0].Run, 2, 1}, []any{rows[2].Run, rows[2].Attempt, rows[2].Try})
	assert.Equal(t, []any{errStopped.Error(), 1, 2}, []any{rows[3].Reason, rows[3].Attempt, rows[3].Try})
}

// Each client knows its reward from what it did, and one in four drops with a request under way.
func TestClientsThatDropAtRandomLeaveNoMachineAndNoWrongReward(t *testing.T) {
	const clients, episodes = 4, 50
	s := (&testServer{Options: harness.Options{Jobs: clients}}).start(t)
	var group sync.WaitGroup
	var passed, failed [clients]int
	for i := range clients {
		group.Go(func() {
			t.Run(fmt.Sprint("client ", i), func(t *testing.T) {
				random, c := rand.New(rand.NewPCG(19, uint64(i))), s.connect(t)
				for range episodes {
					want, clicks := random.IntN(3), random.IntN(3)
					c.countTo(want)
					for range clicks {
						c.click("Add")
					}
					if random.IntN(4) == 0 {
						c.send(`{"type": "step", "data": {"action": "WAIT"}}`)
						_ = c.conn.CloseNow()
						c = s.seated(t)
					} else if reward := c.step(done).Data.Reward; want == clicks {
						assert.Equal(t, new(1.0), reward)
						passed[i]++
					} else {
						assert.Equal(t, new(0.0), reward)
						failed[i]++
					}
				}
			})
		})
	}
	group.Wait()
	s.stop()
	assert.LessOrEqual(t, s.machines.Most.Load(), int64(clients))
	want, got, folders := map[results.Status]int{}, map[results.Status]int{}, map[string]bool{}
	for i := range clients {
		want[results.Pass] += passed[i]
		want[results.Fail] += failed[i]
		want[results.Error] += episodes - passed[i] - failed[i]
	}
	for _, row := range s.rows(t) {
		got[row.Status]++
		folders[row.Dir] = true
	}
	assert.Equal(t, want, got)
	assert.Len(t, folders, clients*episodes)
}

// seated connects until the server has room.
func (s *testServer) seated(t *testing.T) *testClient {
	for {
		if c := s.connect(t); c.ask(`{"type": "state"}`).Type == "state" {
			return c
		}
	}
}
