package procs

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A table is the text of a file with a name and a value on each line.
type table string

// readTable is empty for a file that cannot be read, as when its process has ended.
func readTable(format string, args ...any) table {
	data, _ := os.ReadFile(fmt.Sprintf(format, args...))
	return table("\n" + string(data))
}

func (t table) text(name string) string {
	_, rest, _ := strings.Cut(string(t), "\n"+name)
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

func (t table) number(name string) int64 {
	n, _ := strconv.ParseInt(strings.TrimSuffix(t.text(name), " kB"), 10, 64)
	return n
}

func (t table) signals(name string) uint64 {
	mask, _ := strconv.ParseUint(t.text(name), 16, 64)
	return mask
}

// A Status is the part of /proc/PID/status that a [Process] lacks.
type Status struct {
	// PID is that of the process, also for one of its threads.
	PID, Parent int
	Name        string
	// IDs are the ids in this process namespace and in those nested in it.
	IDs []int
	// Memory is in bytes, without the pages that the kernel can read again from a file.
	Memory int64

	zombie          bool
	caught, pending uint64
}

// ReadStatus returns the status of a process or a thread, and whether it exists.
func ReadStatus(id int) (Status, bool) {
	t := readTable("/proc/%d/status", id)
	s := Status{
		PID: int(t.number("Tgid:")), Parent: int(t.number("PPid:")), Name: t.text("Name:"),
		Memory: (t.number("RssAnon:") + t.number("RssShmem:") + t.number("VmSwap:")) << 10,
		zombie: strings.HasPrefix(t.text("State:"), "Z") && t.number("Threads:") == 1,
		caught: t.signals("SigCgt:"), pending: t.signals("ShdPnd:"),
	}
	for field := range strings.FieldsSeq(t.text("NSpid:")) {
		n, _ := strconv.Atoi(field)
		s.IDs = append(s.IDs, n)
	}
	return s, s.PID != 0
}

func bit(sig unix.Signal) uint64 { return 1 << (sig - 1) }

// Catches reports whether the process has a handler for sig.
func (s Status) Catches(sig unix.Signal) bool { return s.caught&bit(sig) != 0 }

// Dying reports whether the process has been killed, or waits only to be reaped.
func (s Status) Dying() bool { return s.zombie || s.pending&bit(unix.SIGKILL) != 0 }

// Written returns how many bytes a process has written, to files, pipes and sockets.
func Written(pid int) int64 { return readTable("/proc/%d/io", pid).number("wchar:") }

// OfDescriptor returns the process to which a descriptor of the process pid refers, or 0. That
// is a pidfd, or the process's folder in /proc, through which killall sends its signals.
func OfDescriptor(pid, fd int) int {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, fd))
	if target, err := strconv.Atoi(strings.TrimPrefix(path, "/proc/")); err == nil {
		return target
	}
	return int(readTable("/proc/%d/fdinfo/%d", pid, fd).number("Pid:"))
}

// OutOfMemoryKills returns how many processes the kernel has killed for lack of memory,
// in all its namespaces.
func OutOfMemoryKills() int { return int(readTable("/proc/vmstat").number("oom_kill ")) }
