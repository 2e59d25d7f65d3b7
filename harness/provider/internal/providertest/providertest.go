// Package providertest holds the checks that every provider of fresh Linux
// desktops passes.
package providertest

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent/devtools"
	"bench/harness/provider"
	"bench/osworld/machine"
	"bench/tasks"
)

// startTimeout is enough for an emulated machine on a busy host.
const startTimeout = 10 * time.Minute

// Run checks that p's machines are OSWorld's user's, and fresh each time.
func Run(t *testing.T, p provider.Provider) {
	m := Start(t, p)
	assert.Equal(t, "user 1000 /home/user /home/user :0", Sh(t, m, `echo $(id -un) $(id -u) "$HOME" "$PWD" "$DISPLAY"`))
	assert.Contains(t, Sh(t, m, "wmctrl -d"), "1920x1080")
	assert.Equal(t, machine.SystemLinux, m.Describe().System)
	StartChrome(t, m)
	Sh(t, m, "pgrep -x chrome && touch ~/Desktop/left /tmp/left && sync")
	require.NoError(t, m.Close())
	require.NoError(t, m.Close(), "a second Close")
	_, err := m.Abilities().Commands.Exec(t.Context(), machine.Command{Line: "true"})
	require.Error(t, err, "a closed machine still answers")

	next := Start(t, p)
	assert.Empty(t, Sh(t, next, "ls ~/Desktop/left /tmp/left 2>/dev/null; pgrep -x chrome; true"))
	require.NoError(t, next.Close())
}

// Start returns a machine that ends with the test.
func Start(t testing.TB, p provider.Provider) provider.Machine {
	t.Helper()
	m, err := p.Start(t.Context(), &tasks.Task{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

// Sh runs a line of shell that must succeed, and returns its output, trimmed.
func Sh(t testing.TB, m provider.Machine, line string) string {
	t.Helper()
	out, err := m.Abilities().Commands.Exec(t.Context(), machine.Command{Line: line, Shell: true})
	require.NoError(t, err, line)
	require.Zero(t, out.Code, "%s: %s", line, out.Stderr)
	return strings.TrimSpace(out.Stdout)
}

// StartChrome launches the browser as OSWorld's tasks do, and waits for DevTools.
func StartChrome(t *testing.T, m provider.Machine) {
	t.Helper()
	for _, line := range []string{"google-chrome --remote-debugging-port=1337 about:blank", "socat tcp-listen:9222,fork tcp:localhost:1337"} {
		require.NoError(t, m.Abilities().Commands.Launch(t.Context(), machine.Command{Args: strings.Fields(line)}))
	}
	endpoint := devtools.Endpoint{Port: machine.DevToolsPort, Dial: m.Abilities().Ports.Dial}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		conn, err := endpoint.Connect(ctx)
		require.NoError(c, err)
		conn.Close()
	}, startTimeout, 200*time.Millisecond)
}

// WantVNC checks that m greets a VNC client.
func WantVNC(t *testing.T, m provider.Machine) {
	t.Helper()
	conn, err := m.Abilities().Ports.Dial(t.Context(), machine.VNCPort)
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	greeting := make([]byte, 4)
	_, err = io.ReadFull(conn, greeting)
	require.NoError(t, err)
	assert.Equal(t, "RFB ", string(greeting))
}

// DoNotTrack selects our own task and, where its file is at hand, OSWorld's. It is
// for the tests of a package directly under provider.
func DoNotTrack(t *testing.T) []*tasks.Task {
	library, names := tasks.Library{OSWorld: "../../../../shared/osworld"}, []string{"chrome/do-not-track", "chrome/030eeff7"}
	if _, err := os.Stat(library.OSWorld); err != nil {
		t.Log("leaving out OSWorld's task:", err)
		library.OSWorld, names = "", names[:1]
	}
	list, err := library.Select(t.Context(), names...)
	require.NoError(t, err)
	return list
}
