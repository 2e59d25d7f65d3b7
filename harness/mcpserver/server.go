// Package mcpserver lets an agent that speaks the Model Context Protocol play episodes.
//
// It is not a public package.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bench/agent"
	"bench/agent/loop"
	"bench/harness"
	"bench/harness/session"
	"bench/results"
	"bench/tasks"
)

// Config sets up a server.
type Config struct {
	// Options.Tasks are those that a reset takes in turn when it names none. It needs at least one.
	Options harness.Options
	Library *tasks.Library
	// NewOut, if set, makes the run folder where Options.Out is empty.
	NewOut func() (string, error)
	// NewLoop returns the settings of the loop behind the tool do.
	NewLoop func() loop.Config
}

// leaveLimit is how long a call may go on after its client has gone.
const leaveLimit = 2 * time.Second

var errGone = errors.New("the client went away before the episode was done")

// A server does the work of all calls on one goroutine, in the order of their arrival.
type server struct {
	Config
	// life ends whatever is being done; client ends when the client has gone.
	life, client context.Context
	calls        chan *call

	mu     sync.Mutex
	paused *call // waiting for the answer to an approval

	// The rest is the working goroutine's. Clients start their servers whether or not they will
	// use them, so host and session are nil until the first call.
	host    *session.Host
	session *session.Session
	working *call
	// instruction is the task's, until the client has been told it.
	instruction string
	row         *results.Row // of the last episode that ended
}

// Serve answers one client until it goes away, or ctx ends. Bad options are a
// [*harness.UsageError], before anything is read.
func Serve(ctx context.Context, transport mcp.Transport, c Config) error {
	if err := checkOptions(ctx, c.Options); err != nil {
		return err
	}
	life, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	client, gone := context.WithCancel(life)
	defer gone()
	s := &server{Config: c, life: life, client: client, calls: make(chan *call)}
	idle, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- s.work(idle) }()

	protocol := mcp.NewServer(&mcp.Implementation{Name: "bench", Version: harness.Version()}, &mcp.ServerOptions{Instructions: instructions})
	s.addTools(protocol)
	err := protocol.Run(ctx, transport)
	gone()
	select {
	case <-idle:
	case <-time.After(leaveLimit):
		stop(errGone)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, <-ended)
}

func checkOptions(ctx context.Context, o harness.Options) error {
	o.Out, o.Progress = "", nil
	env, err := harness.NewEnv(ctx, o)
	if err != nil {
		return err
	}
	return env.Close()
}

// work closes idle once the client has gone and no call is under way.
func (s *server) work(idle chan<- struct{}) error {
	for {
		var timeUp <-chan struct{}
		if s.session != nil {
			timeUp = s.session.TimeUp()
		}
		select {
		case s.working = <-s.calls:
			s.working.done <- s.mask(s.working.run(s.working.ctx))
		case <-timeUp:
			s.session.Expire()
		case <-s.client.Done():
			close(idle)
			return s.close()
		}
	}
}

func (s *server) close() error {
	if s.session == nil {
		return nil
	}
	if s.life.Err() == nil {
		s.scoreAbandoned("the client went away without asking for the score")
	}
	return errors.Join(s.session.Close(errGone), s.host.Close())
}

// scoreAbandoned scores an episode that the agent has acted in and left. An error would earn
// it a retry.
func (s *server) scoreAbandoned(why string) {
	if s.underWay() && s.session.State().StepCount > 0 {
		_, _ = s.session.Finish(agent.Outcome{Stop: agent.Done, Detail: why}, why) // the row has any error
	}
}

func (s *server) underWay() bool { return s.session != nil && s.session.Screen() != nil }

// open prepares the provider and the run folder, once.
func (s *server) open() (err error) {
	if s.session != nil {
		return nil
	}
	if s.Options.Out == "" && s.NewOut != nil {
		if s.Options.Out, err = s.NewOut(); err != nil {
			return fmt.Errorf("making the run folder: %w; give bench mcp another with --out", err)
		}
	}
	o := s.Options
	o.Approve = s.approve
	o.OnEvent = func(event harness.Event) {
		if ended, ok := event.(harness.EpisodeEnded); ok {
			s.row = ended.Row
		}
		if s.Options.OnEvent != nil {
			s.Options.OnEvent(event)
		}
	}
	o.SpareMemory = "0" // few clients ask for a second machine
	if s.host, err = session.Open(s.life, o, s.Library); err != nil {
		return err
	}
	s.session = s.host.NewSession(s.life)
	return nil
}
