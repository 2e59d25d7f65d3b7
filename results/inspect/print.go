package inspect

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"bench/results"
	"bench/results/decision"
	"bench/results/table"
)

// shownOptions is how many of a question's likeliest options are printed.
const shownOptions = 5

// Page says what was decided at the step and how surely, and then lists the items.
func (s *Step) Page(targetOf decision.TargetFunc) table.Page {
	lines := []string{fmt.Sprintf("%s, attempt %d: %s.", s.Row.Task, s.Row.Attempt, ending(s.Row))}
	add := func(name, text string) {
		if text != "" {
			lines = append(lines, name+": "+text)
		}
	}
	add("Reason", s.Row.Reason)
	add(fmt.Sprintf("Step %d of %d", s.N, s.Row.Steps), cmp.Or(s.Summary, decision.MoveOf(s.Step).Text, "no move"))
	add("Confidence", s.confidence())
	add("Reasoning", table.Clip(s.Thought, 1000))
	for _, a := range s.Actions {
		add("Action", cmp.Or(a.Code, a.Text))
		add("Its error", a.Error)
	}
	answers := table.Table{Title: "Probabilities", Header: []string{"question", "option", "probability", ""}}
	for i, recorded := range s.Calls {
		call, _ := decision.Read(recorded, targetOf) // another call has no questions
		if i == decision.Deciding(s.Step) {
			for _, line := range call.History {
				add("History", line)
			}
		}
		for _, q := range call.Questions {
			if q.Used {
				addOptions(&answers, q)
			}
		}
	}
	if len(answers.Rows) == 0 {
		lines = append(lines, "No classifier answered in this step.")
	}
	return table.Page{Lines: lines, Tables: []table.Table{answers, s.ItemTable()}}
}

func ending(row results.Row) string {
	if row.Outcome == "" {
		return string(row.Status)
	}
	return fmt.Sprintf("%s, with the outcome %s", row.Status, row.Outcome)
}

func (s *Step) confidence() string {
	gate := decision.Gate(s.run, s.Row)
	switch {
	case s.Confidence == nil:
		return ""
	case gate == nil:
		return fmt.Sprintf("%.2f", *s.Confidence)
	case decision.Gated(s.Step, gate):
		return fmt.Sprintf("%.2f, under the gate of %.2f, which stopped the move", *s.Confidence, *gate)
	}
	return fmt.Sprintf("%.2f; the gate is %.2f", *s.Confidence, *gate)
}

func addOptions(t *table.Table, q decision.Question) {
	for _, o := range q.Top(shownOptions) {
		p, mark, name := "-", "", o.Key
		if o.P != nil {
			p = fmt.Sprintf("%.2f", *o.P)
		}
		if o.Chosen {
			mark = "chosen"
		}
		if o.Description != "" {
			name += ": " + o.Description
		}
		t.Add(q.ID, table.Clip(name, 80), p, mark)
	}
}

// ItemTable lists the items. The other texts in an item's row tell it from its twins.
func (s *Step) ItemTable() table.Table {
	t := table.Table{Title: "Items", Header: []string{"item", "role", "text", "value", "row", "facts"}}
	for _, item := range s.Items {
		t.Add(strconv.Itoa(item.Index), item.Role, table.Clip(item.Text, 50), table.Clip(item.Value, 24),
			table.Clip(strings.Join(item.Row, " | "), 44), table.Clip(strings.Join(item.Facts, "; "), 36))
	}
	return t
}
