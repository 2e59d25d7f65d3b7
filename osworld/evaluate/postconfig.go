package evaluate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/machine"
	"bench/osworld/setup"
	"bench/tasks"
)

// postconfig runs steps, and waits for the files that the checks will read. OSWorld
// sleeps before the steps, which may kill a program that has yet to write; the steps
// may also ask for a write of their own, by Ctrl+S.
func (c *collector) postconfig(ctx context.Context, steps []tasks.Step, checks []check) error {
	var paths []string
	for _, check := range checks {
		for _, a := range check.arguments {
			if a.Late != nil && !setup.Quits(steps, a.Late.SavedOnQuit) {
				paths = append(paths, a.Late.Paths(c.rig.System)...)
			}
		}
	}
	if err := c.awaitWrites(ctx, paths, false); err != nil {
		return err
	}
	if read, only := c.filesRead(checks); only {
		steps = setup.WithoutLastSleep(c.rig, steps, read)
	}
	if err := setup.Run(ctx, c.rig, steps, paths...); err != nil {
		return c.postconfigFailed(ctx, fmt.Errorf("postconfig: %w", err))
	}
	if len(paths) == 0 || !setup.SendsInput(steps) {
		return nil
	}
	return c.awaitWrites(ctx, paths, true)
}

// filesRead returns the machine's files that checks read, and whether they look at nothing else in it.
func (c *collector) filesRead(checks []check) (paths []string, only bool) {
	for _, check := range checks {
		for _, a := range check.arguments {
			switch {
			case a.Offline || a.Get == nil:
			case a.Late != nil && slices.Equal(a.Needs.Abilities, []machine.Ability{machine.CanFiles}):
				paths = append(paths, a.Late.Paths(c.rig.System)...)
			default:
				return nil, false
			}
		}
	}
	return paths, true
}

// awaitWrites waits for late writes to paths. After input it first waits for the screen to
// settle: a long save keeps it busy before the file is touched.
func (c *collector) awaitWrites(ctx context.Context, paths []string, afterInput bool) error {
	return retry(ctx, c.rig.Log, "waiting for files to be saved", getter.DefaultLimit, func(ctx context.Context, progress func()) error {
		if !afterInput {
			return getter.Flush(ctx, c.rig, paths)
		}
		if _, err := c.rig.Desktop.Observe(ctx, 0); err != nil {
			return err
		}
		progress()
		return getter.FlushNew(ctx, c.rig, paths)
	})
}

// postconfigFailed returns err if the rig is at fault. If the agent is, it records a 0.
func (c *collector) postconfigFailed(ctx context.Context, err error) error {
	switch {
	case c.diskFull(ctx):
		c.rig.Warn(diskFullWarning)
	case errors.Is(err, setup.ErrFile):
		c.rig.Warn("postconfig could not use a file in the machine, which is scored as the agent's doing")
	default:
		return err
	}
	c.evidence.Zero = validText(err.Error())
	return nil
}

const diskFullWarning = "the machine's disk is full, so a failure in scoring is scored as the agent's doing"

// diskFull reports whether the machine says that the user's home or /tmp has no room left.
func (c *collector) diskFull(ctx context.Context) bool {
	const (
		limit = 10 * time.Second
		// The fourth column is the free space in KiB.
		query = `df -Pk "$HOME" /tmp | awk 'NR > 1 && $2 > 0 && $4 < 1024 { print "full" }'`
	)
	commands := c.rig.Machine.Commands
	if commands == nil || c.rig.System != machine.SystemLinux {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	out, err := commands.Exec(ctx, machine.Command{Line: query, Shell: true})
	return err == nil && slices.Contains(strings.Fields(out.Stdout), "full")
}
