// Package baseline is the classifier with no model: it picks what shares the most
// words with the goal. It knows no task, and reads only what a model would be
// sent, so it is the floor that a model must beat.
//
// It is not a public package.
package baseline

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"bench/agent"
	"bench/agent/classify"
)

// New returns the classifier. It keeps no state, and is certain of each pick: word
// counts are no probabilities, so the gate is not left to judge them.
func New() classify.Classifier { return classifier{} }

type classifier struct{}

func (classifier) Ask(_ context.Context, r classify.Request) (classify.Reply, error) {
	s := read(r.State)
	reply := classify.Reply{Model: "baseline", Answers: map[string]classify.Answer{}, Usage: agent.Usage{CostUSD: new(0.0)}}
	scores := map[string]float64{}
	for _, q := range r.Questions {
		switch {
		case q.ID == classify.QuestionTyped && classify.Get[bool](r.State, classify.StateHolds), q.ID == classify.QuestionSubmit && s.field["search"]:
			reply.Answers[q.ID] = classify.Yes(1)
		case q.Type == classify.Noul:
			reply.Answers[q.ID] = classify.Yes(0)
		case len(q.Options) > 0:
			var key string
			key, scores[q.ID] = s.best(q)
			reply.Answers[q.ID] = classify.Pick(key)
		}
	}
	if q := r.Question(classify.QuestionKind); q != nil {
		reply.Answers[q.ID] = classify.Pick(s.kind(q, scores))
	}
	return reply, nil
}

// A situation is what the baseline takes from a state.
type situation struct {
	goal, field    words
	history, items []string
	// spent are the goal's words that earlier moves have matched.
	spent words
}

func read(state classify.Object) situation {
	field := classify.Get[map[string]any](state, classify.StateField)
	var about []string
	for _, key := range []string{"label", "placeholder", "takes"} {
		if text, ok := field[key].(string); ok {
			about = append(about, text)
		}
	}
	s := situation{
		goal:  wordsOf(classify.Get[string](state, classify.StateGoal) + " " + classify.Get[string](state, classify.StateFocus)),
		field: wordsOf(strings.Join(about, " ")),
		items: classify.Get[[]string](state, classify.StateItems),
	}
	for _, line := range slices.Concat(classify.Get[[]string](state, classify.StateHistory), classify.Get[[]string](state, classify.StateTried)) {
		line, _, _ = strings.Cut(line, " → ")
		if !strings.HasPrefix(line, classify.MoveReveal) {
			s.history = append(s.history, line)
		}
	}
	s.spent = wordsOf(strings.Join(s.history, " "))
	return s
}

// kind prefers to fill in a form before clicking, and stops once nothing new matches.
func (s situation) kind(q *classify.Question, scores map[string]float64) string {
	for _, kind := range []string{classify.MoveOpen, classify.MoveType, classify.MoveSelect} {
		if q.Offers(kind) && scores[classify.TargetQuestion(kind)] > 0 {
			return kind
		}
	}
	best, top := classify.OptionNone, 0.0
	if len(s.history) > 0 {
		best = classify.MoveDone
	}
	for _, kind := range []string{classify.MoveClick, classify.MoveReveal, classify.MoveSwitch} {
		if score := scores[classify.TargetQuestion(kind)]; q.Offers(kind) && score > top {
			best, top = kind, score
		}
	}
	if !q.Offers(best) {
		return q.Options[0].Key
	}
	return best
}

// best returns the option of q with the highest score; of equals, the first.
func (s situation) best(q classify.Question) (key string, top float64) {
	key = q.Options[0].Key
	if q.Offers(classify.OptionMore) {
		key = classify.OptionMore
	}
	for _, o := range q.Options {
		if score := s.score(q.ID, o); score > top {
			key, top = o.Key, score
		}
	}
	return key, top
}

func (s situation) score(id string, o classify.Option) float64 {
	name := o.Description
	if name == "" {
		name = o.Key
	}
	index, err := strconv.Atoi(o.Key)
	switch {
	case err != nil && o.Description != "": // an option that stands for nothing on the screen
		return 0
	case id == classify.QuestionText: // a text that suits the field, else one not yet typed
		score := 2 * s.field.match(wordsOf(name), nil)
		if _, text, _ := strings.Cut(name, ": "); !s.made(text) {
			score += 0.1
		}
		return score
	case id == classify.QuestionOption || id == classify.QuestionApp || id == classify.QuestionSite:
		if s.made(name) {
			return 0
		}
		return s.goal.match(wordsOf(name), nil)
	case s.made(name) || index >= len(s.items) || index < 0:
		return 0
	}
	return s.scoreItem(id, name, s.items[index])
}

// scoreItem scores an item by its name, and less by the rest of its line in the state.
func (s situation) scoreItem(id, name, line string) float64 {
	role, label, _ := strings.Cut(name, " ")
	label, row, _ := strings.Cut(label, " in the row of ")
	_, facts, _ := strings.Cut(line, name)
	facts = facts[:max(0, strings.LastIndex(facts, ";"))] // less its place on the screen
	score := s.goal.match(wordsOf(label), s.spent)
	switch {
	case id == classify.QuestionItem && role == string(agent.RoleField): // typing needs no click
		return 0
	case score == 0 && id == classify.QuestionItem && role == string(agent.RoleButton) && wordsOf(label).match(confirming, nil) > 0 && s.filledIn():
		return 0.05
	case score == 0:
		return 0
	case role == string(agent.RoleText) || role == string(agent.RoleImage):
		score /= 4
	}
	return score * (1 + s.goal.match(wordsOf(row), nil) + s.goal.match(wordsOf(facts), nil))
}

// confirming are the words on buttons that finish a form.
var confirming = wordsOf("ok save submit send confirm apply done continue search")

// filledIn reports whether an earlier move entered something that may need confirming.
func (s situation) filledIn() bool {
	return slices.ContainsFunc(s.history, func(line string) bool {
		return strings.HasPrefix(line, classify.MoveType) || strings.HasPrefix(line, classify.MoveSelect) ||
			strings.Contains(line, " checkbox ") || strings.Contains(line, " radio ")
	})
}

// made reports whether an earlier move named this.
func (s situation) made(name string) bool {
	return slices.ContainsFunc(s.history, func(line string) bool { return strings.Contains(line, name) })
}
