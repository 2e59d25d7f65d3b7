package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLinuxOnlyCodeFailsForAMac(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module m\n"), 0o644))
	const source = `package m; import "syscall"; func F() { _ = syscall.SysProcAttr{Pdeathsig: 9} }`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "m.go"), []byte(source), 0o644))
	assert.NoError(t, check(dir, "linux/arm64"))
	assert.ErrorContains(t, check(dir, "darwin/arm64"), "unknown field Pdeathsig")
}
