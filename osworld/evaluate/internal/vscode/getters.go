package vscode

import (
	"context"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/internal/place"
	"bench/osworld/machine"
)

// Getters are this package's getters.
var Getters = getter.Set{"vscode_config": getter.From(getConfig)}

// answerLimit is how long the extension gets to write its file.
const answerLimit = 10 * time.Second

// getterLimit also allows for the screen to settle before each key.
const getterLimit = 2 * time.Minute

// getConfig runs a command of the extension that the task has installed, and gives the
// file that it writes. Failing that, it gives VS Code's own record of its folders.
func getConfig(p struct {
	Command string `json:"vscode_extension_command" param:"required"`
	Path    string `json:"path" param:"required"`
	Dest    string `json:"dest" param:"required"`
}) (getter.Getter, error) {
	needs := getter.Can(machine.CanCommands, machine.CanFiles, machine.CanWindows)
	needs.Programs = []string{"code"}
	return getter.Getter{Needs: needs, Intrusive: true, Limit: getterLimit, Get: func(ctx context.Context, s *getter.State) (any, error) {
		limit := answerLimit
		err := s.Machine.Windows.ActivateWindow(ctx, machine.Window{Name: "Visual Studio Code"})
		if err == nil {
			err = runInPalette(ctx, s.Desktop, p.Command)
		} else if getter.Rejected(err) {
			s.Note("VS Code has no window")
			limit, err = 0, nil
		}
		if err != nil {
			return nil, err
		}
		var file any
		notes := s.Notes
		if _, err = clock.Poll(ctx, limit, 200*time.Millisecond, func() (bool, error) {
			s.Notes = notes
			file, err = s.Copy(ctx, p.Path, p.Dest)
			return file != nil, err
		}); file != nil || err != nil {
			return file, err
		}
		return workspaces(ctx, s, p.Dest)
	}}, getter.CheckDest(p.Dest)
}

func runInPalette(ctx context.Context, d agent.Desktop, command string) error {
	for _, action := range []agent.Action{
		{Kind: agent.Key, Keys: []string{"mod", "shift", "p"}},
		{Kind: agent.Type, Text: command},
		{Kind: agent.Key, Keys: []string{"enter"}},
	} {
		if _, err := d.Observe(ctx, 0); err != nil { // lets the screen settle
			return err
		}
		if _, err := d.Do(ctx, action); err != nil {
			return err
		}
	}
	return nil
}

func workspaces(ctx context.Context, s *getter.State, dest string) (any, error) {
	if s.System == machine.SystemWindows {
		return nil, nil
	}
	storage := place.VSCode.Paths(s.System, "workspaceStorage")[0]
	out, err := s.Machine.Commands.Exec(ctx, machine.Command{Args: []string{"find", storage, "-name", "workspace.json", "-exec", "cat", "{}", ";"}})
	if err != nil || out.Stdout == "" {
		return nil, err
	}
	s.Doubt("VS Code's extension did not answer, so, as in OSWorld, any folder that VS Code has ever opened counts")
	return s.SaveText("VS Code's list of folders", dest, out.Stdout)
}
