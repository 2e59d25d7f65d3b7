package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"bench/agent"
	"bench/harness/internal/runfolder"
	"bench/harness/internal/variant"
	"bench/results"
	"bench/tasks"
)

// A Result is a run folder and its rows: the last try of each attempt.
type Result struct {
	Dir  string
	Rows []results.Row
	// Variants is set where several classifiers are compared. Each has a run folder
	// of its own in Dir, and Rows holds the rows of all.
	Variants []Result
	// Failed lists the checks that did not hold: a reference solution that scored
	// less than 1, or a gap that has closed.
	Failed []string
	// OnlySkips is set if no task could run.
	OnlySkips bool
}

// Run plays the tasks, or those that the run in o.Out has left. An episode that
// fails, or ends in error, is a row. The error is a [*UsageError], or says what
// stopped the run early; the result then has the rows so far.
func Run(ctx context.Context, o Options) (result Result, err error) {
	p, err := newPlan(ctx, o, mode{})
	if err != nil {
		return result, err
	}
	return p.run(ctx)
}

// A run is a plan under way.
type run struct {
	*plan
	dir     string
	folders map[*variant.Variant]*runfolder.Folder
}

// run plays the plan, and closes it.
func (p *plan) run(ctx context.Context) (result Result, err error) {
	r := &run{plan: p, folders: map[*variant.Variant]*runfolder.Folder{}}
	defer func() { err = errors.Join(err, r.closeFolders(), p.close()) }()
	if err := r.openFolders(); err != nil {
		return result, err
	}
	jobs, started := r.schedule()
	r.OnEvent(started)
	if started.Episodes > 0 {
		if _, err := r.open(ctx); err != nil {
			return result, err
		}
	}
	err = r.playAll(ctx, jobs)
	return r.result(), err
}

// schedule lists what is left to do. Attempts are the outer loop and variants the
// inner, so that drift over time bears on every task and variant alike.
func (r *run) schedule() ([]job, RunStarted) {
	s := RunStarted{Provider: r.Provider, Tier: r.Tier, Dir: r.dir}
	part, of, _ := r.shard()
	var jobs []job
	for attempt := 1; attempt <= r.Repeat; attempt++ {
		for i := part - 1; i < len(r.Tasks); i += of {
			for turn := range r.variants {
				j := r.job(r.Tasks[i], r.variants[(turn+attempt-1)%len(r.variants)])
				j.Attempt = attempt
				switch last, played := r.folders[j.variant].Latest(j.Task, attempt); {
				case played && (last.Score != nil || isSkip(j.cannot)):
					s.Kept = append(s.Kept, last)
					continue
				case isSkip(j.cannot):
					s.Skips++
				default:
					s.Episodes++
					if w := j.variant.Warning; w != "" && !slices.Contains(s.Warnings, w) {
						s.Warnings = append(s.Warnings, w)
					}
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
	r.keepSpares(r.Jobs + 1) // a machine can take longer to start than an episode to play
	queue := &queue{plan: r.plan, jobs: jobs}
	var workers sync.WaitGroup
	var outOfMoney sync.Once
	var costErr error
	for range min(r.Jobs, len(jobs)) {
		workers.Go(func() {
			env := &Env{plan: r.plan}
			for ctx.Err() == nil {
				j, ok := queue.next()
				if !ok {
					return
				}
				// Out of money, episodes that need no further call may still finish.
				if err := r.play(ctx, env, j); errors.Is(err, agent.ErrCostLimit) {
					outOfMoney.Do(func() { costErr = err })
				} else if err != nil {
					stop(err)
				}
			}
		})
	}
	workers.Wait()
	queue.closing.Wait()
	return cmp.Or(context.Cause(ctx), costErr)
}

// play adds a job's row, and returns an error that bears on the whole run.
func (r *run) play(ctx context.Context, env *Env, j job) error {
	if err := r.budget.Check(); err != nil && !isSkip(j.cannot) {
		r.closeSpare(j.spare)
		return err
	}
	folder := r.folders[j.variant]
	j.root, j.Run, j.Label = folder.Dir, folder.Settings.Run, folder.Settings.Label
	j.Try = folder.NextTry(j.Task, j.Attempt)
	j.spent = func(dollars float64) error { return folder.AddSpending(j.relativeDir(), dollars) }
	row, err := env.play(ctx, j)
	if err != nil && ctx.Err() != nil {
		r.OnEvent(EpisodeEnded{j.EpisodeID, nil})
		return nil
	}
	if err := folder.Add(row); err != nil {
		r.OnEvent(EpisodeEnded{j.EpisodeID, nil})
		return err
	}
	r.OnEvent(EpisodeEnded{j.EpisodeID, &row})
	return reasonToStop(row, err)
}

// reasonToStop returns an episode's error if it bears on the whole run, and else nil.
func reasonToStop(row results.Row, err error) error {
	if halt, ok := errors.AsType[*agent.Halt](err); ok && halt.Stop == agent.Aborted {
		return fmt.Errorf("you stopped the run: %s", halt.Reason)
	}
	if service, ok := errors.AsType[*agent.ServiceError](err); ok && service.Fatal {
		return errors.New(row.Reason)
	}
	if errors.Is(err, agent.ErrCostLimit) {
		return err
	}
	return nil
}

func (r *run) result() Result {
	all := Result{Dir: r.dir, OnlySkips: true}
	byName := map[string]*tasks.Task{}
	for _, t := range r.Tasks {
		byName[t.Name] = t
		all.OnlySkips = all.OnlySkips && !r.runnable(t)
	}
	for _, v := range r.variants {
		folder := r.folders[v]
		one := Result{Dir: folder.Dir, Rows: folder.Rows(), OnlySkips: all.OnlySkips}
		for _, row := range one.Rows {
			switch t := byName[row.Task]; {
			case t == nil:
			case row.Status == results.Pass && v.HasGap(t):
				one.Failed = append(one.Failed, fmt.Sprintf("%s now passes with %s: remove bench.gap from %s", t.Name, v.Name, t.Path))
			case v.MustPass && (row.Status == results.Fail || row.Status == results.Partial):
				one.Failed = append(one.Failed, fmt.Sprintf("the reference solution of %s failed in attempt %d: %s", t.Name, row.Attempt, row.Reason))
			}
		}
		all.Rows, all.Failed = append(all.Rows, one.Rows...), append(all.Failed, one.Failed...)
		if len(r.variants) > 1 {
			all.Variants = append(all.Variants, one)
		}
	}
	return all
}
