package browser

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// The fields of /proc/PID/stat, counted from the one after the name.
const (
	stateField    = 0
	parentField   = 1
	handlersField = 31
)

// listGroup returns the live processes of a process group.
func listGroup(pgid int) ([]member, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var members []member
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if group, _ := syscall.Getpgid(pid); group != pgid {
			continue
		}
		// Both reads come back empty for a process that has just exited.
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		// The other fields follow the name, which may hold any character.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) <= handlersField || fields[stateField] == "Z" {
			continue
		}
		// The kernel writes numbers in both.
		parent, _ := strconv.Atoi(fields[parentField])
		handlers, _ := strconv.ParseUint(fields[handlersField], 10, 64)
		members = append(members, member{pid: pid, parent: parent, stopped: fields[stateField] == "T", handlers: handlers, args: string(args)})
	}
	return members, nil
}

var oomCounter = regexp.MustCompile(`(?m)^oom_kill (\d+)$`)

// oomKills returns how many processes the kernel has killed for lack of memory, or
// 0 if it does not say.
func oomKills() int {
	vmstat, _ := os.ReadFile("/proc/vmstat")
	match := oomCounter.FindSubmatch(vmstat)
	if match == nil {
		return 0
	}
	count, _ := strconv.Atoi(string(match[1])) // the pattern allows only digits
	return count
}
