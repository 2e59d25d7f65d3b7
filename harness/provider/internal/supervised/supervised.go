// Package supervised is the host's side of a machine that runs under package supervisor
// and is reached over a link: a sandbox or a container. It keeps the supervisor's
// reports, so that it can say what happened after the machine has died or frozen.
package supervised

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"bench/harness/provider"
	"bench/harness/provider/internal/boot"
	"bench/harness/provider/internal/link"
	"bench/osworld"
	"bench/osworld/guest/supervisor"
	"bench/osworld/machine"
)

const (
	// silenceLimit is how many reports a machine may miss before it counts as frozen.
	// Missed reports are counted, not timed, so that a suspended host is not a freeze.
	silenceLimit = 30
	// exitWait is how long after the end of the link the machine's exit may become known.
	exitWait = 3 * time.Second
	// maxLine bounds a line of the machine's standard error that is held back.
	maxLine = 64 << 10
)

// A Machine implements [machine.Ports]. Its Write takes the machine's standard error.
type Machine struct {
	// Log is the machine's standard error, without the reports.
	Log boot.Log

	name  string
	link  *link.Link
	ended chan struct{}

	mu        sync.Mutex
	line      []byte
	incidents []machine.Incident
	missed    int
	// end is the incident that ended the machine, once ended is closed.
	end machine.Incident
}

// New returns a machine that errors call name, such as "the sandbox".
func New(name string) *Machine { return &Machine{name: name, ended: make(chan struct{})} }

// Connect takes over the stream of the machine's standard input and output.
func (m *Machine) Connect(stream io.ReadWriteCloser) (err error) {
	m.link, err = link.Host(stream)
	return err
}

// Started begins to expect reports. A machine that stops sending them is given up.
func (m *Machine) Started() {
	go func() {
		ticker := time.NewTicker(supervisor.ReportInterval)
		defer ticker.Stop()
		for m.miss() < silenceLimit {
			select {
			case <-ticker.C:
			case <-m.link.Done():
				return
			}
		}
		m.Ended(fmt.Sprintf("froze: it gave no sign of life for %v", silenceLimit*supervisor.ReportInterval))
	}()
}

func (m *Machine) miss() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.missed++
	return m.missed
}

// Write implements io.Writer.
func (m *Machine) Write(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for part := range bytes.Lines(p) {
		m.line = append(m.line, part...)
		if bytes.HasSuffix(part, []byte("\n")) || len(m.line) > maxLine {
			m.takeLine()
		}
	}
	return len(p), nil
}

func (m *Machine) takeLine() {
	var incidents []machine.Incident
	report, isReport := bytes.CutPrefix(m.line, []byte(supervisor.ReportPrefix))
	if isReport && json.Unmarshal(report, &incidents) == nil {
		m.incidents, m.missed = incidents, 0
	} else if len(bytes.TrimSpace(m.line)) > 0 {
		_, _ = m.Log.Write(m.line) // it never fails
	}
	m.line = m.line[:0]
}

// Ended records the end of the machine, and fails all calls to it. what completes a
// sentence about the machine, and is used if the supervisor has not said why it ended.
// Only the first call counts.
func (m *Machine) Ended(what string) {
	m.mu.Lock()
	select {
	case <-m.ended:
	default:
		m.takeLine()
		m.end = machine.Incident{Program: m.name, What: what, At: time.Now(), Cause: machine.ByRig, Fatal: true}
		close(m.ended)
	}
	m.mu.Unlock()
	if m.link != nil {
		_ = m.link.Close() // the stream may have broken already
	}
}

// DescribeExit puts into words an exit code as bubblewrap and Docker give it, in which
// 128 is added to the number of a signal.
func DescribeExit(code int) string {
	if code > 128 {
		return supervisor.Describe(unix.WaitStatus(code - 128))
	}
	return fmt.Sprint("exited with status ", code)
}

// Close ends the link. The provider ends the machine's processes.
func (m *Machine) Close() { m.Ended("was closed") }

// Incidents returns those last reported, and the end of the machine if they do not explain it.
func (m *Machine) Incidents() []machine.Incident {
	gone := m.gone()
	m.mu.Lock()
	defer m.mu.Unlock()
	incidents := slices.Clone(m.incidents)
	if gone && !slices.ContainsFunc(incidents, func(i machine.Incident) bool { return i.Fatal }) {
		incidents = append(incidents, m.end)
	}
	return incidents
}

// gone reports whether the link has ended, and then waits to learn why.
func (m *Machine) gone() bool {
	select {
	case <-m.link.Done():
	default:
		return false
	}
	select {
	case <-m.ended:
	case <-time.After(exitWait):
		m.Ended("lost its connection to the host")
	}
	return true
}

// explain replaces the error of a connection with what ended the machine, if it has ended.
func (m *Machine) explain(err error) error {
	if err == nil || !m.gone() {
		return err
	}
	incidents := m.Incidents()
	cause := incidents[slices.IndexFunc(incidents, func(i machine.Incident) bool { return i.Fatal })]
	return &EndedError{Incident: cause, Log: m.Log.String()}
}

// An EndedError is the error of any call to a machine that has ended.
type EndedError struct {
	Incident machine.Incident
	Log      string
}

func (e *EndedError) Error() string {
	return fmt.Sprintf("the machine has ended: %s %s; its log ends:\n%s", e.Incident.Program, e.Incident.What, e.Log)
}

// StartError returns the error of a machine that did not start, with the end of its log.
func (m *Machine) StartError(err error) error {
	if _, hasLog := errors.AsType[*EndedError](err); hasLog {
		return fmt.Errorf("%s did not start: %w", m.name, err)
	}
	return fmt.Errorf("%s did not start: %w; its log ends:\n%s", m.name, err, &m.Log)
}

// Dial implements [machine.Ports], and answers [provider.IncidentsPort] itself.
func (m *Machine) Dial(ctx context.Context, port int) (net.Conn, error) {
	if port != provider.IncidentsPort {
		return osworld.Tunnel(m.dialServer).Dial(ctx, port)
	}
	ours, theirs := net.Pipe()
	go func() {
		defer ours.Close()
		_ = json.NewEncoder(ours).Encode(m.Incidents()) // the caller may have gone
	}()
	return theirs, nil
}

func (m *Machine) dialServer(ctx context.Context) (net.Conn, error) {
	c, err := m.link.Open(ctx)
	if err != nil {
		return nil, m.explain(err)
	}
	return conn{c, m}, nil
}

// A conn is a connection to the guest server whose errors say what ended the machine.
type conn struct {
	link.Conn
	machine *Machine
}

func (c conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	return n, c.machine.explain(err)
}

func (c conn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, c.machine.explain(err)
}
