package sandbox_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness/provider"
	"bench/harness/provider/internal/providertest"
	"bench/harness/provider/sandbox"
	"bench/osworld/machine"
)

func TestMonitor(t *testing.T) { providertest.Monitor(t, sandbox.Kind) }

// These wait out the limits on a freeze, so they run side by side.
func TestAFrozenSandboxFailsItsCalls(t *testing.T) {
	for pattern, reason := range map[string]string{
		"^Xvfb": "Xvfb was frozen by SIGSTOP from outside the machine",
		"":      "the sandbox froze",
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			w := providertest.Watch(t, open(t, provider.Config{}))
			if pattern == "" { // a supervisor that runs would report the others
				w.Signal(providertest.Supervisor, syscall.SIGSTOP)
			}
			w.Signal(pattern, syscall.SIGSTOP)
			w.WantEnded(reason)
		})
	}
}

func TestARendererThatFaultsIsTheRigs(t *testing.T) {
	w := providertest.Watch(t, open(t, provider.Config{}))
	providertest.StartChrome(t, w)
	sh(t, w, `python -c "import pyautogui; pyautogui.hotkey('ctrl', 'l'); pyautogui.write('chrome://crash/'); pyautogui.press('enter')"`)
	w.Await("rig: chrome (renderer) crashed with SIG")
}

func TestAKillTypedInATerminalIsTheAgents(t *testing.T) {
	w := providertest.Watch(t, open(t, provider.Config{}))
	for _, program := range []string{"sleep 600", "gnome-terminal"} {
		require.NoError(t, w.Abilities().Commands.Launch(t.Context(), machine.Command{Line: program}))
	}
	require.NoError(t, w.Abilities().Windows.ActivateWindow(t.Context(), machine.Window{Name: "gnome-terminal", ByClass: true}))
	_, err := w.Desktop().Do(t.Context(), agent.Action{Kind: agent.Type, Text: "pkill -9 sleep\n"})
	require.NoError(t, err)
	w.Await("agent, fatal: sleep was killed by SIGKILL from the agent")

	w.Signal("gnome-terminal-server", syscall.SIGKILL) // the bus started it
	w.Await("rig: gnome-terminal-server was killed by SIGKILL from outside the machine")
}

func TestAKillThatSetupLeftRunningIsTheRigs(t *testing.T) {
	w := providertest.Watch(t, open(t, provider.Config{}))
	sh(t, w, "sleep 600 >/dev/null 2>&1 & echo $! >/tmp/victim; mkfifo /tmp/go")
	sh(t, w, "(read -r _ </tmp/go; kill $(cat /tmp/victim)) >/dev/null 2>&1 &")
	w.AgentRuns("echo >/tmp/go")
	w.Await("rig: sleep was killed by SIGTERM from a process that setup left running")
}

func TestAPausedSandboxIsAnIncident(t *testing.T) {
	w := providertest.Watch(t, open(t, provider.Config{}))
	w.Signal(providertest.Supervisor, syscall.SIGSTOP)
	time.Sleep(4 * time.Second)
	w.Signal(providertest.Supervisor, syscall.SIGCONT)
	w.Await("rig: the machine stood still")
}
