package clock

import (
	"context"
	"fmt"
	"io"
	"time"

	"bench/agent"
)

// MaxWait is how long a turn may outlast its limit by waiting for services.
const MaxWait = 45 * time.Minute

var errMaxWait = &agent.ServiceError{Service: "the model service", Err: fmt.Errorf("waiting for it took more than %v in this episode", MaxWait)}

// WithLimit returns the context of an agent's turn. It ends with cause once the agent
// has used limit. A suspension of this process and a refunded [Wait] are not counted.
// Suspensions, and the text of [Notify], are written to log.
//
// The context always ends within limit plus [MaxWait], suspensions aside. If it ends
// for that reason, its cause is an [*agent.ServiceError]. A backstop around the turn
// should be a [WithTimeout] that is longer than that.
func WithLimit(ctx context.Context, limit time.Duration, cause error, log io.Writer) (context.Context, context.CancelFunc) {
	t := &turn{timer: newTimer(ctx), limit: limit, log: log}
	ctx = context.WithValue(t.timer, turnKey{}, t)
	t.onResume = func(d time.Duration) {
		Notify(ctx, "bench was suspended for %v, which is not counted as the agent's time", d.Round(time.Second/10))
	}
	t.check = func() (time.Duration, error) {
		if t.waits > 0 || t.refunded > MaxWait {
			return limit - t.elapsed + MaxWait, errMaxWait
		}
		return t.left(), cause
	}
	t.start()
	return ctx, t.stop
}

type turnKey struct{}

// A turn is the timer of an agent. Its counters are guarded by the timer's mutex.
type turn struct {
	*timer
	limit time.Duration
	log   io.Writer

	waits    int // that are open
	refunded time.Duration
	// settled is the value of elapsed up to which time has been charged or refunded.
	// It keeps waits that overlap from refunding the same time twice.
	settled time.Duration
}

func (t *turn) left() time.Duration { return t.limit - t.elapsed + t.refunded }

// A Wait is time spent on a service, before it is known whether that is the agent's
// time. The turn does not reach its limit while a Wait is open, so the caller must
// bound the wait, and end it with [Wait.Charge] or [Wait.Refund].
type Wait struct {
	turn  *turn // nil outside a turn, and once the wait has ended
	since time.Duration
}

// StartWait opens a Wait. It has no effect unless ctx comes from [WithLimit].
func StartWait(ctx context.Context) *Wait {
	t, ok := ctx.Value(turnKey{}).(*turn)
	w := &Wait{turn: t}
	if ok {
		t.update(func() {
			t.waits++
			w.since = t.elapsed
		})
	}
	return w
}

// Charge ends the wait as the agent's time: the service answered.
func (w *Wait) Charge() { w.end(false) }

// Refund ends the wait as the service's time: a failed try, or back-off.
func (w *Wait) Refund() { w.end(true) }

func (w *Wait) end(refund bool) {
	t := w.turn
	if t == nil {
		return
	}
	w.turn = nil
	t.update(func() {
		if refund {
			t.refunded += t.elapsed - max(w.since, t.settled)
		}
		t.settled = t.elapsed
		t.waits--
	})
}

// Overdue reports whether the agent would be out of time if the wait were charged now.
func (w *Wait) Overdue() (overdue bool) {
	if t := w.turn; t != nil {
		t.update(func() { overdue = t.left() <= 0 })
	}
	return overdue
}

type notifierKey struct{}

// WithNotifier returns a context under which notify is told, in one line each time,
// that bench waits for a service or was suspended. It may be called concurrently, and
// must not block.
func WithNotifier(ctx context.Context, notify func(text string)) context.Context {
	return context.WithValue(ctx, notifierKey{}, notify)
}

// Notify writes a line to the turn's log, and gives it to the context's notifier.
func Notify(ctx context.Context, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if t, ok := ctx.Value(turnKey{}).(*turn); ok {
		fmt.Fprintln(t.log, text)
	}
	if notify, ok := ctx.Value(notifierKey{}).(func(string)); ok {
		notify(text)
	}
}
