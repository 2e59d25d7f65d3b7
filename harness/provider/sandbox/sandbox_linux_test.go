package sandbox_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"bench/harness/provider"
	"bench/harness/provider/internal/providertest"
	"bench/harness/provider/sandbox"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/machine"
	"bench/tasks"
)

var sh = providertest.Sh

func open(t testing.TB, c provider.Config) provider.Provider {
	return providertest.Open(t, sandbox.Kind, c)
}

func TestContract(t *testing.T) {
	providertest.Run(t, open(t, provider.Config{}))
}

func TestWritesNothingOnTheHost(t *testing.T) {
	scratch := t.TempDir()
	for _, variable := range []string{"HOME", "TMPDIR", "XDG_RUNTIME_DIR", "BENCH_CACHE"} {
		t.Setenv(variable, scratch)
	}
	sh(t, sandboxtest.Start(t), "touch ~/file /tmp/file")
	files, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, files)
}

func TestSeesNothingOfTheHost(t *testing.T) {
	t.Setenv("BENCH_TEST_SECRET", "hunter2")
	secret := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secret, nil, 0o644))
	onHost, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer onHost.Close()
	m := sandboxtest.Start(t)

	assert.NotContains(t, sh(t, m, "env; cat /proc/[0-9]*/environ | tr '\\0' '\\n'"), "hunter2")
	assert.Equal(t, "user", sh(t, m, "ls /home; ls /root /etc/shadow /etc/ssh /run/docker.sock "+secret+" 2>/dev/null; true"))
	assert.Equal(t, "lo:", sh(t, m, "awk 'NR > 2 {print $1}' /proc/net/dev | grep -v -e tunl -e sit"))
	assert.False(t, providertest.Reaches(t, m, onHost.Addr().String()))
	assert.Equal(t, "read-only", sh(t, m, "test -w /usr/bin || test -w /opt/bench/guest || echo read-only"))
	assert.Empty(t, sh(t, m, "awk '$4 == \"0A\"' /proc/net/tcp*"), "nothing listens on a port")
}

func TestPkillSparesTheHostsChrome(t *testing.T) {
	shell, err := os.ReadFile("/bin/sh")
	require.NoError(t, err)
	standIn := filepath.Join(t.TempDir(), "chrome")
	require.NoError(t, os.WriteFile(standIn, shell, 0o755))
	host := exec.Command(standIn, "-c", "read -r line; echo $line")
	in, err := host.StdinPipe()
	require.NoError(t, err)
	var out strings.Builder
	host.Stdout = &out
	require.NoError(t, host.Start())

	m := sandboxtest.Start(t)
	providertest.StartChrome(t, m)
	sh(t, m, "pkill chrome; while pgrep -x chrome >/dev/null; do sleep 0.1; done")

	fmt.Fprintln(in, "alive")
	require.NoError(t, host.Wait())
	assert.Equal(t, "alive\n", out.String())
}

func TestStandIns(t *testing.T) {
	m := sandboxtest.Start(t)
	assert.Equal(t, "3", sh(t, m, "python -c 'import sys; print(sys.version_info[0])'"))
	assert.Equal(t, "rest", sh(t, m, "printf 'password\\nrest' | sudo -S cat"))
	assert.Equal(t, "a -S", sh(t, m, "sudo -u root X=a sh -c 'echo $X $0' -S"))
	assert.Equal(t, "1.5", sh(t, m, "gsettings set org.gnome.desktop.interface text-scaling-factor 1.5 && gsettings get org.gnome.desktop.interface text-scaling-factor"))
}

func TestSixteenAtOnceEachReachTheirOwn(t *testing.T) {
	p := open(t, provider.Config{})
	machines := make([]provider.Machine, 16)
	var starts errgroup.Group
	for i := range machines {
		starts.Go(func() (err error) {
			if machines[i], err = p.Start(t.Context(), &tasks.Task{}); err == nil {
				t.Cleanup(func() { assert.NoError(t, machines[i].Close()) })
			}
			return err
		})
	}
	require.NoError(t, starts.Wait())
	for i, m := range machines {
		sh(t, m, fmt.Sprintf("echo %d >> /tmp/mine", i))
	}
	for i, m := range machines {
		assert.Equal(t, fmt.Sprint(i), sh(t, m, "cat /tmp/mine"))
	}
}

// namespace returns the name of the machine's process namespace.
func namespace(t *testing.T, m provider.Machine) string {
	return sh(t, m, "readlink /proc/self/ns/pid")
}

// inNamespace lists a namespace's processes. It holds the namespace open, so that
// the kernel does not give its name to another.
func inNamespace(t *testing.T, name string) func() []string {
	list := func() []string {
		return providertest.Running(func(dir string) bool {
			target, _ := os.Readlink(dir + "/ns/pid")
			return target == name
		})
	}
	require.NotEmpty(t, list())
	held, err := os.Open(list()[0] + "/ns/pid")
	require.NoError(t, err)
	t.Cleanup(func() { held.Close() })
	return list
}

func TestCloseEndsAHungSandbox(t *testing.T) {
	m := sandboxtest.Start(t)
	sh(t, m, "setsid sh -c 'trap \"\" TERM HUP; sleep 600' >/dev/null 2>&1 &")
	left := inNamespace(t, namespace(t, m))
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err := m.Abilities().Commands.Exec(ctx, machine.Command{Line: "kill -STOP $PPID", Shell: true})
	t.Log("stopping the guest:", err)

	require.NoError(t, m.Close())
	assert.Empty(t, left())
}

func TestLosingTheBusEndsTheSandboxAndSaysSo(t *testing.T) {
	m := sandboxtest.Start(t)
	// The sandbox may end before it answers.
	_, _ = m.Abilities().Commands.Exec(t.Context(), machine.Command{Line: "pkill -9 -x dbus-daemon"})
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := m.Abilities().Commands.Exec(t.Context(), machine.Command{Line: "true"})
		assert.ErrorContains(c, err, "dbus-daemon")
	}, time.Minute, 50*time.Millisecond)
}

func TestNothingOutlivesAKilledBench(t *testing.T) {
	name, kill := providertest.InSubprocess(t, func() string { return namespace(t, sandboxtest.Start(t)) })
	left := inNamespace(t, name)

	kill()
	assert.Eventually(t, func() bool { return len(left()) == 0 }, time.Minute, 20*time.Millisecond)
}

func TestCanceledStartLeavesNothing(t *testing.T) {
	p := open(t, provider.Config{})
	for _, after := range []time.Duration{0, 2 * time.Millisecond, 10 * time.Millisecond, 40 * time.Millisecond} {
		ctx, cancel := context.WithTimeout(t.Context(), after)
		m, err := p.Start(ctx, nil)
		cancel()
		if err == nil {
			require.NoError(t, m.Close())
		} else {
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
		assert.Empty(t, providertest.Running(func(dir string) bool {
			status, _ := os.ReadFile(dir + "/status")
			return strings.HasPrefix(string(status), "Name:\tbwrap") && strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid()))
		}))
	}
}

func TestWatchServesVNC(t *testing.T) {
	providertest.WantVNC(t, providertest.Start(t, open(t, provider.Config{Watch: true})))
}

func BenchmarkStart(b *testing.B) {
	p := open(b, provider.Config{})
	for b.Loop() {
		m, err := p.Start(b.Context(), nil)
		require.NoError(b, err)
		require.NoError(b, m.Close())
	}
}
