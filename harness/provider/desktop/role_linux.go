package desktop

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"bench/osworld/guest/supervisor"
)

// init takes over a process that was started as the guest. A hook in main would
// leave out test binaries, and other programs that import the harness.
func init() {
	if len(os.Args) < 3 || os.Args[1] != guestArg {
		return
	}
	if err := runRole(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, "guest:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runRole(role string, options []string) error {
	switch role {
	case sessionRole:
		if slices.Contains(options, liveOption) {
			useProxy()
		}
		return runSession(slices.Contains(options, watchOption))
	case supervisorRole:
		return supervise(options)
	case serveRole:
		return serveInVM(strings.Join(options, ""))
	default:
		return fmt.Errorf("unknown role %q: the guest binary is from another version of bench", role)
	}
}

// supervise takes the options that [SupervisedArgs] puts after the role.
func supervise(options []string) error {
	if len(options) == 0 {
		return errors.New("the supervisor takes a memory limit")
	}
	memory, err := strconv.ParseInt(options[0], 10, 64)
	if err != nil {
		return fmt.Errorf("the supervisor's memory limit: %w", err)
	}
	if err := os.Setenv("DISPLAY", environment["DISPLAY"]); err != nil {
		return err
	}
	return supervisor.Run(supervisor.Options{
		Command: append([]string{Executable}, options[1:]...),
		Memory:  memory,
		Folders: []string{Home, "/tmp", "/var/tmp", "/dev/shm", RuntimeDir},
	})
}
