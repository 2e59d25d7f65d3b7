package harness

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"bench/harness/internal/episode"
	"bench/harness/internal/runfolder"
	"bench/results"
	"bench/tasks"
)

// A Pool gives Envs that share one prepared provider and, if [Options.Out] is set, one
// run folder, in which each of their episodes is a row. It keeps spare machines, within
// [Options.SpareMemory]. It is safe for concurrent use.
type Pool struct {
	// root holds the plan and the folder, and plays no episode.
	root   *Env
	ledger *runfolder.Ledger // nil without Out
	// unrecorded numbers the episodes where there is no ledger.
	unrecorded   atomic.Int64
	stopSweeping func()
}

// NewPool is [NewEnv] for several Envs. It may build or download an image.
func NewPool(ctx context.Context, o Options) (*Pool, error) {
	root, err := NewEnv(ctx, o)
	if err != nil {
		return nil, err
	}
	p := root.plan
	pool := &Pool{root: root, stopSweeping: p.sweepSpares()}
	if o.Out != "" {
		pool.ledger, err = runfolder.OpenLedger(o.Out, p.settings(p.variants[0], p.started))
		err = folderError(err)
	}
	if err == nil {
		_, err = p.open(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	p.keepSpares(p.Jobs)
	first := blankTask(false)
	if len(p.Tasks) > 0 {
		first = p.Tasks[0]
	}
	for range p.spares.room {
		p.startSpare(first, p.stageOf(first).Shared())
	}
	return pool, nil
}

// useSpares gives a job of the pool a spare, and has another started. Nobody knows the next task.
// A trainer often asks for the same one again, so that is the guess until it has been wrong.
func (e *Env) useSpares(j *job) {
	if j.cannot != nil {
		return
	}
	p, stage := e.plan, e.plan.stageOf(j.task)
	if j.spare = p.spares.takeFor(stage); j.spare == nil {
		// The wrong guess makes room: this Env's own, or else the oldest.
		_ = p.closeSpare(p.spares.take(func(s *episode.Spare) bool { return s == e.lastSpare })) || p.closeSpare(p.spares.take(anySpare))
	}
	next := stage
	if e.lastStage != nil && *e.lastStage != stage || p.spares.room < p.Jobs {
		next = stage.Shared()
	}
	e.lastStage = &stage
	j.started = func() { e.lastSpare = p.startSpare(j.task, next) }
}

// Options returns the options in force, with their defaults. The provider may have
// lowered Jobs, which is how many of the Envs may have a machine at one time.
func (p *Pool) Options() Options { return p.root.plan.Options }

// Disposable reports whether the machines are bench's own, and not the user's computer.
func (p *Pool) Disposable() bool { return !p.root.plan.offer.Own }

// NewEnv returns an Env with no episode. It must be closed before the Pool.
func (p *Pool) NewEnv() *Env {
	own := *p.root.plan
	own.facts = map[*tasks.Task]taskFacts{}
	return &Env{plan: &own, dir: p.root.dir, pool: p}
}

// Check returns what is wrong with t itself, as [Env.Reset] would.
func (p *Pool) Check(t *tasks.Task) error { return p.NewEnv().plan.admit(t) }

// place gives a job its numbers, and its run.
func (p *Pool) place(j *job) {
	if p.ledger != nil {
		j.Run = p.ledger.Run()
		j.Attempt, j.Try = p.ledger.Next(j.Task)
		return
	}
	j.Attempt = int(p.unrecorded.Add(1))
	j.root = filepath.Join(j.root, strconv.Itoa(j.Attempt))
}

// record takes the last row of an episode.
func (p *Pool) record(row results.Row) (err error) {
	if p.ledger != nil {
		err = p.ledger.Add(row)
	} else {
		err = os.RemoveAll(filepath.Join(p.root.dir, strconv.Itoa(row.Attempt)))
	}
	p.root.plan.OnEvent(EpisodeEnded{EpisodeID{Task: row.Task, Attempt: row.Attempt, Try: row.Try}, &row})
	return err
}

// Close releases the provider and the run folder.
func (p *Pool) Close() error {
	p.stopSweeping()
	err := p.root.Close()
	if p.ledger != nil {
		err = errors.Join(err, p.ledger.Close())
	}
	return err
}
