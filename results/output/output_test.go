package output

import (
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// onFullDisk runs write while no file may grow past 1 MiB.
func onFullDisk(t *testing.T, write func() error) error {
	signal.Ignore(syscall.SIGXFSZ)
	var old syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: old.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }()
	return write()
}

func TestAFailedReplaceKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "report.html")
	require.NoError(t, Replace(file, []byte("good")))
	err := onFullDisk(t, func() error { return Replace(file, make([]byte, 2<<20)) })
	require.ErrorAs(t, err, new(*WriteError))
	assert.EqualError(t, err, file+" was not written: file too large")
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "good", string(data))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestReplaceFollowsALink(t *testing.T) {
	file, link := filepath.Join(t.TempDir(), "file"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, Replace(file, []byte("old")))
	require.NoError(t, os.Symlink(file, link))
	require.NoError(t, Replace(link, []byte("new")))
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "new", string(data))
}

func TestAFailedCreateLeavesNoFolder(t *testing.T) {
	out := filepath.Join(t.TempDir(), "merged")
	err := onFullDisk(t, func() error {
		return Create(out, func(dir string) error { return WriteFile(filepath.Join(dir, "a", "b"), make([]byte, 2<<20)) })
	})
	require.ErrorAs(t, err, new(*WriteError))
	assert.EqualError(t, err, out+" was not written: file too large")
	assert.NoDirExists(t, out)

	_, unreadable := os.Open(filepath.Join(t.TempDir(), "input"))
	err = Create(out, func(string) error { return unreadable })
	assert.False(t, errors.As(err, new(*WriteError)), "bad input is not a failure to write")
}
