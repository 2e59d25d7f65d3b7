package providertest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// InSubprocess runs start in a second copy of the test binary, and returns what start
// returned there, and a function that ends that process as kill -9 does. In the copy,
// the test goes no further than this call.
func InSubprocess(t *testing.T, start func() string) (result string, kill func()) {
	t.Helper()
	const variable, prefix = "BENCH_TEST_SUBPROCESS", "result: "
	if os.Getenv(variable) != "" {
		fmt.Println(prefix + start())
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"=1")
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	kill = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(kill)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if result, ok := strings.CutPrefix(lines.Text(), prefix); ok {
			return result, kill
		}
		t.Log(lines.Text())
	}
	require.FailNow(t, "the second process ended early")
	return "", nil
}

// Running returns the folders in /proc of the live processes for which is holds.
func Running(is func(dir string) bool) (found []string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		dir := "/proc/" + entry.Name()
		if stat, err := os.ReadFile(dir + "/stat"); err == nil && entry.IsDir() && !strings.Contains(string(stat), ") Z ") && is(dir) {
			found = append(found, dir)
		}
	}
	return found
}
