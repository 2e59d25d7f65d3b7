package harness_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness"
	"bench/harness/internal/countertest"
	"bench/harness/provider"
	"bench/results"
	"bench/tasks"
	"bench/tasks/solutions"
)

const gibibyte = 1 << 30

func counters(cores int, memory int64) *countertest.Provider {
	return &countertest.Provider{Capacity: provider.Capacity{Cores: cores, Memory: memory, MachineCores: 1, MachineMemory: gibibyte}}
}

// countTasks returns tasks that pass only if their own setup ran once, and on a machine that no other's did.
// Each has the name and the hash of a published task.
func countTasks(t *testing.T, source tasks.Source, n int) (list []*tasks.Task) {
	for i := 1; i <= n; i++ {
		config := fmt.Sprintf(`{"config": [{"type": "launch", "parameters": {"command": ["add", "%d"]}}], `, i)
		task, err := tasks.Parse("", []byte(strings.Replace(countertest.Task(i, ""), "{", config, 1)))
		require.NoError(t, err)
		published := solutions.Verdicts()[i]
		task.Source, task.Domain, task.Name, task.Hash = source, path.Dir(published.Task), published.Task, published.Hash
		list = append(list, task)
	}
	return list
}

// inRun is a key of the run's context, which a spare's start lacks.
type inRun struct{}

func isSpare(ctx context.Context) bool { return ctx.Value(inRun{}) == nil }

// playCounters wants every episode to pass, and returns their logs in the order of the tasks.
func playCounters(t *testing.T, p *countertest.Provider, o harness.Options) (logs []string) {
	o.Agent, o.Out = "noop", filepath.Join(t.TempDir(), "run")
	result, err := harness.Run(p.Use(context.WithValue(t.Context(), inRun{}, true), &o), o)
	require.NoError(t, err)
	require.Len(t, result.Rows, len(o.Tasks))
	for _, row := range result.Rows {
		assert.Equal(t, results.Pass, row.Status, row.Reason)
		log, err := os.ReadFile(filepath.Join(o.Out, row.Dir, results.LogFile))
		require.NoError(t, err)
		logs = append(logs, string(log))
	}
	assert.Zero(t, p.Running.Load())
	return logs
}

func onSpares(logs []string) int {
	return strings.Count(strings.Join(logs, ""), "the machine is a spare")
}

func TestSparesStayWithinTheirBudget(t *testing.T) {
	for name, c := range map[string]struct {
		options harness.Options
		free    int64
		spares  int64
	}{
		"one more than the jobs":    {harness.Options{}, 64 * gibibyte, 2},
		"a quarter of what is free": {harness.Options{Jobs: 3}, 9 * gibibyte, 2},
		"too little is free":        {harness.Options{}, 3 * gibibyte, 0},
		"a stated budget":           {harness.Options{Jobs: 3, SpareMemory: "1500M"}, 64 * gibibyte, 1},
		"none":                      {harness.Options{SpareMemory: "0"}, 64 * gibibyte, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("BENCH_SPARE_MEMORY", "")
			p := counters(8, c.free)
			c.options.Tasks = countTasks(t, tasks.OSWorld, 12)
			used := onSpares(playCounters(t, p, c.options))
			assert.Equal(t, c.spares > 0, used > 0)
			assert.LessOrEqual(t, p.Most.Load(), int64(max(c.options.Jobs, 1))+c.spares)
			assert.EqualValues(t, 12, p.Started.Load(), "no machine is started in vain")
		})
	}
}

func TestOnlyOSWorldsTasksAreSetUpEarly(t *testing.T) {
	for kind, c := range map[string]struct {
		change func(*tasks.Task)
		early  int64
	}{
		"published": {func(*tasks.Task) {}, 2},
		"edited":    {func(t *tasks.Task) { t.Hash = "0" + t.Hash }, 0},
		"added":     {func(t *tasks.Task) { t.Name += "-mine" }, 0},
		"a file":    {func(t *tasks.Task) { t.Source = tasks.File }, 0},
	} {
		p, list := counters(1, 0), countTasks(t, tasks.OSWorld, 3)
		for _, task := range list {
			c.change(task)
		}
		var setUpEarly atomic.Int64
		p.OnLaunch = func(ctx context.Context) {
			if isSpare(ctx) {
				setUpEarly.Add(1)
			}
		}
		logs := playCounters(t, p, harness.Options{Tasks: list, SpareMemory: "1G"})
		assert.Equal(t, 2, onSpares(logs), kind)
		assert.Equal(t, c.early, setUpEarly.Load(), kind)
	}
}

