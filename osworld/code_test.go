package osworld_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness/provider/booted"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld"
	"bench/osworld/machine"
)

// testNoisyCode checks that nothing an agent's code prints is an error of the machine's.
func testNoisyCode(t *testing.T, d agent.Desktop) {
	const flood = "import os\nfor _ in range(300): os.write(1, b'x' * 2**20); os.write(2, b'x' * 2**20)\n"
	// The child lasts as long as the server does.
	const child = "import os, subprocess; subprocess.Popen(['sh', '-c', 'while kill -0 %d; do echo; sleep 0.1; done' % os.getppid()])\n"
	for code, refusal := range map[string]string{
		`import os; os.write(1, b'\xff'); os.write(2, b'\xfe')`:           "",
		`import os; os.write(2, b'\xfe\n'); raise ValueError('my\udcff')`: "ValueError: my",
		flood:                  "",
		flood + "1 / 0":        "ZeroDivisionError",
		child:                  "",
		child + "1 / 0":        "ZeroDivisionError",
		"import os; os.abort(": "SyntaxError",
		"import os #" + strings.Repeat("x", 200_000): "code",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Second) // less than the server waits for a child
		_, err := d.Do(ctx, agent.Action{Kind: agent.Code, Text: code})
		cancel()
		if name := code[:min(len(code), 200)]; refusal == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorIs(t, err, agent.ErrRefused, name)
			assert.ErrorContains(t, err, refusal, name)
		}
	}
}

func TestNoisyCodeOnOurServer(t *testing.T) {
	m := sandboxtest.Start(t, "python3").(*booted.Machine).Machine
	testNoisyCode(t, m.Desktop())
	official, err := osworld.Connect(t.Context(), m, osworld.Options{Pace: machine.Official, Unsettled: true})
	require.NoError(t, err)
	defer official.Close()
	testNoisyCode(t, official.Desktop())

	out, err := m.Exec(t.Context(), machine.Command{Line: "awk '/VmHWM/ { print $2 }' /proc/$PPID/status", Shell: true})
	require.NoError(t, err)
	var peakKB int
	_, err = fmt.Sscan(out.Stdout, &peakKB)
	require.NoError(t, err)
	assert.Less(t, peakKB, 250_000, "the server held the output")

	out, err = m.Exec(t.Context(), machine.Command{Line: "seq 1000000; (sleep 0.2; echo late) &", Shell: true})
	require.NoError(t, err)
	assert.Equal(t, 1_000_001, strings.Count(out.Stdout, "\n"), "a task's command gets all of its output")
	_, err = m.Exec(t.Context(), machine.Command{Line: "head -c 40M /dev/zero"})
	assert.Equal(t, &machine.Rejected{Reason: "head printed more than 32 MB"}, err)
}

func stockError(w http.ResponseWriter, message string) {
	w.WriteHeader(http.StatusInternalServerError)
	_ = json.NewEncoder(w).Encode(map[string]string{"status": "error", "message": message})
}

func TestNoisyCodeOnTheStockServer(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("python3 is not installed")
	}
	modules := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(modules, "pyautogui.py"), nil, 0o644))
	// Like OSWorld's /execute, this reads both pipes to their end, and decodes them strictly.
	m := connect(t, "Linux", false, osworld.Options{}, func(w http.ResponseWriter, r *http.Request) {
		var req struct{ Command []string }
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&req))
		var stdout, stderr strings.Builder
		cmd := exec.Command(python, req.Command[1:]...)
		cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = modules, &stdout, &stderr, 30*time.Second
		assert.NotErrorIs(t, cmd.Run(), exec.ErrWaitDelay, "a child holds the pipes")
		assert.Less(t, stdout.Len()+stderr.Len(), 2000, "the server holds the output")
		if !utf8.ValidString(stdout.String() + stderr.String()) {
			stockError(w, "'utf-8' codec can't decode byte")
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"output": stdout.String(), "error": stderr.String(), "returncode": cmd.ProcessState.ExitCode()})
	})
	testNoisyCode(t, m.Desktop())
}

func TestEndlessCodeIsRefused(t *testing.T) {
	code := "while True: pass # " + strings.Repeat("x", 20_000)
	for message, native := range map[string]bool{
		"python timed out after 2m0s":                                            true,
		"Command '['python', '-c', '" + code + "']' timed out after 120 seconds": false,
	} {
		m := connect(t, "Linux", native, osworld.Options{}, func(w http.ResponseWriter, _ *http.Request) { stockError(w, message) })
		_, err := m.Desktop().Do(t.Context(), agent.Action{Kind: agent.Code, Text: code})
		assert.ErrorIs(t, err, agent.ErrRefused)
		assert.ErrorContains(t, err, "timed out after")
	}
}
