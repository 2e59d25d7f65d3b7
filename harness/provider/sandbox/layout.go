package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"bench/harness/provider"
	"bench/harness/provider/desktop"
)

// isolation gives the sandbox its own namespaces. As a user other than root,
// Chromium keeps its own sandbox inside ours.
var isolation = []string{
	"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
	"--uid", desktop.UID, "--gid", desktop.UID, "--hostname", desktop.Hostname,
	"--cap-drop", "ALL", "--new-session", "--die-with-parent",
}

// shared are the patterns of what a sandbox may read of the host, beyond /usr. All
// of /etc or /var would be too much: when root starts a sandbox, its user can read
// what root can.
var shared = []string{
	"/etc/alternatives", "/etc/ld.so.*", "/etc/os-release", "/etc/mime.types", "/etc/magic", "/etc/papersize",
	"/etc/protocols", "/etc/services", "/etc/inputrc", "/etc/ssl/certs", "/etc/ssl/openssl.cnf",
	"/etc/python3*", "/etc/libreoffice", "/etc/gimp", "/etc/vlc", "/etc/thunderbird", "/etc/ImageMagick-*",
	"/var/lib/libreoffice", "/var/spool/libreoffice",
	// Without the host's cache, each sandbox would index every font again.
	"/etc/fonts", "/var/cache/fontconfig",
	// GNOME Terminal starts a shell that is not listed here in the home folder, whatever it is told.
	"/etc/shells",
}

// systemMounts shows the host's programs and libraries, read-only.
func systemMounts() []string {
	options := []string{"--ro-bind", "/usr", "/usr", "--proc", "/proc", "--dev", "/dev"}
	for _, dir := range []string{"/bin", "/sbin", "/lib", "/lib32", "/lib64"} {
		if target, err := os.Readlink(dir); err == nil {
			options = append(options, "--symlink", target, dir)
		} else {
			options = append(options, "--ro-bind-try", dir, dir)
		}
	}
	return options
}

// smallSize is for the file systems of the session's own files and sockets, which must
// work when the user's is full.
const smallSize = 256 << 20

func sizedTmpfs(path string, size int64) []string {
	return []string{"--size", strconv.FormatInt(size, 10), "--tmpfs", path}
}

// unsizedTmpfs is for bubblewrap before 0.7, as on Ubuntu 22.04.
func unsizedTmpfs(path string, _ int64) []string { return []string{"--tmpfs", path} }

// layout returns bubblewrap's options for a sandbox whose guest is the given file.
// tmpfs returns the options that mount an empty file system of a size.
func layout(guest string, limits provider.Limits, tmpfs func(path string, size int64) []string) ([]string, error) {
	browser, err := browserMounts()
	if err != nil {
		return nil, err
	}
	options := slices.Concat(tmpfs("/", limits.Storage), systemMounts(), isolation,
		tmpfs("/dev/shm", limits.SharedMemory()), []string{"--remount-ro", "/dev", "--as-pid-1"},
		tmpfs("/usr/local", smallSize), tmpfs(desktop.RuntimeDir, smallSize), []string{"--chmod", "0700", desktop.RuntimeDir})
	for _, pattern := range shared {
		for _, path := range glob(pattern) {
			options = append(options, "--ro-bind-try", path, path)
		}
	}
	options = append(options, browser...)
	return append(options, "--dir", "/tmp", "--dir", "/var/tmp", "--ro-bind", guest, desktop.Executable), nil
}

// browsers are the patterns of the binaries that can serve as Chrome, best first.
// Ubuntu's chromium is not among them: it is a snap, which cannot start in here.
var browsers = []string{"/usr/lib*/chromium/chromium", desktop.ChromeDir + "/chrome"}

func findBrowser() string {
	for _, pattern := range browsers {
		if found := glob(pattern); len(found) > 0 {
			return found[0]
		}
	}
	return ""
}

// browserMounts shows the browser's files where Google Chrome has them. Tasks run
// "pkill chrome", and the process takes its name from its real file, not from a link.
func browserMounts() ([]string, error) {
	binary := findBrowser()
	if binary == "" {
		return nil, errors.New("the sandbox needs Chromium or Google Chrome, and not as a snap; " + remedy("base", "chromium"))
	}
	var options []string
	for _, path := range glob(filepath.Join(filepath.Dir(binary), "*")) {
		name := filepath.Base(path)
		if path == binary {
			name = "chrome"
		}
		options = append(options, "--ro-bind-try", path, filepath.Join(desktop.ChromeDir, name))
	}
	return options, nil
}

// glob is for this package's own patterns, which are well formed.
func glob(pattern string) []string {
	found, _ := filepath.Glob(pattern)
	return found
}
