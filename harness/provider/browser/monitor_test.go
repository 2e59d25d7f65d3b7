package browser

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness/provider"
	"bench/osworld/machine"
	"bench/tasks"
)

const faultyPage = `<!doctype html><title>Faults</title>
<button onclick="fetch('/spinning').then(() => { for (;;); })">Spin</button>
<button onclick="fetch('/cut', {method: 'POST'})">Cut</button>
<button onclick="fetch('http://elsewhere.test/')">Leave</button>
<button onclick="alert('Hello')">Alert</button>
<button onclick="window.close()">Close</button>`

// startOnFaultyPage returns a browser that shows faultyPage.
func startOnFaultyPage(t *testing.T) *browserMachine {
	p, err := open(t.Context(), provider.Config{})
	if err != nil {
		t.Skip(err)
	}
	started, err := p.Start(t.Context(), &tasks.Task{})
	require.NoError(t, err)
	m := started.(*browserMachine)
	t.Cleanup(func() {
		assert.NoError(t, m.Close())
		assert.EventuallyWithT(t, func(c *assert.CollectT) {
			left, err := listGroup(m.process.child.PID)
			assert.NoError(c, err)
			assert.Empty(c, left)
		}, 30*time.Second, 20*time.Millisecond)
	})
	require.NoError(t, m.ServeSite(t.Context(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/cut" {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, faultyPage)
	})))
	require.NoError(t, m.OpenBrowser(t.Context(), tasks.SiteOrigin+"/"))
	return m
}

func click(t *testing.T, m *browserMachine, name string) {
	s, err := m.desktop.Observe(t.Context(), agent.Tree)
	require.NoError(t, err)
	i := slices.IndexFunc(s.Nodes, func(n agent.Node) bool { return n.Name == name })
	require.GreaterOrEqual(t, i, 0, name)
	_, err = m.desktop.Do(t.Context(), agent.Action{Kind: agent.Click, Target: s.Nodes[i].Ref})
	require.NoError(t, err)
}

// signal sends a signal to each of the browser's processes of that name.
func signal(t *testing.T, m *browserMachine, name string, sig syscall.Signal) {
	members, err := listGroup(m.process.child.PID)
	require.NoError(t, err)
	members = slices.DeleteFunc(members, func(p member) bool { return p.name(m.process.child.PID) != name })
	require.NotEmpty(t, members, name)
	for _, p := range members {
		_ = syscall.Kill(p.pid, sig) // an unused renderer may have exited
	}
}

// rigFaults returns the incidents that would make a row an error, as sentences.
func rigFaults(ctx context.Context, t require.TestingT, m *browserMachine) (faults []string) {
	incidents, err := m.Abilities().Monitor.Incidents(ctx)
	require.NoError(t, err)
	for _, i := range incidents {
		if i.Cause == machine.ByRig {
			faults = append(faults, i.Program+" "+i.What)
		}
	}
	return faults
}

func awaitFault(t *testing.T, m *browserMachine, want string) {
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Contains(c, strings.Join(rigFaults(t.Context(), c, m), "\n"), want)
	}, time.Minute, 20*time.Millisecond)
}

func TestKilledAndFrozenProcessesAreNamed(t *testing.T) {
	t.Parallel()
	m := startOnFaultyPage(t)
	click(t, m, "Cut")
	awaitFault(t, m, "Chrome lost a connection to the task's site (net::ERR_")

	signal(t, m, networkName, syscall.SIGKILL)
	awaitFault(t, m, "Chrome's network service was killed or crashed")

	signal(t, m, zygoteName, syscall.SIGSTOP)
	awaitFault(t, m, "Chrome's zygote was frozen by SIGSTOP")
	signal(t, m, zygoteName, syscall.SIGCONT)

	signal(t, m, rendererName, syscall.SIGKILL)
	awaitFault(t, m, "Chrome's renderer was killed by SIGKILL")
	_, err := m.desktop.Observe(t.Context(), agent.Tree)
	assert.ErrorContains(t, err, "the tab crashed")

	signal(t, m, storageName, syscall.SIGSTOP) // it must not be left behind
	signal(t, m, chromeName, syscall.SIGKILL)
	awaitFault(t, m, "Chrome was killed by SIGKILL")
}

