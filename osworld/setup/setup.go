// Package setup carries out the steps of a task's config and postconfig.
// It is not a public package.
package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"bench/osworld/internal/param"
	"bench/osworld/machine"
	"bench/tasks"
)

// A step is a setup step whose parameters have been checked.
type step struct {
	needs machine.Needs
	// run is nil for a step that only sleeps.
	run   func(context.Context, *machine.Rig) error
	sleep time.Duration
	// limit replaces defaultLimit as the deadline of run.
	limit time.Duration
}

const defaultLimit = 75 * time.Second

// ErrFile marks the error of a step for which a healthy machine could not write, open
// or run a file. After the agent's turn, the agent may be the cause.
var ErrFile = errors.New("the machine cannot use the file")

// fileError marks err with [ErrFile] if it is a healthy machine's refusal.
func fileError(err error) error {
	if rejected(err) {
		return fmt.Errorf("%w: %w", ErrFile, err)
	}
	return err
}

// A kind makes a step from its parameters.
type kind func(json.RawMessage) (step, error)

var kinds = map[string]kind{
	"activate_window":           from(activateWindow),
	"change_wallpaper":          from(changeWallpaper),
	"chrome_close_tabs":         from(closeTabs),
	"chrome_open_tabs":          from(openTabs),
	"close_window":              from(closeWindow),
	"command":                   from(execute),
	"download":                  from(download),
	"execute":                   from(execute),
	"execute_with_verification": from(executeAndVerify),
	"launch":                    from(launch),
	"open":                      from(open),
	"sleep":                     from(sleep),
	"update_browse_history":     from(updateHistory),
	"upload_file":               from(uploadFiles),
}

// from decodes the parameters that build takes. As in OSWorld, an unknown one is an error.
func from[P any](build func(P) (step, error)) kind {
	return func(raw json.RawMessage) (step, error) {
		var p P
		if err := param.Strict(raw, &p); err != nil {
			return step{}, err
		}
		return build(p)
	}
}

// Names returns the types of step that there are, sorted.
func Names() []string { return slices.Sorted(maps.Keys(kinds)) }

// Needs returns what it takes to run steps. A type that is not among [Names] goes
// in Missing. The error is for bad parameters, and names the step as an item of list.
func Needs(list string, steps []tasks.Step) (machine.Needs, error) {
	var needs machine.Needs
	for i, s := range steps {
		build, ok := kinds[s.Type]
		if !ok {
			needs.Add(machine.Needs{Missing: []string{s.Type}})
			continue
		}
		built, err := build(s.Parameters)
		if err != nil {
			return needs, fmt.Errorf("%s[%d] (%s): %w", list, i, s.Type, err)
		}
		needs.Add(built.needs)
	}
	return needs, nil
}

// Run carries out steps in order. What OSWorld passes over in silence, such as a
// command that exits with an error, is a warning. An error means that the rig
// failed, or that a program which the task needs did not start.
//
// saved are the paths of the files that will be read afterwards, for which a sleep may be waiting.
func Run(ctx context.Context, r *machine.Rig, steps []tasks.Step, saved ...string) error {
	before := prelude{saved: saved}
	for i, s := range steps {
		began := time.Now()
		if err := run(ctx, r, s, before); err != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, s.Type, err)
		}
		before.step, before.began = s, began
		if r.Log != nil {
			fmt.Fprintf(r.Log, "step %d (%s) took %.2f s\n", i+1, s.Type, time.Since(began).Seconds())
		}
	}
	return nil
}

func run(ctx context.Context, r *machine.Rig, s tasks.Step, before prelude) error {
	build, ok := kinds[s.Type]
	if !ok {
		return errors.New("bench has no such step")
	}
	built, err := build(s.Parameters)
	if err != nil {
		return err
	}
	if built.run == nil {
		return before.sleep(ctx, r, built.sleep)
	}
	if err := r.Machine.Require(built.needs.Abilities...); err != nil {
		return err
	}
	return within(ctx, cmp.Or(built.limit, defaultLimit), func(ctx context.Context) error { return built.run(ctx, r) })
}

// within calls f under a deadline, and names the deadline in the error if it passed.
func within(ctx context.Context, limit time.Duration, f func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := f(bounded)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("timed out after %v: %w", limit, err)
	}
	return err
}

func can(abilities ...machine.Ability) machine.Needs { return machine.Needs{Abilities: abilities} }

func warn(r *machine.Rig, format string, args ...any) {
	if r.Warn != nil {
		r.Warn(fmt.Sprintf(format, args...))
	}
}

func rejected(err error) bool {
	_, ok := errors.AsType[*machine.Rejected](err)
	return ok
}
