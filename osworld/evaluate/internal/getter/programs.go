package getter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bench/agent/devtools"
	"bench/osworld/internal/browse"
	"bench/osworld/machine"
)

// Running returns the command lines of the machine's processes whose names match
// pattern. It tells a program that the agent has closed from one that has failed.
func (s *State) Running(ctx context.Context, pattern string) ([]string, error) {
	if err := s.Machine.Require(machine.CanCommands); err != nil {
		return nil, err
	}
	out, err := s.Machine.Commands.Exec(ctx, machine.Command{Args: []string{"pgrep", "-a", "-x", pattern}})
	if err == nil && out.Code > 1 {
		err = fmt.Errorf("pgrep exited with %d", out.Code)
	}
	ended := func(line string) bool { return strings.Contains(line, "<defunct>") }
	return slices.DeleteFunc(slices.Collect(strings.Lines(out.Stdout)), ended), err
}

const debugFlag = "--remote-debugging-port"

var errClosed = Zerof("Chrome is not running")

// Browser connects to the browser as the agent left it. The error is a [*Zero] if
// the agent closed it, or started it anew without DevTools.
func (s *State) Browser(ctx context.Context) (*devtools.Conn, error) {
	conn, err := browse.Connect(ctx, s.Rig, 0)
	if err == nil || browse.Refused(err) {
		return conn, err
	}
	running, unknown := s.Running(ctx, "chrome|chromium")
	switch {
	case unknown != nil:
		return nil, err
	case len(running) == 0:
		return nil, errClosed
	case !strings.Contains(strings.Join(running, " "), debugFlag):
		s.Warn("Chrome runs without DevTools, as after a restart by the agent, so its tabs cannot be read")
		return nil, Zerof("Chrome runs without %s", debugFlag)
	}
	return browse.Connect(ctx, s.Rig, 5*time.Second) // it may be starting
}

// AnyBrowser is like [State.Browser], but starts the browser if it has been closed.
func (s *State) AnyBrowser(ctx context.Context) (*devtools.Conn, error) {
	conn, err := s.Browser(ctx)
	if !errors.Is(err, errClosed) {
		return conn, err
	}
	if site := s.Machine.Site; site != nil && s.Requests != nil {
		err = site.OpenBrowser(ctx, "about:blank")
	} else if commands := s.Machine.Commands; commands != nil {
		// OSWorld's tasks have left socat relaying this port.
		args := []string{"google-chrome", debugFlag + "=1337"}
		if s.Proxy != "" {
			args = append(args, "--proxy-server="+s.Proxy)
		}
		err = commands.Launch(ctx, machine.Command{Args: args})
	}
	if err != nil {
		return nil, fmt.Errorf("starting Chrome again: %w", err)
	}
	return browse.Connect(ctx, s.Rig, browse.StartLimit)
}
