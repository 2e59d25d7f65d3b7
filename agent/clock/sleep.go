// Package clock sleeps, polls and limits time, always under a context.
//
// It is not a public package.
package clock

import (
	"context"
	"time"
)

// Sleep sleeps for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Poll calls done at an interval until it returns true, fails, or limit has passed.
// It returns the last answer.
func Poll(ctx context.Context, limit, every time.Duration, done func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(limit)
	for {
		if ok, err := done(); ok || err != nil || time.Now().After(deadline) {
			return ok, err
		}
		if err := Sleep(ctx, every); err != nil {
			return false, err
		}
	}
}
