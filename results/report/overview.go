package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bench/results"
	"bench/results/compare"
	"bench/results/table"
	"bench/results/tally"
)

// An overview is all that the page shows from rows alone.
type overview struct {
	Runs     []runSummary     `json:"runs"`
	Episodes []episodeSummary `json:"episodes"`
	Tables   []pageTable      `json:"tables"`
	Warnings []string         `json:"warnings"`
}

type runSummary struct {
	Name string `json:"name"`
	// Ended counts the episodes that have a row, and Planned is 0 if it is not known.
	Ended   int `json:"ended"`
	Planned int `json:"planned"`
	// Scores has several if the run's rows may not be pooled.
	Scores []score `json:"scores"`
}

type score struct {
	Setup    string     `json:"setup"`
	Score    *float64   `json:"score"`
	Interval [2]float64 `json:"interval"`
	Percent  string     `json:"percent"`
	Passed   string     `json:"passed"`
	Time     string     `json:"time"`
	Cost     string     `json:"cost"`
	Phases   []phase    `json:"phases"`
}

// A phase is a part of the mean episode.
type phase struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}

type episodeSummary struct {
	Run     string         `json:"run"`
	Task    string         `json:"task"`
	Attempt int            `json:"attempt"`
	Status  results.Status `json:"status"`
	// Dir is empty for an episode that has no folder, and so no steps.
	Dir      string   `json:"dir,omitempty"`
	Facts    string   `json:"facts,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Outcome  string   `json:"outcome,omitempty"`
	Account  string   `json:"account,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

type pageTable struct {
	Title  string     `json:"title"`
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
	// Figures says which columns are aligned to the right.
	Figures []bool `json:"figures"`
}

type comparison struct {
	Base        string               `json:"base"`
	New         string               `json:"new"`
	Conclusion  string               `json:"conclusion"`
	Lines       []string             `json:"lines"`
	Divergences []compare.Divergence `json:"divergences"`
	Tables      []pageTable          `json:"tables"`
	Warnings    []string             `json:"warnings"`
}

func newOverview(runs []*run) *overview {
	o := &overview{}
	var groups []*tally.Group
	for _, r := range runs {
		rows, final := tally.Collect(r.Rows), results.Final(r.Rows)
		summary := runSummary{Name: r.name, Ended: len(final)}
		if r.Settings.Shard == "" {
			summary.Planned = len(r.Settings.Tasks) * r.Settings.Repeat
		}
		for _, g := range rows.Groups() {
			groups, summary.Scores = append(groups, g), append(summary.Scores, newScore(g, final))
		}
		for _, row := range final {
			o.Episodes = append(o.Episodes, summarize(r, row))
		}
		// The page shows by itself how far a run has come.
		withoutPlan := *r.Run
		withoutPlan.Settings.Tasks = nil
		o.Runs, o.Warnings = append(o.Runs, summary), append(o.Warnings, rows.Warnings(&withoutPlan)...)
	}
	o.Tables = pageTables(tally.View{}.Tables(groups))
	return o
}

func newScore(g *tally.Group, rows []results.Row) score {
	sum := tally.Sum(g.Tasks, 0)
	return score{
		Setup: join(" · ", append(g.Setup(), g.Commit)...), Score: sum.Score, Interval: sum.Interval, Percent: tally.Percent(sum.Score),
		Passed: fmt.Sprintf("%d of %d passed", sum.Passes, sum.Scored), Time: tally.Figure(sum.Seconds, " s"),
		Cost: tally.Figure(sum.Steps, " steps") + " · cost " + tally.Dollars(sum.EpisodeCost()), Phases: meanPhases(g, rows),
	}
}

// phaseOrder is the order of an episode. Other phases follow it.
var phaseOrder = []string{"start", "setup", "sleep", "agent", "score"}

func meanPhases(g *tally.Group, rows []results.Row) []phase {
	sums, n := map[string]float64{}, 0.0
	for _, row := range rows {
		if tally.KeyOf(row) != g.Key || row.Score == nil || len(row.Phases) == 0 {
			continue
		}
		n++
		for name, seconds := range row.Phases {
			if !strings.Contains(name, ".") { // "agent.act" is a part of "agent"
				sums[name] += seconds
			}
		}
	}
	place := func(name string) uint { return uint(slices.Index(phaseOrder, name)) }
	var phases []phase
	for _, name := range slices.SortedFunc(maps.Keys(sums), func(a, b string) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b)) }) {
		phases = append(phases, phase{name, sums[name] / n})
	}
	return phases
}

func summarize(r *run, row results.Row) episodeSummary {
	e := episodeSummary{
		Run: r.name, Task: row.Task, Attempt: row.Attempt, Status: row.Status, Reason: row.Reason, Warnings: row.Warnings,
		Account: join(": ", row.OutcomeDetail, row.Answer),
	}
	if r.Folder(row) != "" {
		e.Dir = row.Dir
	}
	if row.Score != nil {
		e.Facts, e.Outcome = "score "+strconv.FormatFloat(*row.Score, 'g', 3, 64), row.Outcome
		// The row's reason may end with the outcome, which the page shows apart.
		e.Reason = strings.TrimSuffix(e.Reason, fmt.Sprintf(" (%s: %s)", row.Outcome, row.OutcomeDetail))
	}
	if row.Seconds > 0 {
		e.Facts = join(" · ", e.Facts, tally.Count(row.Steps, "step", "steps"), tally.Figure(&row.Seconds, " s"), "cost "+tally.Dollars(row.CostUSD))
	}
	if row.Try > 1 {
		e.Facts = join(" · ", e.Facts, fmt.Sprintf("try %d", row.Try))
	}
	return e
}

// join is strings.Join for the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// pageTables leaves out the tables that are empty.
func pageTables(tables []table.Table) []pageTable {
	var shown []pageTable
	for _, t := range tables {
		if len(t.Rows) == 0 {
			continue
		}
		figures := make([]bool, len(t.Header))
		for i := range figures {
			figures[i] = t.Figures(i)
		}
		shown = append(shown, pageTable{t.Title, t.Header, t.Rows, figures})
	}
	return shown
}

// compareRuns compares each run with the first of its family, once both have rows.
func compareRuns(runs []*run, known compare.Traces) []comparison {
	var all []comparison
	for _, next := range runs {
		base := runs[slices.IndexFunc(runs, func(r *run) bool { return r.family == next.family })]
		if base == next || len(base.Rows) == 0 || len(next.Rows) == 0 {
			continue
		}
		shown := comparison{Base: base.name, New: next.name}
		c, err := compare.Runs(base.Run, next.Run)
		if err != nil {
			shown.Warnings = []string{"no comparison: " + err.Error()}
			all = append(all, shown)
			continue
		}
		page := c.Page() // before the trace, which the page lays out itself
		shown.Warnings = c.Trace(known)
		shown.Conclusion, shown.Lines, shown.Tables, shown.Divergences = c.Conclusion(), page.Lines, pageTables(page.Tables), c.Divergences
		all = append(all, shown)
	}
	return all
}
