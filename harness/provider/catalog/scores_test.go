package catalog_test

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness"
	"bench/harness/provider"
	"bench/harness/provider/browser"
	"bench/harness/provider/catalog"
	"bench/harness/provider/container"
	"bench/harness/provider/internal/providertest"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/harness/setting"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks"
)

// wantScores wants the tasks to score 0 when nothing is done, and then 1 when solved,
// with the same provenance. The solutions run on wrapped machines.
func wantScores(t *testing.T, name string, c provider.Config, list []*tasks.Task) {
	c.Accel, c.Progress = "tcg", t.Output()
	contexts := []context.Context{t.Context(), catalog.WithSubstitute(t.Context(), name, providertest.Wrap(catalog.Place{}.Kind(name)))}
	provenance := map[string]results.Provenance{}
	for score, agent := range []string{"noop", "loop"} {
		out := filepath.Join(t.TempDir(), "run")
		o := setting.Fill[harness.Options](&c)
		o.Tasks, o.Provider, o.Agent, o.Out = list, name, agent, out
		_, err := harness.Run(contexts[score], o)
		require.NoError(t, err)
		run, err := results.Open(out)
		require.NoError(t, err)
		require.Len(t, run.Rows, len(list))
		for _, row := range run.Rows {
			t.Logf("%s by %s: %s in %.1f s %v", row.Task, agent, row.Status, row.Seconds, row.Warnings)
			assert.Equal(t, name, row.Provider)
			assert.Equal(t, new(float64(score)), row.Score, "%s by %s: %s", row.Task, agent, cmp.Or(row.Reason, "no reason"))
			if score == 0 {
				provenance[row.Task] = row.Provenance
			}
			assert.Equal(t, provenance[row.Task], row.Provenance)
		}
	}
}

// withASite adds a task that is scored by the requests that reach its site.
func withASite(t *testing.T) []*tasks.Task {
	web, err := new(tasks.Library).Select(t.Context(), "web/buy-blue-mug")
	require.NoError(t, err)
	return append(providertest.DoNotTrack(t), web...)
}

func TestScoresOnSandbox(t *testing.T) {
	require.NoError(t, sandboxtest.Start(t).Close()) // skips where there can be none
	wantScores(t, "sandbox", provider.Config{}, providertest.DoNotTrack(t)[:1])
}

func TestScoresOnBrowser(t *testing.T) {
	if _, err := browser.Kind.Offer(t.Context(), provider.Config{}); err != nil {
		t.Skip(err)
	}
	web, err := new(tasks.Library).Select(t.Context(), "web/buy-blue-mug")
	require.NoError(t, err)
	wantScores(t, "browser", provider.Config{}, web)
}

func TestScoresOnContainer(t *testing.T) {
	providertest.Docker(t)
	providertest.Open(t, container.Kind, provider.Config{}) // builds the image under the real cache's lock
	wantScores(t, "container", provider.Config{CacheDir: providertest.PretendMac(t, "")}, withASite(t))
}

func TestScoresOnAttach(t *testing.T) {
	url := fmt.Sprint("http://127.0.0.1:", providertest.Forward(t, sandboxtest.Start(t), machine.ServerPort))
	wantScores(t, "attach", provider.Config{URL: url}, providertest.DoNotTrack(t)[:1])
}

func TestVMScoresOnQEMU(t *testing.T) {
	wantScores(t, "qemu", provider.Config{Disk: providertest.StandIn(t, "disk")}, withASite(t))
}

func TestVMScoresOnDocker(t *testing.T) {
	disk := providertest.StandIn(t, "disk")
	providertest.Docker(t)
	wantScores(t, "docker", provider.Config{Disk: disk, Image: providertest.StandIn(t, "image")}, providertest.DoNotTrack(t))
}
