package supervise

import (
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// supervisorName is the supervisor's whole command line.
const supervisorName = "bench-supervisor"

// The supervisor's file descriptors.
const (
	controlFD = 3 + iota
	reportsFD
	firstExtraFD
)

// A request tells the supervisor what to run.
type request struct {
	Options
	Path       string
	Args       []string
	ExtraFiles int
}

// A report is sent once when the command has started, and once when it has ended.
type report struct {
	PID  int
	Exit Exit
	Err  string
}

func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		// Otherwise a report to a dead parent would end the supervisor before its cleanup.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		runSupervisor(inherited(controlFD), gob.NewEncoder(inherited(reportsFD)))
		syscall.Exit(0)
	}
}

// inherited returns a descriptor that the command does not get under the same number.
func inherited(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}

// runSupervisor ignores a failure to report, which means that its parent has died.
func runSupervisor(control io.Reader, reports *gob.Encoder) {
	var req request
	if gob.NewDecoder(control).Decode(&req) != nil {
		return
	}
	adoptOrphans()
	cmd := &exec.Cmd{
		Path: req.Path, Args: req.Args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	for i := range req.ExtraFiles {
		cmd.ExtraFiles = append(cmd.ExtraFiles, inherited(firstExtraFD+i))
	}
	if err := cmd.Start(); err != nil {
		_ = reports.Encode(report{Err: err.Error()})
		return
	}
	_ = reports.Encode(report{PID: cmd.Process.Pid})

	group := -cmd.Process.Pid
	go func() {
		_, _ = io.Copy(io.Discard, control)
		if req.Grace > 0 {
			_ = syscall.Kill(group, syscall.SIGTERM)
			time.Sleep(req.Grace)
		}
		_ = cmd.Process.Kill()
	}()
	_ = cmd.Wait() // ProcessState has the result
	_ = syscall.Kill(group, syscall.SIGKILL)
	killOrphans()
	exit := Exit{Status: cmd.ProcessState.String(), Code: cmd.ProcessState.ExitCode()}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		exit.Signal = status.Signal()
	}
	_ = reports.Encode(report{Exit: exit, Err: removeDir(req.RemoveDir)})
}

// removeDir returns the text of its error, or "". It retries, because a process that
// has just been killed may still create a file.
func removeDir(dir string) string {
	err := os.RemoveAll(dir)
	for try := 0; err != nil && try < 10; try++ {
		time.Sleep(50 * time.Millisecond)
		err = os.RemoveAll(dir)
	}
	if err != nil {
		return err.Error()
	}
	return ""
}
