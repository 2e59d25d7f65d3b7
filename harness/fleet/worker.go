package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"

	"bench/agent/clock"
	"bench/harness"
	"bench/harness/internal/store"
	"bench/results/table"
)

// A worker looks for new runs this often. A server allows few listings a second, so one that
// has work, or was turned away, asks less.
const (
	idleListing = 2 * time.Second
	busyListing = 5 * time.Second
)

// A Worker plays episodes for the runs on a server.
type Worker struct {
	// Name is the host on its rows. The default is the host's own name.
	Name string
	// Store, if set, replaces the store that a run names.
	Store string
	// AllowAgents are the values of --agent that may start a program.
	AllowAgents []string
	// Options hold the settings that are ForWorker. Progress gets the worker's log.
	Options harness.Options

	id     string
	server *connection
	// slots are shared by all runs.
	slots chan struct{}
	logMu sync.Mutex
}

// Serve works until ctx ends. It then takes no more episodes, and returns when those under
// way have ended.
func (w *Worker) Serve(ctx context.Context, addr string) (err error) {
	if err := w.prepare(ctx); err != nil {
		return err
	}
	if w.server, err = connect(ctx, addr, w.Options.Progress); err != nil {
		return err
	}
	defer w.server.close()
	if _, err := w.listRuns(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("--fleet %s: listing the runs: %w", addr, err)
	}
	w.logf("worker %s is ready: bench %s, --jobs %d, on %s", w.Name, harness.Version(), cap(w.slots), addr)
	var shifts sync.WaitGroup
	w.watchRuns(ctx, &shifts)
	w.logf("draining: waiting for the episodes under way (%d); a second signal ends them at once", len(w.slots))
	shifts.Wait()
	w.logf("drained")
	return nil
}

// prepare fills in the defaults, and checks that the flags are good and a provider works.
func (w *Worker) prepare(ctx context.Context) (err error) {
	if w.Name == "" {
		if w.Name, err = os.Hostname(); err != nil {
			return usage("%w; give --name", err)
		}
	}
	if w.Store != "" {
		if _, err := store.Open(w.Store); err != nil {
			return usage("--store: %w", err)
		}
	}
	w.Options.Progress = cmp.Or(w.Options.Progress, io.Discard)
	o := w.Options
	o.Tier = "live" // which every flag suits
	env, err := harness.NewEnv(ctx, o)
	if err != nil {
		return err
	}
	if w.Options.Jobs = max(w.Options.Jobs, 1); o.Jobs == harness.AutoJobs {
		w.Options.Jobs = env.Options().Jobs
	}
	w.id, w.slots = rand.Text(), make(chan struct{}, w.Options.Jobs)
	return env.Close()
}

// watchRuns starts a shift for each run, and ends it when the run has closed.
func (w *Worker) watchRuns(ctx context.Context, shifts *sync.WaitGroup) {
	known := map[string]context.CancelFunc{}
	for answered := true; ctx.Err() == nil; {
		runs, err := w.listRuns(ctx)
		if err != nil && answered && ctx.Err() == nil {
			w.logf("the server does not answer: %v", err)
		} else if err == nil && !answered {
			w.logf("the server answers again")
		}
		answered = err == nil
		for id, t := range runs {
			if known[id] == nil {
				open, closed := context.WithCancel(context.WithoutCancel(ctx))
				known[id] = closed
				shifts.Go(func() { (&shift{Worker: w, run: id, ticket: t}).work(open, ctx) })
			}
		}
		for id, closed := range known {
			if _, listed := runs[id]; listed || !answered {
				continue
			}
			// The list lags behind the truth.
			if running, err := w.server.isRunning(ctx, id); !running && (err == nil || isNotFound(err)) {
				closed()
				delete(known, id)
			}
		}
		pause := idleListing
		if len(w.slots) > 0 || !answered {
			pause = busyListing
		}
		_ = clock.Sleep(ctx, pause) // the loop ends with ctx
	}
}

// listRuns returns the open runs by their ID.
func (w *Worker) listRuns(ctx context.Context) (map[string]ticket, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	list, err := w.server.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
		Query: fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus = 'Running'", runType),
	})
	runs := map[string]ticket{}
	for _, run := range list.GetExecutions() {
		var t ticket
		if converter.GetDefaultDataConverter().FromPayload(run.GetMemo().GetFields()[ticketMemo], &t) == nil {
			runs[run.GetExecution().GetWorkflowId()] = t
		}
	}
	return runs, err
}

func (w *Worker) logf(format string, args ...any) {
	w.logMu.Lock()
	defer w.logMu.Unlock()
	fmt.Fprintln(w.Options.Progress, table.Text(fmt.Sprintf(format, args...)))
}
