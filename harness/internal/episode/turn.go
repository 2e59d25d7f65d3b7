package episode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/harness/internal/redact"
)

// Goal returns what the agent is told. Only the task's own secrets are masked in it.
func (e *Episode) Goal() agent.Goal {
	b := e.Task.Bench
	return agent.Goal{
		Text: redact.Secrets(b.Secrets).Text(e.Task.Instruction), Facts: b.Facts,
		Secrets: slices.Sorted(maps.Keys(b.Secrets)), MaxSteps: e.MaxSteps,
	}
}

// Desktop returns the agent's Desktop.
func (e *Episode) Desktop() agent.Desktop { return recorder{e.journal} }

// Journal returns the agent's Journal.
func (e *Episode) Journal() agent.Journal { return e.journal }

// agentGrace is how long an agent may take to return once its time is up.
const agentGrace = 5 * time.Second

// RunAgent runs a new agent under the time limit, and returns what to give EndTurn.
func (e *Episode) RunAgent(ctx context.Context, newAgent func() agent.Agent) (agent.Outcome, error) {
	timeUp := &agent.Halt{Stop: agent.TimeLimit, Reason: fmt.Sprintf("the agent had %v", e.Timeout)}
	ctx = clock.WithNotifier(ctx, func(text string) { e.OnDelay(e.Secrets.Text(text)) })
	turn, cancel := clock.WithLimit(ctx, e.Timeout, timeUp, e.log)
	defer cancel()
	type result struct {
		outcome agent.Outcome
		err     error
	}
	done := make(chan result, 1)
	go func() {
		outcome, err := recoverPanic(func() (agent.Outcome, error) { return newAgent().Run(turn, e.Goal(), e.Desktop(), e.journal) })
		done <- result{outcome, err}
	}()
	var r result
	select {
	case r = <-done:
	case <-turn.Done():
		select {
		case r = <-done:
		case <-time.After(agentGrace): // the agent is left behind, and its journal shuts it out
			r.err = turn.Err()
		}
	}
	// Time that ran out while a service was failing is not the agent's doing.
	if r.err != nil && turn.Err() != nil && !isServiceError(r.err) {
		r.err = context.Cause(turn)
	}
	return r.outcome, r.err
}

func isServiceError(err error) bool {
	_, is := errors.AsType[*agent.ServiceError](err)
	return is
}

// EndTurn shuts the agent out, and records how it ended. Whatever the agent did
// wrong is an outcome, and not an error.
func (e *Episode) EndTurn(ctx context.Context, outcome agent.Outcome, agentErr error) error {
	// What ended the episode counts, whatever the agent made of it.
	ended := e.journal.end(&e.row)
	if !e.turnEnded {
		e.addTime("agent", e.turnStarted)
		e.turnEnded = true
	}
	err := cmp.Or(ctx.Err(), ended, agentErr)
	halt, halted := errors.AsType[*agent.Halt](err)
	switch {
	case halted && halt.Stop == agent.Aborted && e.Offer.Own:
		e.row.Outcome, e.row.OutcomeDetail = string(halt.Stop), halt.Reason
		return e.failedIn("agent", err) // no score is the agent's, and nothing more may run
	case halted:
		outcome.Stop, outcome.Detail = halt.Stop, halt.Reason
	case ctx.Err() != nil || ended != nil || isServiceError(err) || errors.Is(err, agent.ErrCostLimit):
		return e.failedIn("agent", err)
	case err != nil:
		fmt.Fprintln(e.log, "the agent crashed:", err)
		outcome = agent.Outcome{Stop: agent.Crashed, Detail: err.Error()}
	}
	if outcome.Stop == agent.TimeLimit {
		e.checkSlowness()
	}
	e.row.Outcome, e.row.OutcomeDetail, e.row.Answer = string(cmp.Or(outcome.Stop, agent.Done)), outcome.Detail, outcome.Answer
	return nil
}
