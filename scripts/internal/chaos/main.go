//go:build linux

// Chaos injects seeded faults into episodes whose solution passes, and checks that bench
// never scores one as a failure. scripts/test --chaos runs it, as root.
//
// It drives the bench binary from outside. Each run of a few episodes has a worker
// process, which adopts the run's orphans and has its own mount namespace. A worker
// touches only its descendants and the containers that its bench created.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

const maxJobs = 3

// settings are the flags.
type settings struct {
	bench, out, faults string
	seed               uint64
	episodes, jobs     int
	run                int
	providers          []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := command().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func command() *cobra.Command {
	var s settings
	root := &cobra.Command{
		Use: "chaos", Short: "Inject faults into episodes, and check that none is scored as a failure",
		Args: cobra.NoArgs, SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.execute(cmd.Context()) },
	}
	flags := root.Flags()
	flags.StringVar(&s.bench, "bench", "", "the bench binary to test")
	flags.StringVar(&s.out, "out", "runs/chaos", "where to keep the evidence of violations")
	flags.StringVar(&s.faults, "faults", "", "only the faults whose name matches this regular expression")
	flags.Uint64Var(&s.seed, "seed", 1, "the seed of the tasks, the faults and their moments")
	flags.IntVar(&s.episodes, "episodes", 300, "how many episodes must receive a fault")
	flags.IntVarP(&s.jobs, "jobs", "j", maxJobs, "machines at one time")
	flags.IntVar(&s.run, "run", 0, "repeat only the run of this number")
	flags.StringSliceVar(&s.providers, "providers", providers, "the providers to test")
	root.AddCommand(&cobra.Command{Use: "worker", Hidden: true, SilenceUsage: true, RunE: func(cmd *cobra.Command, _ []string) error {
		var j job
		if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
			return err
		}
		o, err := work(cmd.Context(), j)
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(o)
	}})
	root.CompletionOptions.DisableDefaultCmd = true
	return root
}

func (s settings) validate() error {
	for _, p := range s.providers {
		if !slices.Contains(providers, p) {
			return fmt.Errorf("--providers has %q; choose among %v", p, providers)
		}
	}
	switch {
	case s.bench == "":
		return errors.New("--bench is missing; use scripts/test --chaos, which builds it")
	case s.episodes < 1 || len(s.providers) == 0:
		return errors.New("--episodes and --providers must each be at least one")
	case s.jobs < 1 || s.jobs > maxJobs:
		return fmt.Errorf("--jobs is %d, and must be from 1 to %d", s.jobs, maxJobs)
	case os.Geteuid() != 0:
		return errors.New("mounting disks and signaling a container's processes take root; use scripts/test --chaos, which calls sudo")
	}
	return nil
}

func (s settings) execute(ctx context.Context) error {
	if err := s.validate(); err != nil {
		return err
	}
	planner, err := newPlanner(ctx, s.seed, s.providers, s.faults)
	if err != nil {
		return err
	}
	if err := s.warmUp(ctx); err != nil {
		return err
	}
	began := time.Now()
	outcomes, err := s.runAll(ctx, planner)
	total, reportErr := report(os.Stdout, outcomes)
	fmt.Printf("Seed %d: %d episodes, %d faults delivered, %d violations, in %s.\n",
		s.seed, total.episodes, total.delivered, total.violations, time.Since(began).Round(time.Second))
	switch {
	case err != nil || reportErr != nil:
		return errors.Join(err, reportErr)
	case total.violations > 0:
		return errors.New("there were violations; to repeat a run, use the same flags and add --run NUMBER")
	case s.run == 0 && total.delivered < s.episodes:
		return fmt.Errorf("only %d faults of %d could be delivered", total.delivered, s.episodes)
	}
	return nil
}

// warmUp shows that each provider works without faults, and builds the container's image.
func (s settings) warmUp(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "bench-chaos-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, p := range s.providers {
		cmd := exec.CommandContext(ctx, s.bench, "run", taskPool[0].name, "--provider", p, "--out", filepath.Join(dir, p))
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
		cmd.Stderr = os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("bench fails on %s without any fault: %w; fix that, or leave it out of --providers", p, err)
		}
	}
	return nil
}

// runAll starts runs until enough faults are delivered. A fault is not delivered if its
// episode ends first, so it plans up to three times as many.
func (s settings) runAll(ctx context.Context, p *planner) ([]outcome, error) {
	if s.run > 0 {
		o, err := s.startWorker(ctx, p.plan(s.run))
		return []outcome{o}, err
	}
	var (
		mu       sync.Mutex
		outcomes []outcome
		// expected counts the delivered faults, and those of the runs under way.
		number, planned, expected int
	)
	next := func() (run, bool) {
		mu.Lock()
		defer mu.Unlock()
		if expected >= s.episodes || planned >= 3*s.episodes {
			return run{}, false
		}
		number++
		r := p.plan(number)
		planned += len(r.Episodes)
		expected += len(r.Episodes)
		return r, true
	}
	workers, ctx := errgroup.WithContext(ctx)
	for range s.jobs {
		workers.Go(func() error {
			for r, ok := next(); ok; r, ok = next() {
				o, err := s.startWorker(ctx, r)
				if err != nil {
					return err
				}
				mu.Lock()
				outcomes = append(outcomes, o)
				expected -= len(r.Episodes) - o.delivered()
				mu.Unlock()
			}
			return nil
		})
	}
	err := workers.Wait()
	return outcomes, err
}

// startWorker has a worker process carry out the run, and waits for it.
func (s settings) startWorker(ctx context.Context, r run) (o outcome, err error) {
	scratch, err := os.MkdirTemp("/tmp", "chaos") // short, for Chrome's socket
	if err != nil {
		return o, err
	}
	defer os.RemoveAll(scratch)
	evidence := filepath.Join(s.out, fmt.Sprintf("seed-%d-run-%d", s.seed, r.Number))
	input, err := json.Marshal(job{Run: r, Bench: s.bench, Scratch: scratch, Evidence: evidence})
	if err != nil {
		return o, err
	}
	// The kernel sends Pdeathsig when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := exec.CommandContext(ctx, "/proc/self/exe", "worker")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	output, err := cmd.Output()
	if err != nil {
		return o, fmt.Errorf("the worker of run %d: %w", r.Number, err)
	}
	if err := json.Unmarshal(output, &o); err != nil {
		return o, err
	}
	fmt.Fprintln(os.Stderr, o.summary())
	return o, nil
}
