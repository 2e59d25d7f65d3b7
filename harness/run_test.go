package harness

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness/internal/variant"
	"bench/harness/provider"
	"bench/results"
	"bench/tasks"
)

func requireUsageError(t *testing.T, o lampRun, want string) {
	t.Helper()
	_, err := o.run(t.Context())
	require.ErrorContains(t, err, want)
	require.ErrorAs(t, err, new(*UsageError))
}

func TestResumingRetriesOnlyErrorsAndKeepsEveryTry(t *testing.T) {
	o, rig := lampOptions(t)
	o.Repeat = 3
	rig.fault = func(_ context.Context, at string) error {
		if at == "do" && rig.started == 2 {
			return errors.New("the guest died")
		}
		return nil
	}
	_, first := mustRun(t, o)
	_, rows := mustRun(t, o)
	mustRun(t, o)
	assert.Equal(t, 4, rig.started, "each attempt and each retry has a fresh machine")
	require.Len(t, rows, 3)
	for _, row := range rows {
		assert.Equal(t, results.Pass, row.Status)
		assert.Equal(t, first[0].Run, row.Run)
		assert.Equal(t, map[int]int{1: 1, 2: 2, 3: 1}[row.Attempt], row.Try)
	}
	stored, err := results.Open(o.Out)
	require.NoError(t, err)
	require.Len(t, stored.Rows, 4)
	assert.NotEmpty(t, stepsOf(t, o.Out, stored.Rows[1]), "the try that failed keeps its steps")
}

func TestARunCutAtAnyByteResumesToTheSameRows(t *testing.T) {
	o, _ := lampOptions(t)
	o.Repeat, o.Agent = 2, "noop"
	mustRun(t, o)
	file := filepath.Join(o.Out, results.RowsFile)
	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	for _, cut := range []int{0, 1, len(whole) / 3, len(whole)/2 - 1, len(whole) / 2, len(whole) - 2, len(whole) - 1} {
		require.NoError(t, os.WriteFile(file, whole[:cut], 0o644))
		mustRun(t, o)
		stored, err := results.Open(o.Out)
		require.NoError(t, err, cut)
		assert.Empty(t, stored.Warnings, cut)
		require.Len(t, stored.Rows, 2, cut)
		assert.Equal(t, []int{1, 2}, []int{stored.Rows[0].Attempt, stored.Rows[1].Attempt}, cut)
	}
}

func TestResumingWithOtherSettingsIsRefused(t *testing.T) {
	o, rig := lampOptions(t)
	mustRun(t, o)
	for want, change := range map[string]func(*lampRun){
		"--max-steps was 50, and is now 9":  func(o *lampRun) { o.MaxSteps = 9 },
		"--agent was loop, and is now noop": func(o *lampRun) { o.Agent = "noop" },
		"--repeat was 1":                    func(o *lampRun) { o.Repeat = 2 },
		"the tasks differ":                  func(o *lampRun) { o.Tasks = []*tasks.Task{lampTask(t, "other", switchOn)} },
		"local/lamp has changed": func(o *lampRun) {
			o.Tasks = []*tasks.Task{lampTask(t, "lamp", switchOn+`, "facts": {"a": "b"}`)}
		},
	} {
		changed := o
		change(&changed)
		requireUsageError(t, changed, want)
	}
	assert.Equal(t, 1, rig.started)
}

func TestResumingWithMoreOrFewerClassifiersIsRefused(t *testing.T) {
	one, two := []string{"a=solution"}, []string{"a=solution", "b=solution"}
	for _, invocations := range [][2][]string{{one, two}, {two, one}} {
		o, rig := lampOptions(t)
		o.Classifiers = invocations[0]
		mustRun(t, o)
		o.Classifiers = invocations[1]
		requireUsageError(t, o, "other --classifier flags")
		o.Classifiers = invocations[0]
		mustRun(t, o)
		assert.Equal(t, len(invocations[0]), rig.started)
	}
}

