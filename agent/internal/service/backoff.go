package service

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 15 * time.Second
	// MaxOutages is how many calls in a row may give up on a service. The last one's
	// error is fatal.
	MaxOutages = 3
)

// backoffs holds a *backoff for each model at each address, for the whole process.
var backoffs sync.Map

// A backoff is what the jobs that use one service know of its health.
type backoff struct {
	// connected is set once anything has accepted a connection.
	connected atomic.Bool

	mu sync.Mutex
	// No request is sent before until, because of cause.
	until time.Time
	cause error
	// delay is the length of the latest back-off, and since is its start.
	delay time.Duration
	since time.Time
	// outages counts the calls that have given up since the last answer.
	outages int
}

func (e *Endpoint) backoff() *backoff {
	b, _ := backoffs.LoadOrStore([2]string{e.URL, e.Model}, new(backoff))
	return b.(*backoff)
}

// remaining returns how long to wait before the next request, and why.
func (b *backoff) remaining() (time.Duration, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Until(b.until), b.cause
}

// failed makes every job wait. Requests that were in flight together double the delay
// only once.
func (b *backoff) failed(sent time.Time, cause error, retryAfter time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if b.delay == 0 || sent.After(b.since) {
		b.delay = min(max(2*b.delay, firstBackoff), maxBackoff)
		b.since = now
	}
	until := now.Add(max(retryAfter, b.delay-rand.N(b.delay/4)))
	if until.After(b.until) {
		b.until, b.cause = until, cause
	}
}

// answered resets the delay. A wait that has begun goes on: the service asked for it.
func (b *backoff) answered() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.delay, b.outages = 0, 0
}

// gaveUp returns how many calls in a row have given up, this one included.
func (b *backoff) gaveUp() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.outages++
	return b.outages
}