func TestTheNextEpisodeBeginsWhileAMachineEnds(t *testing.T) {
	ctx, lastBegan := context.WithTimeout(t.Context(), time.Minute)
	defer lastBegan()
	p := counters(1, 0)
	p.OnClose = func() { <-ctx.Done() }
	var began atomic.Int64
	playCounters(t, p, harness.Options{Tasks: countTasks(t, tasks.File, 3), SpareMemory: "1G", OnEvent: func(e harness.Event) {
		if _, ok := e.(harness.EpisodeStarted); ok && began.Add(1) == 3 {
			lastBegan()
		}
	}})
	assert.ErrorIs(t, ctx.Err(), context.Canceled)
}

func TestARunLetsGoOfTheSparesThatItHasPlayed(t *testing.T) {
	p, list := counters(1, 0), countTasks(t, tasks.File, 8)
	playCounters(t, p, harness.Options{Tasks: list, SpareMemory: "1G", OnEvent: func(e harness.Event) {
		if ended, ok := e.(harness.EpisodeEnded); ok && ended.Task == list[6].Name {
			assert.Eventually(t, func() bool {
				runtime.GC()
				return p.Freed.Load() >= 6
			}, 10*time.Second, 10*time.Millisecond)
		}
	}})
}

func TestASpareThatFailedCostsNoEpisode(t *testing.T) {
	p := counters(1, 0)
	var spares atomic.Int64
	p.OnStart = func(ctx context.Context) error {
		if isSpare(ctx) && spares.Add(1) == 1 {
			return errors.New("no room")
		}
		return nil
	}
	p.Crashed = func(ctx context.Context) bool { return isSpare(ctx) && spares.Load() == 2 }
	logs := playCounters(t, p, harness.Options{Tasks: countTasks(t, tasks.OSWorld, 4), SpareMemory: "1G"})
	assert.Contains(t, logs[1], "the spare machine is not used: no room")
	assert.Contains(t, logs[2], "the spare machine is not used: counter was killed")
	assert.Equal(t, 1, onSpares(logs))
}

func TestAnInterruptedRunEndsItsSpares(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	p := counters(1, 0)
	o := harness.Options{Tasks: countTasks(t, tasks.OSWorld, 5), Agent: "noop", SpareMemory: "1G", Out: t.TempDir()}
	o.OnEvent = func(e harness.Event) {
		if _, ok := e.(harness.EpisodeEnded); ok {
			interrupt()
		}
	}
	result, err := harness.Run(p.Use(ctx, &o), o)
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, result.Rows, 1)
	assert.EqualValues(t, 2, p.Started.Load())
	assert.Zero(t, p.Running.Load())
	assert.NoDirExists(t, filepath.Join(o.Out, o.Tasks[1].Name), "a spare leaves nothing in the run's folder")
}

func TestAPoolGuessesThatATaskComesAgain(t *testing.T) {
	p, list := counters(1, 0), countTasks(t, tasks.OSWorld, 3)
	o := harness.Options{SpareMemory: "1G", Out: t.TempDir()}
	pool, err := harness.NewPool(p.Use(t.Context(), &o), o)
	require.NoError(t, err)
	env := pool.NewEnv()
	var spare []bool
	for _, i := range []int{0, 0, 1, 2, 2, 2} {
		_, err := env.Reset(t.Context(), list[i])
		require.NoError(t, err)
		row, err := env.Score(t.Context(), agent.Outcome{Stop: agent.Done})
		require.NoError(t, err)
		assert.Equal(t, results.Pass, row.Status, row.Reason)
		require.NoError(t, env.End(nil))
		log, err := os.ReadFile(filepath.Join(o.Out, row.Dir, results.LogFile))
		require.NoError(t, err)
		spare = append(spare, onSpares([]string{string(log)}) == 1)
	}
	assert.Equal(t, []bool{true, true, false, true, true, true}, spare, "a wrong guess is made once")
	require.NoError(t, errors.Join(env.Close(), pool.Close()))
	assert.Zero(t, p.Running.Load())
	assert.EqualValues(t, 2, p.Most.Load())
}

