//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"golang.org/x/sys/unix"
)

const (
	// hangLimit is above the longest of bench's own deadlines, which is for a container's boot.
	hangLimit = 10 * time.Minute
	// cleanupLimit is how long processes and containers may outlive bench.
	cleanupLimit = 30 * time.Second
)

// An ending is how a bench process ended.
type ending struct {
	// status is the exit status, or 128 plus the signal's number.
	status int
	hung   bool
	// left describes the processes and containers that outlived it.
	left []string
}

const statusKilled = 128 + int(unix.SIGKILL)

// invoke runs bench once, and calls meanwhile with a context that ends when bench does.
// Nothing of the run is alive when it returns.
func (w *worker) invoke(ctx context.Context, logName string, meanwhile func(context.Context)) (ending, error) {
	if err := w.startBench(logName); err != nil {
		return ending{}, err
	}
	var end ending
	running, stop := context.WithCancel(ctx)
	defer stop()
	exited, reaped := make(chan int, 1), make(chan struct{})
	go func() {
		defer close(reaped)
		reap(w.bench.Pid, exited)
	}()
	done := make(chan struct{})
	go func() {
		defer close(done)
		meanwhile(running)
	}()

	select {
	case end.status = <-exited:
	case <-ctx.Done():
	case <-time.After(hangLimit):
		end.hung = true
		_ = w.bench.Signal(unix.SIGQUIT) // for the stacks in its log
	}
	w.log.Printf("bench ended: %+v", end)
	stop()
	<-done

	left, err := w.leftovers(ctx, end.status == statusKilled)
	end.left = left
	err = errors.Join(err, w.removeAll(reaped))
	return end, errors.Join(err, ctx.Err())
}

func (w *worker) startBench(logName string) error {
	output, err := os.Create(filepath.Join(w.logFolder(), logName))
	if err != nil {
		return err
	}
	defer output.Close()
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer nothing.Close()
	args := []string{w.Bench, "run", "--provider", w.Run.Provider, "--timeout", agentTimeout.String(), "--out", w.runFolder()}
	// In every other run a fault may also hit the next episode's machine.
	args = append(args, "--spare-memory", []string{"0", "1G"}[w.Run.Number%2])
	for _, e := range w.Run.Episodes {
		args = append(args, e.Task)
	}
	if err := os.Setenv("TMPDIR", w.disk(tempDisk)); err != nil {
		return err
	}
	w.log.Printf("starting %q", args)
	w.benchStarted = time.Now()
	w.bench, err = os.StartProcess(w.Bench, args, &os.ProcAttr{
		Files: []*os.File{nothing, output, output}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	return err
}

// reap collects this process's children until there are none, and sends bench's status.
func reap(bench int, exited chan<- int) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return
		case pid == bench && status.Signaled():
			exited <- 128 + int(status.Signal())
		case pid == bench:
			exited <- status.ExitStatus()
		}
	}
}

// leftovers waits for the run's processes and containers to end, and describes those that do not.
func (w *worker) leftovers(ctx context.Context, killed bool) ([]string, error) {
	for deadline := time.Now().Add(cleanupLimit); ; time.Sleep(50 * time.Millisecond) {
		var left []string
		for _, p := range descendants(os.Getpid()) {
			left = append(left, "process "+p.String())
		}
		containers, err := w.containers(ctx)
		for _, c := range containers {
			// A container that never started has no process to remove it. After kill -9
			// that is the job of bench clean.
			if !killed || c.State != container.StateCreated {
				left = append(left, fmt.Sprintf("container %.12s (%s)", c.ID, c.State))
			}
		}
		if len(left) == 0 || err != nil || ctx.Err() != nil || time.Now().After(deadline) {
			return left, err
		}
	}
}

// removeAll kills the run's processes, and removes its containers.
func (w *worker) removeAll(reaped <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupLimit)
	defer cancel()
	for alive := true; alive; {
		for _, p := range descendants(os.Getpid()) {
			_ = p.signal(unix.SIGKILL) // it may have ended
		}
		select {
		case <-reaped:
			alive = false
		case <-ctx.Done():
			return fmt.Errorf("these processes survive SIGKILL: %v", descendants(os.Getpid()))
		case <-time.After(50 * time.Millisecond):
		}
	}
	containers, err := w.containers(ctx)
	for _, c := range containers {
		failure := w.engine.ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true, RemoveVolumes: true})
		if !errdefs.IsNotFound(failure) && !errdefs.IsConflict(failure) { // either way it removes itself
			err = errors.Join(err, failure)
		}
	}
	return err
}
