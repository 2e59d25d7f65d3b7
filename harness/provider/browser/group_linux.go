package browser

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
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
		// The state and the parent follow the name, which may hold any character.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) < 2 || fields[0] == "Z" {
			continue
		}
		parent, _ := strconv.Atoi(fields[1]) // the kernel writes a number
		members = append(members, member{pid: pid, parent: parent, stopped: fields[0] == "T", args: string(args)})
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
