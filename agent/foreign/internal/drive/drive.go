// Package drive holds what all foreign agents share: it formats a goal, scales
// screenshots and executes actions.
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

// Summary joins the descriptions of a step's actions into one line.
func Summary(parts []string) string {
	const most = 200
	if len(parts) == 0 {
		return "no action"
	}
	return perceive.Clip(perceive.Squeeze(strings.Join(parts, "; ")), most)
}

// An Executor performs actions, and tracks where they leave the pointer.
type Executor struct {
	Desktop agent.Desktop
	// Pointer is nil until an action has named a place.
	Pointer *image.Point
}

// Do stops at the first error. After a refusal it still releases the keys that
// the later actions would have released.
func (e *Executor) Do(ctx context.Context, actions ...agent.Action) error {
	var refusal error
	for _, a := range actions {
		if refusal != nil && a.Kind != agent.KeyUp {
			continue
		}
		switch _, err := e.Desktop.Do(ctx, a); {
		case errors.Is(err, agent.ErrRefused):
			if refusal == nil {
				refusal = err
			}
		case err != nil:
			return err
		case len(a.Path) > 0:
			e.Pointer = &a.Path[len(a.Path)-1]
		case a.At != nil:
			e.Pointer = a.At
		}
	}
	return refusal
}
