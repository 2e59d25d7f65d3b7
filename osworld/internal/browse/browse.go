// Package browse works with the tabs of a machine's browser, for setup steps and getters.
package browse

import (
	"context"
	"errors"
	"time"

	"bench/agent/clock"
	"bench/agent/devtools"
	"bench/osworld/machine"
)

const (
	// StartLimit is how long a browser that has just been launched gets to answer.
	StartLimit = 75 * time.Second
	// refusalLimit is how long an endpoint may go on answering with an HTTP error.
	refusalLimit = 2 * time.Second
	poll         = 100 * time.Millisecond
)

// Connect reaches the machine's browser, trying for at most limit.
func Connect(ctx context.Context, r *machine.Rig, limit time.Duration) (*devtools.Conn, error) {
	if err := r.Machine.Require(machine.CanPorts); err != nil {
		return nil, err
	}
	var conn *devtools.Conn
	var last error
	began := time.Now()
	_, err := clock.Poll(ctx, limit, poll, func() (bool, error) {
		conn, last = devtools.Endpoint{Port: machine.DevToolsPort, Dial: r.Machine.Ports.Dial}.Connect(ctx)
		return last == nil || errors.Is(last, devtools.ErrExited) || Refused(last) && time.Since(began) > refusalLimit, nil
	})
	return conn, errors.Join(last, err)
}

// Refused reports whether err is an HTTP error from DevTools, and not its silence.
func Refused(err error) bool {
	_, ok := errors.AsType[*devtools.StatusError](err)
	return ok
}
