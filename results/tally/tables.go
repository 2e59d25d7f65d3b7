package tally

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"bench/results/table"
)

// A View is a choice of tables.
type View struct {
	// By names the tables, of [Levels]. None means all.
	By []string
	// K is the k of pass@k and pass^k; 0 is the largest that a run allows.
	K int
	// Latest leaves, in all but the trend, only the newest run of each label and setup.
	Latest bool
}

// Levels names the available tables.
var Levels = []string{"run", "trend", "outcome", "domain", "task"}

func (v View) shows(level string) bool { return len(v.By) == 0 || slices.Contains(v.By, level) }

// Write prints the tables of the groups.
func (v View) Write(w io.Writer, groups []*Group, format table.Format) error {
	if err := v.check(groups); err != nil {
		return err
	}
	if format == table.CSV {
		return v.flat(groups).Write(w, format)
	}
	return table.Page{Tables: v.Tables(groups)}.Write(w, format)
}

func (v View) check(groups []*Group) error {
	for _, level := range v.By {
		if !slices.Contains(Levels, level) {
			return fmt.Errorf("there is no table by %q; use %s", level, strings.Join(Levels, ", "))
		}
	}
	if v.K == 0 {
		return nil
	}
	most := 0
	for _, g := range groups {
		most = max(most, Sum(g.Tasks, 0).K)
	}
	if v.K < 1 || v.K > most {
		return fmt.Errorf("k = %d is refused: it must be from 1 to %d, the scored attempts that every task of a run has", v.K, most)
	}
	return nil
}

// Tables returns the tables of the groups: by run and the trend, and then by
// outcome, by domain and by task for each. Scores of different groups are never pooled.
func (v View) Tables(groups []*Group) []table.Table {
	var tables []table.Table
	shown := Distinct(groups)
	if v.Latest {
		shown = Latest(groups)
	}
	if v.shows("run") {
		tables = append(tables, v.byRun(shown)...)
	}
	if v.shows("trend") && (len(v.By) > 0 || len(Latest(groups)) < len(groups)) {
		tables = append(tables, trend(groups))
	}
	for _, g := range shown {
		if v.shows("outcome") {
			tables = append(tables, byOutcome(g))
		}
		k := cmp.Or(v.K, Sum(g.Tasks, 0).K)
		for _, level := range []string{"domain", "task"} {
			if !v.shows(level) {
				continue
			}
			t := table.Table{Title: fmt.Sprintf("By %s: %s", level, g), Header: slices.Concat([]string{level}, scoreHeader(k), costHeader)}
			for _, part := range g.parts(level) {
				sum := Sum(part.tasks, k)
				t.Add(slices.Concat([]string{part.name}, scoreCells(sum), costCells(sum))...)
			}
			tables = append(tables, t)
		}
	}
	return tables
}

// Distinct returns copies of the groups, in which runs that share a label are named by their ids.
func Distinct(groups []*Group) []*Group {
	first, shared := map[string]string{}, map[string]bool{}
	for _, g := range groups {
		first[g.Label] = cmp.Or(first[g.Label], g.Run)
		shared[g.Label] = shared[g.Label] || first[g.Label] != g.Run
	}
	copies := make([]*Group, len(groups))
	for i, g := range groups {
		copies[i] = new(*g)
		if shared[g.Label] {
			copies[i].Label = g.Run
		}
	}
	return copies
}

// String names the group in full.
func (g *Group) String() string {
	setup := g.Setup()
	if len(setup) == 0 {
		return g.Label
	}
	return fmt.Sprintf("%s (%s)", g.Label, strings.Join(setup, ", "))
}

// Date formats the time at which the run started.
func (g *Group) Date() string {
	if g.Started.IsZero() {
		return "-"
	}
	return g.Started.UTC().Format("2006-01-02 15:04")
}

var setupHeader = []string{"run", "tier", "provider", "agent", "classifier"}

func (g *Group) setupCells() []string {
	return []string{cmp.Or(g.Label, "-"), cmp.Or(g.Tier, "-"), cmp.Or(g.Provider, "-"), cmp.Or(g.Agent, "-"), cmp.Or(g.Classifier, "-")}
}

func scoreHeader(k int) []string {
	name := strconv.Itoa(max(1, k))
	return []string{"score", "95% interval", "errors as 0", "pass@" + name, "pass^" + name}
}

func scoreCells(t Totals) []string {
	return []string{Percent(t.Score), t.Range(), Percent(t.Floor), Percent(t.PassAtK), Percent(t.PassAllK)}
}

var costHeader = []string{"passed", "errors", "skips", "gaps", "steps", "time", "cost"}

func costCells(t Totals) []string {
	cost := Dollars(t.EpisodeCost())
	if t.Episodes == t.Skips {
		cost = "-"
	}
	return []string{
		Share(t.Passes, t.Scored), Share(t.Errors, t.Episodes), Share(t.Skips, t.Episodes), Share(t.Gaps, t.Scored),
		Figure(t.Steps, ""), Figure(t.Seconds, " s"), cost,
	}
}