func TestAnIdlePoolEndsItsSpares(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, o := counters(1, 0), harness.Options{Jobs: 2, SpareMemory: "2G"}
		pool, err := harness.NewPool(p.Use(t.Context(), &o), o)
		require.NoError(t, err)
		time.Sleep(9 * time.Minute)
		assert.EqualValues(t, 2, p.Running.Load())
		time.Sleep(3 * time.Minute)
		assert.Zero(t, p.Running.Load())
		require.NoError(t, pool.Close())
	})
}

func TestASpareThatWillNotEndIsOnlyAWarning(t *testing.T) {
	for want, onClose := range map[string]func(){"did not end within": func() { time.Sleep(time.Hour) }, "panic: stuck": func() { panic("stuck") }} {
		synctest.Test(t, func(t *testing.T) {
			var progress strings.Builder
			p, o := counters(1, 0), harness.Options{SpareMemory: "1G", Progress: &progress}
			p.OnClose = onClose
			pool, err := harness.NewPool(p.Use(t.Context(), &o), o)
			require.NoError(t, err)
			require.NoError(t, pool.Close())
			assert.Contains(t, progress.String(), want)
			time.Sleep(time.Hour)
		})
	}
}

func TestJobsAuto(t *testing.T) {
	for want, p := range map[int]*countertest.Provider{8: counters(8, 64*gibibyte), 3: counters(8, 4*gibibyte), 1: {}} {
		o := harness.Options{Jobs: harness.AutoJobs}
		env, err := harness.NewEnv(p.Use(t.Context(), &o), o)
		require.NoError(t, err)
		assert.Equal(t, want, env.Options().Jobs)
		require.NoError(t, env.Close())
		assert.Zero(t, env.Options())
	}
}

func TestASparesBrowserIsAsANewOne(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the sandbox needs Linux")
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte(`<!doctype html><title>Fresh</title><input aria-label=Name autofocus><p></p><script>
		const p = document.querySelector('p')
		onkeydown = () => p.textContent = JSON.stringify([history.length, document.referrer, document.hasFocus(), innerWidth, innerHeight])</script>`), 0o644))
	file := filepath.Join(dir, "task.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"id": "fresh", "instruction": "Look", "bench": {"site": "."}, "evaluator": {"func": "infeasible"}}`), 0o644))
	task, err := tasks.Load(file)
	require.NoError(t, err)
	look := func(spareMemory string) (nodes []agent.Node, log string) {
		o := harness.Options{Tasks: []*tasks.Task{task}, Provider: "sandbox", SpareMemory: spareMemory, Out: t.TempDir()}
		pool, err := harness.NewPool(t.Context(), o)
		require.NoError(t, err)
		env := pool.NewEnv()
		_, err = env.Reset(t.Context(), task)
		require.NoError(t, err)
		_, err = env.Desktop().Do(t.Context(), agent.Action{Kind: agent.Type, Text: "a"})
		require.NoError(t, err)
		screen, err := env.Desktop().Observe(t.Context(), agent.Tree)
		require.NoError(t, err)
		for _, n := range screen.Nodes {
			if n.Name != "" && n.Role != agent.RoleTab { // a tab tells its memory
				nodes = append(nodes, agent.Node{Role: n.Role, Name: n.Name, Value: n.Value, Box: n.Box, State: n.State})
			}
		}
		file := filepath.Join(o.Out, env.Row().Dir, results.LogFile)
		require.NoError(t, errors.Join(env.Close(), pool.Close()))
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		return nodes, string(data)
	}
	cold, coldLog := look("0")
	warm, warmLog := look("1G")
	assert.Equal(t, []int{0, 1}, []int{onSpares([]string{coldLog}), onSpares([]string{warmLog})})
	assert.Contains(t, fmt.Sprint(cold), `[1,"",true,`)
	assert.Equal(t, cold, warm)
}
