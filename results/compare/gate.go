package compare

import (
	"fmt"
	"slices"

	"bench/results/internal/stats"
	"bench/results/table"
	"bench/results/tally"
)

// A Verdict is the gate's answer.
type Verdict string

// The verdicts, in the order in which they are tried.
const (
	Regressed    Verdict = "regressed"
	Incomplete   Verdict = "incomplete"
	OK           Verdict = "ok"
	Inconclusive Verdict = "inconclusive"
)

// DefaultMargin is the drop in score that [OK] rules out, unless told otherwise.
const DefaultMargin = 0.05

const (
	// level is the permutation test's significance level. It is under 5% to leave room for the false
	// alarms of the rule about one task.
	level = 0.04
	// collapseAttempts is the fewest attempts, on each side, to which that rule applies.
	collapseAttempts = 5
)

// Rules are the gate's settings.
type Rules struct {
	// Margin is the drop in score, from 0 to 1, that [OK] rules out.
	Margin float64
	// Strict makes [Inconclusive] fail.
	Strict bool
}

// A Gate is a verdict with its evidence.
type Gate struct {
	Verdict Verdict `json:"verdict"`
	// Failed says whether the verdict should stop a change.
	Failed     bool           `json:"failed"`
	Reason     string         `json:"reason"`
	Difference float64        `json:"difference"`
	Interval   stats.Interval `json:"interval"`
	// P is the one-sided p-value for a drop.
	P      float64 `json:"p"`
	Margin float64 `json:"margin"`
	// RepeatsNeeded is the --repeat that would settle the verdict Inconclusive.
	RepeatsNeeded int `json:"repeats_needed,omitempty"`
	// RegressedTasks are those that the verdict Regressed rests on.
	RegressedTasks []string `json:"regressed_tasks"`
	// MissingTasks are the base's tasks that the new run did not finish, whatever the verdict.
	MissingTasks []string `json:"missing_tasks"`
	Changes      []Change `json:"changes"`

	of *Comparison
}

// Gate gives the verdict on the new run. It refuses runs from different providers.
func (c *Comparison) Gate(rules Rules) (*Gate, error) {
	if c.mixesProviders() {
		return nil, fmt.Errorf("the runs are from different providers, %s and %s, so a difference may come from the machine; run again with --provider %[1]s, or record a new base",
			c.Base.provider, c.New.provider)
	}
	g := &Gate{
		Difference: c.Difference, Interval: c.Interval, P: c.worse, Margin: rules.Margin, Changes: c.Changes, of: c,
		MissingTasks: c.names(func(t Task) bool { return c.missing(t) != "" }),
	}
	dropped := c.worse <= level
	g.RegressedTasks = c.names(func(t Task) bool { return lostLocally(t) || collapsed(t) || dropped && t.lost() })
	margin := tally.Figure(new(100*rules.Margin), " points")
	switch regression := c.regression(); {
	case regression != "":
		g.Verdict, g.Reason = Regressed, regression
	case len(g.MissingTasks) > 0:
		g.Verdict, g.Reason = Incomplete, fmt.Sprintf("%s missing, errored or newly skipped: %s. The same bench run command, with the same --out, retries errors.",
			tally.Count(len(g.MissingTasks), "task of the base is", "tasks of the base are"), tally.FirstFew(g.MissingTasks))
	case len(c.pairs) == 0:
		g.Verdict, g.Reason = Inconclusive, "No task has a score in both runs."
	case c.fixed():
		g.Verdict, g.Reason = OK, "No task was lost in the local tier."
	case c.Interval[0] >= -rules.Margin:
		g.Verdict, g.Reason = OK, fmt.Sprintf("A drop of more than %s is ruled out.", margin)
	case c.fell():
		g.Verdict, g.Reason, g.RepeatsNeeded = Inconclusive, c.advice(rules.Margin), c.repeats(rules.Margin)
	default:
		g.Verdict, g.RepeatsNeeded = Inconclusive, c.repeats(rules.Margin)
		g.Reason = fmt.Sprintf("No drop was seen, but one of more than %s is not ruled out. %s", margin, c.advice(rules.Margin))
	}
	g.Failed = g.Verdict == Regressed || g.Verdict == Incomplete || g.Verdict == Inconclusive && rules.Strict
	return g, nil
}

// regression says why the new run is [Regressed], or "" if it is not.
func (c *Comparison) regression() string {
	local, fallen := c.names(lostLocally), c.names(collapsed)
	switch {
	case len(local) > 0:
		return fmt.Sprintf("%s lost in the local tier: %s.", tally.Count(len(local), "task was", "tasks were"), tally.FirstFew(local))
	case c.worse <= level:
		return fmt.Sprintf("The score fell by %.1f points, more than chance explains (one-sided %s).", -100*c.Difference, pValue(c.worse))
	case len(fallen) > 0:
		return fmt.Sprintf("%s from all passes to none: %s.", tally.Count(len(fallen), "task went", "tasks went"), tally.FirstFew(fallen))
	}
	return ""
}

func lostLocally(t Task) bool { return t.lost() && t.pair().Fixed }

func collapsed(t Task) bool {
	return t.paired() && min(len(t.Base.Scores), len(t.New.Scores)) >= collapseAttempts &&
		t.Base.Passes == len(t.Base.Scores) && t.New.Passes == 0
}

// missing says why a task of the base is incomplete in the new run, or "". One error
// is enough: an agent that breaks the rig when it fails would otherwise score well.
func (c *Comparison) missing(t Task) string {
	planned := c.New.run.Settings.Repeat
	switch {
	case t.Base == nil:
		return ""
	case t.New == nil:
		return "not run"
	case t.New.Errors > 0:
		return withReason(tally.Share(t.New.Errors, t.New.Attempts())+" attempts ended in error", t.New)
	case t.Base.Skips == t.Base.Attempts():
		return ""
	case t.New.Skips > 0 && (t.Base.Skips == 0 || len(t.New.Scores) == 0):
		return withReason("newly skipped", t.New)
	case t.New.Attempts() < planned:
		return fmt.Sprintf("only %s attempts ran", tally.Share(t.New.Attempts(), planned))
	}
	return ""
}

// Page gives the verdict, and then the comparison behind it.
func (g *Gate) Page() table.Page {
	missing := table.Table{Title: "Tasks of the base that the new run did not finish", Header: []string{"task", "why"}}
	for _, t := range g.of.Tasks {
		if why := g.of.missing(t); why != "" {
			missing.Add(t.Name, why)
		}
	}
	return table.Page{
		Lines:  append([]string{fmt.Sprintf("Verdict: %s. %s", g.Verdict, g.Reason)}, g.of.figures()...),
		Tables: slices.Insert(g.of.tables(), 1, missing),
	}
}
