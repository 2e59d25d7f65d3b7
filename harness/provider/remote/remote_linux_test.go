package remote_test

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider"
	"bench/harness/provider/internal/host"
	"bench/harness/provider/internal/providertest"
	"bench/harness/provider/remote"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/harness/runner"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks"
)

func selected(t *testing.T, names ...string) []*tasks.Task {
	list, err := new(tasks.Library).Select(t.Context(), names...)
	require.NoError(t, err)
	return list
}

func play(t *testing.T, o runner.Options) []results.Row {
	o.Out, o.Tier = filepath.Join(t.TempDir(), "run"), "local"
	report, err := runner.Run(t.Context(), o)
	require.NoError(t, err)
	require.Len(t, report.Runs[0].Rows, len(o.Tasks)*max(o.Repeat, 1))
	return report.Runs[0].Rows
}

func wantScore(t *testing.T, score float64, o runner.Options) {
	for _, row := range play(t, o) {
		t.Logf("%s by %s: %s in %.1f s", row.Task, row.Agent, row.Status, row.Seconds)
		assert.Equal(t, "sandbox", row.Provider)
		assert.Equal(t, &score, row.Score, "%s by %s: %s", row.Task, row.Agent, cmp.Or(row.Reason, "no reason"))
	}
}

func connect(t *testing.T, c provider.Config) *remote.Host {
	h, err := remote.Connect(t.Context(), c)
	require.NoError(t, err)
	t.Cleanup(h.Close)
	return h
}

func TestScores(t *testing.T) {
	s := newServer(t, sharedCache)
	o := runner.Options{Tasks: providertest.DoNotTrack(t), Machine: s.config(t), Agent: "noop"}
	wantScore(t, 0, o)
	// The shop's task is scored by the requests that reach its site, which is served here.
	o.Tasks, o.Agent = append(o.Tasks, selected(t, "web/buy-blue-mug")...), "loop"
	wantScore(t, 1, o)
	assert.EqualValues(t, 2, s.callers.Load(), "one connection a run")
	assert.Empty(t, s.processes(t))
}

func TestScoresFromAMac(t *testing.T) {
	s := newServer(t, t.TempDir())
	o := runner.Options{Tasks: providertest.DoNotTrack(t), Machine: s.config(t), Agent: "noop"}
	const mark = "cross-built"
	cache := providertest.PretendMac(t, mark)
	_, err := runner.Run(t.Context(), o)
	require.ErrorContains(t, err, "--guest-binary", "with no guest in the cache")

	o.Machine.CacheDir = cache
	wantScore(t, 0, o)
	o.Agent = "loop"
	wantScore(t, 1, o)
	require.Len(t, s.binaries(t), 1)
	uploaded, err := os.ReadFile(s.binaries(t)[0])
	require.NoError(t, err)
	assert.Equal(t, mark, string(uploaded[len(uploaded)-len(mark):]))
}

// cutter cuts the connection as the first agent begins, and keeps the host away until
// it has been called again.
type cutter struct {
	*server
	once sync.Once
}

func (*cutter) Planned(runner.Schedule)            {}
func (*cutter) Ended(runner.Episode, *results.Row) {}

func (c *cutter) Doing(_ runner.Episode, what string) {
	if what != "agent" {
		return
	}
	c.once.Do(func() {
		c.down.Store(true)
		c.cut()
		go func() {
			for start := time.Now(); c.callers.Load() < 2 && time.Since(start) < time.Minute; {
				time.Sleep(100 * time.Millisecond)
			}
			c.down.Store(false)
		}()
	})
}

func TestCutCostsOnlyTheEpisodeInFlight(t *testing.T) {
	s := newServer(t, sharedCache)
	rows := play(t, runner.Options{Tasks: selected(t, "chrome/do-not-track"), Repeat: 2, Machine: s.config(t), Watcher: &cutter{server: s}})
	assert.Equal(t, results.Error, rows[0].Status)
	assert.Contains(t, rows[0].Reason, "the SSH connection was lost")
	assert.Equal(t, results.Pass, rows[1].Status, rows[1].Reason)
}

func TestFarEndCleansUpAfterACut(t *testing.T) {
	s := newServer(t, sharedCache)
	t.Setenv("ANTHROPIC_API_KEY", "stays-here")
	c := s.config(t)
	p := providertest.Open(t, connect(t, c).Kind("sandbox"), c)
	m := providertest.Start(t, p)
	assert.Equal(t, "user", providertest.Sh(t, m, "id -un"))
	_, err := m.Abilities().Ports.Dial(t.Context(), 9)
	assert.ErrorContains(t, err, "port 9 of the guest")
	running := s.processes(t)
	assert.GreaterOrEqual(t, len(running), 2, "the far end and its guest")
	for _, dir := range running {
		env, _ := os.ReadFile(dir + "/environ")
		assert.False(t, strings.Contains(string(env), "stays-here"))
	}

	s.cut()
	assert.Eventually(t, func() bool { return len(s.processes(t)) == 0 }, time.Minute, 100*time.Millisecond)
	assert.Equal(t, "user", providertest.Sh(t, providertest.Start(t, p), "id -un"))
}

