// Package replay uses the questions and answers that an episode recorded: to play
// it again with no model, and to put its questions to another classifier.
package replay

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"bench/agent"
	"bench/agent/classify"
	"bench/agent/writer"
	"bench/results"
)

const (
	model = "replay"
	// minLooks is how often a missing target is looked for, however long that takes.
	minLooks = 8
)

// A Tape is the classifier and the writer of one episode. It gives the recorded
// answers in order, finding each target by its description and not its number.
type Tape struct {
	decisions []Decision
	// others holds, by purpose, the calls that follow from the decision in hand.
	others map[string][]results.Call
	steps  []results.Step
	// patience is how long a missing target is waited for.
	patience time.Duration
	since    time.Time
	looks    int
	err      error
}

// New returns a Tape of an episode's steps.
func New(steps []results.Step) (*Tape, error) {
	decisions, err := Decisions(steps)
	return &Tape{decisions: decisions, steps: steps, patience: 20 * time.Second}, err
}

// Err says where the episode parted from its record, or is nil. From there on the
// Tape answers that nothing helps.
func (t *Tape) Err() error { return t.err }

// Ask implements [classify.Classifier].
func (t *Tape) Ask(_ context.Context, r classify.Request) (classify.Reply, error) {
	reply := classify.Reply{Model: model, Answers: map[string]classify.Answer{}}
	var was classify.Request
	var said classify.Reply
	if r.Question(classify.QuestionKind) == nil {
		t.followUp(r, &was, &said)
	} else if d, err := t.decide(r); err != nil {
		return reply, err
	} else {
		was, said = d.Request, d.Reply
	}
	for _, q := range r.Questions {
		answer, ok := translate(was.Question(q.ID), said.Answers[q.ID], &q)
		switch {
		case ok:
		case q.Type == classify.Noul:
			answer = classify.Yes(1)
		case q.Offers(classify.OptionNone):
			answer = classify.Pick(classify.OptionNone)
		default: // the loop does not read this answer
			answer = classify.Answer{Type: q.Type, Choice: q.Options[0].Key, Reported: new(0.0)}
		}
		reply.Answers[q.ID] = answer
	}
	return reply, nil
}

// decide returns the next recorded decision once r offers it, or none at the end.
func (t *Tape) decide(r classify.Request) (Decision, error) {
	if t.err != nil || len(t.decisions) == 0 {
		t.others = nil
		return Decision{}, nil
	}
	d := t.decisions[0]
	for _, id := range d.deciding(d.Reply) {
		if _, ok := translate(d.Request.Question(id), d.Reply.Answers[id], r.Question(id)); ok {
			continue
		}
		if t.looks++; t.looks == 1 {
			t.since = time.Now()
		}
		if t.looks < minLooks || time.Since(t.since) < t.patience {
			return Decision{}, classify.ErrNotYet
		}
		move, _ := d.Move(d.Reply)
		t.err = fmt.Errorf("step %d was %s, which this screen does not offer", d.Step, move)
		return t.decide(r)
	}
	t.decisions, t.looks, t.others = t.decisions[1:], 0, map[string][]results.Call{}
	for _, step := range t.steps {
		if step.N >= d.Step && (len(t.decisions) == 0 || step.N < t.decisions[0].Step) {
			for _, call := range step.Calls {
				t.others[call.Purpose] = append(t.others[call.Purpose], call)
			}
		}
	}
	return d, nil
}

// followUp takes the first recorded call that asked what r does, if there is one.
func (t *Tape) followUp(r classify.Request, was *classify.Request, said *classify.Reply) {
	for purpose, calls := range t.others {
		var asked classify.Request
		if len(calls) > 0 && json.Unmarshal(calls[0].Request, &asked) == nil && asked.Question(r.Questions[0].ID) != nil &&
			json.Unmarshal(calls[0].Reply, said) == nil {
			*was, t.others[purpose] = asked, calls[1:]
			return
		}
	}
}

// Write implements [writer.Writer].
func (t *Tape) Write(_ context.Context, r writer.Request) (writer.Reply, error) {
	reply := writer.Reply{Model: model}
	calls := t.others[string(r.Purpose)]
	if len(calls) == 0 {
		reply.Reason = "the record has no such text"
		return reply, nil
	}
	t.others[string(r.Purpose)] = calls[1:]
	if err := json.Unmarshal(calls[0].Reply, &reply); err != nil {
		return reply, &agent.ServiceError{Service: model, Err: err}
	}
	return reply, nil
}

// translate carries an answer over to a later asking of its question.
func translate(was *classify.Question, a classify.Answer, now *classify.Question) (classify.Answer, bool) {
	if was == nil || now == nil || !was.Offers(a.Choice) && a.Type == classify.Choice {
		return a, false
	}
	if a.Type != classify.Choice {
		return a, a.Noul != nil
	}
	key := a.Choice
	if _, err := strconv.Atoi(key); err == nil {
		description := describe(was, key)
		before, after := keysOf(was, description), keysOf(now, description)
		place := slices.Index(before, key)
		if place >= len(after) {
			return a, false
		}
		key = after[place]
	}
	return classify.Answer{Type: a.Type, Choice: key, Reported: new(a.Confidence(len(was.Options)))}, now.Offers(key)
}

func describe(q *classify.Question, key string) string {
	for _, option := range q.Options {
		if option.Key == key {
			return option.Description
		}
	}
	return ""
}

func keysOf(q *classify.Question, description string) (keys []string) {
	for _, option := range q.Options {
		if option.Description == description {
			keys = append(keys, option.Key)
		}
	}
	return keys
}
