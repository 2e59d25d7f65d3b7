package episode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bench/agent"
	"bench/osworld/machine"
)

// monitorLimit is how long a machine may take to say what has happened in it.
const monitorLimit = 30 * time.Second

// checkMonitor adds to the episode's incidents.
func (e *Episode) checkMonitor(ctx context.Context) error {
	if e.machine == nil || e.machine.Abilities().Monitor == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, monitorLimit)
	defer cancel()
	found, err := recoverPanic(func() ([]machine.Incident, error) { return e.machine.Abilities().Monitor.Incidents(ctx) })
	for _, incident := range found {
		known := func(other machine.Incident) bool {
			return other.Program == incident.Program && other.What == incident.What
		}
		if i := slices.IndexFunc(e.incidents, known); i < 0 {
			e.incidents = append(e.incidents, incident)
			fmt.Fprintf(e.log, "%s (cause: %s)\n", e.describe(incident), incident.Cause)
		} else if incident.Cause == machine.ByRig || incident.Fatal {
			e.incidents[i] = incident
		}
	}
	if err != nil {
		return fmt.Errorf("asking the machine whether a program has crashed: %w", err)
	}
	return nil
}

// describe says what died, and when.
func (e *Episode) describe(incident machine.Incident) string {
	return fmt.Sprintf("%s %s, %.1f s into the episode", incident.Program, incident.What, max(0, incident.At.Sub(e.row.Started).Seconds()))
}

// summary describes the first few incidents that keep accepts, or returns "".
func (e *Episode) summary(keep func(machine.Incident) bool) string {
	const most = 3
	var found []string
	for _, incident := range e.incidents {
		if keep(incident) {
			found = append(found, e.describe(incident))
		}
	}
	if len(found) > most {
		found = append(found[:most], fmt.Sprintf("and %d more", len(found)-most))
	}
	return strings.Join(found, "; ")
}

func causedBy(cause machine.Cause) func(machine.Incident) bool {
	return func(incident machine.Incident) bool { return incident.Cause == cause }
}

// weighIncidents returns an error if the rig may have cost the agent its score.
// Otherwise it puts what happened on the row, as warnings.
func (e *Episode) weighIncidents(score float64, reason string) error {
	if byRig := e.summary(causedBy(machine.ByRig)); byRig != "" && score < 1 {
		return notTheAgents(byRig, score, reason)
	} else if byRig != "" {
		e.warn(byRig)
	}
	if byAgent := e.summary(causedBy(machine.ByAgent)); byAgent != "" {
		e.warn("by the agent's doing, " + byAgent)
	}
	if unknown := e.summary(causedBy(machine.Ambiguous)); unknown != "" {
		e.warn(unknown + "; the agent may or may not have caused that")
	}
	return nil
}

func notTheAgents(fault string, score float64, reason string) error {
	return &crashError{fmt.Sprintf("%s, so the score of %g is not the agent's (%s)", fault, score, reason)}
}

// leftUnusable starts the reason for a 0 that rests on no evidence.
const leftUnusable = "the agent left the machine unusable: "

// A crashError is a failure of the rig that names its incidents already.
type crashError struct{ text string }

func (c *crashError) Error() string { return c.text }

// Explain takes an error that ended the episode, and adds what the machine knows of
// its cause. It returns nil, and the score is 0, if the agent broke the machine itself.
func (e *Episode) Explain(ctx context.Context, err error) error {
	_, explained := errors.AsType[*crashError](err)
	_, halted := errors.AsType[*agent.Halt](err)
	if err == nil || ctx.Err() != nil || explained || halted || isServiceError(err) || errors.Is(err, agent.ErrCostLimit) {
		return err
	}
	if monitorErr := e.checkMonitor(ctx); monitorErr != nil {
		fmt.Fprintln(e.log, monitorErr)
	}
	fatal := func(cause machine.Cause) string {
		return e.summary(func(incident machine.Incident) bool { return incident.Fatal && incident.Cause == cause })
	}
	broke := fatal(machine.ByAgent)
	if _, unread := errors.AsType[getterError](err); unread && broke == "" && e.summary(causedBy(machine.ByRig)) == "" {
		// The getter may have needed the program that the agent ended.
		if broke = e.summary(causedBy(machine.ByAgent)); broke != "" {
			e.warn(fmt.Sprintf("a getter failed after the agent ended a program, which is scored as the agent's doing: %v", err))
		}
	}
	if broke != "" && fatal(machine.ByRig) == "" && e.turnEnded && !e.AdHoc {
		e.row.Score, e.row.Reason = new(0.0), leftUnusable+broke
		if e.row.Outcome == "" {
			e.row.Outcome = string(agent.Crashed)
		}
		return nil
	}
	if all := e.summary(func(machine.Incident) bool { return true }); all != "" {
		return fmt.Errorf("%s; %w", all, err)
	}
	return err
}
