// Package supervisor is the first process of a sandbox or a container. It starts the
// guest server, traces all that descends from it, enforces the memory limit, and
// reports what was killed, crashed or froze, and who caused it.
//
// It is not a public package.
package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"sync"
	"time"

	"bench/osworld/machine"
)

// ReportPrefix starts the lines that the supervisor adds to its standard error. The
// rest of such a line is all incidents so far, as JSON. One is written at each change,
// and every [ReportInterval] as a sign of life.
const ReportPrefix = "bench-incidents "

// ReportInterval is the longest time between two reports.
const ReportInterval = time.Second

// A Phase tells the supervisor for whom the guest server is working.
type Phase string

// The phases.
const (
	// Harness is setup or scoring. The programs that it ends are ended on purpose.
	Harness Phase = "harness"
	// Observing is the agent's turn, between its actions.
	Observing Phase = "observing"
	// Acting is the agent's turn. The processes that the server starts are the agent's.
	Acting Phase = "acting"
)

// A request is a message from the guest server. Each is answered with the incidents.
type request struct {
	Phase Phase `json:"phase,omitempty"`
}

// A Client is the guest server's connection to its supervisor.
type Client struct {
	// Tracing is false where the kernel forbids ptrace. The supervisor then reports
	// only its limits and the end of the guest server.
	Tracing bool

	mu      sync.Mutex
	conn    net.Conn
	replies *json.Decoder
}

// SetPhase returns once the supervisor knows the phase. The first call also tells it
// that the desktop is up: the programs that are running then are the session's.
func (c *Client) SetPhase(phase Phase) error {
	_, err := c.call(request{Phase: phase})
	return err
}

// Incidents implements [machine.Monitor].
func (c *Client) Incidents(context.Context) ([]machine.Incident, error) { return c.call(request{}) }

// call has no deadline, since the host ends a machine whose supervisor is silent.
func (c *Client) call(r request) (incidents []machine.Incident, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err = json.NewEncoder(c.conn).Encode(r)
	if err == nil {
		err = c.replies.Decode(&incidents)
	}
	if err != nil {
		return nil, fmt.Errorf("asking the supervisor: %w", err)
	}
	return incidents, nil
}
