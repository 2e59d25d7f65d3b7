// Package supervise runs a command so that neither it nor its descendants outlive this
// process, even if this process is killed.
//
// The command's parent is a supervisor: a second copy of this program, which never
// reaches main. It reads a pipe, and kills everything below it when the pipe closes.
//
// It is not a public package.
package supervise

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Timeouts for the supervisor to start the command, and to kill it and clean up.
const (
	startTimeout = time.Minute
	stopTimeout  = time.Minute
)

// Options say how a command is stopped.
type Options struct {
	// Grace is the time between SIGTERM and SIGKILL. With none, only SIGKILL is sent.
	Grace time.Duration
	// RemoveDir, if set, is removed once the command and its descendants have exited.
	RemoveDir string
}

// An Exit says how a command ended.
type Exit struct {
	// Status is as "exit status 3" or "signal: killed".
	Status string
	// Code is the exit status, or -1 after a signal.
	Code int
	// Signal is the one that killed the command, or 0.
	Signal syscall.Signal
}

// A Process is a running command.
type Process struct {
	// PID identifies the command, and its process group.
	PID int

	supervisor *os.Process
	control    *os.File
	ended      chan struct{}
	exit       Exit
	err        error
}

// Start starts cmd, which must have no context, and takes it over. The command is in a
// new session, so Ctrl-C at the terminal reaches only the caller, who must call [Process.Stop].
func Start(cmd *exec.Cmd, o Options) (*Process, error) {
	req := request{Options: o, Path: cmd.Path, Args: cmd.Args, ExtraFiles: len(cmd.ExtraFiles)}
	control, reports, err := startSupervisor(cmd)
	if err != nil {
		return nil, err
	}
	p := &Process{supervisor: cmd.Process, control: control, ended: make(chan struct{})}
	defer time.AfterFunc(startTimeout, p.killSupervisor).Stop()
	decoder := gob.NewDecoder(reports)
	var first report
	err = gob.NewEncoder(control).Encode(req)
	if err == nil {
		err = decoder.Decode(&first)
	}
	if err != nil || first.Err != "" {
		control.Close()
		reports.Close()
		_ = cmd.Wait() // ProcessState has the result
		if err != nil {
			return nil, fmt.Errorf("the supervisor of %s ended (%s): %w", req.Path, cmd.ProcessState, err)
		}
		return nil, errors.New(first.Err)
	}
	p.PID = first.PID
	go func() {
		defer close(p.ended)
		defer reports.Close()
		var last report
		err := decoder.Decode(&last)
		if err != nil { // the supervisor was killed, so its work is done here
			_ = syscall.Kill(-p.PID, syscall.SIGKILL)
			last = report{Exit: Exit{Status: "its supervisor was killed", Code: -1}, Err: removeDir(o.RemoveDir)}
		}
		_ = cmd.Wait() // the report has the command's status
		p.exit = last.Exit
		if last.Err != "" {
			p.err = errors.New(last.Err)
		}
	}()
	return p, nil
}

// startSupervisor starts a supervisor with cmd's folder, environment and files, and
// returns the pipes to it and from it.
func startSupervisor(cmd *exec.Cmd) (control, reports *os.File, err error) {
	if cmd.Path, err = executable(); err != nil {
		return nil, nil, err
	}
	theirControl, control, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer theirControl.Close()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, control.Close())
	}
	defer theirReports.Close()
	cmd.Args = []string{supervisorName}
	cmd.ExtraFiles = append([]*os.File{theirControl, theirReports}, cmd.ExtraFiles...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return nil, nil, errors.Join(err, control.Close(), reports.Close())
	}
	return control, reports, nil
}

func (p *Process) killSupervisor() { _ = p.supervisor.Kill() }

// Ended is closed once the command and its descendants have exited, and their output
// has been written.
func (p *Process) Ended() <-chan struct{} { return p.ended }

// Stop kills whatever still runs, and says how the command ended. Its error says that
// [Options.RemoveDir] was not removed. It may be called twice.
func (p *Process) Stop() (Exit, error) {
	p.control.Close()
	defer time.AfterFunc(stopTimeout, p.killSupervisor).Stop()
	<-p.ended
	return p.exit, p.err
}