func TestFrozenBrowserIsShutDown(t *testing.T) {
	t.Parallel()
	m := startOnFaultyPage(t)
	signal(t, m, chromeName, syscall.SIGSTOP)
	awaitFault(t, m, "Chrome was frozen by SIGSTOP")
	for range maxStoppedScans {
		require.NoError(t, m.monitor.scan())
	}
	_, err := m.desktop.Observe(t.Context(), agent.Tree)
	assert.ErrorContains(t, err, "has ended")
	assert.Equal(t, []string{"Chrome was frozen by SIGSTOP", "Chrome stayed frozen, so the browser was shut down"}, rigFaults(t.Context(), t, m))
}

func TestBrowserThatIsToldToQuit(t *testing.T) {
	t.Parallel()
	m := startOnFaultyPage(t)
	signal(t, m, chromeName, syscall.SIGHUP)
	awaitFault(t, m, "quit")
}

func TestQuitSignal(t *testing.T) {
	const hangup, interrupt, terminate = 1 << 0, 1 << 1, 1 << 14
	running := member{handlers: hangup | interrupt | terminate}
	assert.Equal(t, syscall.SIGINT, quitSignal(running, member{handlers: hangup | terminate}))
	assert.Zero(t, quitSignal(running, running))
	assert.Zero(t, quitSignal(running, member{}), "a process that is exiting")
	assert.Zero(t, quitSignal(member{}, running), "the first scan")
}

func TestPageThatHangsIsTheRigsFault(t *testing.T) {
	t.Parallel() // it mostly waits
	m := startOnFaultyPage(t)
	click(t, m, "Spin")
	awaitFault(t, m, "Chrome's renderer stopped answering")

	distant, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	_, err := m.desktop.Observe(distant, agent.Tree)
	assert.ErrorContains(t, err, "the page hangs")
}

func TestWhatAnAgentDoesIsNoIncident(t *testing.T) {
	t.Parallel()
	m := startOnFaultyPage(t)
	m.monitor.finalPingLimit = time.Minute // the host may be busy
	click(t, m, "Leave")
	click(t, m, "Alert")
	assert.Empty(t, rigFaults(t.Context(), t, m), "with a dialog open")
	click(t, m, "OK")
	click(t, m, "Close")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		s, err := m.desktop.Observe(t.Context(), agent.Tree)
		require.NoError(c, err)
		assert.Equal(c, "about:blank", s.URL)
	}, time.Minute, 20*time.Millisecond, "the browser outlives a last tab that closes itself")
	assert.Empty(t, rigFaults(t.Context(), t, m))

	asked := make(chan struct{})
	arrived := sync.OnceFunc(func() { close(asked) })
	require.NoError(t, m.ServeSite(t.Context(), http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		arrived()
		<-r.Context().Done()
	})))
	turn, endTurn := context.WithCancel(t.Context())
	go func() {
		select {
		case <-asked:
		case <-t.Context().Done():
		}
		endTurn()
	}()
	_, err := m.desktop.Do(turn, agent.Action{Kind: agent.Open, Text: tasks.SiteOrigin + "/silent"})
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, rigFaults(t.Context(), t, m), "with the turn ended while a slow server is awaited")
}

func TestCutDevToolsConnectionIsFatal(t *testing.T) {
	t.Parallel()
	m := startOnFaultyPage(t)
	m.monitor.finalPingLimit = 100 * time.Millisecond
	require.NoError(t, m.conn.Close())
	incidents, err := m.monitor.Incidents(t.Context())
	require.NoError(t, err)
	require.NotEmpty(t, incidents)
	last := incidents[len(incidents)-1]
	assert.Equal(t, machine.Incident{Program: "Chrome", What: "lost its DevTools connection", At: last.At, Cause: machine.ByRig, Fatal: true}, last)
}
