package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"bench/agent"
	"bench/harness/internal/episode"
	"bench/harness/internal/runfolder"
	"bench/results"
	"bench/tasks"
)

// An Env gives one fresh machine after another: [Env.Reset] starts an episode,
// [Env.Desktop] drives it, and [Env.Score] judges it. No method may be called at the
// same time as Reset or Close, and neither Row nor Score at the same time as Score.
type Env struct {
	plan    *plan
	current *episode.Episode // nil when no machine is up
	// dir holds the folders of the episodes that Reset starts.
	dir string
	// release frees what the Env alone holds. It is nil for the Envs of a run.
	release func() error
	// pool is the one that gave the Env, or nil.
	pool *Pool
	// lastStage is that of the latest task, and lastSpare what was started in case it comes again.
	lastStage *episode.Stage
	lastSpare *episode.Spare
	// scoreErr is the error of the current episode's latest Score, or errNotScored.
	scoreErr error
}

var (
	errNoEpisode = errors.New("no episode is under way; call Reset first")
	errNotScored = errors.New("the episode was ended before it was scored")
)

// NewEnv checks the options and prepares their provider. It starts no machine.
// o.Tasks, if given, guide the choice of the provider and the tier. The agent is the
// caller, and o.Agent only its name on the rows. Episodes leave their folders in
// o.Out, if that is set.
func NewEnv(ctx context.Context, o Options) (*Env, error) {
	o.Agent = cmp.Or(o.Agent, "custom")
	return openEnv(ctx, o, mode{driven: true})
}

func openEnv(ctx context.Context, o Options, m mode) (*Env, error) {
	p, err := newPlan(ctx, o, m)
	if err != nil {
		return nil, err
	}
	e := &Env{plan: p, dir: o.Out, release: p.close}
	if e.dir == "" {
		if e.dir, err = os.MkdirTemp("", "bench-env-"); err != nil {
			return nil, errors.Join(err, p.close())
		}
		e.release = func() error { return errors.Join(p.close(), os.RemoveAll(e.dir)) }
	}
	return e, nil
}

// Options returns the options in force, with their defaults. A closed Env has none.
func (e *Env) Options() Options {
	if e.plan == nil {
		return Options{}
	}
	return e.plan.Options
}

// Reset ends the last episode, if any, and sets t up on a fresh machine. It returns
// what the agent is to be told. With no task, the machine shows an empty browser and
// cannot be scored. The error is a [*UsageError] for a bad task, a [*SkipError] for
// one that cannot run here, and else a failure of the rig.
func (e *Env) Reset(ctx context.Context, t *tasks.Task) (agent.Goal, error) {
	if e.plan == nil {
		return agent.Goal{}, errors.New("the Env is closed")
	}
	if err := e.End(nil); err != nil {
		return agent.Goal{}, err
	}
	if t == nil {
		t = blankTask(e.plan.Provider == "macos")
	}
	if err := e.plan.admit(t); err != nil {
		return agent.Goal{}, &UsageError{err}
	}
	v := e.plan.variants[0]
	j := e.plan.job(t, v)
	j.root, j.Try, j.Label = e.dir, 1, e.plan.Label
	j.Run = runName(e.plan.started, cmp.Or(j.Label, v.Name))
	if e.pool != nil {
		e.pool.place(&j)
		e.useSpares(&j)
	} else {
		for j.Attempt = 1; runfolder.Exists(j.dir()); {
			j.Attempt++
		}
	}
	e.scoreErr = errNotScored
	if err := e.reset(ctx, j); err != nil {
		err = e.current.Explain(ctx, err)
		return agent.Goal{}, errors.Join(err, e.End(cmp.Or(context.Cause(ctx), err)))
	}
	return e.current.Goal(), nil
}

// reset makes j the current episode, also where it fails.
func (e *Env) reset(ctx context.Context, j job) error {
	e.current = episode.New(e.plan.episodeConfig(j))
	if j.cannot != nil {
		return j.cannot
	}
	e.plan.OnEvent(EpisodeStarted{j.Episode})
	machines, err := e.plan.open(ctx)
	if err != nil {
		return err
	}
	if err := e.current.Start(ctx, machines, j.spare); err != nil {
		return err
	}
	if j.started != nil {
		j.started()
	}
	return nil
}

// Desktop returns the current episode's Desktop, or nil if there is none. It is
// recorded, and under the safety policy. It stops working once the episode is scored.
func (e *Env) Desktop() agent.Desktop {
	if e.current == nil {
		return nil
	}
	return e.current.Desktop()
}

