package stdio

import (
	"context"
	"encoding/json"

	"bench/agent"
	"bench/agent/foreign/internal/drive"
)

// A Remote plays the part of an episode that does not depend on where the agent runs: it
// shows screens and takes actions in OSWorld's forms. The caller begins each step.
type Remote struct{ e episode }

// NewRemote returns the Remote of one episode.
func NewRemote(goal agent.Goal, d agent.Desktop, j agent.Journal) *Remote {
	return &Remote{episode{goal: goal, journal: j, log: j.Log(), executor: drive.Executor{Desktop: d}}}
}

// Instruction returns the goal as text.
func (r *Remote) Instruction() string { return drive.Instruction(r.e.goal) }

// Observe returns the screen that later actions refer to. With [agent.XML] wanted, it has
// XML on any Desktop.
func (r *Remote) Observe(ctx context.Context, want agent.Senses) (*agent.Screen, error) {
	if want&agent.XML != 0 && (r.e.screen == nil || r.e.screen.XML == "") {
		want |= agent.Tree
	}
	s, err := r.e.executor.Desktop.Observe(ctx, want)
	if err != nil {
		return nil, err
	}
	r.e.screen = s
	if want&agent.XML == 0 {
		return s, nil
	}
	shown := *s
	shown.XML = treeOf(s)
	return &shown, nil
}

// Screenshot returns a screen's picture as a PNG file, in which a pixel is a point.
func (r *Remote) Screenshot(s *agent.Screen) ([]byte, error) { return drive.Screenshot(s, s.Size) }

// Act carries out pyautogui code or a computer_13 object, after at least one Observe. It
// returns the stop that DONE or FAIL stands for, and why the action was refused, if it was.
func (r *Remote) Act(ctx context.Context, action json.RawMessage) (stop agent.Stop, refused []string, err error) {
	r.e.refused = nil
	r.e.journal.Note(agent.Note{Summary: drive.Summary([]string{plain(action)})})
	stop, err = r.e.act(ctx, []json.RawMessage{action})
	return stop, r.e.refused, err
}
