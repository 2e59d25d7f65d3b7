package harness

import (
	"fmt"
	"sync"

	"bench/harness/internal/episode"
)

// A queue hands a run's jobs to its workers, and has the machines of the next ones started.
type queue struct {
	plan *plan

	mu   sync.Mutex
	jobs []job
	// ahead counts the jobs at the front that need no further spare.
	ahead int
	// closing are the machines that end while the next episodes begin.
	closing sync.WaitGroup
}

// next returns the next job. If that has a spare, the caller plays it or closes the spare.
func (q *queue) next() (job, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) == 0 {
		return job{}, false
	}
	j := q.jobs[0]
	q.jobs[0] = job{} // or the array would hold on to its spare's machine until the run ends
	q.jobs, q.ahead = q.jobs[1:], max(q.ahead-1, 0)
	if j.spare != nil {
		q.plan.spares.take(func(s *episode.Spare) bool { return s == j.spare })
	}
	// One start keeps about one core busy. The rest wait until this episode's is over.
	if j.spare == nil && j.cannot == nil {
		q.startSpares(1)
	}
	if q.plan.spares.room > 0 && len(q.jobs) > 0 {
		j.closeLater = q.closeLater
	}
	j.started = func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.startSpares(len(q.jobs))
	}
	return j, true
}

func (q *queue) closeLater(closeMachine func() error) {
	q.closing.Go(func() {
		if err := closeMachine(); err != nil {
			fmt.Fprintln(q.plan.machine.Progress, "warning: ending a machine:", err)
		}
	})
}

// startSpares sees to the first count jobs, as far as there is room. The caller holds the lock.
func (q *queue) startSpares(count int) {
	if q.plan.budget.Check() != nil {
		return // they will not be played
	}
	for ; q.ahead < min(count, len(q.jobs)); q.ahead++ {
		j := &q.jobs[q.ahead]
		if j.cannot != nil {
			continue
		}
		if j.spare = q.plan.startSpare(j.task, q.plan.stageOf(j.task)); j.spare == nil {
			return
		}
	}
}
