package clock

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// tick is the longest time between two readings of the clock.
	tick = 250 * time.Millisecond
	// A gap of more than minSuspension between two readings means that the process
	// was not running: it was stopped, or the computer slept.
	minSuspension = time.Second
)

// WithTimeout is [context.WithTimeout] that does not count the time for which this
// process is suspended. So the context has no Deadline of its own.
func WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return WithTimeoutCause(ctx, timeout, context.DeadlineExceeded)
}

// WithTimeoutCause is [WithTimeout] with the cause that the context gets when its time is up.
func WithTimeoutCause(ctx context.Context, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	t := newTimer(ctx)
	t.check = func() (time.Duration, error) { return timeout - t.elapsed, cause }
	t.start()
	return t, t.stop
}

// Suspended returns how long this process has been suspended since ctx, or its nearest
// ancestor, came from [WithTimeout] or [WithLimit]. It is 0 for any other context.
func Suspended(ctx context.Context) (total time.Duration) {
	if t, ok := ctx.Value(timerKey{}).(*timer); ok {
		t.update(func() { total = t.suspended })
	}
	return total
}

type timerKey struct{}

// A timer is a context that measures the time for which the process has run, and
// ends when check says so.
type timer struct {
	context.Context
	cancel context.CancelCauseFunc
	// done follows Context. With Context's own channel, package context would link a
	// derived context straight to Context, and give it Context's Err and not the timer's.
	done    context.Context
	release context.CancelFunc
	expired atomic.Bool

	// check returns the time left, and the cause with which to end once there is none.
	// It and onResume are called with mu held.
	check    func() (left time.Duration, cause error)
	onResume func(suspended time.Duration)

	mu                 sync.Mutex
	next               *time.Timer
	last               time.Time
	elapsed, suspended time.Duration
}

func newTimer(parent context.Context) *timer {
	t := &timer{last: time.Now(), onResume: func(time.Duration) {}}
	t.Context, t.cancel = context.WithCancelCause(parent)
	t.done, t.release = context.WithCancel(t.Context)
	return t
}

func (t *timer) Done() <-chan struct{} { return t.done.Done() }

func (t *timer) Err() error {
	err := t.done.Err()
	if err != nil && t.expired.Load() {
		return context.DeadlineExceeded
	}
	return err
}

func (t *timer) Value(key any) any {
	if key == (timerKey{}) {
		return t
	}
	return t.Context.Value(key)
}

func (t *timer) start() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next = time.AfterFunc(tick, func() { t.update(func() {}) })
	t.schedule()
}

func (t *timer) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next.Stop()
	t.cancel(nil)
	t.release()
}

// update reads the clock, calls f with mu held, and ends the context if its time is up.
func (t *timer) update(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Err() == nil {
		now := time.Now()
		t.advance(now.Sub(t.last), now.Round(0).Sub(t.last.Round(0)))
		t.last = now
	}
	f()
	t.schedule()
}

// advance accounts for the time since the last reading. A stopped process sees a gap
// on both clocks; after a computer's sleep only the wall clock has one.
func (t *timer) advance(monotonic, wall time.Duration) {
	gap := max(monotonic, wall)
	if gap <= minSuspension {
		t.elapsed += monotonic
		return
	}
	ran := min(monotonic, tick)
	t.elapsed += ran
	t.suspended += gap - ran
	t.onResume(gap - ran)
}

func (t *timer) schedule() {
	if t.Err() != nil {
		return
	}
	left, cause := t.check()
	if left > 0 {
		t.next.Reset(min(left, tick))
		return
	}
	t.expired.Store(true)
	t.cancel(cause)
}