func TestASecondProcessInTheSameFolderIsRefused(t *testing.T) {
	o, _ := lampOptions(t)
	var second error
	o.playedBy(func(ctx context.Context, _ agent.Goal, _ agent.Desktop, _ agent.Journal) (agent.Outcome, error) {
		_, second = o.run(ctx)
		return agent.Outcome{}, nil
	})
	mustRun(t, o)
	assert.ErrorContains(t, second, "another bench is running")
}

func TestShardsCoverEachTaskOnce(t *testing.T) {
	var played []string
	for _, shard := range []string{"1/2", "2/2"} {
		o, _ := lampOptions(t)
		o.Tasks = append(o.Tasks, lampTask(t, "b", switchOn), lampTask(t, "c", switchOn))
		o.Shard, o.Jobs = shard, 2
		_, rows := mustRun(t, o)
		for _, row := range rows {
			played = append(played, row.Task)
		}
	}
	assert.ElementsMatch(t, []string{"local/lamp", "local/b", "local/c"}, played)
}

func TestBadOptionsFailBeforeAnyMachineOrFolder(t *testing.T) {
	for want, change := range map[string]func(*lampRun){
		`--shard "3/2"`:  func(o *lampRun) { o.Shard = "3/2" },
		`--tier "locl"`:  func(o *lampRun) { o.Tier = "locl" },
		`--pace "slow"`:  func(o *lampRun) { o.Pace = "slow" },
		`--label "../x"`: func(o *lampRun) { o.Label = "../x" },
		`--price "m=1"`:  func(o *lampRun) { o.Prices = []string{"m=1"} },
		"--allow-net has no effect in the local tier": func(o *lampRun) { o.AllowNet = []string{"10.0.0.0/8"} },
		"cannot be negative":                          func(o *lampRun) { o.Jobs = -1 },
		`--provider "sandbx"`:                         func(o *lampRun) { o.Provider = "sandbx" },
		"are named solution":                          func(o *lampRun) { o.Classifiers = []string{"solution", "solution"} },
		"is for --agent loop":                         func(o *lampRun) { o.Agent, o.Classifiers = "noop", []string{"solution"} },
		"--tier local admits only":                    func(o *lampRun) { o.Tier = "local"; o.playedBy(nil) },
	} {
		o, rig := lampOptions(t)
		change(&o)
		requireUsageError(t, o, want)
		assert.Zero(t, rig.started)
		assert.NoDirExists(t, o.Out)
	}
}

func TestTheTierIsEnforced(t *testing.T) {
	o, rig := lampOptions(t)
	o.Tasks = append(o.Tasks, lampTask(t, "online", switchOn+`, "needs": ["web"]`))
	_, rows := mustRun(t, o)
	assert.True(t, rig.live)
	assert.Equal(t, "live", rows[1].Tier)

	o.Tier, o.Out = "local", t.TempDir()
	_, rows = mustRun(t, o)
	assert.False(t, rig.live)
	assert.Equal(t, []results.Status{results.Pass, results.Skip}, []results.Status{rows[0].Status, rows[1].Status})
	assert.Contains(t, rows[1].Reason, "--tier live")

	rig.offer.Open = true
	requireUsageError(t, o, "cannot keep --tier local")
}

func TestAptTakesTheWebUnlessTheMachineHasThePackage(t *testing.T) {
	o, rig := lampOptions(t)
	installs := lampTask(t, "installs", switchOn)
	require.NoError(t, json.Unmarshal([]byte(`[{"type": "launch", "parameters": {"command": ["apt", "install", "jq"]}}]`), &installs.Config))
	run := func(list ...*tasks.Task) results.Row {
		o.Tasks, o.Out = list, t.TempDir()
		_, rows := mustRun(t, o)
		return rows[slices.IndexFunc(rows, func(r results.Row) bool { return r.Task == installs.Name })]
	}
	rig.offer.Lacks = nil
	assert.Equal(t, "live", run(installs).Tier)
	assert.Contains(t, run(installs, lampTask(t, "plain", switchOn)).Reason, "--tier live")

	rig.offer.Lacks = func(string) (string, error) { return "", nil }
	row := run(installs)
	assert.Equal(t, "local", row.Tier)
	assert.NotEqual(t, results.Skip, row.Status)
	rig.offer.Lacks = func(program string) (string, error) { return map[string]string{"jq": "install jq"}[program], nil }
	assert.Equal(t, "install jq", run(installs).Reason)
}

