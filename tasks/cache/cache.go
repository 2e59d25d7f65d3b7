// Package cache downloads files once. A download is resumed after an interruption,
// verified, and moved into place atomically. Processes may share a cache.
//
// It is not a public package.
package cache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

const (
	// lockWait is how long another process may spend on the same file, which can
	// be a disk image.
	lockWait = 12 * time.Hour
	hub      = "https://huggingface.co"
)

// A Cache is a folder of downloads.
type Cache struct {
	dir         string
	progress    io.Writer
	client      *http.Client
	pause       time.Duration // before a second try; it doubles
	idleTimeout time.Duration // for the next byte
	free        func(dir string) (int64, error)
}

// DefaultDir returns bench's cache folder: BENCH_CACHE, or else bench in the
// user's cache.
func DefaultDir() string {
	if dir := os.Getenv("BENCH_CACHE"); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return filepath.Join(os.TempDir(), fmt.Sprintf("bench-cache-%d", os.Getuid()))
	}
	return filepath.Join(dir, "bench")
}

// New returns the cache in dir, or in [DefaultDir] if dir is empty. It draws bars
// if progress is a terminal, and else writes a line a download; nil is silent.
func New(dir string, progress io.Writer) *Cache {
	return &Cache{
		dir:         filepath.Join(cmp.Or(dir, DefaultDir()), "downloads"),
		progress:    cmp.Or(progress, io.Discard),
		pause:       500 * time.Millisecond,
		client:      http.DefaultClient,
		idleTimeout: time.Minute,
		free:        FreeSpace,
	}
}

// Has reports whether Fetch would need no network.
func (c *Cache) Has(address string) bool {
	_, err := os.Stat(c.path(address))
	return err == nil
}

// path keeps the file's own name, since programs rely on its extension.
func (c *Cache) path(address string) string {
	name := "file"
	if u, err := url.Parse(address); err == nil {
		if base := path.Base(u.Path); filepath.IsLocal(base) && base != "." && len(base) < 200 {
			name = base
		}
	}
	return filepath.Join(c.dir, fmt.Sprintf("%.12x", sha256.Sum256([]byte(address))), name)
}

// Fetch returns the path of the file at a URL, which the caller must not change.
// HF_ENDPOINT, if set, replaces Hugging Face.
func (c *Cache) Fetch(ctx context.Context, address string) (string, error) {
	file := c.path(address)
	if c.Has(address) {
		return file, nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return "", downloadError(address, fmt.Errorf("%w; set BENCH_CACHE to a folder that you can write to", err))
	}
	unlock, err := c.lock(ctx, file)
	if err != nil {
		return "", downloadError(address, err)
	}
	defer unlock()
	if c.Has(address) {
		return file, nil
	}
	d := &download{cache: c, url: source(address), part: file + ".part"}
	if err := d.retry(ctx); err != nil {
		return "", downloadError(address, err)
	}
	if err := os.Rename(d.part, file); err != nil {
		return "", downloadError(address, err)
	}
	return file, os.Remove(d.versionFile())
}

// source returns the URL that an address is downloaded from.
func source(address string) string {
	mirror := os.Getenv("HF_ENDPOINT")
	if mirror == "" || !strings.HasPrefix(address, hub+"/") {
		return address
	}
	return strings.TrimRight(mirror, "/") + strings.TrimPrefix(address, hub)
}

func downloadError(address string, err error) error {
	shown := source(address)
	if u, err := url.Parse(shown); err == nil {
		shown = u.Redacted()
	}
	return fmt.Errorf("downloading %s: %w", shown, err)
}

func (c *Cache) lock(ctx context.Context, file string) (unlock func(), err error) {
	lock := flock.New(file + ".lock")
	held, err := lock.TryLock()
	if err == nil && !held {
		fmt.Fprintf(c.progress, "Waiting for another download of %s\n", filepath.Base(file))
		ctx, cancel := context.WithTimeout(ctx, lockWait)
		defer cancel()
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", file, err)
	}
	return func() { _ = lock.Close() }, nil
}

// FreeSpace returns the bytes that this user can still write under dir.
func FreeSpace(dir string) (int64, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, err
	}
	return int64(stat.Bavail * uint64(stat.Bsize)), nil
}
