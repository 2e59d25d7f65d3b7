package getter

import (
	"context"
	"fmt"
	"strings"
	"time"

	"bench/osworld/machine"
)

// ReadClock returns the machine's local time, as if it were UTC. A bare browser has the host's.
func ReadClock(ctx context.Context, r *machine.Rig) (time.Time, error) {
	const layout = "2006-01-02T15:04:05"
	commands := r.Machine.Commands
	if commands == nil {
		return time.Parse(layout, time.Now().Format(layout))
	}
	args := []string{"date", "+%Y-%m-%dT%H:%M:%S"}
	if r.System == machine.SystemWindows {
		args = []string{"powershell", "-NoProfile", "-Command", "Get-Date -Format s"}
	}
	out, err := commands.Exec(ctx, machine.Command{Args: args})
	var now time.Time
	if err == nil {
		now, err = time.Parse(layout, strings.TrimSpace(out.Stdout))
	}
	if err != nil {
		return now, fmt.Errorf("reading the machine's clock: %w", err)
	}
	return now, nil
}
