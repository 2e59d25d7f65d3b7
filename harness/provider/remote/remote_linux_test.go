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

	"bench/harness"
	"bench/harness/doctor"
	"bench/harness/provider"
	"bench/harness/provider/internal/host"
	"bench/harness/provider/internal/providertest"
	"bench/harness/provider/remote"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/harness/setting"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks"
)

func selected(t *testing.T, names ...string) []*tasks.Task {
	list, err := new(tasks.Library).Select(t.Context(), names...)
	require.NoError(t, err)
	return list
}

func runRows(t *testing.T, o harness.Options) []results.Row {
	o.Out, o.Tier = filepath.Join(t.TempDir(), "run"), "local"
	report, err := harness.Run(t.Context(), o)
	require.NoError(t, err)
	require.Len(t, report.Rows, len(o.Tasks)*max(o.Repeat, 1))
	return report.Rows
}

// options are a run of the tasks on the server, by that agent.
func (s *server) options(t *testing.T, agent string, list []*tasks.Task) harness.Options {
	o := setting.Fill[harness.Options](new(s.config(t)))
	o.Agent, o.Tasks = agent, list
	return o
}

func wantScore(t *testing.T, score float64, o harness.Options) {
	for _, row := range runRows(t, o) {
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
	o := s.options(t, "noop", providertest.DoNotTrack(t))
	wantScore(t, 0, o)
	// The shop's task is scored by the requests that reach its site, which is served here.
	o.Tasks, o.Agent = append(o.Tasks, selected(t, "web/buy-blue-mug")...), "loop"
	wantScore(t, 1, o)
	assert.EqualValues(t, 2, s.callers.Load(), "one connection a run")
	assert.Empty(t, s.processes(t))
}

func TestScoresFromAMac(t *testing.T) {
	s := newServer(t, t.TempDir())
	o := s.options(t, "noop", providertest.DoNotTrack(t))
	const mark = "cross-built"
	cache := providertest.PretendMac(t, mark)
	_, err := harness.Run(t.Context(), o)
	require.ErrorContains(t, err, "--guest-binary", "with no guest in the cache")

	o.CacheDir = cache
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

func (c *cutter) onEvent(event harness.Event) {
	if started, _ := event.(harness.PhaseStarted); started.Phase != "agent" {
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
	o := s.options(t, "loop", selected(t, "chrome/do-not-track"))
	o.Repeat, o.OnEvent = 2, (&cutter{server: s}).onEvent
	rows := runRows(t, o)
	assert.Equal(t, results.Error, rows[0].Status)
	assert.Contains(t, rows[0].Reason, "the SSH connection was lost")
	assert.Equal(t, results.Pass, rows[1].Status, rows[1].Reason)
}

func TestServerCleansUpAfterACut(t *testing.T) {
	s := newServer(t, sharedCache)
	t.Setenv("ANTHROPIC_API_KEY", "stays-here")
	c := s.config(t)
	p := providertest.Open(t, connect(t, c).Kind("sandbox"), c)
	m := providertest.Start(t, p)
	assert.Equal(t, "user", providertest.Sh(t, m, "id -un"))
	_, err := m.Abilities().Ports.Dial(t.Context(), 9)
	assert.ErrorContains(t, err, "port 9 of the guest")
	running := s.processes(t)
	assert.GreaterOrEqual(t, len(running), 2, "the server and its guest")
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

func TestOfferIsTheRemoteHosts(t *testing.T) {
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
	local := sandboxtest.Start(t)
	providertest.Sh(t, local, "echo this one >/tmp/which")
	c := newServer(t, sharedCache).config(t)
	c.URL = fmt.Sprint("http://127.0.0.1:", providertest.Forward(t, local, machine.ServerPort))
	var said strings.Builder
	c.Progress = &said
	p, err := connect(t, c).Kind("attach").Open(t.Context(), c)
	require.NoError(t, err)
	assert.Contains(t, said.String(), "cannot reset", "the server's progress is shown")
	assert.Equal(t, "this one", providertest.Sh(t, providertest.Start(t, p), "cat /tmp/which"))
}

func TestDoctorCleanAndUp(t *testing.T) {
	s := newServer(t, sharedCache)
	o := s.options(t, "", nil)
	all, healthy, err := doctor.Examine(t.Context(), o)
	require.NoError(t, err)
	assert.True(t, healthy)
	assert.Equal(t, "sandbox", all[0].Provider)
	assert.Equal(t, "ssh", all[0].Findings[0].Name)
	assert.Greater(t, len(all[0].Findings), 1)

	place, _, _ := strings.Cut(host.Owner(), "-")
	left := filepath.Dir(write(t, filepath.Join(s.cache, "snapshots", place+"-99999999.1", "memory"), ""))
	removed, err := doctor.Clean(t.Context(), o)
	require.NoError(t, err)
	assert.Equal(t, []string{left}, removed)

	o.Watch = true
	env, err := harness.NewEnv(t.Context(), o)
	require.NoError(t, err)
	defer env.Close()
	_, err = env.Reset(t.Context(), nil)
	require.NoError(t, err)
	conn, err := env.Dial(t.Context(), env.ScreenPort())
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	var greeting string
	_, err = fmt.Fscan(conn, &greeting)
	require.NoError(t, err)
	assert.Equal(t, "RFB", greeting)
	require.NoError(t, env.Close())
	assert.Empty(t, s.processes(t))
}

func TestBadHostIsAUsageError(t *testing.T) {
	s := newServer(t, sharedCache)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	l.Close()
	for want, edit := range map[string]func(*harness.Options){
		"want ssh://[user@]host":  func(o *harness.Options) { o.Host = "me@" + s.address },
		"takes no password":       func(o *harness.Options) { o.Host = "ssh://me:hunter2@" + s.address },
		"no SSH server answers":   func(o *harness.Options) { o.Host = "ssh://" + l.Addr().String() },
		"refused to let":          func(o *harness.Options) { o.SSHKey = newKey(t).path },
		"--known-hosts: stat":     func(o *harness.Options) { o.KnownHosts += ".absent" },
		"are for --host":          func(o *harness.Options) { o.Host = "" },
		"on this computer only; ": func(o *harness.Options) { o.Provider = "browser" },
	} {
		o := s.options(t, "loop", selected(t, "chrome/do-not-track"))
		o.Out = filepath.Join(t.TempDir(), "run")
		edit(&o)
		_, err := harness.Run(t.Context(), o)
		require.ErrorAs(t, err, new(*harness.UsageError), want)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.NoDirExists(t, o.Out)
	}
}
