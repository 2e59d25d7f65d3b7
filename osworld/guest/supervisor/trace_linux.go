package supervisor

import (
	"errors"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"bench/osworld/guest/internal/procs"
)

// syscallStop is the stop signal of a thread that returns from a traced system call.
const syscallStop = unix.SIGTRAP | 0x80

func ptrace(request, thread int, address, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(thread), address, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// ptraceInto makes a request that fills a T, which stays zero if the thread was killed.
func ptraceInto[T any](request, thread int) (result T) {
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(thread), unsafe.Sizeof(result), uintptr(unsafe.Pointer(&result)), 0, 0)
	return result
}

// syscallInfo is struct ptrace_syscall_info.
type syscallInfo struct {
	_ [24]byte
	// value is the call's number on entry, and its result on return.
	value uint64
	args  [6]uint64
}

// signalInfo is siginfo_t on a 64-bit system.
type signalInfo struct {
	_      [2]int32
	code   int32
	_      int32
	sender int32
	_      [108]byte
}

func seize(pid int) error {
	return ptrace(unix.PTRACE_SEIZE, pid, 0, unix.PTRACE_O_TRACEFORK|unix.PTRACE_O_TRACEVFORK|unix.PTRACE_O_TRACECLONE|
		unix.PTRACE_O_TRACEEXEC|unix.PTRACE_O_TRACESECCOMP|unix.PTRACE_O_TRACESYSGOOD)
}

// trace handles the events of traced threads, and reaps orphans, until none is left.
func (s *supervisor) trace() {
	for {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return
		}
		s.mu.Lock()
		if status.Stopped() {
			request, sig := s.stopped(thread, status)
			_ = ptrace(request, thread, 0, uintptr(sig)) // it may have been killed meanwhile
		} else {
			s.threadEnded(thread, status)
		}
		s.mu.Unlock()
	}
}

// stopped handles a stop, and returns how to resume the thread.
func (s *supervisor) stopped(thread int, status unix.WaitStatus) (request int, deliver unix.Signal) {
	p := s.find(thread)
	if p == nil {
		return unix.PTRACE_CONT, 0
	}
	sig := status.StopSignal()
	switch event := int(status >> 16); event {
	case unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK, unix.PTRACE_EVENT_CLONE:
		s.find(int(ptraceInto[uint64](unix.PTRACE_GETEVENTMSG, thread)))
	case unix.PTRACE_EVENT_EXEC:
		delete(s.threads, int(ptraceInto[uint64](unix.PTRACE_GETEVENTMSG, thread))) // the thread's former id
		s.threads[thread] = p
		s.identify(p)
	case unix.PTRACE_EVENT_SECCOMP:
		return s.syscallEntered(p, ptraceInto[syscallInfo](unix.PTRACE_GET_SYSCALL_INFO, thread)), 0
	case unix.PTRACE_EVENT_STOP:
		if sig == unix.SIGTRAP { // a new thread, or one that was continued
			s.continued(p)
			break
		}
		s.frozen(p, sig)
		return unix.PTRACE_LISTEN, 0
	default:
		if sig == syscallStop {
			s.signalAwaited(p, unix.Signal(ptraceInto[syscallInfo](unix.PTRACE_GET_SYSCALL_INFO, thread).value))
			break
		}
		if !slices.Contains(harmlessSignals, sig) {
			s.signalDelivered(p, sig, ptraceInto[signalInfo](unix.PTRACE_GETSIGINFO, thread))
		}
		return unix.PTRACE_CONT, sig
	}
	return unix.PTRACE_CONT, 0
}

// syscallEntered handles a call that the filter selects, and returns how to resume it.
func (s *supervisor) syscallEntered(p *process, call syscallInfo) (request int) {
	switch call.value {
	case unix.SYS_RT_SIGTIMEDWAIT:
		return unix.PTRACE_SYSCALL // its result is a signal that no handler sees
	case unix.SYS_EXIT_GROUP:
		s.failing(p, int(uint8(call.args[0])))
	case unix.SYS_PRCTL:
		p.parentDeathSignal = unix.Signal(call.args[1])
	default:
		target := int(int32(call.args[0]))
		s.signalSent(p, s.targets(p, call.value, target), unix.Signal(int32(call.args[signalArgument[call.value]])), target <= 0)
	}
	return unix.PTRACE_CONT
}

// targets returns the processes that a call's first argument names.
func (s *supervisor) targets(sender *process, call uint64, target int) (found []*process) {
	if call == unix.SYS_PIDFD_SEND_SIGNAL {
		if p := s.threads[procs.OfDescriptor(sender.pid, target)]; p != nil {
			found = append(found, p)
		}
		return found
	}
	// Chrome's helpers are in process namespaces of their own, with other ids.
	depth := len(sender.ids) - 1
	if p := s.threads[target]; p != nil && depth == 0 {
		return []*process{p}
	}
	group := -target
	if target == 0 {
		group, _ = unix.Getpgid(sender.pid)
	}
	for p := range s.processes() {
		var named bool
		switch {
		case depth > 0:
			named = len(p.ids) > depth && p.command == sender.command && (p.ids[depth] == target || target <= 0)
		case target == -1:
			named = p != sender
		case target <= 0:
			own, _ := unix.Getpgid(p.pid)
			named = own == group
		}
		if named {
			found = append(found, p)
		}
	}
	return found
}

func (s *supervisor) threadEnded(thread int, status unix.WaitStatus) {
	p := s.threads[thread]
	if p == nil {
		return
	}
	delete(s.threads, thread)
	p.threadEnded = time.Now()
	if thread != p.pid {
		return
	}
	p.ended = true
	s.usage.agentRan = s.usage.agentRan || p.agent
	s.continued(p)
	s.processEnded(p, status)
	if p == s.server {
		s.serverEnded(status)
	}
}
