package host

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Owner returns a label that names this process, for resources that could outlive it. It has no dot.
func Owner() string { return fmt.Sprintf("%s-%d", pidSpace(), os.Getpid()) }

// Dead reports whether the process of an [Owner] label has ended. It returns false for a
// process on another computer, which may share a cache or an engine.
func Dead(owner string) bool {
	where, number, _ := strings.Cut(owner, "-")
	pid, err := strconv.Atoi(number)
	return err == nil && pid > 0 && where == pidSpace() && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// pidSpace identifies this computer and its process namespace.
func pidSpace() string {
	name, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid") // empty off Linux
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(name+namespace)))
}
