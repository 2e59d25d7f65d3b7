package catalog_test

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness"
	"bench/harness/provider"
	"bench/harness/provider/attach"
	"bench/harness/provider/booted"
	"bench/harness/provider/catalog"
	"bench/harness/provider/internal/providertest"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks"
)

// A gnomeRoute is one way to drive the GNOME stand-in.
type gnomeRoute struct {
	providertest.GNOME
	// checkout is OSWorld's repository, if its own server replaces the stand-in's.
	checkout string
	// ours is set to upload bench's server, and to use that.
	ours bool
	pace machine.Pace
}

// TestGNOME has a subtest for each server, pace and task, as in TestGNOME/ours/fast/os-a4d98375.
func TestGNOME(t *testing.T) {
	gnome, checkout := providertest.NewGNOME(t), os.Getenv("BENCH_TEST_OSWORLD_CHECKOUT")
	list := gnomeTasks(t)
	for _, server := range []string{"ours", "stock"} {
		for _, pace := range []machine.Pace{machine.Fast, machine.Official} {
			route, prefix := gnomeRoute{gnome, checkout, server == "ours", pace}, server+"/"+string(pace)+"/"
			t.Run(prefix+"conformance", route.conform)
			for _, task := range list {
				t.Run(prefix+strings.ReplaceAll(shortName(task), "/", "-"), func(t *testing.T) { route.solve(t, task) })
			}
		}
	}
}

// shortName cuts the id of one of OSWorld's tasks to its first eight digits.
func shortName(task *tasks.Task) string {
	if strings.Count(task.Name, "-") < 4 {
		return task.Name
	}
	name, _, _ := strings.Cut(task.Name, "-")
	return name
}

// gnomeTasks returns the tasks of testdata/gnome.json with its solutions, which use the Shell.
// Then come the feasible Chrome tasks that are proved, and ten such office tasks.
func gnomeTasks(t *testing.T) (list []*tasks.Task) {
	library := tasks.Library{OSWorld: os.Getenv("BENCH_OSWORLD"), Progress: t.Output()}
	data, err := os.ReadFile("testdata/gnome.json")
	require.NoError(t, err)
	var own []struct {
		Task     string
		Solution []tasks.Move
	}
	require.NoError(t, json.Unmarshal(data, &own))
	for _, o := range own {
		found, err := library.Select(t.Context(), o.Task)
		require.NoError(t, err)
		found[0].Bench.Solution = o.Solution
		list = append(list, found[0])
	}
	proved := func(domain string, mostMoves int) []*tasks.Task {
		found, err := library.Select(t.Context(), "proved/"+domain)
		require.NoError(t, err)
		return slices.DeleteFunc(found, func(task *tasks.Task) bool {
			return task.Bench.Solution[0].Fail || len(task.Bench.Solution) > mostMoves
		})
	}
	// OSWorld's server takes many seconds for each tree. It cannot read a sheet that opens far down, as a longer task's does.
	const short = 9
	return slices.Concat(list, proved("chrome", math.MaxInt),
		proved("libreoffice_calc", short)[:4], proved("libreoffice_writer", short)[:3], proved("libreoffice_impress", short)[:3])
}

// kind is attach, which would otherwise choose the server by the pace.
func (r gnomeRoute) kind() provider.Kind {
	kind := attach.Kind
	kind.Open = booted.Opener(func(ctx context.Context, c provider.Config) (provider.Booter, error) {
		c.Pace = machine.Official
		if r.ours {
			c.Pace = machine.Fast
		}
		return attach.Open(ctx, c)
	})
	return kind
}

func (r gnomeRoute) conform(t *testing.T) {
	url, _ := r.Start(t, r.checkout)
	p := providertest.Open(t, r.kind(), provider.Config{URL: url, Pace: r.pace})
	m := providertest.Start(t, p).(*booted.Machine)
	require.Equal(t, r.ours, m.Native(), m.Describe().Warnings)
	checks, err := provider.Conform(t.Context(), m)
	require.NoError(t, err)
	for _, result := range checks {
		assert.NoError(t, result.Err, result.Name)
	}
}

// solve tries once more where OSWorld's own server has crashed or hung, as a resumed run would.
func (r gnomeRoute) solve(t *testing.T, task *tasks.Task) {
	row := r.play(t, task)
	if !r.ours && row.Status == results.Error && strings.Contains(row.Reason, "guest server, /accessibility") {
		t.Log("trying again after:", row.Reason)
		row = r.play(t, task)
	}
	assert.Equal(t, new(1.0), row.Score, cmp.Or(row.Reason, "no reason"))
	assert.NotContains(t, strings.Join(row.Warnings, "\n"), "slower routes")
}

func (r gnomeRoute) play(t *testing.T, task *tasks.Task) results.Row {
	url, stop := r.Start(t, r.checkout)
	defer stop()
	out := filepath.Join("../../../runs/gnome", t.Name())
	require.NoError(t, os.RemoveAll(out))
	_, err := harness.Run(catalog.WithSubstitute(t.Context(), "attach", r.kind()), harness.Options{
		Tasks: []*tasks.Task{task}, Provider: "attach", URL: url, Pace: string(r.pace), Out: out, Progress: t.Output(),
	})
	require.NoError(t, err)
	run, err := results.Open(out)
	require.NoError(t, err)
	require.Len(t, run.Rows, 1)
	return run.Rows[0]
}
