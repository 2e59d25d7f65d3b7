package providertest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness/provider"
	"bench/osworld/machine"
)

// A Watched is a machine on this host, whose processes a test can signal from outside.
type Watched struct {
	provider.Machine
	t *testing.T
	// namespace names its mount namespace, which all its processes share.
	namespace string
}

// Watch starts a machine of p.
func Watch(t *testing.T, p provider.Provider) Watched {
	t.Helper()
	m := Start(t, p)
	w := Watched{Machine: m, t: t, namespace: Sh(t, m, "readlink /proc/self/ns/mnt")}
	all := w.Processes("")
	if len(all) == 0 {
		t.Skip("the machine's processes are out of this user's reach: they are another user's, or on another computer")
	}
	// While it is open, the kernel gives its name to no other namespace.
	held, err := os.Open(all[0] + "/ns/mnt")
	require.NoError(t, err)
	t.Cleanup(func() { held.Close() })
	return w
}

// Processes returns the folders in /proc of the machine's processes whose command line
// matches pattern.
func (w Watched) Processes(pattern string) []string {
	matches := regexp.MustCompile(pattern).MatchString
	return Running(func(dir string) bool {
		namespace, _ := os.Readlink(dir + "/ns/mnt")
		line, _ := os.ReadFile(dir + "/cmdline")
		return namespace == w.namespace && matches(strings.ReplaceAll(string(line), "\x00", " "))
	})
}

// Signal sends sig from the host to the processes that match pattern, once there are some.
func (w Watched) Signal(pattern string, sig syscall.Signal) {
	w.t.Helper()
	var found []string
	require.Eventually(w.t, func() bool {
		found = w.Processes(pattern)
		return len(found) > 0
	}, time.Minute, 20*time.Millisecond, pattern)
	for _, dir := range found {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		_ = syscall.Kill(pid, sig) // it may have ended with an earlier one
	}
}

// AwaitExit waits until no process matches pattern.
func (w Watched) AwaitExit(pattern string) {
	w.t.Helper()
	require.Eventually(w.t, func() bool { return len(w.Processes(pattern)) == 0 }, 2*time.Minute, 20*time.Millisecond, pattern)
}

// AgentRuns runs a line of shell from an agent's code. That code may end the machine.
func (w Watched) AgentRuns(line string) {
	_, err := w.Desktop().Do(w.t.Context(), agent.Action{Kind: agent.Code, Text: fmt.Sprintf("import os; os.system(%q)", line)})
	w.t.Logf("%s: %v", line, err)
}

// Incidents returns a line for each incident: "rig: chrome was killed by SIGKILL...".
func (w Watched) Incidents() string {
	ctx, cancel := context.WithTimeout(w.t.Context(), 10*time.Second)
	defer cancel()
	incidents, err := w.Abilities().Monitor.Incidents(ctx)
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	for _, i := range incidents {
		assert.WithinDuration(w.t, time.Now(), i.At, startTimeout)
		fatal := map[bool]string{true: ", fatal"}[i.Fatal]
		fmt.Fprintf(&text, "%s%s: %s %s\n", i.Cause, fatal, i.Program, i.What)
	}
	return text.String()
}

// Await waits for an incident whose line has the text.
func (w Watched) Await(text string) {
	w.t.Helper()
	require.EventuallyWithT(w.t, func(c *assert.CollectT) { assert.Contains(c, w.Incidents(), text) }, time.Minute, 100*time.Millisecond)
}

// The patterns of processes.
const (
	Browser     = `^\S*/chrome --user-data-dir`
	Renderer    = `--type=renderer`
	Supervisor  = `^\S+/guest \S+ supervisor`
	GuestServer = `^\S+/guest \S+ session`
)

// Monitor checks that the machines of a kind report incidents with their true cause.
func Monitor(t *testing.T, kind provider.Kind) {
	p := Open(t, kind, provider.Config{})
	t.Run("browser", func(t *testing.T) { checkBrowser(t, Watch(t, p)) })
	t.Run("agent", func(t *testing.T) { checkAgent(t, Watch(t, p)) })
	t.Run("server", func(t *testing.T) {
		w := Watch(t, p)
		w.Signal(GuestServer, syscall.SIGKILL)
		w.WantEnded("the guest server was killed by SIGKILL from outside the machine")
	})
	t.Run("machine", func(t *testing.T) {
		w := Watch(t, p)
		w.Signal(Supervisor, syscall.SIGKILL)
		w.WantEnded("was killed by SIGKILL")
	})
	t.Run("limits", func(t *testing.T) {
		small := provider.Limits{Memory: 512 << 20, Storage: 64 << 20}
		checkLimits(t, Watch(t, Open(t, kind, provider.Config{Limits: small, Cores: 1})))
	})
}

