package compare

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"

	"bench/results"
	"bench/results/decision"
	"bench/results/internal/evidence"
	"bench/results/table"
	"bench/results/tally"
)

// An OutcomeChange is a way of ending whose share of the paired tasks' scored episodes
// differs between the runs. Base and New count episodes.
type OutcomeChange struct {
	Outcome string `json:"outcome"`
	Passed  bool   `json:"passed"`
	Base    int    `json:"base"`
	New     int    `json:"new"`
}

// shift is the change in share. It divides once, so that equal changes compare as equal.
func (c *Comparison) shift(o OutcomeChange) float64 {
	base, next := c.Base.Paired.Scored, c.New.Paired.Scored
	return float64(o.New*base-o.Base*next) / float64(base*next)
}

// outcomeChanges has the largest change first. It is never nil, so that JSON has a list.
func (c *Comparison) outcomeChanges() []OutcomeChange {
	paired := map[string]bool{}
	for _, t := range c.Tasks {
		paired[t.Name] = t.paired()
	}
	counts := map[OutcomeChange][2]int{}
	for i, side := range []Side{c.Base, c.New} {
		for _, row := range side.final {
			if row.Score != nil && paired[row.Task] {
				kind := OutcomeChange{Outcome: tally.Outcome(row), Passed: row.Status == results.Pass}
				n := counts[kind]
				n[i]++
				counts[kind] = n
			}
		}
	}
	changes := []OutcomeChange{}
	for o, n := range counts {
		o.Base, o.New = n[0], n[1]
		if o.Outcome != "-" && c.shift(o) != 0 {
			changes = append(changes, o)
		}
	}
	slices.SortFunc(changes, func(a, b OutcomeChange) int {
		return cmp.Or(cmp.Compare(math.Abs(c.shift(b)), math.Abs(c.shift(a))), cmp.Compare(a.result(), b.result()), cmp.Compare(a.Outcome, b.Outcome))
	})
	return changes
}

func (o OutcomeChange) result() string {
	if o.Passed {
		return "passed"
	}
	return "failed"
}

func (c *Comparison) outcomeTable() table.Table {
	t := table.Table{Title: "Outcomes that moved", Header: []string{"outcome", "and", "base", "new", "points"}}
	for _, o := range c.outcomeChanges() {
		t.Add(o.Outcome, o.result(), tally.Share(o.Base, c.Base.Paired.Scored), tally.Share(o.New, c.New.Paired.Scored), points(c.shift(o)))
	}
	return t
}

// A Divergence is the first step at which the best attempt of the base at a lost task, and
// the worst of the new run, did different things. Steps that only waited are left out.
type Divergence struct {
	Task string `json:"task"`
	// Step is the step's number in the new run, or 0 if the moves were all the same.
	Step int    `json:"step"`
	Base Branch `json:"base"`
	New  Branch `json:"new"`
}

// A Branch is one side of a [Divergence].
type Branch struct {
	Attempt int `json:"attempt"`
	// Move is empty if the episode had ended.
	Move       string   `json:"move"`
	Confidence *float64 `json:"confidence"`
	Outcome    string   `json:"outcome"`
}

// Traces remembers divergences by the runs and folders of their episodes. Nil stands for a pair
// of which one kept no steps.
type Traces map[[4]string]*Divergence

// Trace finds the divergences of the lost tasks whose steps both runs kept. It reads only
// the episodes that are not in known, and adds them to it. The warnings name the steps that
// could not be read.
func (c *Comparison) Trace(known Traces) (warnings []string) {
	best, worst := c.Base.pick(1), c.New.pick(-1)
	c.Divergences = nil
	for _, name := range c.names(Task.lost) {
		key := [4]string{best[name].Run, c.Base.run.Folder(best[name]), worst[name].Run, c.New.run.Folder(worst[name])}
		d, traced := known[key]
		if !traced {
			var err error
			if d, err = c.diverge(best[name], worst[name]); err != nil {
				warnings = append(warnings, err.Error())
				continue
			}
			known[key] = d
		}
		if d != nil {
			c.Divergences = append(c.Divergences, *d)
		}
	}
	return warnings
}

// pick returns each task's first attempt with the highest score, or with a sign of -1, the lowest.
func (s Side) pick(sign float64) map[string]results.Row {
	picked := map[string]results.Row{}
	for _, row := range s.final {
		if old, seen := picked[row.Task]; row.Score != nil && (!seen || sign**row.Score > sign**old.Score) {
			picked[row.Task] = row
		}
	}
	return picked
}

func (c *Comparison) diverge(base, next results.Row) (*Divergence, error) {
	a, b := newTrail(c.Base.run, base), newTrail(c.New.run, next)
	defer a.stop()
	defer b.stop()
	for {
		a.advance()
		b.advance()
		if err := cmp.Or(a.err, b.err); err != nil || !a.hasSteps || !b.hasSteps {
			return nil, err
		}
		differ := a.move.Key != b.move.Key
		if differ || a.ended && b.ended {
			d := &Divergence{Task: next.Task, Base: a.branch(), New: b.branch()}
			if differ {
				d.Step = b.step.N
			}
			return d, nil
		}
	}
}

// A trail walks through the moves of an episode.
type trail struct {
	row  results.Row
	next func() (results.Step, error, bool)
	stop func()

	step            results.Step
	move            decision.Move
	hasSteps, ended bool
	err             error
}

func newTrail(run *results.Run, row results.Row) *trail {
	t := &trail{row: row}
	t.next, t.stop = iter.Pull2(evidence.Steps(run, row))
	return t
}

// advance goes to the next move. After the last it stands at an empty step, one further on.
func (t *trail) advance() {
	for !t.ended {
		step, err, ok := t.next()
		if !ok || err != nil {
			t.step, t.move, t.ended, t.err = results.Step{N: t.step.N + 1}, decision.Move{}, true, err
			return
		}
		t.step, t.move, t.hasSteps = step, decision.MoveOf(step), true
		if step.N > 0 && !t.move.Waits {
			return
		}
	}
}

func (t *trail) branch() Branch {
	return Branch{Attempt: t.row.Attempt, Move: t.move.Text, Confidence: t.step.Confidence, Outcome: t.row.Outcome}
}

func (c *Comparison) divergenceTable() table.Table {
	t := table.Table{Title: "Where each lost task parted", Header: []string{"task", "step", "side", "move", "confidence", "outcome"}}
	for _, d := range c.Divergences {
		if d.Step == 0 {
			t.Add(d.Task, "-", "both", "the same moves throughout", "-", d.New.Outcome)
			continue
		}
		t.Add(slices.Concat([]string{d.Task, strconv.Itoa(d.Step), "base"}, d.Base.cells(d.New))...)
		t.Add(slices.Concat([]string{"", "", "new"}, d.New.cells(d.Base))...)
	}
	return t
}

func (b Branch) cells(other Branch) []string {
	confidence := "-"
	if b.Confidence != nil {
		confidence = fmt.Sprintf("%.2f", *b.Confidence)
	}
	return []string{cmp.Or(clipApart(b.Move, other.Move), "(no further move)"), confidence, b.Outcome}
}

// clipApart shortens a move for a cell, and keeps the place where it first differs from another.
func clipApart(move, other string) string {
	const width, kept = 90, 25
	a, b, same := []rune(move), []rune(other), 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if len(a) > width && same > 2*kept {
		move = string(a[:kept]) + "…" + string(a[same-kept:])
	}
	return table.Clip(move, width)
}
