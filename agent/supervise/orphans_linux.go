package supervise

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// executable returns a path that works even after the file has been replaced by a newer build.
func executable() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans makes this process the parent of every descendant that loses its
// own, so that a daemon cannot escape.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// killOrphans kills one generation at a time, since each kill orphans more children.
func killOrphans() {
	for again := true; again; {
		again = false
		lists, _ := filepath.Glob("/proc/self/task/*/children") // the pattern is well formed
		for _, list := range lists {
			children, _ := os.ReadFile(list) // its thread may have ended
			for child := range strings.FieldsSeq(string(children)) {
				if pid, err := strconv.Atoi(child); err == nil && unix.Kill(pid, unix.SIGKILL) == nil {
					_, _ = unix.Wait4(pid, nil, 0, nil)
					again = true
				}
			}
		}
	}
}
