//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A process is a live process, as /proc showed it.
type process struct {
	pid, parent   int
	name, command string
	// started tells it from a later process with the same id.
	started string
}

func (p process) String() string { return fmt.Sprintf("%s (%d)", p.name, p.pid) }

// readProcess reports false for a process that has ended.
func readProcess(pid int) (process, bool) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	stat := string(data)
	open, end := strings.Index(stat, "("), strings.LastIndex(stat, ")")
	if err != nil || open < 0 || end < open {
		return process{}, false
	}
	fields := strings.Fields(stat[end+1:]) // from the third field of proc_pid_stat(5)
	parent, _ := strconv.Atoi(fields[1])
	return process{pid: pid, parent: parent, name: stat[open+1 : end], started: fields[19]}, fields[0] != "Z"
}

// descendants returns the processes below the roots, in the order of their ids.
func descendants(roots ...int) []process {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]process{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if p, alive := readProcess(pid); alive {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	var found []process
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		for _, p := range children[queue[0]] {
			command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.pid))
			p.command = strings.ReplaceAll(string(command), "\x00", " ")
			found = append(found, p)
			queue = append(queue, p.pid)
		}
	}
	slices.SortFunc(found, func(a, b process) int { return a.pid - b.pid })
	return found
}

// with calls do with a pidfd of the process, unless the process has ended.
func (p process) with(do func(pidfd int) error) error {
	pidfd, err := unix.PidfdOpen(p.pid, 0)
	if err != nil {
		return err
	}
	defer unix.Close(pidfd)
	if now, alive := readProcess(p.pid); !alive || now.started != p.started {
		return unix.ESRCH
	}
	return do(pidfd)
}

func (p process) signal(signal syscall.Signal) error {
	return p.with(func(pidfd int) error { return unix.PidfdSendSignal(pidfd, signal, nil, 0) })
}

// limitData sets the process's limit on private memory below what it has already.
func (p process) limitData() error {
	return p.with(func(int) error {
		return unix.Prlimit(p.pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: 1 << 20, Max: 1 << 20}, nil)
	})
}

// cutConnection shuts down one of the process's connected sockets, and describes it.
func (p process) cutConnection(choice uint64) (description string, err error) {
	err = p.with(func(pidfd int) error {
		var sockets []int
		links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.pid))
		for _, link := range links {
			number, _ := strconv.Atoi(filepath.Base(link))
			fd, err := unix.PidfdGetfd(pidfd, number, 0)
			if err != nil {
				continue
			}
			defer unix.Close(fd)
			if _, err := unix.Getpeername(fd); err == nil {
				sockets = append(sockets, fd)
			}
		}
		if len(sockets) == 0 {
			return errors.New("the target has no connection")
		}
		socket := pick(sockets, choice)
		description = "the socket to " + peerName(socket)
		return unix.Shutdown(socket, unix.SHUT_RDWR)
	})
	return description, err
}

func peerName(socket int) string {
	peer, _ := unix.Getpeername(socket)
	switch peer := peer.(type) {
	case *unix.SockaddrUnix:
		return strconv.Quote(peer.Name)
	case *unix.SockaddrInet4:
		return fmt.Sprint("port ", peer.Port)
	case *unix.SockaddrInet6:
		return fmt.Sprint("port ", peer.Port)
	default:
		return "an unknown peer"
	}
}

// privateMemory returns the bytes of anonymous and shared memory that are the process's share.
func (p process) privateMemory() (bytes int64) {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", p.pid))
	for line := range strings.Lines(string(data)) {
		var key string
		var kibibytes int64
		_, _ = fmt.Sscan(line, &key, &kibibytes)
		if key == "Pss_Anon:" || key == "Pss_Shmem:" {
			bytes += kibibytes << 10
		}
	}
	return bytes
}
