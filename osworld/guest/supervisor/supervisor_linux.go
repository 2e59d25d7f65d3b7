package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bench/osworld/guest/internal/procs"
	"bench/osworld/machine"
)

const (
	// maxIncidents keeps a report short. Later ones add nothing to a row.
	maxIncidents = 32
	// lastWait is for the deaths that caused the guest server's, which may be seen after it.
	lastWait = 200 * time.Millisecond
)

// Options are the settings of [Run].
type Options struct {
	// Command starts the guest server, which must call [Connect].
	Command []string
	// Memory is the most bytes that all processes together may use.
	Memory int64
	// Folders are watched for a full file system.
	Folders []string
}

type supervisor struct {
	Options
	// changed asks for a report, and finished for the last one.
	changed, finished chan struct{}

	mu sync.Mutex
	// threads has the process of each traced thread.
	threads   map[int]*process
	server    *process
	tracing   bool
	incidents []*machine.Incident
	// phase is empty until the desktop is up.
	phase Phase
	// turnBegan is when the phase last stopped being Harness.
	turnBegan time.Time
	// acted is set from the agent's first action.
	acted bool
	// sessionExit is the latest exit, without a signal, of one of the session's programs.
	sessionExit machine.Incident
	usage       usage
}

// Run starts the guest server, and returns when it has ended or the desktop has frozen.
// The caller then exits, which ends every other process of the machine.
func Run(o Options) error {
	// No process inside a namespace can kill or stop its first one, even with kill -9 -1.
	if os.Getpid() != 1 {
		return errors.New("the supervisor runs only as the first process of a sandbox or a container")
	}
	signal.Notify(make(chan os.Signal, 1), slices.Concat(asSignals(quitSignals), asSignals(crashSignals))...)
	s := &supervisor{Options: o, changed: make(chan struct{}, 1), finished: make(chan struct{}, 1), threads: map[int]*process{}}
	s.usage = usage{kernelKills: procs.OutOfMemoryKills(), disks: map[uint64]*disk{}}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // ptrace takes requests only from the thread that attached
		err := s.start()
		started <- err
		if err == nil {
			s.trace()
		}
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("starting the guest server: %w", err)
	}
	go s.poll()
	go s.watchStalls()
	for ticker := time.NewTicker(ReportInterval); ; {
		select {
		case <-ticker.C:
		case <-s.changed:
		case <-s.finished:
			s.report()
			return nil
		}
		s.report()
	}
}

func asSignals(list []unix.Signal) (signals []os.Signal) {
	for _, sig := range list {
		signals = append(signals, sig)
	}
	return signals
}

// start holds the guest server in a shell, which has one thread, until it is traced.
func (s *supervisor) start() error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(pair[1])
	script := fmt.Sprintf(`read -r %[1]s <&%[2]d && export %[1]s && exec "$@"`, tracingVariable, clientDescriptor)
	pid, err := syscall.ForkExec("/bin/sh", append([]string{"sh", "-c", script, "sh"}, s.Command...), &syscall.ProcAttr{
		// Go preempts with signals, and each would stop the server for the tracer.
		Env:   []string{"GODEBUG=asyncpreemptoff=1"},
		Files: []uintptr{0, 1, 2, uintptr(pair[1])},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return err
	}
	s.server = &process{pid: pid, name: "the guest server", ids: []int{pid}, session: true}
	s.threads[pid] = s.server
	s.tracing = seize(pid) == nil
	client := os.NewFile(uintptr(pair[0]), "guest server")
	if _, err := fmt.Fprintln(client, s.tracing); err != nil {
		return err
	}
	go s.answer(client)
	return nil
}

// answer serves the guest server's requests until it ends.
func (s *supervisor) answer(client *os.File) {
	for requests := json.NewDecoder(client); ; {
		var r request
		if requests.Decode(&r) != nil {
			return
		}
		if r.Phase == "" {
			s.catchUp()
		} else {
			s.setPhase(r.Phase)
		}
		_, _ = client.Write(append(s.encodeIncidents(), '\n')) // a failure ends the next read
	}
}

func (s *supervisor) setPhase(phase Phase) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase == Harness && phase != Harness {
		s.turnBegan = time.Now()
	}
	s.phase = phase
	s.acted = s.acted || phase == Acting
}

func (s *supervisor) encodeIncidents() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, _ := json.Marshal(s.incidents) // they are plain values
	return data
}

// report starts a new line, since the session's programs write to the same stream.
func (s *supervisor) report() {
	fmt.Fprintf(os.Stderr, "\n%s%s\n", ReportPrefix, s.encodeIncidents())
}

func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// record adds an incident, unless there is one like it, and returns the one in the list.
func (s *supervisor) record(incident machine.Incident) *machine.Incident {
	defer notify(s.changed)
	for _, old := range s.incidents {
		if old.Program == incident.Program && old.What == incident.What && old.Cause == incident.Cause {
			old.Fatal = old.Fatal || incident.Fatal
			return old
		}
	}
	incident.At = time.Now()
	if len(s.incidents) < maxIncidents || incident.Fatal && !s.hasIncident(isFatal) || isByRig(&incident) && !s.hasIncident(isByRig) {
		s.incidents = append(s.incidents, &incident)
	}
	return &incident
}

func (s *supervisor) hasIncident(is func(*machine.Incident) bool) bool {
	return slices.ContainsFunc(s.incidents, is)
}

func isFatal(i *machine.Incident) bool   { return i.Fatal }
func isByRig(i *machine.Incident) bool   { return i.Cause == machine.ByRig }
func isByAgent(i *machine.Incident) bool { return i.Cause == machine.ByAgent }

// serverEnded finishes the run, with an incident that says why unless the host hung up.
func (s *supervisor) serverEnded(status unix.WaitStatus) {
	if status.Exited() && status.ExitStatus() == 0 {
		notify(s.finished)
		return
	}
	time.AfterFunc(lastWait, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer notify(s.finished)
		if s.hasIncident(isFatal) {
			return
		}
		incident := machine.Incident{Program: s.server.name, What: Describe(status), Cause: machine.ByRig, Fatal: true}
		if time.Since(s.sessionExit.At) < 5*time.Second {
			incident = s.sessionExit
		}
		s.record(incident)
	})
}
