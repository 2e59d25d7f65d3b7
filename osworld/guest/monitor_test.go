package guest_test

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld"
	"bench/osworld/guest"
	"bench/osworld/machine"
)

// In a VM the server has no supervisor, as here.
func TestACrashIsReportedWithoutASupervisor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the guest server runs on Linux")
	}
	t.Setenv("DISPLAY", "")
	t.Chdir(t.TempDir()) // for a core file
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = guest.Serve(t.Context(), l) }()
	m, err := osworld.Connect(t.Context(), osworld.Tunnel(func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", l.Addr().String())
	}), osworld.Options{})
	require.NoError(t, err)
	defer m.Close()

	for _, script := range []string{"exit 1", "kill -TERM $$", "kill -SEGV $$"} {
		require.NoError(t, m.Launch(t.Context(), machine.Command{Args: []string{"sh", "-c", script}}))
	}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Equal(c, []string{"rig: sh crashed with SIGSEGV"}, incidents(t.Context(), c, m, "sh"))
	}, time.Minute, 20*time.Millisecond)
}

func TestAWindowThatDoesNotAnswerIsReported(t *testing.T) {
	abilities := sandboxtest.Start(t).Abilities()
	require.NoError(t, abilities.Commands.Launch(t.Context(), machine.Command{Line: "gnome-terminal"}))
	require.NoError(t, abilities.Windows.ActivateWindow(t.Context(), machine.Window{Name: "Terminal"}))
	// The supervisor does not report what setup does.
	_, err := abilities.Commands.Exec(t.Context(), machine.Command{Line: "pkill -STOP gnome-terminal"})
	require.NoError(t, err)
	assert.Equal(t, []string{"unknown: gnome-terminal-server hung: its window did not answer for 5s"},
		incidents(t.Context(), t, abilities.Monitor, "gnome-terminal-server"))
}

// incidents describes those of one program.
func incidents(ctx context.Context, t require.TestingT, m machine.Monitor, program string) (lines []string) {
	found, err := m.Incidents(ctx)
	require.NoError(t, err)
	for _, i := range found {
		if i.Program == program {
			lines = append(lines, fmt.Sprintf("%s: %s %s", i.Cause, i.Program, i.What))
		}
	}
	return lines
}
