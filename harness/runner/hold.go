package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"bench/osworld/evaluate"
	"bench/osworld/machine"
	"bench/tasks"
)

// A Held is a machine that stays up for a person, or for a client of their own.
type Held struct {
	machine.Ports
	Provider, Tier string
	// Task is nil if there is none.
	Task *tasks.Task
	// WatchPort shows the screen, or is 0.
	WatchPort int
	Warnings  []string

	mu      sync.Mutex
	episode *episode
}

// Score scores the machine as it stands. It runs the task's postconfig, which may
// close applications.
func (h *Held) Score(ctx context.Context, gaveUp bool) (evaluate.Result, error) {
	if h.Task == nil {
		return evaluate.Result{}, errors.New("there is no task to score; give bench up one")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, phaseLimit)
	defer cancel()
	result, err := evaluate.Score(ctx, h.episode.rig, h.Task, gaveUp)
	result.Reason = h.episode.brief(result.Reason)
	return result, err
}

// Hold starts a machine, sets up the task of o if there is one, and keeps the
// machine until use returns. It leaves no run folder.
func Hold(ctx context.Context, o Options, use func(*Held) error) (err error) {
	held := &Held{}
	switch len(o.Tasks) {
	case 0:
		t, err := Errand{}.task(o)
		if err != nil {
			return err
		}
		o.Tasks = []*tasks.Task{t}
	case 1:
		held.Task = o.Tasks[0]
	default:
		return &UsageError{fmt.Errorf("that names %d tasks, and a machine holds one", len(o.Tasks))}
	}
	o.Machine.Watch, o.wholeDesktop = true, true
	p, err := newPlan(ctx, o, func(*Options) ([]*player, error) { return []*player{noopPlayer()}, nil })
	if err != nil {
		return err
	}
	defer p.place.Close()
	if why := p.skipReason(p.Tasks[0], p.players[0]); why != "" {
		return &UsageError{fmt.Errorf("cannot hold this machine: it %s", why)}
	}
	if p.Out, err = os.MkdirTemp("", "bench-up-"); err != nil {
		return err
	}
	defer os.RemoveAll(p.Out)
	r, err := p.begin(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.openProvider(ctx); err != nil {
		return err
	}
	e := r.newEpisode(job{task: p.Tasks[0], attempt: 1, player: p.players[0]})
	return e.staged(ctx, func() (err error) {
		if held.Ports, err = machine.As[machine.Ports](e.rig); err != nil {
			return err
		}
		held.WatchPort = e.machine.Describe().WatchPort
		held.Provider, held.Tier, held.Warnings, held.episode = p.Provider, p.Tier, e.row.Warnings, e
		return use(held)
	})
}
