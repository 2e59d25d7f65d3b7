package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"strconv"

	"bench/agent"
	"bench/agent/classify"
	"bench/results"
)

// A Decision is a recorded question of which move to make, and its answer.
type Decision struct {
	Step    int
	Request classify.Request
	Reply   classify.Reply
}

// Decisions returns those of an episode's steps. An agent other than the loop has none.
func Decisions(steps []results.Step) ([]Decision, error) {
	var all []Decision
	for _, step := range steps {
		for _, call := range step.Calls {
			d := Decision{Step: step.N}
			if call.Purpose != agent.Decide || len(call.Reply) == 0 {
				continue
			}
			if err := errors.Join(json.Unmarshal(call.Request, &d.Request), json.Unmarshal(call.Reply, &d.Reply)); err != nil {
				return nil, fmt.Errorf("step %d: %w", step.N, err)
			}
			if d.Request.Question(classify.QuestionKind) == nil || d.Reply.Check(d.Request) != nil {
				continue
			}
			for _, it := range step.Items {
				d.Request.Items = append(d.Request.Items, agent.Item{
					Index: it.Index, Text: it.Text, Role: agent.Role(it.Role), Box: image.Rect(it.Box[0], it.Box[1], it.Box[2], it.Box[3]),
					Source: it.Source, Value: it.Value, State: agent.State(it.State), Row: it.Row, Facts: it.Facts,
				})
			}
			all = append(all, d)
		}
	}
	return all, nil
}

// deciding lists the questions whose answers in reply make up the move.
func (d Decision) deciding(reply classify.Reply) []string {
	target := classify.TargetQuestion(reply.Answers[classify.QuestionKind].Choice)
	if d.Request.Question(target) != nil {
		return []string{classify.QuestionKind, target}
	}
	return []string{classify.QuestionKind}
}

// Move describes the move that a checked reply to the question makes, so that two
// replies agree if their descriptions do. The confidence is what the loop's gate sees.
func (d Decision) Move(reply classify.Reply) (move string, confidence float64) {
	confidence = 1
	for _, id := range d.deciding(reply) {
		q, a := d.Request.Question(id), reply.Answers[id]
		if move != "" {
			move += " "
		}
		if _, err := strconv.Atoi(a.Choice); err == nil {
			move += fmt.Sprintf("[%s] %s", a.Choice, describe(q, a.Choice))
		} else {
			move += a.Choice
		}
		if id != classify.QuestionSite {
			confidence = min(confidence, a.Confidence(len(q.Options)))
		}
	}
	return move, confidence
}