func TestUploadsMayRace(t *testing.T) {
	s := newServer(t, filepath.Join(t.TempDir(), "with space"))
	stale := write(t, filepath.Join(s.cache, "remote", "bench-stale"), "")
	require.NoError(t, os.Chtimes(stale, time.Time{}, time.Now().AddDate(0, -2, 0)))
	c := s.config(t)
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			if h, err := remote.Connect(t.Context(), c); assert.NoError(t, err) {
				h.Close()
			}
		})
	}
	both.Wait()
	assert.NoFileExists(t, stale)
	assert.Len(t, s.binaries(t), 1)

	var said strings.Builder
	c.Progress = &said
	connect(t, c)
	assert.Empty(t, said.String(), "it is not copied again")
}

func TestGuestBinaryThatIsNotBench(t *testing.T) {
	c := newServer(t, t.TempDir()).config(t)
	c.GuestBinary = "/bin/cat"
	_, err := remote.Connect(t.Context(), c)
	assert.ErrorContains(t, err, "bench did not start there")
}

func TestOfferIsTheFarHosts(t *testing.T) {
	s := newServer(t, sharedCache)
	c := s.config(t)
	c.CacheDir = providertest.PretendMac(t, "") // which has no sandbox
	h := connect(t, c)
	offer, err := h.Kind("sandbox").Offer(t.Context(), c)
	require.NoError(t, err)
	assert.Contains(t, offer.Abilities, machine.CanSite)
	why, err := offer.Lacks("socat")
	require.NoError(t, err)
	assert.Empty(t, why)
	s.cut()
	why, err = offer.Lacks("no-such-program")
	require.NoError(t, err)
	assert.Contains(t, why, "on 127.0.0.1, no-such-program is not installed")
	_, err = h.Kind("container").Offer(t.Context(), c)
	assert.ErrorContains(t, err, "no-engine")
	assert.NotErrorAs(t, err, new(*provider.CheckError))

	h.Close()
	why, err = offer.Lacks("gimp")
	assert.Empty(t, why, "without a connection, nothing is known to be absent")
	assert.ErrorAs(t, err, new(*provider.CheckError))
}

func TestAttach(t *testing.T) {
	near := sandboxtest.Start(t)
	providertest.Sh(t, near, "echo this one >/tmp/which")
	c := newServer(t, sharedCache).config(t)
	c.URL = fmt.Sprint("http://127.0.0.1:", providertest.Forward(t, near, machine.ServerPort))
	var said strings.Builder
	c.Progress = &said
	p, err := connect(t, c).Kind("attach").Open(t.Context(), c)
	require.NoError(t, err)
	assert.Contains(t, said.String(), "cannot reset", "the far end's progress is shown")
	assert.Equal(t, "this one", providertest.Sh(t, providertest.Start(t, p), "cat /tmp/which"))
}

func TestDoctorCleanAndUp(t *testing.T) {
	s := newServer(t, sharedCache)
	c := s.config(t)
	all, healthy, err := runner.Doctor(t.Context(), "auto", c)
	require.NoError(t, err)
	assert.True(t, healthy)
	assert.Equal(t, "sandbox", all[0].Provider)
	assert.Equal(t, "ssh", all[0].Findings[0].Name)
	assert.Greater(t, len(all[0].Findings), 1)

	place, _, _ := strings.Cut(host.Owner(), "-")
	left := filepath.Dir(write(t, filepath.Join(s.cache, "snapshots", place+"-99999999.1", "memory"), ""))
	removed, err := runner.Clean(t.Context(), c)
	require.NoError(t, err)
	assert.Equal(t, []string{left}, removed)

	require.NoError(t, runner.Hold(t.Context(), runner.Options{Machine: c, Tier: "local"}, func(h *runner.Held) error {
		conn, err := h.Dial(t.Context(), h.WatchPort)
		require.NoError(t, err)
		defer conn.Close()
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		var greeting string
		_, err = fmt.Fscan(conn, &greeting)
		assert.Equal(t, "RFB", greeting)
		return err
	}))
	assert.Empty(t, s.processes(t))
}

func TestBadHostIsAUsageError(t *testing.T) {
	s := newServer(t, sharedCache)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	l.Close()
	for want, spoil := range map[string]func(*runner.Options){
		"want ssh://[user@]host":  func(o *runner.Options) { o.Machine.Host = "me@" + s.address },
		"takes no password":       func(o *runner.Options) { o.Machine.Host = "ssh://me:hunter2@" + s.address },
		"no SSH server answers":   func(o *runner.Options) { o.Machine.Host = "ssh://" + l.Addr().String() },
		"refused to let":          func(o *runner.Options) { o.Machine.SSHKey = newKey(t).path },
		"--known-hosts: stat":     func(o *runner.Options) { o.Machine.KnownHosts += ".absent" },
		"are for --host":          func(o *runner.Options) { o.Machine.Host = "" },
		"on this computer only; ": func(o *runner.Options) { o.Provider = "browser" },
	} {
		o := runner.Options{Tasks: selected(t, "chrome/do-not-track"), Machine: s.config(t), Out: filepath.Join(t.TempDir(), "run")}
		spoil(&o)
		_, err := runner.Run(t.Context(), o)
		require.ErrorAs(t, err, new(*runner.UsageError), want)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.NoDirExists(t, o.Out)
	}
}
