// Package host describes the computer that bench runs on.
package host

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"bench/harness/provider"
	"bench/tasks/cache"
)

// Platform returns this computer's system and processor, as GOOS and GOARCH. A test
// overrides them by setting BENCH_PLATFORM, for example to darwin/arm64.
func Platform() (system, arch string) {
	if system, arch, ok := strings.Cut(os.Getenv("BENCH_PLATFORM"), "/"); ok {
		return system, arch
	}
	return runtime.GOOS, runtime.GOARCH
}

// CacheDir returns the absolute path of a folder in bench's cache.
func CacheDir(c provider.Config, name string) string {
	dir := filepath.Join(cmp.Or(c.CacheDir, cache.DefaultDir()), name)
	if abs, err := filepath.Abs(dir); err == nil {
		return abs
	}
	return dir
}

var processors = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// GuestBinary returns the path of bench built for Linux on arch, as Go or uname
// names it: --guest-binary, or else this program if it is that build,
// or else the one that a release has beside this program, or that scripts/bench leaves in the cache.
func GuestBinary(c provider.Config, arch string) (string, error) {
	arch = cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[arch], arch)
	if _, ok := processors[arch]; !ok {
		return "", fmt.Errorf("the guest server runs on amd64 and arm64, and the machine is %q", arch)
	}
	build := fmt.Sprintf("CGO_ENABLED=0 GOOS=linux GOARCH=%s go build -o FILE ./cmd/bench", arch)
	if c.GuestBinary != "" {
		if err := checkBinary(c.GuestBinary, arch); err != nil {
			return "", fmt.Errorf("--guest-binary: %w; build one with %s", err, build)
		}
		return c.GuestBinary, nil
	}
	if system, own := Platform(); system == "linux" && own == arch {
		return os.Executable()
	}
	name := "bench-linux-" + arch
	self, _ := os.Executable() // the cache remains
	if self, err := filepath.EvalSymlinks(self); err == nil {
		if path := filepath.Join(filepath.Dir(self), "guest", name); checkBinary(path, arch) == nil {
			return path, nil
		}
	}
	path := filepath.Join(CacheDir(c, "guest"), name)
	if err := checkBinary(path, arch); err != nil {
		return "", fmt.Errorf("the machine needs bench built for linux/%s: %w; run through scripts/bench, which builds it, "+
			"or run %s and pass --guest-binary FILE", arch, err, build)
	}
	return path, nil
}

func checkBinary(path, arch string) error {
	file, err := elf.Open(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return err
	} else if err != nil {
		return fmt.Errorf("%s is not a Linux program", path)
	}
	defer file.Close()
	if file.Machine != processors[arch] {
		return fmt.Errorf("%s is not built for %s", path, arch)
	}
	return nil
}
