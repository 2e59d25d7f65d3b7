//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/docker/docker/client"
	"golang.org/x/sys/unix"

	"bench/agent/clock"
	"bench/results"
)

// agentTimeout is bench's --timeout.
const agentTimeout = time.Minute

// A job is what a worker is told.
type job struct {
	Run   run
	Bench string
	// Scratch is an empty folder. Evidence is where to keep the files after a violation.
	Scratch, Evidence string
}

// A worker carries out one run: with faults, and then again without.
type worker struct {
	job
	log *log.Logger
	// engine is nil unless the provider is container.
	engine *client.Client
	// bench is the current bench process.
	bench        *os.Process
	benchStarted time.Time
}

func (w *worker) disk(t target) string {
	if t.name == tempDisk.name {
		return filepath.Join(w.Scratch, "tmp")
	}
	return filepath.Join(w.Scratch, "disk")
}

func (w *worker) runFolder() string { return filepath.Join(w.disk(runDisk), "run") }
func (w *worker) logFolder() string { return filepath.Join(w.Scratch, "logs") }

// work carries out a job. The process must have its own mount namespace, and no children.
func work(ctx context.Context, j job) (outcome, error) {
	w := &worker{job: j}
	if err := w.prepare(); err != nil {
		return outcome{}, err
	}
	o := outcome{Number: j.Run.Number, Provider: j.Run.Provider}
	if err := w.runWithFaults(ctx, &o); err != nil {
		return o, err
	}
	if err := w.resume(ctx, &o); err != nil {
		return o, err
	}
	if len(o.Violations) == 0 {
		return o, nil
	}
	for _, v := range o.Violations {
		w.log.Printf("violation: %s", v)
	}
	o.Evidence = w.Evidence
	if err := os.RemoveAll(w.Evidence); err != nil {
		return o, err
	}
	if err := os.CopyFS(w.Evidence, os.DirFS(w.logFolder())); err != nil {
		return o, err
	}
	return o, os.CopyFS(w.Evidence, os.DirFS(w.disk(runDisk)))
}

func (w *worker) prepare() error {
	// As a subreaper, this process stays the ancestor of all that bench starts.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	if err := unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}); err != nil {
		return err
	}
	if err := errors.Join(mountDisk(w.disk(runDisk)), mountDisk(w.disk(tempDisk)), os.Mkdir(w.logFolder(), 0o755)); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(w.logFolder(), "faults.log"))
	if err != nil {
		return err
	}
	w.log = log.New(file, "", log.Lmicroseconds|log.LUTC)
	w.log.Printf("plan: %+v", w.Run)
	if w.Run.Provider == "container" {
		w.engine, err = client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation(), client.WithTimeout(2*time.Minute))
	}
	return err
}

func (w *worker) runWithFaults(ctx context.Context, o *outcome) error {
	o.Episodes = make([]episodeOutcome, len(w.Run.Episodes))
	ending, err := w.invoke(ctx, "bench.log", func(ctx context.Context) {
		var injectors sync.WaitGroup
		for i, e := range w.Run.Episodes {
			injectors.Go(func() { o.Episodes[i] = w.inject(ctx, e) })
		}
		injectors.Wait()
	})
	if err != nil {
		return err
	}
	if err := errors.Join(emptyDisk(w.disk(runDisk)), emptyDisk(w.disk(tempDisk))); err != nil {
		return err
	}
	o.checkFaulted(ending, w.rows(o))
	return nil
}

func (w *worker) resume(ctx context.Context, o *outcome) error {
	before := w.rows(o)
	ending, err := w.invoke(ctx, "resume.log", func(context.Context) {})
	if err != nil {
		return err
	}
	o.checkResumed(ending, before, w.rows(o))
	return nil
}

// rows returns the run's rows. A folder that cannot be read is a violation.
func (w *worker) rows(o *outcome) []results.Row {
	stored, err := results.Open(w.runFolder())
	if err != nil {
		o.violate("", "the run folder cannot be read: %v", err)
		return nil
	}
	return stored.Rows
}

func (w *worker) hasRow(task string) bool {
	stored, err := results.Open(w.runFolder())
	return err == nil && len(filter(stored.Rows, func(r results.Row) bool { return r.Task == task })) > 0
}

// reached reports whether an episode has come as far as its fault's step.
func (w *worker) reached(e episode) bool {
	dir := filepath.Join(w.runFolder(), e.Task, "attempt-1")
	if e.Step < 0 {
		_, err := os.Stat(dir)
		return !errors.Is(err, fs.ErrNotExist)
	}
	steps, err := os.ReadFile(filepath.Join(dir, results.StepsFile))
	return err == nil && bytes.Count(steps, []byte("\n")) >= e.Step
}

// inject waits for the episode's moment, and delivers its fault if the episode is still going.
func (w *worker) inject(ctx context.Context, e episode) episodeOutcome {
	o := episodeOutcome{Task: e.Task, Fault: e.Fault}
	for !w.reached(e) {
		if clock.Sleep(ctx, 20*time.Millisecond) != nil {
			return o
		}
	}
	f := faultNamed(e.Fault)
	problem := errors.New("the episode ended first")
	for wait := e.Delay; clock.Sleep(ctx, wait) == nil && !w.hasRow(e.Task); wait = 100 * time.Millisecond {
		d, err := f.action.deliver(ctx, w, f.target, e)
		if err != nil {
			problem = err
			continue
		}
		o.Delivered = d.detail
		w.log.Printf("%s: %s: %s", e.Task, e.Fault, d.detail)
		if d.undo != nil && clock.Sleep(ctx, d.length) == nil {
			err := d.undo()
			w.log.Printf("%s: ended the fault after %s (error: %v)", e.Task, d.length, err)
		}
		return o
	}
	w.log.Printf("%s: %s: not delivered: %v", e.Task, e.Fault, problem)
	return o
}

// processes returns the run's processes, those of its container included.
func (w *worker) processes(ctx context.Context) ([]process, error) {
	roots := []int{os.Getpid()}
	_, pid, err := w.runningContainer(ctx)
	if err == nil {
		roots = append(roots, pid)
	} else if !errors.Is(err, errNoTarget) {
		return nil, fmt.Errorf("listing containers: %w", err)
	}
	return descendants(roots...), nil
}
