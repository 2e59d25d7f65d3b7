package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"bench/results/internal/stats"
	"bench/results/table"
	"bench/results/tally"
)

// Page says what the comparison shows, and then gives the tables behind it.
func (c *Comparison) Page() table.Page {
	return table.Page{Lines: append([]string{c.finding()}, c.figures()...), Tables: c.tables()}
}

// finding agrees with the gate, which looks only for drops and so needs less evidence of one.
func (c *Comparison) finding() string {
	base, next, conclusion, regression := c.Base.Name, c.New.Name, c.Conclusion(), c.regression()
	if regression != "" {
		regression = " The gate calls it regressed. " + regression
	}
	switch {
	case len(c.pairs) == 0:
		return fmt.Sprintf("Cannot tell: no task has a score in both %s and %s.", base, next)
	case conclusion == "worse":
		return fmt.Sprintf("Worse: %s scores %.1f points lower than %s.", next, -100*c.Difference, base)
	case conclusion == "better":
		return fmt.Sprintf("Better: %s scores %.1f points higher than %s.%s", next, 100*c.Difference, base, regression)
	case conclusion == "same":
		return fmt.Sprintf("Same: %s scores as %s does.%s", next, base, regression)
	case regression != "":
		return fmt.Sprintf("Cannot tell by the two-sided test whether %s is better or worse than %s.%s", next, base, regression)
	}
	return fmt.Sprintf("Cannot tell whether %s is better or worse than %s. %s", next, base, c.advice(DefaultMargin))
}

// resolution is the difference worth resolving: the one seen, unless that is within the margin.
func (c *Comparison) resolution(margin float64) float64 { return max(math.Abs(c.Difference), margin) }

// repeats is the --repeat that would settle the comparison, or 0 if none would.
func (c *Comparison) repeats(margin float64) int { return stats.Repeats(c.pairs, c.resolution(margin)) }

// fell reports whether the new run scored lower, by chance or not.
func (c *Comparison) fell() bool { return c.Difference < -noise }

// advice says what to do about a comparison that is not settled. The gate and compare share it.
func (c *Comparison) advice(margin float64) string {
	seen, aim := "", fmt.Sprintf("show a true difference of %.1f points", 100*c.resolution(margin))
	if c.fell() {
		seen = fmt.Sprintf("A drop of %.1f points was seen, and is not confirmed. ", -100*c.Difference)
		if -c.Difference >= margin {
			aim = "settle it"
		}
	}
	if n := c.repeats(margin); n > 0 {
		return fmt.Sprintf("%sAbout %d repeats a side (--repeat %d) would %s.", seen, n, n, aim)
	}
	return fmt.Sprintf("%sEven %d repeats a side would not %s.", seen, stats.MaxRepeats, aim)
}

func points(x float64) string { return fmt.Sprintf("%+.1f", 100*x) }

func pValue(p float64) string {
	if p < 0.001 {
		return "p < 0.001"
	}
	return fmt.Sprintf("p = %.3f", p)
}

func (c *Comparison) figures() []string {
	if len(c.pairs) == 0 {
		return nil
	}
	uncertainty := fmt.Sprintf("95%% interval %s to %s, two-sided %s", points(c.Interval[0]), points(c.Interval[1]), pValue(c.p()))
	if c.fixed() && c.Interval[0] == c.Interval[1] {
		uncertainty = "exact: the local tier leaves nothing to chance"
	}
	won, lost := len(c.names(Task.won)), len(c.names(Task.lost))
	lines := []string{fmt.Sprintf("Difference: %s points (%s) over %s: %d won, %d lost, %d level.",
		points(c.Difference), uncertainty, tally.Count(len(c.pairs), "paired task", "paired tasks"), won, lost, len(c.pairs)-won-lost)}
	if errors := c.Base.Paired.Errors + c.New.Paired.Errors; errors > 0 {
		lines = append(lines, fmt.Sprintf("%s of those tasks ended in error; the difference leaves errors out.", tally.Count(errors, "episode", "episodes")))
	}
	if c.mixesProviders() {
		lines = append(lines, fmt.Sprintf("The providers differ (%s, %s): the difference may come from the machine.", c.Base.provider, c.New.provider))
	}
	return lines
}

func (c *Comparison) mixesProviders() bool {
	return c.Base.provider != "" && c.New.provider != "" && c.Base.provider != c.New.provider
}