// Journal returns the current episode's Journal, or nil if there is none. Steps are
// counted, and limited, by the calls of its Begin.
func (e *Env) Journal() agent.Journal {
	if e.current == nil {
		return nil
	}
	return e.current.Journal()
}

// Score ends the agent's turn with the given outcome, and judges the machine. It
// runs the task's postconfig, which may close applications. The machine stays up,
// and may be scored again. An error is a failure of the rig: the row then has the
// status error, and no score.
func (e *Env) Score(ctx context.Context, outcome agent.Outcome) (results.Row, error) {
	if e.current == nil {
		return results.Row{}, errNoEpisode
	}
	e.scoreErr = e.score(ctx, outcome, nil)
	return e.current.Row(e.scoreErr), e.scoreErr
}

// End ends the current episode, if any, and its machine. If the Env is a [Pool]'s, the
// episode's row is then on disk: an error with cause as its reason, or for a nil cause,
// the row of the latest Score. The error is a failure to write the episode's record.
func (e *Env) End(cause error) error {
	if e.current == nil {
		return nil
	}
	row, err := e.end(cmp.Or(cause, e.scoreErr))
	if e.pool != nil {
		err = errors.Join(err, e.pool.record(row))
	}
	return err
}

// score takes what an agent's Run returned.
func (e *Env) score(ctx context.Context, outcome agent.Outcome, agentErr error) error {
	err := e.current.EndTurn(ctx, outcome, agentErr)
	if err == nil {
		err = e.current.Score(ctx)
	}
	return e.current.Explain(ctx, err)
}

// play is a whole episode of one of the plan's agents. Its error is the one that
// made the row's status error.
func (e *Env) play(ctx context.Context, j job) (results.Row, error) {
	err := e.reset(ctx, j)
	if err == nil {
		outcome, agentErr := e.current.RunAgent(ctx, func() agent.Agent {
			return j.variant.New(j.task, j.Attempt, e.plan.Seed)
		})
		err = e.score(ctx, outcome, agentErr)
	} else {
		err = e.current.Explain(ctx, err)
	}
	row, closeErr := e.end(err)
	if _, skipped := errors.AsType[*SkipError](err); skipped {
		return row, nil
	}
	return row, errors.Join(err, closeErr)
}

// end closes the current episode, to which cause happened, and returns its last row.
// The error is a failure to write its record.
func (e *Env) end(cause error) (results.Row, error) {
	ended := e.current
	if ended == nil {
		return results.Row{}, nil
	}
	e.current = nil
	if skip, ok := errors.AsType[*SkipError](cause); ok {
		return ended.Skipped(skip.Reason), nil
	}
	err := ended.Close()
	if temporary := e.release != nil && e.plan.Out == ""; temporary {
		// Nobody reads these files. The empty folder keeps its attempt's number taken.
		_ = os.RemoveAll(ended.Dir)
		_ = os.Mkdir(ended.Dir, 0o755)
	}
	return ended.Row(errors.Join(cause, err)), err
}

// Row returns the current episode's row as it stands: its provider, tier, provenance
// and warnings. Until it is scored its status is skip.
func (e *Env) Row() results.Row {
	if e.current == nil {
		return results.Row{}
	}
	return e.current.Row(nil)
}

// Dial connects to a TCP port inside the machine, such as its guest server's (5000)
// or DevTools (9222). What is done that way is neither recorded nor guarded.
func (e *Env) Dial(ctx context.Context, port int) (net.Conn, error) {
	if e.current == nil {
		return nil, errNoEpisode
	}
	ports := e.current.Machine().Abilities().Ports
	if ports == nil {
		return nil, fmt.Errorf("provider %s cannot reach its machine's ports", e.plan.Provider)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return ports.Dial(ctx, port)
}

// ScreenPort returns the port for [Env.Dial] that shows the screen, if
// [Options.Watch] is set: 5900 for VNC, 8006 for a web page, or 0 for none.
func (e *Env) ScreenPort() int {
	if e.current == nil {
		return 0
	}
	return e.current.Machine().Describe().WatchPort
}

// Close ends the machine, and all that the Env started. It may be called twice.
func (e *Env) Close() error {
	err := e.End(nil)
	if e.release != nil {
		err = errors.Join(err, e.release())
	}
	e.plan, e.release = nil, nil
	return err
}
