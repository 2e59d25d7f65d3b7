package supervise

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startScript runs a script that prints a process ID to descriptor 3, and returns that
// process's folder in /proc.
func startScript(t *testing.T, script string, o Options) (*Process, string) {
	ours, theirs, err := os.Pipe()
	require.NoError(t, err)
	defer ours.Close()
	cmd := exec.Command("sh", "-c", script)
	cmd.ExtraFiles = []*os.File{theirs}
	p, err := Start(cmd, o)
	theirs.Close()
	require.NoError(t, err)
	var pid int
	_, err = fmt.Fscan(ours, &pid)
	require.NoError(t, err)
	return p, fmt.Sprint("/proc/", pid)
}

func TestStopKillsADaemonAndRemovesTheFolder(t *testing.T) {
	dir := t.TempDir()
	p, daemon := startScript(t, `setsid sh -c 'echo $$ >&3; exec sleep 600' & sleep 600`, Options{RemoveDir: dir})
	require.DirExists(t, daemon)
	exit, err := p.Stop()
	require.NoError(t, err)
	assert.Equal(t, Exit{Status: "signal: killed", Code: -1, Signal: syscall.SIGKILL}, exit)
	assert.NoDirExists(t, daemon)
	assert.NoDirExists(t, dir)
}

func TestGraceLetsTheCommandExit(t *testing.T) {
	p, _ := startScript(t, `trap 'exit 3' TERM; echo $$ >&3; while :; do sleep 1; done`, Options{Grace: time.Minute})
	exit, err := p.Stop()
	require.NoError(t, err)
	assert.Equal(t, Exit{Status: "exit status 3", Code: 3}, exit)
}

func TestCommandEndsWithItsSupervisor(t *testing.T) {
	p, command := startScript(t, `echo $$ >&3; exec sleep 600`, Options{})
	p.killSupervisor()
	<-p.Ended()
	assert.Eventually(t, func() bool {
		_, err := os.Readlink(command + "/exe") // a zombie has none
		return err != nil
	}, time.Minute, 10*time.Millisecond)
}

func TestStartReportsAMissingProgram(t *testing.T) {
	for _, name := range []string{"no-such-program", "/no/such-program"} {
		_, err := Start(exec.Command(name), Options{})
		assert.ErrorContains(t, err, name)
	}
}
