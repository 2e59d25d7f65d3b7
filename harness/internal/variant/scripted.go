package variant

import (
	"context"

	"bench/agent"
	"bench/agent/classify/solution"
	"bench/tasks"
)

// ForCheck returns the reference solution, noop and the near miss.
func ForCheck(c *Config) []*Variant { return []*Variant{referenceSolution(c), noop(), nearMiss(c)} }

// Func makes an agent of a function.
type Func func(context.Context, agent.Goal, agent.Desktop, agent.Journal) (agent.Outcome, error)

// Run implements [agent.Agent].
func (f Func) Run(ctx context.Context, goal agent.Goal, d agent.Desktop, j agent.Journal) (agent.Outcome, error) {
	return f(ctx, goal, d, j)
}

// noop does nothing, which shows what the starting state scores.
func noop() *Variant {
	v := Caller("noop", true)
	v.newAgent = func(*tasks.Task, int, int64) agent.Agent {
		return Func(func(context.Context, agent.Goal, agent.Desktop, agent.Journal) (agent.Outcome, error) {
			return agent.Outcome{Stop: agent.Done}, nil
		})
	}
	return v
}

func referenceSolution(c *Config) *Variant {
	v := scripted(c, "solution", func(t *tasks.Task) []tasks.Move { return t.Bench.Solution },
		"has no reference solution: give it a --classifier or an --agent")
	v.MustPass = true
	return v
}

func nearMiss(c *Config) *Variant {
	return scripted(c, "near-miss", func(t *tasks.Task) []tasks.Move { return t.Bench.NearMiss }, "has no near miss")
}

// scripted feeds a list of moves of each task through the loop. A task with no moves
// is skipped, for the reason given.
func scripted(c *Config, name string, moves func(*tasks.Task) []tasks.Move, reason string) *Variant {
	v := c.loopVariant(name)
	v.Scripted = true
	v.Cannot = func(t *tasks.Task) string {
		if len(moves(t)) == 0 {
			return reason
		}
		return ""
	}
	v.newAgent = func(t *tasks.Task, _ int, _ int64) agent.Agent {
		return Func(func(ctx context.Context, goal agent.Goal, d agent.Desktop, j agent.Journal) (agent.Outcome, error) {
			script := solution.New(moves(t))
			outcome, err := c.newLoop(script, script).Run(ctx, goal, d, j)
			return scriptOutcome(outcome, err, script.Err(), j)
		})
	}
	return v
}

// scriptOutcome reports a script that could not be followed, even if the task passes
// all the same.
func scriptOutcome(outcome agent.Outcome, err, scriptErr error, j agent.Journal) (agent.Outcome, error) {
	if err != nil || scriptErr == nil {
		return outcome, err
	}
	j.Warn("the script could not be followed to its end")
	return agent.Outcome{Stop: agent.NothingHelps, Detail: scriptErr.Error()}, nil
}
