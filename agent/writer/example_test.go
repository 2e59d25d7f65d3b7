package writer_test

import (
	"context"
	"fmt"

	"bench/agent"
	"bench/agent/classify"
	"bench/agent/desktoptest"
	"bench/agent/loop"
	"bench/agent/writer"
)

// signer types one name, and accepts whatever was done.
type signer struct{}

func (signer) Write(_ context.Context, r writer.Request) (writer.Reply, error) {
	if r.Purpose == writer.Review {
		return writer.Reply{Achieved: true, Answer: "Done: " + classify.Get[string](r.Packet, classify.StateGoal)}, nil
	}
	return writer.Reply{OK: true, Text: "Ada"}, nil
}

// typeOnce types into the first field, and then stops.
type typeOnce struct{}

func (typeOnce) Ask(_ context.Context, r classify.Request) (classify.Reply, error) {
	answers := map[string]classify.Answer{}
	for _, q := range r.Questions {
		switch {
		case q.Type == classify.Noul:
			answers[q.ID] = classify.Yes(1)
		case q.ID != classify.QuestionKind:
			answers[q.ID] = classify.Pick(q.Options[0].Key)
		case len(classify.Get[[]string](r.State, classify.StateHistory)) == 0:
			answers[q.ID] = classify.Pick(classify.MoveType)
		default:
			answers[q.ID] = classify.Pick(classify.MoveDone)
		}
	}
	return classify.Reply{Answers: answers}, nil
}

func Example() {
	name := desktoptest.NewWidget(agent.RoleField, "Name")
	sim := &desktoptest.Sim{Widgets: []*desktoptest.Widget{name}}
	a := loop.New(loop.Config{Classifier: typeOnce{}, Writer: signer{}})
	outcome, err := a.Run(context.Background(), agent.Goal{Text: "Sign the form"}, sim, &desktoptest.SimJournal{})
	fmt.Println(name.Value, "|", outcome.Answer, "|", err)
	// Output: Ada | Done: Sign the form | <nil>
}
