// Package stdio plays an agent that is another program, over JSON Lines on its
// standard input and output. docs/other-agents.md states the protocol.
package stdio

import (
	"cmp"
	"context"
	_ "embed" // the shim
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"bench/agent"
	"bench/agent/foreign/internal/drive"
)

//go:embed shim.py
var shim string

// Python returns the command that runs a class written for OSWorld, which is in a
// module or a file.
func Python(interpreter, source, class string) []string {
	return []string{interpreter, "-u", "-c", shim, source, class}
}

// An Agent is a command, which is started afresh for each episode.
type Agent struct {
	Argv []string
	Args map[string]string
	// ActionSpace and ObservationType are empty where the agent is to choose.
	ActionSpace, ObservationType string
}

func (a *Agent) greet(ctx context.Context, c *conn, maxSteps int) (reply, error) {
	return c.ask(ctx, hello{version, "hello", a.Args, maxSteps, a.ActionSpace, a.ObservationType}, "ready")
}

// Probe starts the agent and ends it again, to find what would fail every episode.
// An agent that is still starting when its time is up gets the benefit of the doubt.
func (a *Agent) Probe(ctx context.Context, maxSteps int, limit time.Duration) error {
	c, err := dial(a.Argv, io.Discard)
	if err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_, err = a.greet(brief, c, maxSteps)
	c.close(brief)
	if err == nil || errors.Is(err, context.DeadlineExceeded) {
		return ctx.Err()
	}
	if printed := c.prints.end(); !strings.HasSuffix(err.Error(), printed) {
		return fmt.Errorf("%w\n%s", err, printed)
	}
	return err
}

// Run implements [agent.Agent].
func (a *Agent) Run(ctx context.Context, goal agent.Goal, d agent.Desktop, j agent.Journal) (agent.Outcome, error) {
	c, err := dial(a.Argv, j.Log())
	if err != nil {
		return agent.Outcome{}, &agent.ServiceError{Service: "this host", Err: err}
	}
	defer c.close(ctx)
	ready, err := a.greet(ctx, c, goal.MaxSteps)
	if err != nil {
		return agent.Outcome{}, err
	}
	e := &episode{conn: c, goal: goal, journal: j, executor: drive.Executor{Desktop: d}, senses: agent.Pixels}
	if cmp.Or(a.ObservationType, ready.ObservationType) != "screenshot" {
		e.senses |= agent.XML | agent.Tree
	}
	if ready.Terminal {
		e.senses |= agent.Terminal
	}
	for {
		if outcome, err := e.step(ctx); err != nil || outcome.Stop != "" {
			return outcome, err
		}
	}
}

type episode struct {
	conn     *conn
	goal     agent.Goal
	journal  agent.Journal
	executor drive.Executor
	senses   agent.Senses

	steps   int
	screen  *agent.Screen
	refused []string // since the last observation
}

// step is one prediction, however many actions it has.
func (e *episode) step(ctx context.Context) (agent.Outcome, error) {
	if err := e.journal.Begin(); err != nil {
		return agent.Outcome{}, err
	}
	e.steps++
	var said []string
	var thinking time.Duration
	for {
		seen, err := e.observe(ctx)
		if err != nil {
			return agent.Outcome{}, err
		}
		asked := time.Now()
		r, err := e.conn.ask(ctx, seen, "actions")
		if err != nil {
			return agent.Outcome{}, err
		}
		thinking += time.Since(asked)
		for _, action := range r.Actions {
			said = append(said, plain(action))
		}
		e.journal.Note(agent.Note{Summary: drive.Summary(said), Thought: plain(r.Response)})
		// A prediction that states no usage is a call all the same, of unknown cost.
		if !r.More || r.Usage != (usage{}) {
			call := agent.Call{Purpose: "predict", Model: r.Usage.Model, Usage: r.Usage.counts(), Latency: thinking}
			if err := e.journal.Call(call); err != nil {
				return agent.Outcome{}, err
			}
			thinking = 0
		}
		if stop, err := e.act(ctx, r.Actions); err != nil || stop != "" || !r.More {
			return agent.Outcome{Stop: stop}, err
		}
	}
}

func (e *episode) observe(ctx context.Context) (o observation, err error) {
	if e.screen, err = e.executor.Desktop.Observe(ctx, e.senses); err != nil {
		return o, err
	}
	s := e.screen
	o = observation{
		Bench: version, Type: "observation", Instruction: drive.Instruction(e.goal), Step: e.steps, MaxSteps: e.goal.MaxSteps,
		Size: [2]int{s.Size.X, s.Size.Y}, Refused: e.refused, Notices: s.Notices,
	}
	e.refused = nil
	if e.senses&agent.XML != 0 {
		o.Tree = new(treeOf(s))
	}
	if e.senses&agent.Terminal != 0 {
		o.Terminal = &s.Terminal
	}
	o.Screenshot, err = drive.Screenshot(s, s.Size)
	return o, err
}

// act carries out the actions up to a DONE or a FAIL. As in OSWorld, one that goes
// wrong does not hold up the next.
func (e *episode) act(ctx context.Context, actions []json.RawMessage) (agent.Stop, error) {
	for _, raw := range actions {
		m, err := e.decode(raw)
		switch {
		case m.stop != "":
			return m.stop, nil
		case err != nil: // the Desktop never hears of it, so the steps would not show it
			e.journal.Warn("an action was " + err.Error())
		default:
			if err = e.executor.Do(ctx, m.actions...); err != nil && !errors.Is(err, agent.ErrRefused) {
				return "", err
			}
			// The guest may lack what the code needs, and a low score must not hide that.
			if err != nil && m.actions[0].Kind == agent.Code {
				e.journal.Warn("an action was " + err.Error())
			}
		}
		if err != nil {
			fmt.Fprintf(e.conn.prints, "%s: %v\n", drive.Summary([]string{plain(raw)}), err)
			e.refused = append(e.refused, err.Error())
		}
	}
	return "", nil
}