// byRun is two tables, since one would be too wide for a terminal.
func (v View) byRun(groups []*Group) []table.Table {
	scores := table.Table{Title: "Scores", Header: slices.Concat(setupHeader, []string{"commit", "tasks", "score", "95% interval", "errors as 0", "k", "pass@k", "pass^k"})}
	costs := table.Table{Title: "Episodes", Header: slices.Concat([]string{"run", "provider", "classifier", "started (UTC)"}, costHeader, []string{"total cost", "retries"})}
	for _, g := range groups {
		sum := Sum(g.Tasks, v.K)
		figures := slices.Insert(scoreCells(sum), 3, strconv.Itoa(sum.K))
		scores.Add(slices.Concat(g.setupCells(), []string{cmp.Or(g.Commit, "-"), strconv.Itoa(sum.Tasks)}, figures)...)
		costs.Add(slices.Concat([]string{g.Label, cmp.Or(g.Provider, "-"), cmp.Or(g.Classifier, "-"), g.Date()}, costCells(sum), []string{Dollars(sum.CostUSD), strconv.Itoa(sum.Retries)})...)
	}
	return []table.Table{scores, costs}
}

// compareSetups orders groups by all that identifies them but the run.
func compareSetups(a, b *Group) int {
	return slices.Compare([]string{a.Tier, a.Provider, a.Agent, a.Label, a.Classifier}, []string{b.Tier, b.Provider, b.Agent, b.Label, b.Classifier})
}

// History sorts the groups by setup and label, and then by time.
func History(groups []*Group) []*Group {
	return slices.SortedStableFunc(slices.Values(groups), func(a, b *Group) int {
		return cmp.Or(slices.Compare([]string{a.Tier, a.Provider, a.Agent, a.Label}, []string{b.Tier, b.Provider, b.Agent, b.Label}),
			a.Started.Compare(b.Started))
	})
}

// Latest returns the newest group of each label and setup.
func Latest(groups []*Group) []*Group {
	newestFirst := slices.SortedStableFunc(slices.Values(groups), func(a, b *Group) int {
		return cmp.Or(compareSetups(a, b), b.Started.Compare(a.Started), cmp.Compare(b.Run, a.Run))
	})
	return slices.CompactFunc(newestFirst, func(a, b *Group) bool { return compareSetups(a, b) == 0 })
}

func trend(groups []*Group) table.Table {
	t := table.Table{Title: "Trend", Header: slices.Concat(setupHeader, []string{"started (UTC)", "commit", "tasks", "score", "95% interval", "errors"})}
	for _, g := range History(groups) {
		sum := Sum(g.Tasks, 0)
		t.Add(append(g.setupCells(), g.Date(), cmp.Or(g.Commit, "-"), strconv.Itoa(sum.Tasks), Percent(sum.Score), sum.Range(), Share(sum.Errors, sum.Episodes))...)
	}
	return t
}

// A part is the tasks of a group that one line of a table covers.
type part struct {
	name  string
	tasks []*Task
}

func (g *Group) parts(level string) []part {
	if level == "outcome" {
		return g.outcomes()
	}
	members := map[string][]*Task{}
	for _, task := range g.Tasks {
		name := ""
		switch level {
		case "domain":
			name = task.Domain()
		case "task":
			name = task.Name
		}
		members[name] = append(members[name], task)
	}
	var parts []part
	for _, name := range slices.Sorted(maps.Keys(members)) {
		parts = append(parts, part{name, members[name]})
	}
	return parts
}

// flat is all the tables as one, with plain numbers, for a spreadsheet. It has
// every run, so its lines by run are also the trend.
func (v View) flat(groups []*Group) *table.Table {
	t := &table.Table{Header: strings.Fields(`level name run label tier provider agent classifier commit tasks episodes scored
		passes gaps errors skips retries score low high score_errors_as_0 k pass_at_k pass_all_k steps seconds total_cost_usd`)}
	for _, g := range groups {
		k := cmp.Or(v.K, Sum(g.Tasks, 0).K)
		for _, level := range []string{"run", "outcome", "domain", "task"} {
			if !v.showsFlat(level) {
				continue
			}
			for _, part := range g.parts(level) {
				sum := Sum(part.tasks, k)
				row := []string{level, cmp.Or(part.name, g.Label), g.Run, g.Label, g.Tier, g.Provider, g.Agent, g.Classifier, g.Commit}
				for _, n := range []int{sum.Tasks, sum.Episodes, sum.Scored, sum.Passes, sum.Gaps, sum.Errors, sum.Skips, sum.Retries} {
					row = append(row, strconv.Itoa(n))
				}
				var low, high *float64
				if sum.Score != nil {
					low, high = &sum.Interval[0], &sum.Interval[1]
				}
				t.Add(append(row, plain(sum.Score), plain(low), plain(high), plain(sum.Floor), strconv.Itoa(k), plain(sum.PassAtK),
					plain(sum.PassAllK), plain(sum.Steps), plain(sum.Seconds), cmp.Or(plain(sum.CostUSD), "unknown"))...)
			}
		}
	}
	return t
}

// showsFlat is shows for the flat table. Its lines by outcome come only when asked for, as
// each holds a part of some tasks' attempts.
func (v View) showsFlat(level string) bool {
	if level == "outcome" {
		return slices.Contains(v.By, level)
	}
	return v.shows(level) || level == "run" && v.shows("trend")
}

func plain(x *float64) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(math.Round(*x*1e6)/1e6, 'f', -1, 64)
}
