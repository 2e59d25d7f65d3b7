package evaluate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"bench/agent/clock"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/metric"
)

const (
	maxTries   = 3
	firstPause = 250 * time.Millisecond
	// retryWindow is how long after the first try began another may begin. A failure
	// that took longer is a frozen program, and not a transient fault.
	retryWindow = 30 * time.Second
	// metricLimit is the deadline of one try of a metric.
	metricLimit = 5 * time.Minute
)

// A call is something that is tried under a deadline. It may call progress to start
// the time anew, as a download does for each part that arrives.
type call func(ctx context.Context, progress func()) error

// retry tries f until it succeeds, finds the agent at fault, or has had its tries.
func retry(ctx context.Context, log io.Writer, what string, limit time.Duration, f call) error {
	began, pause := time.Now(), firstPause
	for n := 1; ; n++ {
		err := try(ctx, limit, f)
		if err == nil || getter.IsZero(err) {
			return err
		}
		_, absent := errors.AsType[*NotCollectedError](err)
		final := absent || n == maxTries || time.Since(began) > retryWindow || errors.Is(err, metric.ErrAbandoned)
		if final || clock.Sleep(ctx, pause) != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		pause *= 4
		if log != nil {
			fmt.Fprintf(log, "%s failed, and is tried again: %v\n", what, err)
		}
	}
}

// try calls f once. A panic, as of a library on a strange file, ends this episode and
// not the whole run.
func try(parent context.Context, limit time.Duration, f call) (err error) {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	timedOut := fmt.Errorf("timed out after %v", limit)
	timer := time.AfterFunc(limit, func() { cancel(timedOut) })
	defer timer.Stop()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	err = f(ctx, func() { timer.Reset(limit) })
	if ctx.Err() == nil || errors.Is(err, metric.ErrAbandoned) {
		return err
	}
	// Code that is interrupted may take a file for broken or a program for closed.
	return context.Cause(ctx)
}
