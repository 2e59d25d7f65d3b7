package guest

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bench/osworld/guest/internal/procs"
	"bench/osworld/guest/internal/x11"
	"bench/osworld/guest/supervisor"
	"bench/osworld/internal/wire"
	"bench/osworld/machine"
)

const (
	// hangLimit is how long the active window has to answer a ping.
	hangLimit = 5 * time.Second
	// closingTime is how long after an input a crash may be that of a program that was closed.
	closingTime = 5 * time.Second
)

// A monitor collects incidents. It has them from the supervisor where that traces the
// machine, and otherwise from the exit status of launched programs.
type monitor struct {
	// supervisor is nil in a VM, where tracing would break sudo.
	supervisor *supervisor.Client
	// kernelKills is the kernel's count of memory kills when the server started.
	kernelKills int
	// disconnected is set once a connection to X or to the accessibility bus has broken.
	disconnected atomic.Bool

	mu        sync.Mutex
	phase     supervisor.Phase
	incidents []machine.Incident
}

func (m *monitor) traced() bool { return m.supervisor != nil && m.supervisor.Tracing }

// phaseOf tells from a request for whom the server is working, or returns "".
func phaseOf(r *http.Request) supervisor.Phase {
	switch path := r.URL.Path; {
	case path == wire.ActRoute || r.URL.Query().Has(wire.AgentParam):
		return supervisor.Acting
	case path == wire.ObserveRoute || path == "/screenshot":
		return supervisor.Observing
	case strings.HasPrefix(path, "/setup/"), strings.HasPrefix(path, "/execute"), strings.HasPrefix(path, "/run_"):
		return supervisor.Harness
	}
	return ""
}

// trackPhase sets the phase before next handles a request.
func (m *monitor) trackPhase(next http.Handler) http.Handler {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		if err := m.setPhase(phaseOf(r)); err != nil {
			return err
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func (m *monitor) setPhase(phase supervisor.Phase) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if phase == "" || phase == m.phase {
		return nil
	}
	m.phase = phase
	if m.supervisor == nil {
		return nil
	}
	return m.supervisor.SetPhase(phase)
}

// record adds an incident, unless there is one like it.
func (m *monitor) record(program, what string, cause machine.Cause) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.ContainsFunc(m.incidents, func(i machine.Incident) bool { return i.Program == program && i.What == what }) {
		m.incidents = append(m.incidents, machine.Incident{Program: program, What: what, At: time.Now(), Cause: cause})
	}
}

// watchExit records the death of a launched program, where no supervisor sees it.
func (s *server) watchExit(p *program) {
	if s.monitor.traced() {
		return
	}
	go func() {
		<-p.done
		waited, _ := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
		status := unix.WaitStatus(waited)
		s.monitor.mu.Lock()
		onPurpose := s.monitor.phase == supervisor.Harness
		s.monitor.mu.Unlock()
		name := filepath.Base(words(p.cmd.Args)[0])
		switch {
		case supervisor.Crashed(status) && time.Since(s.activity.lastInput()) > closingTime:
			s.monitor.record(name, supervisor.Describe(status), machine.ByRig)
		case supervisor.Crashed(status), status.Signaled() && !onPurpose:
			s.monitor.record(name, supervisor.Describe(status), machine.Ambiguous)
		}
	}()
}

func (s *server) incidents(w http.ResponseWriter, r *http.Request) (err error) {
	m := &s.monitor
	var found []machine.Incident
	if m.supervisor != nil {
		found, err = m.supervisor.Incidents(r.Context())
		if err != nil {
			return err
		}
	} else if procs.OutOfMemoryKills() > m.kernelKills {
		m.record("a program", supervisor.KilledByKernel, machine.Ambiguous)
	}
	// An incident of the supervisor's would account for these, and may have frozen X.
	if len(found) == 0 {
		m.checkConnections()
		m.checkHang(r.Context())
	}
	m.mu.Lock()
	found = append(found, m.incidents...)
	m.mu.Unlock()
	slices.SortStableFunc(found, func(a, b machine.Incident) int { return a.At.Compare(b.At) })
	return sendJSON(w, found)
}

// checkConnections records a broken connection, by which input or a tree may have been
// lost. Only a trace rules out that the agent caused it, as by logging out.
func (m *monitor) checkConnections() {
	if !m.disconnected.Load() {
		return
	}
	cause := machine.Ambiguous
	if m.traced() {
		cause = machine.ByRig
	}
	m.record("the guest server", "lost its connection to X or to the accessibility bus", cause)
}

// checkHang records the program of the active window if that does not answer a ping. One
// that is computing may be doing what the agent asked of it.
func (m *monitor) checkHang(ctx context.Context) {
	d, err := x11.Open() // the server's own connection may be in use for input
	if err != nil {
		return
	}
	defer d.Close()
	before, ok := procs.Find(d.ActivePID())
	if !ok || d.Drain(ctx, hangLimit) || ctx.Err() != nil {
		return
	}
	after, ok := procs.Find(before.PID)
	if !ok {
		return
	}
	cause := machine.ByRig
	if after.CPU > before.CPU || procs.Working(procs.Family(after.PID)) || after.Stopped() {
		cause = machine.Ambiguous
	}
	m.record(after.Program(), fmt.Sprintf("hung: its window did not answer for %v", hangLimit), cause)
}