// WantEnded checks that a call fails with the reason, which is the rig's and fatal, and
// that Close then leaves no process.
func (w Watched) WantEnded(reason string) {
	w.t.Helper()
	_, err := w.Abilities().Commands.Exec(w.t.Context(), machine.Command{Line: "sleep 100"})
	assert.ErrorContains(w.t, err, reason)
	assert.Regexp(w.t, "^rig, fatal: .*"+regexp.QuoteMeta(reason), w.Incidents())
	require.NoError(w.t, w.Close())
	assert.Empty(w.t, w.Processes(""))
}

func checkBrowser(t *testing.T, w Watched) {
	StartChrome(t, w)
	Sh(t, w, "pkill chrome")
	w.AwaitExit(Browser)
	StartChrome(t, w)
	_, err := w.Desktop().Do(t.Context(), agent.Action{Kind: agent.Key, Keys: []string{"ctrl", "w"}})
	require.NoError(t, err)
	w.AwaitExit(Browser)
	require.Empty(t, w.Incidents(), "setup ended the browser, and the agent closed it")

	StartChrome(t, w)
	w.Signal(Renderer, syscall.SIGKILL)
	w.Await("rig: chrome (renderer) was killed by SIGKILL from outside the machine")
	w.Signal(Browser, syscall.SIGTERM) // it catches this one, and exits with the status 0
	w.Await("rig: chrome was killed by SIGTERM from outside the machine")
	w.AwaitExit(Browser)

	StartChrome(t, w)
	w.Signal(Browser, syscall.SIGSTOP)
	w.Await("rig: chrome was frozen by SIGSTOP from outside the machine")
	require.NoError(t, w.Close())
	assert.Empty(t, w.Processes(""))
}

func checkAgent(t *testing.T, w Watched) {
	w.AgentRuns(`sleep 60 & kill -9 $!; python3 -c 'import ctypes; ctypes.string_at(0)'`)
	// This is how killall sends a signal.
	w.AgentRuns(`sleep 60 & python3 -c "import os, signal; signal.pidfd_send_signal(os.open('/proc/$!', os.O_RDONLY), 15)"; wait`)
	require.Empty(t, w.Incidents(), "the agent's own processes ended")

	StartChrome(t, w)
	w.AgentRuns("pkill -STOP chrome")
	w.Await("agent, fatal: chrome was frozen by SIGSTOP from the agent")
	w.AgentRuns("pkill -9 chrome")
	w.Await("agent: chrome was killed by SIGKILL from the agent")
	w.AgentRuns("kill -9 -1")
	w.Await("agent, fatal: the guest server was killed by SIGKILL from the agent")
	assert.NotRegexp(t, "(?m)^(rig|unknown)", w.Incidents())
}

func checkLimits(t *testing.T, w Watched) {
	// A sandbox has fewer cores, and a container a quota.
	Sh(t, w, `test "$(nproc)" = 1 || grep -qs '^100000\b' /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us`)
	// Each stops by itself at a size that cannot hurt the host.
	const eat = `python3 -c 'import time; held = b"x" * (700 << 20); time.sleep(60)'`
	const fill = "head -c 100M /dev/zero >"
	const outOfMemory = " python3 was killed by SIGKILL because the machine ran out of memory (the limit is 512MiB)"
	Sh(t, w, "! "+eat)
	w.Await("rig:" + outOfMemory)
	Sh(t, w, "! "+fill+"~/full")
	w.Await("rig: the file system of /home/user became full (the limit is 64MiB)")
	Sh(t, w, "rm ~/full")
	w.Incidents() // measures again

	w.AgentRuns(eat)
	w.Await("agent:" + outOfMemory)
	w.AgentRuns(fill + "~/full")
	w.Await("agent, fatal: the file system of /home/user became full")
	_, err := w.Desktop().Observe(t.Context(), agent.Tree|agent.Pixels)
	assert.NoError(t, err)
}
