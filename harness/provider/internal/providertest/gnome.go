package providertest

import (
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider/desktop"
)

// A GNOME starts containers of the GNOME stand-in, on a network that leads nowhere.
type GNOME struct {
	image, network string
}

// NewGNOME builds the stand-in if need be. It skips the test unless BENCH_TEST_GNOME is set.
func NewGNOME(t *testing.T) GNOME {
	t.Helper()
	if os.Getenv("BENCH_TEST_GNOME") == "" {
		t.Skip("GNOME is large and slow: run scripts/test --gnome")
	}
	g := GNOME{image: buildStandIn(t, "gnome"), network: "bench-gnome-" + rand.Text()}
	docker(t, "network", "create", "--internal", g.network)
	t.Cleanup(func() { docker(t, "network", "rm", g.network) })
	return g
}

// Start returns the address of the server of a fresh desktop, which ends with the test or at stop.
// That server is OSWorld's own if checkout, a copy of its repository, is not empty.
func (g GNOME) Start(t *testing.T, checkout string) (address string, stop func()) {
	t.Helper()
	providers := inModule(t, "harness/provider")
	args := []string{
		"run", "--detach", "--init", "--network", g.network, "--hostname", desktop.Hostname, "--user", desktop.UID,
		"--cap-drop", "ALL", "--security-opt", "seccomp=" + providers + "/container/seccomp.json",
		"--shm-size", "1g", "--tmpfs", desktop.RuntimeDir + ":mode=700,uid=" + desktop.UID,
		"--volume", providers + "/internal/standin/gnome:/opt/server:ro", "--volume", providers + "/desktop/root:/opt/root:ro",
	}
	if checkout != "" {
		require.FileExists(t, checkout+"/desktop_env/server/main.py", "that is not a checkout of OSWorld")
		args = append(args, "--volume", checkout+"/desktop_env/server:/opt/osworld:ro")
	}
	id := docker(t, append(args, g.image, "sh", "/opt/server/session.sh")...)
	t.Cleanup(func() {
		if t.Failed() {
			log, _ := exec.Command("docker", "logs", "--tail", "20", id).CombinedOutput()
			t.Logf("the stand-in's log ends:\n%s", log)
		}
		docker(t, "rm", "--force", id)
	})
	address = docker(t, "inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", id) + ":5000"
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		conn, err := net.DialTimeout("tcp", address, time.Second)
		require.NoError(c, err)
		conn.Close()
	}, 5*time.Minute, 200*time.Millisecond)
	return address, func() { docker(t, "kill", id) }
}

func docker(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("docker", args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	require.NoError(t, err, "docker %s", args[0])
	return strings.TrimSpace(string(out))
}
