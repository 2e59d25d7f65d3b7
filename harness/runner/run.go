package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"bench/agent"
	"bench/harness/provider"
	"bench/results"
	"bench/tasks"
)

// A Watcher follows a run. Its methods may be called from several goroutines.
type Watcher interface {
	Planned(Schedule)
	// Doing tells of each phase and step of an episode.
	Doing(e Episode, what string)
	// Ended has the row, which is on disk already. It is nil if the episode was
	// interrupted.
	Ended(e Episode, row *results.Row)
}

// A Schedule is what a run is about to do.
type Schedule struct {
	Provider, Tier  string
	Dir             string
	Episodes, Skips int
	// Kept are the rows that stand from an earlier time.
	Kept []results.Row
}

// An Episode names one attempt at a task.
type Episode struct {
	Task    string
	Attempt int
	// Player is empty unless several take turns.
	Player string
}

type unwatched struct{}

func (unwatched) Planned(Schedule)            {}
func (unwatched) Doing(Episode, string)       {}
func (unwatched) Ended(Episode, *results.Row) {}

// A Report is what came of a run.
type Report struct {
	// Dir holds the run or, with several players, a folder for each.
	Dir string
	// Runs has one entry for each agent or classifier.
	Runs []Result
	// OnlySkips is set if there was nothing to play.
	OnlySkips bool
	// Failed lists the checks that did not hold: a reference solution that scored
	// less than 1, a gap that has closed.
	Failed []string
}

// A Result is one run folder, with the last try of each attempt.
type Result struct {
	Name, Dir string
	Rows      []results.Row
}

// Run plays the tasks, or those that a run in o.Out has left. The error is a
// [*UsageError], or says why the run stopped early; then the report, if there is
// one, has the rows so far.
func Run(ctx context.Context, o Options) (*Report, error) {
	p, err := newPlan(ctx, o, lineup)
	if err != nil {
		return nil, err
	}
	defer p.place.Close()
	return p.run(ctx)
}

// A run is a plan under way.
type run struct {
	*plan
	dir        string
	folders    map[*player]*folder
	machines   provider.Provider
	purse      purse
	provenance results.Provenance
}

// A job is one episode to play, or to skip.
type job struct {
	task    *tasks.Task
	attempt int
	player  *player
	skip    string
}

func (p *plan) run(ctx context.Context) (report *Report, err error) {
	r, err := p.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	jobs, schedule := r.schedule()
	r.Watcher.Planned(schedule)
	if schedule.Episodes > 0 {
		if err := r.openProvider(ctx); err != nil {
			return nil, err
		}
	}
	err = r.playAll(ctx, jobs)
	return r.report(), err
}

// begin takes the run's folders, until close.
func (p *plan) begin(ctx context.Context) (*run, error) {
	r := &run{plan: p, folders: map[*player]*folder{}, purse: purse{limit: p.MaxCost}, provenance: provenance(ctx)}
	if err := r.openFolders(); err != nil {
		return nil, &UsageError{errors.Join(err, r.close())}
	}
	return r, nil
}

func (r *run) openProvider(ctx context.Context) error {
	machines, err := r.kind.Open(ctx, r.Machine)
	if err != nil {
		return fmt.Errorf("provider %s: %w", r.Provider, err)
	}
	r.machines = machines
	return nil
}

func (r *run) close() (err error) {
	if r.machines != nil {
		err = r.machines.Close()
	}
	for _, f := range r.folders {
		err = errors.Join(err, f.close())
	}
	return err
}

func (r *run) openFolders() error {
	started := time.Now()
	// A default folder is never resumed, even by a run of the same second.
	for r.dir = r.Out; r.dir == ""; {
		dir := filepath.Join("runs", started.UTC().Format(runTime)+"-"+cmp.Or(r.Label, r.players[0].name))
		if err := cmp.Or(os.MkdirAll("runs", 0o755), os.Mkdir(dir, 0o755)); errors.Is(err, fs.ErrExist) {
			started = started.Add(time.Second)
		} else {
			r.dir = dir // openFolder reports any other error
		}
	}
	for _, pl := range r.players {
		dir, other := r.dir, filepath.Join(r.dir, pl.name)
		if len(r.players) > 1 {
			dir, other = other, dir
		}
		if holdsRows(other) && !holdsRows(dir) {
			return fmt.Errorf("%s holds a run with other --classifier flags; use the same ones to resume it, or another --out", r.dir)
		}
		f, err := openFolder(dir, r.settings(pl, started), r.Tasks)
		if err != nil {
			return err
		}
		r.folders[pl] = f
		for _, row := range f.rows {
			if row.CostUSD != nil {
				r.purse.spend(*row.CostUSD)
			}
		}
	}
	return nil
}

