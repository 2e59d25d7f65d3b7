// Package sandboxtest gives a test a real desktop.
//
// It is not a public package.
package sandboxtest

import (
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider"
	"bench/harness/provider/sandbox"
	"bench/osworld/machine"
	"bench/tasks"
)

// Start returns a fresh sandbox at the fast pace, which ends with the test. It has
// every ability of package machine. Its guest is the test binary itself.
//
// The test is skipped off Linux, and where one of the programs is not installed.
func Start(t testing.TB, programs ...string) provider.Machine {
	t.Helper()
	return StartAt(t, machine.Fast, programs...)
}

// StartAt is [Start] at the given pace.
func StartAt(t testing.TB, pace machine.Pace, programs ...string) provider.Machine {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the sandbox needs Linux")
	}
	config := provider.Config{Pace: pace, Progress: io.Discard}
	offer, err := sandbox.Kind.Offer(t.Context(), config)
	require.NoError(t, err)
	for _, program := range programs {
		why, err := offer.Lacks(program)
		require.NoError(t, err)
		if why != "" {
			t.Skip(why)
		}
	}
	p, err := sandbox.Kind.Open(t.Context(), config)
	require.NoError(t, err)
	m, err := p.Start(t.Context(), &tasks.Task{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}
