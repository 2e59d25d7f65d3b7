package supervisor

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

// KilledByKernel completes a sentence about the victim of the kernel's memory killer.
const KilledByKernel = "was killed by the kernel with SIGKILL for lack of memory"

var crashSignals = []unix.Signal{
	unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGTRAP, unix.SIGABRT, unix.SIGSYS, unix.SIGXCPU, unix.SIGXFSZ,
}

// Crashed reports whether a process ended by a signal that stands for a fault of its own.
func Crashed(status unix.WaitStatus) bool { return slices.Contains(crashSignals, status.Signal()) }

// Describe says how a process ended, to complete a sentence about it.
func Describe(status unix.WaitStatus) string {
	switch {
	case Crashed(status):
		return "crashed with " + signalName(status.Signal())
	case status.Signaled():
		return "was killed by " + signalName(status.Signal())
	}
	return fmt.Sprint("exited with status ", status.ExitStatus())
}

func signalName(sig unix.Signal) string {
	return cmp.Or(unix.SignalName(sig), fmt.Sprint("signal ", int(sig)))
}
