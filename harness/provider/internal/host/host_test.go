package host

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider"
)

func TestGuestBinary(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test binary has to be a Linux program")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	other := map[string]string{"amd64": "aarch64", "arm64": "x86_64"}[runtime.GOARCH]
	c := provider.Config{CacheDir: t.TempDir()}

	found, err := GuestBinary(c, runtime.GOARCH)
	require.NoError(t, err)
	assert.Equal(t, self, found)
	_, err = GuestBinary(c, other)
	assert.ErrorContains(t, err, "run through scripts/bench")
	_, err = GuestBinary(c, "riscv64")
	assert.ErrorContains(t, err, `"riscv64"`)

	t.Setenv("BENCH_PLATFORM", "darwin/arm64")
	_, err = GuestBinary(c, runtime.GOARCH)
	assert.ErrorContains(t, err, "GOOS=linux GOARCH="+runtime.GOARCH)
	for file, want := range map[string]string{self: "is not built for", "host.go": "is not a Linux program", "absent": "no such file"} {
		_, err = GuestBinary(provider.Config{GuestBinary: file}, other)
		assert.ErrorContains(t, err, want)
	}
}

func TestAReleaseHasItsGuestBesideIt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test binary has to be a Linux program")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	guest := filepath.Join(filepath.Dir(self), "guest", "bench-linux-"+runtime.GOARCH)
	require.NoError(t, os.Mkdir(filepath.Dir(guest), 0o755))
	defer os.RemoveAll(filepath.Dir(guest))
	require.NoError(t, os.Link(self, guest))

	t.Setenv("BENCH_PLATFORM", "darwin/arm64")
	found, err := GuestBinary(provider.Config{CacheDir: t.TempDir()}, runtime.GOARCH)
	require.NoError(t, err)
	assert.Equal(t, guest, found)
}

func TestCapacityIsThisComputers(t *testing.T) {
	c := Capacity(provider.Config{Cores: 3, Limits: provider.Limits{Memory: 8 << 30}})
	assert.Equal(t, provider.Capacity{Cores: runtime.GOMAXPROCS(0), Memory: c.Memory, MachineCores: 3, MachineMemory: 8 << 30}, c)
	assert.Greater(t, c.Memory, int64(64<<20))
}

func TestDead(t *testing.T) {
	ended := exec.Command("true")
	require.NoError(t, ended.Run())
	assert.True(t, Dead(fmt.Sprintf("%s-%d", pidSpace(), ended.Process.Pid)))
	for _, owner := range []string{Owner(), pidSpace() + "-1", fmt.Sprint("elsewhere-", ended.Process.Pid), pidSpace() + "--5", ""} {
		assert.False(t, Dead(owner), owner)
	}
}
