package system

import (
	"context"
	"io"
	"slices"
	"strings"

	"bench/agent"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/internal/place"
	"bench/osworld/internal/shell"
	"bench/osworld/machine"
)

// Getters are this package's getters.
var Getters = getter.Set{
	"accessibility_tree": getter.Plain(accessibilityTree),
	"vm_command_error":   getter.From(commandError),
	"vm_command_line":    getter.From(commandLine),
	"vm_screen_size":     getter.Plain(screenSize),
	"vm_terminal_output": getter.Plain(terminalOutput),
	"vm_wallpaper":       getter.From(wallpaper),
	"vm_window_size":     getter.From(windowSize),
}

func commandLine(p shell.Params) (getter.Getter, error) {
	return command(p, func(out machine.Output) string { return out.Stdout })
}

func commandError(p shell.Params) (getter.Getter, error) {
	return command(p, func(out machine.Output) string { return out.Stderr })
}

// command gives one stream of a command, untrimmed, whatever the exit code.
func command(p shell.Params, stream func(machine.Output) string) (getter.Getter, error) {
	c, err := p.Parse()
	return getter.Getter{Needs: shell.Needs(c), Late: lateFiles(c), Limit: shell.ExecLimit, Get: func(ctx context.Context, s *getter.State) (any, error) {
		out, err := s.Machine.Commands.Exec(ctx, c)
		if getter.Rejected(err) && shell.IsScript(c) {
			return nil, getter.Zerof("%s did not run: %v", shell.Describe(c), err)
		}
		if absent := shell.NotStarted(c, out, err); absent != nil {
			return nil, absent
		}
		if getter.Rejected(err) {
			return nil, getter.Zerof("%s did not finish: %v", shell.Describe(c), err)
		}
		if stream(out) == "" && out.Code != 0 && out.Stderr != "" {
			s.Note("%s exited with %d: %.200q", shell.Describe(c), out.Code, strings.TrimSpace(out.Stderr))
		}
		return stream(out), err
	}}, err
}

// lateFiles finds, among the arguments of c, the files that a program writes late.
func lateFiles(c machine.Command) *getter.Late {
	words := slices.Concat(shell.Calls(c)...)
	return getter.LateAt(slices.DeleteFunc(words, func(word string) bool { return place.WriterOf(word).Delay == 0 })...)
}

var accessibilityTree = getter.Getter{
	Needs: getter.Can(machine.CanWindows),
	Limit: getter.TreeLimit,
	Get: func(ctx context.Context, s *getter.State) (any, error) {
		screen, err := s.Desktop.Observe(ctx, agent.XML)
		if err != nil {
			return nil, err
		}
		if _, err := getter.ParseTree(screen.XML); err != nil {
			return nil, err
		}
		return screen.XML, nil
	},
}

var terminalOutput = getter.Getter{
	Needs: machine.Needs{Abilities: []machine.Ability{machine.CanWindows}, Programs: []string{"gnome-terminal"}},
	Limit: getter.TreeLimit,
	Get: func(ctx context.Context, s *getter.State) (any, error) {
		screen, err := s.Desktop.Observe(ctx, agent.Terminal)
		if err != nil {
			return nil, err
		}
		if screen.Terminal == "" {
			s.Note("no terminal is in front")
			return nil, nil
		}
		return screen.Terminal, nil
	},
}

var screenSize = getter.Getter{Get: func(ctx context.Context, s *getter.State) (any, error) {
	screen, err := s.Desktop.Observe(ctx, 0)
	if err != nil {
		return nil, err
	}
	return size(screen.Size.X, screen.Size.Y), nil
}}

func windowSize(p struct {
	Class string `json:"app_class_name" param:"required"`
}) (getter.Getter, error) {
	return getter.Getter{Needs: getter.Can(machine.CanWindows), Get: func(ctx context.Context, s *getter.State) (any, error) {
		width, height, err := s.Machine.Windows.WindowSize(ctx, p.Class)
		if getter.Rejected(err) {
			return nil, getter.Zerof("%v", err)
		}
		return size(width, height), err
	}}, nil
}

func size(width, height int) any {
	return map[string]any{"width": int64(width), "height": int64(height)}
}

func wallpaper(p getter.Dest) (getter.Getter, error) {
	needs := getter.Can(machine.CanWindows)
	return getter.Getter{Needs: needs, Get: func(ctx context.Context, s *getter.State) (any, error) {
		return s.Save("the wallpaper", p.Dest, func(w io.Writer) error { return s.Machine.Windows.Wallpaper(ctx, w) })
	}}, getter.CheckDest(p.Dest)
}
