// Package drive holds what all foreign agents share: the wording of a goal, and the
// carrying out of a list of actions.
package drive

import (
	"context"
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"
	"strings"

	"bench/agent"
	"bench/agent/perceive"
)

// Instruction is the goal for an agent that takes only text. It is the task's own
// words, unless the task has facts or secrets.
func Instruction(goal agent.Goal) string {
	lines := []string{goal.Text}
	for _, name := range slices.Sorted(maps.Keys(goal.Facts)) {
		lines = append(lines, fmt.Sprintf("%s: %s", name, goal.Facts[name]))
	}
	for _, name := range goal.Secrets {
		lines = append(lines, fmt.Sprintf("%s: type ${%[1]s} exactly so, and its value is filled in", name))
	}
	return strings.Join(lines, "\n")
}

// Summary makes a step's one line of the things that it does.
func Summary(parts []string) string {
	const most = 200
	if len(parts) == 0 {
		return "no action"
	}
	return perceive.Clip(perceive.Squeeze(strings.Join(parts, "; ")), most)
}

// Executor carry out actions, and know where they have left the pointer.
type Executor struct {
	Desktop agent.Desktop
	// Pointer is nil until an action has named a place.
	Pointer *image.Point
}

// Do stops at the first error. After a refusal it still lets go of the keys that
// the later actions would have released.
func (h *Executor) Do(ctx context.Context, actions ...agent.Action) error {
	var refusal error
	for _, a := range actions {
		if refusal != nil && a.Kind != agent.KeyUp {
			continue
		}
		switch _, err := h.Desktop.Do(ctx, a); {
		case errors.Is(err, agent.ErrRefused):
			if refusal == nil {
				refusal = err
			}
		case err != nil:
			return err
		case len(a.Path) > 0:
			h.Pointer = &a.Path[len(a.Path)-1]
		case a.At != nil:
			h.Pointer = a.At
		}
	}
	return refusal
}
