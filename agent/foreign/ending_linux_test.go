package foreign_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
)

// awaitPIDs returns those of the class Faulty, of its child, and of a child that
// has left its session. Both children ignore SIGTERM.
func awaitPIDs(t *testing.T, file string) (pids []string) {
	assert.Eventually(t, func() bool {
		text, _ := os.ReadFile(file)
		pids = strings.Fields(string(text))
		return len(pids) == 3
	}, time.Minute, 20*time.Millisecond)
	return pids
}

func assertGone(t assert.TestingT, pids []string) {
	for _, pid := range pids {
		assert.NoDirExists(t, "/proc/"+pid)
	}
}

func TestAnAgentsChildrenEndWithIt(t *testing.T) {
	for fault, want := range map[string]struct{ err, log string }{
		"none":    {},
		"hang":    {"context canceled", "in predict"},
		"exit":    {"the agent ended (exit status 7) with no answer; it last printed: last words", "last words"},
		"raise":   {"KeyError: 'oops'", `raise KeyError("oops")`},
		"shape":   {"predict returned 'one value', and not (response, actions)", ""},
		"service": {"the agent's model: RuntimeError: no reply", "URLError"},
	} {
		t.Run(fault, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "pids")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if fault == "hang" {
				go func() {
					awaitPIDs(t, file)
					cancel()
				}()
			}
			p := runClass(ctx, t, newFakeDesktop(80, 60, 1), "Faulty", args("fault="+fault, "pids="+file))
			if want.err == "" {
				require.NoError(t, p.err)
			} else {
				require.EqualError(t, p.err, want.err)
			}
			_, service := errors.AsType[*agent.ServiceError](p.err)
			assert.Equal(t, fault == "service", service)
			assert.Contains(t, p.Output.String(), want.log)
			assertGone(t, awaitPIDs(t, file))
		})
	}
}

func TestNothingOutlivesAKilledHarness(t *testing.T) {
	const variable = "BENCH_TEST_PIDS"
	if file := os.Getenv(variable); file != "" {
		runClass(t.Context(), t, newFakeDesktop(80, 60, 1), "Faulty", args("fault=hang", "pids="+file))
		return
	}
	python(t)
	file := filepath.Join(t.TempDir(), "pids")
	harness := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	harness.Env = append(os.Environ(), variable+"="+file)
	require.NoError(t, harness.Start())
	pids := awaitPIDs(t, file)
	require.NoError(t, harness.Process.Kill())
	require.Error(t, harness.Wait())
	assert.EventuallyWithT(t, func(t *assert.CollectT) { assertGone(t, pids) }, 30*time.Second, 20*time.Millisecond)
}
