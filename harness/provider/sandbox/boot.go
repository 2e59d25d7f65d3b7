package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bench/harness/provider"
	"bench/harness/provider/desktop"
	"bench/harness/provider/internal/boot"
	"bench/harness/provider/internal/host"
	"bench/harness/provider/internal/supervised"
	"bench/osworld/guest/supervisor"
	"bench/osworld/machine"
)

const (
	bootLimit  = 90 * time.Second
	closeLimit = 20 * time.Second
)

// An instance is one running sandbox.
type instance struct {
	*supervised.Machine
	facts    func() map[string]string
	warnings []string
	cores    int

	bwrap *exec.Cmd
	// first yields the first process of the namespace, or nil if there never was one.
	first  func() *os.Process
	exited chan struct{}
	once   sync.Once
}

// Boot implements provider.Booter.
func (b *booter) Boot(ctx context.Context) (provider.Guest, error) {
	ctx, cancel := context.WithTimeout(ctx, bootLimit)
	defer cancel()
	s := &instance{Machine: supervised.New("the sandbox"), facts: b.facts, warnings: b.warnings, cores: b.cores, exited: make(chan struct{})}
	if err := s.start(b.options, b.session); err != nil {
		return nil, fmt.Errorf("starting the sandbox: %w; run bench doctor", err)
	}
	s.Started()
	go b.facts()
	if _, err := boot.Get(ctx, s, "/platform"); err != nil {
		return nil, errors.Join(fmt.Errorf("%w\nrun bench doctor", s.StartError(err)), s.Close())
	}
	return s, nil
}

func (s *instance) start(options, guestArgs []string) error {
	ours, theirs, err := host.SocketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	// The options travel on a socket, so that the sandbox does not see the host's
	// paths, and "pkill -f chrome" does not match bubblewrap.
	control, theirControl, err := host.SocketPair()
	if err != nil {
		ours.Close()
		return err
	}
	defer theirControl.Close()

	s.bwrap = exec.Command("bwrap", append([]string{"--args", "3", "--info-fd", "4", desktop.Executable}, guestArgs...)...)
	s.bwrap.Env = []string{}
	s.bwrap.Dir = "/"
	s.bwrap.Stdin, s.bwrap.Stdout, s.bwrap.Stderr = theirs, theirs, s.Machine
	s.bwrap.ExtraFiles = []*os.File{theirControl, theirControl}
	s.bwrap.WaitDelay = time.Second
	// In a group of its own, it does not get the terminal's Ctrl-C, so Close ends it.
	s.bwrap.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err = s.Connect(ours)
	if err == nil {
		err = s.spawn()
	}
	if err != nil {
		ours.Close()
		control.Close()
		return err
	}
	s.first = sync.OnceValue(func() *os.Process { return sendOptions(control, options) })
	go s.first()
	return nil
}

// spawn starts bubblewrap from a thread that lasts as long as it does: the kernel
// treats the end of that thread as the death of the parent.
func (s *instance) spawn() error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer close(s.exited)
		var err error
		if s.cores > 0 {
			err = confineThread(s.cores) // it stays locked, and so ends with the goroutine
		} else {
			defer runtime.UnlockOSThread()
		}
		if err == nil {
			err = s.bwrap.Start()
		}
		started <- err
		if err == nil {
			_ = s.bwrap.Wait() // the status is read from the command
			s.Ended(describeExit(s.bwrap.ProcessState))
		}
	}()
	return <-started
}

// sendOptions sends bubblewrap its options, and returns the process that it reports.
func sendOptions(control *net.UnixConn, options []string) *os.Process {
	defer control.Close()
	var info struct {
		PID int `json:"child-pid"`
	}
	_, err := io.WriteString(control, strings.Join(options, "\x00")+"\x00")
	if errors.Join(err, control.CloseWrite(), control.SetDeadline(time.Now().Add(closeLimit))) != nil {
		return nil
	}
	if json.NewDecoder(control).Decode(&info) != nil || info.PID <= 0 {
		return nil
	}
	process, _ := os.FindProcess(info.PID)
	return process
}

// describeExit says how a sandbox ended, given the state of bubblewrap.
func describeExit(state *os.ProcessState) string {
	status, _ := state.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return supervisor.Describe(unix.WaitStatus(status))
	}
	return supervised.DescribeExit(status.ExitStatus())
}

// Describe implements provider.Guest.
func (s *instance) Describe() provider.Description {
	return provider.Description{
		System: machine.SystemLinux, Facts: s.facts(), Warnings: s.warnings,
		Offline: true, WatchPort: machine.VNCPort, StoresIncidents: true, ClosesSilently: true,
	}
}

// Close kills the namespace's first process. The kernel then ends all the others
// before bubblewrap sees that one exit.
func (s *instance) Close() (err error) {
	s.once.Do(func() {
		s.Machine.Close()
		target := s.first()
		if target == nil {
			target = s.bwrap.Process
		} else {
			defer func() { _ = target.Release() }() // closes its descriptor
		}
		// Either may have ended by itself, and bubblewrap may have been stopped.
		_ = target.Kill()
		_ = s.bwrap.Process.Signal(syscall.SIGCONT)
		select {
		case <-s.exited:
		case <-time.After(closeLimit):
			err = errors.Join(fmt.Errorf("the sandbox (process %d) did not end in %s", target.Pid, closeLimit), s.bwrap.Process.Kill())
		}
	})
	return err
}
