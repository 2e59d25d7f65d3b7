// Package procs reads what the machine's processes are doing, from /proc.
package procs

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Process is a process, or a thread, as it was when read.
type Process struct {
	PID, Parent, Session int
	Name                 string
	// CPU is the processor time that it has used, in hundredths of a second.
	CPU int
	// InTerminal is set if it has a controlling terminal, and Exiting once it has begun to end.
	InTerminal, Exiting bool
	state               string
	nice                int
	// group is its process group, and foreground the one that has its terminal.
	group, foreground int
	// born is in hundredths of a second since the machine started.
	born int
}

// exitingFlag is the kernel's PF_EXITING.
const exitingFlag = 4

// Find returns the process pid, and whether it is alive.
func Find(pid int) (Process, bool) { return read(Process{PID: pid}.dir()) }

// read is called for every thread many times a second, so it spares what package os
// adds to the three system calls.
func read(dir string) (Process, bool) {
	fd, err := unix.Open(dir+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil { // it has just ended
		return Process{}, false
	}
	var buffer [512]byte // enough for the fields that are used
	n, _ := unix.Read(fd, buffer[:])
	_ = unix.Close(fd)
	data := buffer[:max(n, 0)]
	open, end := bytes.IndexByte(data, '('), bytes.LastIndexByte(data, ')')
	fields := strings.SplitN(strings.TrimSpace(string(data[end+1:])), " ", 21)
	if open < 0 || end < open || len(fields) < 20 || fields[0] == "Z" && fields[17] == "1" {
		return Process{}, false
	}
	number := func(text string) int {
		n, _ := strconv.Atoi(strings.TrimSpace(text))
		return n
	}
	return Process{
		PID: number(string(data[:open])), Name: string(data[open+1 : end]), state: fields[0],
		Parent: number(fields[1]), Session: number(fields[3]), nice: number(fields[16]), born: number(fields[19]),
		group: number(fields[2]), foreground: number(fields[5]),
		CPU: number(fields[11]) + number(fields[12]), InTerminal: fields[4] != "0", Exiting: number(fields[6])&exitingFlag != 0,
	}, true
}

func list(dir string) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if c := e.Name()[0]; c < '0' || c > '9' {
				continue
			}
			if p, ok := read(dir + "/" + e.Name()); ok && !yield(p) {
				return
			}
		}
	}
}

// All returns the processes that have not ended.
func All() []Process { return slices.Collect(list("/proc")) }

// Family returns the process pid, its descendants, and the session that it leads.
func Family(pid int) (family []Process) {
	all, in := All(), map[int]bool{pid: true}
	slices.SortStableFunc(all, func(a, b Process) int { return a.born - b.born })
	for _, p := range all {
		if pid > 0 && (in[p.PID] || in[p.Parent] || p.Session == pid) {
			in[p.PID], family = true, append(family, p)
		}
	}
	return family
}

func (p Process) dir() string { return fmt.Sprint("/proc/", p.PID) }

// Alive reports whether the process has yet to end.
func (p Process) Alive() bool {
	now, ok := read(p.dir())
	return ok && now.born == p.born
}

// Working reports whether a thread of the processes, other than one for background
// work, is running or waits only for a processor or a disk.
func Working(family []Process) bool {
	// The main threads have been read already, and usually tell.
	return slices.ContainsFunc(family, Process.runs) || slices.ContainsFunc(family, func(p Process) bool {
		for t := range list(p.dir() + "/task") {
			if t.runs() && t.nice <= max(p.nice, 0) {
				return true
			}
		}
		return false
	})
}

func (p Process) runs() bool { return p.state == "R" || p.state == "D" }

// Delay returns how long in all the main thread has waited for a processor.
func (p Process) Delay() time.Duration {
	data, _ := os.ReadFile(p.dir() + "/schedstat")
	var ran, waited time.Duration
	_, _ = fmt.Sscan(string(data), &ran, &waited) // a kernel that keeps no count gives 0
	return waited
}

// Graphical reports whether the process has loaded a library for X11.
func (p Process) Graphical() bool {
	maps, _ := os.ReadFile(p.dir() + "/maps")
	return bytes.Contains(maps, []byte("/libxcb.so"))
}

// Writes reports whether the process has a file open for writing.
func (p Process) Writes(file os.FileInfo) bool {
	entries, _ := os.ReadDir(p.dir() + "/fd")
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		link, err := e.Info() // whose mode is that of the descriptor
		if err != nil || link.Mode()&0o200 == 0 {
			return false
		}
		target, err := os.Stat(p.dir() + "/fd/" + e.Name())
		return err == nil && os.SameFile(file, target)
	})
}

// CommandLine returns the arguments, joined by spaces.
func (p Process) CommandLine() string {
	data, _ := os.ReadFile(p.dir() + "/cmdline")
	return strings.TrimSpace(strings.ReplaceAll(string(data), "\x00", " "))
}

// Executable returns the path of the program's file.
func (p Process) Executable() string {
	path, _ := os.Readlink(p.dir() + "/exe")
	return path
}

// Program returns the name by which to report the process, with its role if it is one
// of Chrome's helpers: "chrome (renderer)".
func (p Process) Program() string {
	name := p.Name
	for i, arg := range strings.Fields(p.CommandLine()) {
		if base := filepath.Base(arg); i == 0 && strings.HasPrefix(base, name) { // the kernel cuts a name short
			name = base
		}
		if role, ok := strings.CutPrefix(arg, "--type="); ok {
			return fmt.Sprintf("%.40s (%.20s)", name, role)
		}
	}
	return fmt.Sprintf("%.40s", name)
}

// Stopped reports whether a signal has stopped the process.
func (p Process) Stopped() bool { return p.state == "T" || p.state == "t" }

// Started returns when the process began.
func (p Process) Started() time.Time {
	data, _ := os.ReadFile("/proc/uptime")
	var uptime float64
	_, _ = fmt.Sscan(string(data), &uptime)
	return time.Now().Add(time.Duration((float64(p.born)/100 - uptime) * float64(time.Second)))
}
