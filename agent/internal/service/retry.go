package service

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"bench/agent/clock"
)

const (
	// maxRetryAfter is the longest single wait, unless the patience is longer.
	maxRetryAfter = 10 * time.Minute
	// A call gives up after maxTimeouts tries in a row that got no answer. It does so
	// sooner if they took longSilence, and the agent's time would be up anyway.
	maxTimeouts = 3
	longSilence = time.Minute
	// maxUnconnected bounds the tries at an address that has never accepted a connection.
	maxUnconnected = 3
)

// An outageError is a temporary failure that outlasted a call's retries.
type outageError struct {
	// inARow counts the calls, of any job, that have given up since the last answer.
	inARow int
	err    error
}

func (e *outageError) Error() string { return e.err.Error() }
func (e *outageError) Unwrap() error { return e.err }

// A call is one request, with its retries.
type call struct {
	*Endpoint
	shared *backoff
	req    *http.Request
	body   []byte

	tries, timeouts int
	// lost is the time spent on back-off and failed tries, less any suspension.
	lost time.Duration
}

func (c *call) run(ctx context.Context) (*http.Response, error) {
	for {
		if err := c.backOff(ctx); err != nil {
			return nil, err
		}
		resp, retry, err := c.try(ctx)
		if !retry {
			return resp, err
		}
	}
}

// backOff waits until the service may be asked again, whichever job saw it fail.
func (c *call) backOff(ctx context.Context) error {
	defer clock.StartWait(ctx).Refund()
	for {
		delay, cause := c.shared.remaining()
		switch {
		case delay <= 0:
			return nil
		case delay > max(maxRetryAfter, c.Patience):
			return c.giveUp("the service asks for a wait of %v: %w", delay.Round(time.Second), cause)
		case c.lost >= c.Patience:
			return c.giveUp("still failing after %v (%s sets the limit): %w", c.lost.Round(time.Second), PatienceVariable, cause)
		}
		clock.Notify(ctx, "waiting %v to retry %s: %v", delay.Round(time.Second/10), c.Name, cause)
		if err := clock.Sleep(ctx, delay); err != nil {
			return err
		}
		c.lost += delay
	}
}

// try sends the request once. Only a try that succeeds is the agent's time.
func (c *call) try(ctx context.Context) (resp *http.Response, retry bool, err error) {
	wait := clock.StartWait(ctx)
	defer wait.Refund()
	limited, cancel := clock.WithTimeout(ctx, c.Timeout)
	defer cancel()
	sent := time.Now()
	resp, err = c.send(limited)
	status, hasStatus := errors.AsType[*StatusError](err)
	switch {
	case err == nil:
		wait.Charge()
		c.shared.answered()
		return resp, false, nil
	case ctx.Err() != nil:
		return nil, false, context.Cause(ctx)
	case hasStatus && !status.Temporary():
		return nil, false, err
	case !hasStatus && clock.Suspended(limited) > 0: // a computer's sleep cuts its connections
		clock.Notify(ctx, "retrying %s after a suspension: %v", c.Name, err)
		return nil, true, nil
	}
	c.tries++
	c.lost += min(time.Since(sent), c.Timeout)
	if limited.Err() != nil {
		c.timeouts++
	} else {
		c.timeouts = 0
	}
	var asked time.Duration
	if hasStatus {
		asked = status.retryAfter
	}
	c.shared.failed(sent, err, asked)
	silence := time.Duration(c.timeouts) * c.Timeout
	switch {
	case c.tries >= maxUnconnected && !c.shared.connected.Load():
		return nil, false, c.giveUp("nothing accepts a connection: check the address %s, and that the server runs: %w", c.URL, err)
	case c.timeouts >= maxTimeouts || silence >= longSilence && wait.Overdue():
		return nil, false, c.giveUp("gave up after try %d: %w", c.tries, err)
	}
	return nil, true, nil
}

func (c *call) giveUp(format string, args ...any) error {
	return &outageError{c.shared.gaveUp(), fmt.Errorf(format, args...)}
}
