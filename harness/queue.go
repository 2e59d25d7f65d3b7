package harness

import (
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
}

// next returns the next job. If that has a spare, the caller plays it or closes the spare.
func (q *queue) next() (job, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) == 0 {
		return job{}, false
	}
	j := q.jobs[0]
	q.jobs, q.ahead = q.jobs[1:], max(q.ahead-1, 0)
	if j.spare != nil {
		q.plan.spares.take(func(s *episode.Spare) bool { return s == j.spare })
	}
	// An episode's own start is not to share the processors with the next one's.
	j.started = q.startSpares
	return j, true
}

func (q *queue) startSpares() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for ; q.ahead < len(q.jobs); q.ahead++ {
		j := &q.jobs[q.ahead]
		if j.cannot != nil {
			continue
		}
		if j.spare = q.plan.startSpare(j.task, q.plan.stageOf(j.task)); j.spare == nil {
			return
		}
	}
}
