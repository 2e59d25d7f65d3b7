package loop

import (
	"cmp"
	"context"
	"slices"

	"bench/agent"
	"bench/agent/perceive"
	"bench/agent/writer"
)

const (
	maxResumes = 10
	// maxEarlierLines bounds what the reviewer is shown of earlier screens.
	maxEarlierLines = 600
)

// reviews is what the reviewer has said, and what it is to be told.
type reviews struct {
	focus, answer string
	// focusPending is set from a focus until the next move.
	focusPending bool
	stops        []earlierStop
	screens      []earlierScreen
}

type earlierStop struct {
	Stop  agent.Stop `json:"stopped_as"`
	Focus string     `json:"focus_given"`
}

type earlierScreen struct {
	Place string   `json:"place"`
	Texts []string `json:"texts"`
}

// noteMove keeps the screen that a move was made on, and forgets the oldest ones.
func (r *reviews) noteMove(v *perceive.View) {
	r.focusPending = false
	s := earlierScreen{Place: cmp.Or(perceive.Clip(v.Screen.URL, maxURL), v.Screen.App)}
	for _, it := range v.Items {
		s.Texts = append(s.Texts, perceive.Squeeze(it.Text+" "+it.Value))
	}
	r.screens = append(slices.DeleteFunc(r.screens, func(old earlierScreen) bool {
		return old.Place == s.Place && slices.Equal(old.Texts, s.Texts)
	}), s)
	lines := 0
	for i, old := range slices.Backward(r.screens) {
		lines += len(old.Texts)
		if lines > maxEarlierLines {
			r.screens = r.screens[i+1:]
			break
		}
	}
}

// reviewStop asks the reviewer about a stop. It returns the episode's outcome, or nil
// if the loop is to go on.
func (e *episode) reviewStop(ctx context.Context, stop agent.Outcome) (*agent.Outcome, error) {
	stop.Answer = e.reviews.answer
	unseen := e.view == nil || e.last != nil
	if e.Writer == nil || unseen || e.reviews.focusPending || stop.Stop == agent.DryRun || stop.Stop == agent.NeedsInput {
		return &stop, nil
	}
	resumable := stop.Stop != agent.StepLimit && stop.Stop != agent.Stuck && len(e.reviews.stops) < maxResumes
	for {
		review, err := e.review(ctx, stop, resumable)
		if err != nil {
			return nil, err
		}
		e.reviews.answer, stop.Answer = review.Answer, review.Answer
		switch {
		case stop.Stop == agent.StepLimit: // even giving up takes a step
		case review.Achieved:
			stop.Stop, stop.Detail = agent.Done, ""
		case review.Infeasible:
			stop.Stop, stop.Detail = agent.Infeasible, "the reviewer judged that the goal cannot be reached"
		case resumable && review.Question != "":
			if answered, err := e.askUser(ctx, review.Question); err != nil {
				return nil, err
			} else if answered {
				continue
			}
			stop.Stop, stop.Detail = agent.NeedsInput, review.Question
		case resumable && review.Focus != "":
			e.reviews.focus, e.reviews.focusPending = review.Focus, true
			e.reviews.stops = append(e.reviews.stops, earlierStop{stop.Stop, review.Focus})
			e.stall.idle, e.stall.repeats = 0, 0
			e.journal.Note(agent.Note{Thought: "The reviewer's focus: " + review.Focus})
			return nil, nil
		}
		return &stop, nil
	}
}

func (e *episode) review(ctx context.Context, stop agent.Outcome, resumable bool) (writer.Reply, error) {
	packet := e.baseState(len(e.history))
	e.addKnowledge(&packet)
	packet.Add("stopped_as", stop.Stop)
	addSet(&packet, "stopped_because", stop.Detail)
	addList(&packet, "earlier_stops", e.reviews.stops)
	packet.Add("can_go_on", resumable)
	packet.Add("a_user_can_be_asked", e.canAskUser())
	addList(&packet, "screen", describeItems(e.view, perceive.MaxItems))
	addList(&packet, "earlier_screens", e.reviews.screens)
	return e.write(ctx, writer.Request{Purpose: writer.Review, Packet: packet, Picture: e.view.Screen.Picture})
}
