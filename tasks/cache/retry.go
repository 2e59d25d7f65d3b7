package cache

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// maxFailures is how many tries in a row may break without getting further.
	maxFailures = 3
	maxTries    = 200
	// A busy server is retried for busyLimit, or for retryAfterLimit if it says when to.
	busyLimit       = 3 * time.Minute
	retryAfterLimit = 15 * time.Minute
)

// A busyError is a reply that asks for a later try: 408, 429 or 5xx.
type busyError struct {
	status string
	// wait is the reply's Retry-After, or 0.
	wait time.Duration
}

func (e *busyError) Error() string { return e.status }

// A noReplyError says that a request got no reply at all.
type noReplyError struct{ error }

func (e noReplyError) Unwrap() error { return e.error }

// retryAfter reads the header, which holds seconds or a date.
func retryAfter(header http.Header) time.Duration {
	text := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	date, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date")) // our clock may differ from the server's
	if err != nil {
		now = time.Now()
	}
	return max(date.Sub(now), 0)
}

// A retryPolicy is the backoff.BackOff of one download. Its limits start over whenever
// a try gets further than all before it.
type retryPolicy struct {
	pauses    backoff.ExponentialBackOff
	failures  int
	busySince time.Time
	// last is the error of the latest try.
	last error
}

func (p *retryPolicy) Reset() {
	p.pauses.Reset()
	p.failures, p.busySince = 0, time.Time{}
}

func (p *retryPolicy) NextBackOff() time.Duration {
	pause := p.pauses.NextBackOff()
	busy, isBusy := errors.AsType[*busyError](p.last)
	if !isBusy {
		p.failures++
		if p.failures == maxFailures {
			return backoff.Stop
		}
		return pause
	}
	if p.busySince.IsZero() {
		p.busySince = time.Now()
	}
	waited := time.Since(p.busySince)
	if busy.wait == 0 && waited >= busyLimit || waited+busy.wait > retryAfterLimit {
		return backoff.Stop
	}
	return max(pause, busy.wait)
}

// retry tries the download until it is complete, or the policy gives up.
func (d *download) retry(ctx context.Context) error {
	policy := &retryPolicy{pauses: backoff.ExponentialBackOff{
		InitialInterval: d.cache.pause, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: 30 * time.Second,
	}}
	began, furthest, tries := time.Now(), d.have(), 0
	try := func() (struct{}, error) {
		tries++
		policy.last = d.try(ctx)
		if d.have() > furthest {
			furthest = d.have()
			policy.Reset()
		}
		return struct{}{}, policy.last
	}
	announce := func(err error, pause time.Duration) {
		fmt.Fprintf(d.cache.progress, "Downloading %q: %v; trying again in %s\n", d.name(), err, pause.Round(100*time.Millisecond))
	}
	_, err := backoff.Retry(ctx, try, backoff.WithBackOff(policy), backoff.WithNotify(announce),
		backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(0))
	if err == nil {
		return nil
	}
	if busy, ok := errors.AsType[*busyError](policy.last); ok && ctx.Err() != nil {
		return fmt.Errorf("%w, while waiting out %w", err, busy)
	} else if ok && busy.wait > 0 {
		return fmt.Errorf("%w; the server asks to try again in %s", err, busy.wait.Round(time.Second))
	}
	if tries > 1 {
		return fmt.Errorf("%w (tried %d times in %s)", err, tries, time.Since(began).Round(time.Second))
	}
	return err
}