func TestWhatCannotRunIsSkippedWithARemedy(t *testing.T) {
	for bench, want := range map[string]string{
		``:                                "no reference solution",
		switchOn + `, "needs": ["macos"]`: "--provider macos",
		switchOn + `, "needs": ["gimp"]`:  "install gimp",
	} {
		o, rig := lampOptions(t)
		rig.offer.Lacks = func(program string) (string, error) { return map[string]string{"gimp": "install gimp"}[program], nil }
		o.Tasks = []*tasks.Task{lampTask(t, "lamp", bench)}
		report, rows := mustRun(t, o)
		assert.True(t, report.OnlySkips)
		assert.Equal(t, results.Skip, rows[0].Status)
		assert.Contains(t, rows[0].Reason, want)
		assert.Zero(t, rig.started)
	}
}

// spender takes one step, in which it asks a model for a million tokens.
func spender(model string) variant.Func {
	return func(_ context.Context, _ agent.Goal, _ agent.Desktop, j agent.Journal) (agent.Outcome, error) {
		return agent.Outcome{}, errors.Join(j.Begin(), j.Call(agent.Call{Model: model, Usage: agent.Usage{Input: 1e6, Output: 1000}}))
	}
}

func TestCostIsPricedOrUnknown(t *testing.T) {
	for model, want := range map[string]*float64{"jev-1.13.0": new(0.042), "mine": new(2.01), "other": nil} {
		o, _ := lampOptions(t)
		o.Prices = []string{"mine=2,10"}
		o.playedBy(spender(model))
		_, rows := mustRun(t, o)
		assert.Equal(t, want, rows[0].CostUSD, model)
		assert.Equal(t, 1000, rows[0].Models[model].Output)
		stored, err := results.Open(o.Out)
		require.NoError(t, err)
		assert.EqualValues(t, 10, stored.Settings.Prices["mine"].Output)
	}
}

func TestResumingMayAddAPriceButNotChangeOneThatWasUsed(t *testing.T) {
	o, _ := lampOptions(t)
	o.playedBy(spender("mine"))
	mustRun(t, o)
	o.Prices = []string{"mi*=2,10", "unused=1,1"}
	mustRun(t, o)
	o.Prices = []string{"mine=2,10"}
	mustRun(t, o)
	o.Prices = []string{"mine=3,10"}
	requireUsageError(t, o, "--price of mine was 2,10,2,2, and is now 3,10,3,3")
	o.Prices = nil
	requireUsageError(t, o, "is now unset")
}

func TestMaxCostStopsARunThatCanBeResumed(t *testing.T) {
	o, rig := lampOptions(t)
	o.Repeat, o.MaxCost = 4, 0.08
	o.playedBy(spender("jev-1.13.0"))
	for range 2 {
		report, err := o.run(t.Context())
		require.ErrorIs(t, err, agent.ErrCostLimit)
		assert.Len(t, report.Rows, 2)
	}
	o.MaxCost = 1
	_, rows := mustRun(t, o)
	assert.Len(t, rows, 4)
	assert.Equal(t, 4, rig.started)
}

func TestARunOutOfMoneyStartsNoMoreSpares(t *testing.T) {
	o, rig := lampOptions(t)
	rig.offer.Capacity = provider.Capacity{Cores: 1, MachineCores: 1, MachineMemory: 1 << 30}
	o.Repeat, o.MaxCost, o.SpareMemory = 20, 0.08, "1G"
	o.playedBy(spender("jev-1.13.0"))
	report, err := o.run(t.Context())
	require.ErrorIs(t, err, agent.ErrCostLimit)
	assert.Len(t, report.Rows, 2)
	assert.Equal(t, 3, rig.started, "two episodes, and the spare of the third")
}

