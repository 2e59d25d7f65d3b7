package decision

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bench/results"
)

// A Move is what an agent did in a step.
type Move struct {
	// Key is the same for two steps that did the same. It is empty for one that did nothing.
	Key string
	// Text is for a person.
	Text string
	// Waits says that the step only waited. How often that happens depends on timing.
	Waits bool
}

// MoveOf returns a step's move. The loop's is known by its target, which may be at another
// place in another episode, and that of any other agent by its actions.
func MoveOf(step results.Step) Move {
	done := acts(step)
	byLoop := step.Confidence != nil || step.Chosen != nil
	switch {
	case len(done) == 0 && len(step.Actions) > 0 && (!byLoop || step.Summary == "wait"):
		return Move{Text: "wait", Waits: true}
	case !byLoop:
		key := strings.Join(done, "; ")
		return Move{Key: key, Text: cmp.Or(key, step.Summary)}
	}
	text := step.Summary
	if len(done) == 0 && !slices.Contains([]string{"", "done", "none", "infeasible"}, text) {
		text += " (not made)"
	}
	return Move{Key: fmt.Sprint(text, " #", twin(step)), Text: text}
}

// acts describes a step's actions, less its waits.
func acts(step results.Step) []string {
	var texts []string
	for _, a := range step.Actions {
		if a.Text != "wait" && !strings.HasPrefix(a.Text, "wait for ") {
			texts = append(texts, cmp.Or(a.Text, a.Code))
		}
	}
	return texts
}

// twin counts the items before the chosen one that nothing but their place tells from it.
func twin(step results.Step) (n int) {
	i := slices.IndexFunc(step.Items, func(it results.Item) bool { return step.Chosen != nil && it.Index == *step.Chosen })
	for _, it := range step.Items[:max(i, 0)] {
		if chosen := step.Items[i]; it.Role == chosen.Role && it.Text == chosen.Text && slices.Equal(it.Row, chosen.Row) {
			n++
		}
	}
	return n
}