func (c *Comparison) tables() []table.Table {
	sides := table.Table{Title: "Over the paired tasks", Header: []string{"side", "run", "provider", "classifier", "commit", "score", "errors as 0", "passed", "errors", "steps", "time", "cost"}}
	if len(c.pairs) > 0 {
		for i, s := range []Side{c.Base, c.New} {
			t := s.Paired
			sides.Add([]string{"base", "new"}[i], s.Name, cmp.Or(s.provider, "-"), cmp.Or(s.classifiers(), "-"), cmp.Or(s.commits(), "-"),
				tally.Percent(t.Score), tally.Percent(t.Floor), tally.Share(t.Passes, t.Scored),
				tally.Share(t.Errors, t.Episodes), tally.Figure(t.Steps, ""), tally.Figure(t.Seconds, " s"), tally.Dollars(t.EpisodeCost()))
		}
	}
	unpaired := table.Table{Title: "Tasks without a score on both sides", Header: []string{"task", "base", "new"}}
	for _, t := range c.Tasks {
		if !t.paired() {
			unpaired.Add(t.Name, summarize(t.Base), summarize(t.New))
		}
	}
	changes := table.Table{Title: "Settings that differ", Header: []string{"setting", "base", "new"}}
	for _, change := range c.Changes {
		changes.Add(change.Setting, change.Base, change.New)
	}
	return []table.Table{sides, c.outcomeTable(), c.moved("Tasks lost", Task.lost), c.divergenceTable(), c.moved("Tasks won", Task.won), unpaired, changes}
}

func (s Side) classifiers() string {
	return s.distinct(func(g *tally.Group) string { return g.Classifier })
}
func (s Side) commits() string { return s.distinct(func(g *tally.Group) string { return g.Commit }) }

// distinct joins the values that a field has in the run's groups.
func (s Side) distinct(field func(*tally.Group) string) string {
	values := facts{}
	for _, g := range s.groups {
		values.add("", field(g))
	}
	return strings.Join(values[""], ", ")
}

// moved lists the tasks that match, the largest change first.
func (c *Comparison) moved(title string, matches func(Task) bool) table.Table {
	tasks := slices.DeleteFunc(slices.Clone(c.Tasks), func(t Task) bool { return !matches(t) })
	slices.SortStableFunc(tasks, func(a, b Task) int {
		return cmp.Compare(math.Abs(b.pair().Difference()), math.Abs(a.pair().Difference()))
	})
	list := table.Table{Title: title, Header: []string{"task", "base", "new", "points"}}
	for _, t := range tasks {
		list.Add(t.Name, summarize(t.Base), summarize(t.New), points(t.pair().Difference()))
	}
	return list
}

// summarize describes one side's result on a task in a few words.
func summarize(t *tally.Task) string {
	switch {
	case t == nil:
		return "not run"
	case len(t.Scores) == 0 && t.Errors > 0:
		return withReason("error", t)
	case len(t.Scores) == 0:
		return withReason("skip", t)
	}
	text := tally.Share(t.Passes, len(t.Scores)) + " passed"
	if mean := stats.Mean(t.Scores); math.Abs(mean*float64(len(t.Scores))-float64(t.Passes)) > noise {
		text += ", score " + tally.Percent(&mean)
	}
	if t.Gaps > 0 {
		text += ", gap"
	}
	if t.Errors > 0 {
		text += ", " + tally.Count(t.Errors, "error", "errors")
	}
	return text
}

func withReason(text string, t *tally.Task) string {
	if t.Reason == "" {
		return text
	}
	return text + ": " + table.Clip(t.Reason, 60)
}

// MarshalJSON gives the comparison as docs/results.md describes it.
func (c *Comparison) MarshalJSON() ([]byte, error) {
	side := func(s Side) map[string]any {
		return map[string]any{
			"name": s.Name, "provider": s.provider, "classifier": s.classifiers(), "commit": s.commits(), "score": s.Paired.Score, "errors": s.Paired.Errors,
			"steps": s.Paired.Steps, "seconds": s.Paired.Seconds, "cost_usd": s.Paired.EpisodeCost(),
		}
	}
	out := map[string]any{
		"conclusion": c.Conclusion(), "difference": c.Difference, "interval": c.Interval, "p": c.p(),
		"base": side(c.Base), "new": side(c.New), "paired_tasks": len(c.pairs),
		"won_tasks": c.names(Task.won), "lost_tasks": c.names(Task.lost),
		"unpaired_tasks": c.names(func(t Task) bool { return !t.paired() }), "changes": c.Changes,
		"outcomes": c.outcomeChanges(), "divergences": append([]Divergence{}, c.Divergences...),
	}
	if n := c.repeats(DefaultMargin); n > 0 && c.Conclusion() == "unclear" {
		out["repeats_needed"] = n
	}
	return json.Marshal(out)
}