// schedule lists what is left to do. Attempts are the outer loop and players the
// inner, so that drift over time bears on every task and player alike.
func (r *run) schedule() ([]job, Schedule) {
	s := Schedule{Provider: r.Provider, Tier: r.Tier, Dir: r.dir}
	part, of, _ := r.shard()
	var jobs []job
	for attempt := 1; attempt <= r.Repeat; attempt++ {
		for i := part - 1; i < len(r.Tasks); i += of {
			for turn := range r.players {
				j := job{task: r.Tasks[i], attempt: attempt, player: r.players[(turn+attempt-1)%len(r.players)]}
				j.skip = r.skipReason(j.task, j.player)
				switch last, played := r.folders[j.player].latest(j.task.Name, attempt); {
				case played && (last.Score != nil || j.skip != ""):
					s.Kept = append(s.Kept, last)
					continue
				case j.skip != "":
					s.Skips++
				default:
					s.Episodes++
				}
				jobs = append(jobs, j)
			}
		}
	}
	return jobs, s
}

// playAll returns what stopped the run early, if anything did.
func (r *run) playAll(ctx context.Context, jobs []job) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	queue := make(chan job, len(jobs))
	for _, j := range jobs {
		queue <- j
	}
	close(queue)
	var workers sync.WaitGroup
	var outOfMoney sync.Once
	var costErr error
	for range min(r.Jobs, len(jobs)) {
		workers.Go(func() {
			for j := range queue {
				if ctx.Err() != nil {
					return
				}
				// Out of money, episodes that need no further call may still finish.
				if err := r.play(ctx, j); errors.Is(err, agent.ErrCostLimit) {
					outOfMoney.Do(func() { costErr = err })
				} else if err != nil {
					stop(err)
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(context.Cause(ctx), costErr)
}

// play adds a job's row, and returns an error that bears on the whole run.
func (r *run) play(ctx context.Context, j job) error {
	if err := r.purse.check(); err != nil && j.skip == "" {
		return err
	}
	e := r.newEpisode(j)
	var err error
	if j.skip == "" {
		err = e.run(ctx)
	}
	if err != nil && ctx.Err() != nil {
		r.Watcher.Ended(e.id, nil)
		return nil
	}
	row := e.finish(err)
	if err := r.folders[j.player].add(row); err != nil {
		return fmt.Errorf("writing a row: %w", err)
	}
	r.Watcher.Ended(e.id, &row)
	if halt, ok := errors.AsType[*agent.Halt](err); ok && halt.Stop == agent.Aborted {
		return fmt.Errorf("you stopped the run: %s", halt.Reason)
	}
	if service, ok := errors.AsType[*agent.ServiceError](err); ok && service.Fatal {
		return errors.New(row.Reason)
	} else if errors.Is(err, agent.ErrCostLimit) {
		return err
	}
	return nil
}

func (r *run) report() *Report {
	report := &Report{Dir: r.dir, OnlySkips: true}
	byName := map[string]*tasks.Task{}
	for _, t := range r.Tasks {
		byName[t.Name] = t
		report.OnlySkips = report.OnlySkips && !r.playable(t)
	}
	for _, pl := range r.players {
		f := r.folders[pl]
		result := Result{Name: pl.name, Dir: f.dir, Rows: results.Final(f.rows)}
		for _, row := range result.Rows {
			switch t := byName[row.Task]; {
			case t == nil:
			case row.Status == results.Pass && pl.hasGap(t):
				report.Failed = append(report.Failed, fmt.Sprintf("%s now passes with %s: remove bench.gap from %s", t.Name, pl.name, t.Path))
			case pl.mustPass && (row.Status == results.Fail || row.Status == results.Partial):
				report.Failed = append(report.Failed, fmt.Sprintf("the reference solution of %s failed in attempt %d: %s", t.Name, row.Attempt, row.Reason))
			}
		}
		report.Runs = append(report.Runs, result)
	}
	return report
}
