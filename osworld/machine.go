// Package osworld drives a machine through its guest server, which is either
// OSWorld's own or the one in package guest.
//
// It is not a public package.
package osworld

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"bench/agent"
	"bench/osworld/internal/wire"
	"bench/osworld/machine"
)

// Options are the settings of a connection.
type Options struct {
	// Pace is [machine.Fast] if empty.
	Pace machine.Pace
	// CallLimit, if set, replaces the deadline of every call to the server.
	CallLimit time.Duration
	// Unsettled makes the Desktop wait for nothing, to measure what the rest costs.
	Unsettled bool
	// Withheld names the variables of the server that a launched application must not get.
	Withheld []string
}

// A Machine is a client of a running guest server.
type Machine struct {
	ports     machine.Ports
	transport *http.Transport
	pace      machine.Pace
	limit     time.Duration
	system    string
	native    bool
	desktop   *Desktop
	// changed is when a program was last started or driven through a port, in Unix nanoseconds.
	changed atomic.Int64
	// blank is set while the browser shows [machine.BlankPage].
	blank atomic.Bool
	// life is canceled by Close.
	life context.Context
	end  context.CancelFunc
}

// Connect asks the server on [machine.ServerPort] what it is. It asks once, so
// the caller waits for a machine that is still booting.
func Connect(ctx context.Context, ports machine.Ports, o Options) (*Machine, error) {
	m := &Machine{ports: ports, pace: o.Pace, limit: o.CallLimit}
	m.desktop = &Desktop{m: m, unsettled: o.Unsettled, withheld: o.Withheld, files: map[string]string{}}
	m.life, m.end = context.WithCancel(context.Background())
	m.transport = &http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return m.dialServer(ctx) },
		DisableCompression: true,
		IdleConnTimeout:    30 * time.Second,
	}
	if err := m.identify(ctx); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Machine) identify(ctx context.Context) error {
	var platform []byte
	if err := m.call(ctx, get("/platform"), intoBytes(&platform)); err != nil {
		return err
	}
	switch m.system = strings.TrimSpace(string(platform)); m.system {
	case machine.SystemLinux, machine.SystemWindows, machine.SystemMac:
	default:
		return fmt.Errorf("this is not an OSWorld guest server: /platform answered %q", excerpt(m.system))
	}
	var hello wire.Hello
	switch err := m.call(ctx, get(wire.HelloRoute), intoJSON(&hello)); {
	case hasStatus(err, http.StatusNotFound):
		return nil
	case err != nil:
		return err
	case hello.Protocol != wire.Protocol:
		return fmt.Errorf("the guest server speaks protocol %d and this bench speaks %d: build both from one version", hello.Protocol, wire.Protocol)
	}
	m.native = true
	return nil
}

// Desktop returns the machine's one [*Desktop].
func (m *Machine) Desktop() agent.Desktop { return m.desktop }

// Abilities returns what the guest server can do.
func (m *Machine) Abilities() machine.Abilities {
	abilities := machine.Abilities{Commands: m, Files: m, Windows: m, Ports: m, Site: m, Flusher: m, Uploads: m.desktop}
	if m.native {
		abilities.Monitor = m
	}
	if m.fast() {
		abilities.Sleeper = m
	}
	return abilities
}

// System returns [machine.SystemLinux] or one of its like.
func (m *Machine) System() string { return m.system }

// Native reports whether the server is ours.
func (m *Machine) Native() bool { return m.native }

// fast reports whether the server does the waiting, by events.
func (m *Machine) fast() bool { return m.native && m.pace != machine.Official }

// Dial implements [machine.Ports].
func (m *Machine) Dial(ctx context.Context, port int) (net.Conn, error) {
	if m.native { // it reaches the guest's loopback, which a forwarded port does not
		return Tunnel(m.dialServer).Dial(ctx, port)
	}
	m.noteChange()
	return m.ports.Dial(ctx, port)
}

func (m *Machine) dialServer(ctx context.Context) (net.Conn, error) {
	return m.ports.Dial(ctx, machine.ServerPort)
}

// Close ends the calls, listeners and sites of this connection. The guest runs on.
func (m *Machine) Close() error {
	m.end()
	m.transport.CloseIdleConnections()
	return nil
}
