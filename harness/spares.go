package harness

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"bench/agent/clock"
	"bench/harness/internal/episode"
	"bench/osworld/machine"
	"bench/tasks"
)

// spares are the machines that have been started for episodes to come.
type spares struct {
	// room is how many there may be.
	room int

	mu    sync.Mutex
	stock []*episode.Spare // the oldest first
}

// keepSpares gives the plan room for so many spares, as far as --spare-memory goes.
func (p *plan) keepSpares(most int) {
	if p.machine.Pace == machine.Official || p.Watch {
		return
	}
	budget := p.offer.Capacity.SpareMemory()
	if p.SpareMemory != "" {
		budget = p.spareMemory
	}
	p.spares.room = min(most, p.offer.Capacity.Fit(budget))
}

func (p *plan) stageOf(t *tasks.Task) episode.Stage {
	return episode.StageOf(t, p.facts[t].needs, p.offer)
}

// startSpare adds a spare for t, if there is room, and returns it.
func (p *plan) startSpare(t *tasks.Task, stage episode.Stage) *episode.Spare {
	s := p.spares
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.stock) >= s.room {
		return nil
	}
	spare := episode.StartSpare(p.machines, episode.Config{Task: t, Machine: p.machine, Offer: p.offer}, stage)
	s.stock = append(s.stock, spare)
	return spare
}

// take removes and returns the oldest spare that match accepts, or nil.
func (s *spares) take(match func(*episode.Spare) bool) *episode.Spare {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.stock, match)
	if i < 0 {
		return nil
	}
	spare := s.stock[i]
	s.stock = slices.Delete(s.stock, i, i+1)
	return spare
}

// takeFor returns a spare that is at a stage, or else one that can be taken there, or nil.
func (s *spares) takeFor(stage episode.Stage) *episode.Spare {
	if spare := s.take(func(s *episode.Spare) bool { return s.Stage == stage && !s.Expired() }); spare != nil {
		return spare
	}
	return s.take(func(s *episode.Spare) bool { return s.Stage == stage.Booted() && !s.Expired() })
}

// closeSpare ends a spare that has been taken, and reports whether there was one.
func (p *plan) closeSpare(spare *episode.Spare) bool {
	if spare == nil {
		return false
	}
	if err := spare.Close(); err != nil {
		fmt.Fprintln(p.machine.Progress, "warning: ending a spare machine:", err)
	}
	return true
}

// sweepSpares ends the spares that expire, until stop is called. Their memory is then free.
func (p *plan) sweepSpares() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var sweeper sync.WaitGroup
	sweeper.Go(func() {
		for clock.Sleep(ctx, time.Minute) == nil {
			for p.closeSpare(p.spares.take((*episode.Spare).Expired)) {
			}
		}
	})
	return func() {
		cancel()
		sweeper.Wait()
	}
}

func anySpare(*episode.Spare) bool { return true }
