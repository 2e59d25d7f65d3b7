// Package random is the classifier that picks at random, to show what chance scores.
//
// It is not a public package.
package random

import (
	"context"
	"math/rand/v2"

	"bench/agent"
	"bench/agent/classify"
)

// New returns a classifier whose picks follow from the seed and the questions
// alone. It is certain of each, or the gate would never let it move.
func New(seed int64) classify.Classifier {
	return classifier{rand.New(rand.NewPCG(uint64(seed), 0))}
}

type classifier struct{ rng *rand.Rand }

func (c classifier) Ask(_ context.Context, r classify.Request) (classify.Reply, error) {
	reply := classify.Reply{Model: "random", Answers: map[string]classify.Answer{}, Usage: agent.Usage{CostUSD: new(0.0)}}
	for _, q := range r.Questions {
		if q.Type == classify.Noul {
			reply.Answers[q.ID] = classify.Yes(c.rng.Float64())
		} else if len(q.Options) > 0 {
			reply.Answers[q.ID] = classify.Pick(q.Options[c.rng.IntN(len(q.Options))].Key)
		}
	}
	return reply, nil
}
