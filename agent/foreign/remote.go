package foreign

import (
	"bench/agent"
	"bench/agent/foreign/internal/stdio"
)

// A Remote shows screens to an agent that calls bench, and takes its actions, in the same
// forms as for an agent that bench starts.
type Remote = stdio.Remote

// NewRemote returns the Remote of one episode.
func NewRemote(goal agent.Goal, d agent.Desktop, j agent.Journal) *Remote {
	return stdio.NewRemote(goal, d, j)
}