func TestWhatWouldFailEveryEpisodeStopsTheRun(t *testing.T) {
	for want, play := range map[string]variant.Func{
		"its price is unknown": spender("other"),
		"the key was refused": func(context.Context, agent.Goal, agent.Desktop, agent.Journal) (agent.Outcome, error) {
			return agent.Outcome{}, &agent.ServiceError{Service: "model", Err: errors.New("the key was refused"), Fatal: true}
		},
	} {
		o, rig := lampOptions(t)
		o.Repeat, o.MaxCost = 5, 1
		o.playedBy(play)
		report, err := o.run(t.Context())
		require.ErrorContains(t, err, want)
		assert.Equal(t, results.Error, report.Rows[0].Status)
		assert.Equal(t, 1, rig.started)
	}
}

func TestSeveralClassifiersTakeTurnsInAFolderEach(t *testing.T) {
	o, _ := lampOptions(t)
	var order []string
	o.Classifiers, o.Repeat, o.OnEvent = []string{"a=solution", "b=solution"}, 2, func(event Event) {
		if ended, ok := event.(EpisodeEnded); ok {
			order = append(order, ended.Variant)
		}
	}
	mustRun(t, o)
	assert.Equal(t, []string{"a", "b", "b", "a"}, order)
	for _, name := range []string{"a", "b"} {
		stored, err := results.Open(filepath.Join(o.Out, name))
		require.NoError(t, err)
		assert.Len(t, stored.Rows, 2)
		assert.Equal(t, name, stored.Rows[0].Label)
	}
}

func TestARunWithNoWriterWarnsOnce(t *testing.T) {
	for classifiers, want := range map[string]int{"solution": 0, "baseline random": 1} {
		o, _ := lampOptions(t)
		var warnings []string
		o.Classifiers, o.Repeat, o.OnEvent = strings.Fields(classifiers), 2, func(event Event) {
			if started, ok := event.(RunStarted); ok {
				warnings = append(warnings, started.Warnings...)
			}
		}
		result, _ := mustRun(t, o)
		assert.Len(t, warnings, want, classifiers)
		for _, row := range result.Rows {
			assert.NotContains(t, strings.Join(row.Warnings, " "), "no writer")
		}
	}
}

func TestKeysAndSecretsAreNotWrittenDown(t *testing.T) {
	t.Setenv("SOME_API_KEY", "marker-key-1")
	o, _ := lampOptions(t)
	o.Proxy = "http://name:marker-proxy@127.0.0.1:1"
	o.Tasks = []*tasks.Task{lampTask(t, "lamp", `"secrets": {"pin": "marker \"pin\""}`)}
	o.playedBy(func(ctx context.Context, goal agent.Goal, d agent.Desktop, j agent.Journal) (agent.Outcome, error) {
		assert.Equal(t, []string{"pin"}, goal.Secrets)
		assert.NoError(t, press(ctx, d, j, "Note"))
		_, err := d.Do(ctx, agent.Action{Kind: agent.Type, Text: "${pin}"})
		screen, _ := d.Observe(ctx, agent.Tree)
		assert.Equal(t, "${pin}", screen.Focused().Value)
		j.Note(agent.Note{Thought: "marker-key-1"})
		j.Warn("marker-key-1")
		_, _ = j.Log().Write([]byte("marker-"))
		_, _ = j.Log().Write([]byte("key-1"))
		return agent.Outcome{}, errors.Join(err, errors.New("bad key marker-key-1"))
	})
	mustRun(t, o)
	written := everythingIn(t, o.Out)
	assert.NotContains(t, written, "marker")
	assert.Contains(t, written, "${SOME_API_KEY}")
}
