// Package decision reads what the loop asked a classifier at a recorded step, and what
// came of the answer.
//
// It is not a public package.
package decision

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"bench/results"
)

// The words of the stored format.
const (
	purposeDecide = "decide"
	questionKind  = "kind"
	// unstoredGate is the gate of a run of the loop whose settings name none.
	unstoredGate = 0.4
)

// A TargetFunc returns the id of the question that picks a move's target, or "". It is
// classify.TargetQuestion, which the formats may not import.
type TargetFunc func(move string) string

// A Call is a request to a classifier, with its answers.
type Call struct {
	results.Call
	// History is the earlier moves, as the classifier was told of them.
	History []string
	// Questions are in the order of their ids, after those that were used.
	Questions []Question
}

// A Question is one question of a call, with its answer.
type Question struct {
	ID string `json:"id"`
	// Used says that the step acted on the answer. The loop asks for the target of
	// every kind of move, and uses one.
	Used bool `json:"used,omitempty"`
	// Offered counts the options.
	Offered int `json:"offered"`
	// Options are those that have a probability or were chosen, the likeliest first.
	Options []Option `json:"options"`
}

// An Option is a possible answer.
type Option struct {
	Key         string `json:"key"`
	Description string `json:"description,omitempty"`
	// P is nil if the classifier gave no probabilities.
	P      *float64 `json:"p"`
	Chosen bool     `json:"chosen,omitempty"`
}

// Top returns the first n options that are not negligible, and the chosen one.
func (q Question) Top(n int) []Option {
	var top []Option
	for i, o := range q.Options {
		if o.Chosen || i < n && probability(o) >= 0.005 {
			top = append(top, o)
		}
	}
	return top
}

func probability(o Option) float64 {
	if o.P == nil {
		return 0
	}
	return *o.P
}

type answer struct {
	Choice        string
	Probabilities map[string]float64
	Noul          *float64
}

// Read returns a call as one to a classifier. It is false for a call to a language model,
// and for one that got no answer.
func Read(call results.Call, targetOf TargetFunc) (Call, bool) {
	var request struct {
		State     struct{ History []string }
		Questions map[string]struct{ Criteria map[string]string }
	}
	var reply struct{ Answers map[string]answer }
	// Another agent's bodies may be anything. What does not fit is left empty.
	_ = json.Unmarshal(call.Reply, &reply)
	if len(reply.Answers) == 0 {
		return Call{}, false
	}
	_ = json.Unmarshal(call.Request, &request)

	ids := slices.Sorted(maps.Keys(reply.Answers))
	used := ids
	if kind, asked := reply.Answers[questionKind]; asked {
		used = []string{questionKind, targetOf(kind.Choice)}
	}
	c := Call{Call: call, History: request.State.History}
	for _, id := range ids {
		criteria := request.Questions[id].Criteria
		c.Questions = append(c.Questions, Question{
			ID: id, Used: slices.Contains(used, id), Offered: len(criteria), Options: options(reply.Answers[id], criteria),
		})
	}
	place := func(q Question) uint { return uint(slices.Index(used, q.ID)) } // unused ones come last
	slices.SortStableFunc(c.Questions, func(a, b Question) int { return cmp.Compare(place(a), place(b)) })
	return c, true
}

func options(a answer, criteria map[string]string) []Option {
	if a.Noul != nil {
		a.Probabilities, a.Choice = map[string]float64{"yes": *a.Noul, "no": 1 - *a.Noul}, "no"
		if *a.Noul >= 0.5 {
			a.Choice = "yes"
		}
	}
	var all []Option
	for key, p := range a.Probabilities {
		all = append(all, Option{Key: key, Description: criteria[key], P: &p, Chosen: key == a.Choice})
	}
	if _, listed := a.Probabilities[a.Choice]; !listed {
		all = append(all, Option{Key: a.Choice, Description: criteria[a.Choice], Chosen: true})
	}
	slices.SortFunc(all, func(a, b Option) int {
		return cmp.Or(cmp.Compare(probability(b), probability(a)), cmp.Compare(a.Key, b.Key))
	})
	return all
}

// Deciding returns the index in step.Calls of the request that decided the step, or -1. The
// loop may ask again within a step, and acts on the last answer.
func Deciding(step results.Step) int {
	for i, call := range slices.Backward(step.Calls) {
		if call.Purpose == purposeDecide && len(call.Request) > 0 {
			return i
		}
	}
	return -1
}

// Gate returns the confidence that a move needed in an episode, or nil if that is not known.
func Gate(run *results.Run, row results.Row) *float64 {
	if cmp.Or(row.Agent, run.Settings.Flags["agent"]) != "loop" {
		return nil
	}
	gate, err := strconv.ParseFloat(run.Settings.Flags["min-confidence"], 64)
	if err != nil {
		gate = unstoredGate
	}
	return &gate
}

// Gated reports whether the gate kept the step's move from being made. A decision to
// stop needs no confidence.
func Gated(step results.Step, gate *float64) bool {
	return gate != nil && step.Confidence != nil && *step.Confidence < *gate &&
		step.Summary != "" && step.Summary != "done" && step.Summary != "none" && len(acts(step)) == 0
}
