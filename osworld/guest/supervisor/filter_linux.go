package supervisor

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The supervisor gives its child a socket as descriptor 3, and sets tracingVariable to
// "true" or "false".
const (
	clientDescriptor = 3
	tracingVariable  = "BENCH_TRACING"
)

// Connect is for the process that [Run] started, before it starts any other.
func Connect() (*Client, error) {
	file := os.NewFile(clientDescriptor, "supervisor")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, fmt.Errorf("connecting to the supervisor: %w", err)
	}
	c := &Client{Tracing: os.Getenv(tracingVariable) == "true", conn: conn, replies: json.NewDecoder(conn)}
	if c.Tracing {
		if err := installFilter(); err != nil {
			return nil, fmt.Errorf("installing the supervisor's seccomp filter: %w", err)
		}
	}
	return c, nil
}

// signalArgument has, for each system call that sends a signal, the signal's position.
var signalArgument = map[uint64]int{
	unix.SYS_KILL: 1, unix.SYS_TKILL: 1, unix.SYS_RT_SIGQUEUEINFO: 1, unix.SYS_PIDFD_SEND_SIGNAL: 1,
	unix.SYS_TGKILL: 2, unix.SYS_RT_TGSIGQUEUEINFO: 2,
}

// filter returns a seccomp program that stops a process for the supervisor when it sends
// a signal, waits for one, asks for one at its parent's death, or exits with a failure.
// It denies nothing.
func filter() []unix.SockFilter {
	const callOffset, argumentsOffset = 0, 16 // in struct seccomp_data
	load := func(offset int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
	}
	skip := func(value uint64, ifEqual, otherwise uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(value), Jt: ifEqual, Jf: otherwise}
	}
	trace := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_TRACE}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}

	program := []unix.SockFilter{load(callOffset)}
	for call, position := range signalArgument {
		// The signal 0 only tests that a process exists.
		program = append(program, skip(call, 0, 4), load(argumentsOffset+8*position), skip(0, 1, 0), trace, allow)
	}
	return append(program,
		skip(unix.SYS_EXIT_GROUP, 0, 4), load(argumentsOffset), skip(0, 1, 0), trace, allow,
		skip(unix.SYS_RT_SIGTIMEDWAIT, 3, 0),
		skip(unix.SYS_PRCTL, 0, 3), load(argumentsOffset), skip(unix.PR_SET_PDEATHSIG, 0, 1),
		trace, allow)
}

// installFilter applies the filter to all threads of this process, and to its descendants.
func installFilter() error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	code := filter()
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	const flags = unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
