package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"bench/agent/clock"
	"bench/osworld/internal/place"
	"bench/osworld/internal/shell"
	"bench/osworld/machine"
)

const (
	untilLimit = 2 * time.Minute
	untilEvery = 300 * time.Millisecond
)

type executeParams struct {
	shell.Params
	// Stdout and Stderr name files of the episode's folder, for cache_file.
	Stdout string    `json:"stdout"`
	Stderr string    `json:"stderr"`
	Until  condition `json:"until"`
}

// A condition is met when any of its parts is, or if it has none.
type condition struct {
	Code   *int    `json:"returncode"`
	Stdout *string `json:"stdout"`
	Stderr *string `json:"stderr"`
}

func (c condition) met(out machine.Output) bool {
	return c == condition{} || c.Code != nil && *c.Code == out.Code ||
		c.Stdout != nil && strings.Contains(out.Stdout, *c.Stdout) ||
		c.Stderr != nil && strings.Contains(out.Stderr, *c.Stderr)
}

func execute(p executeParams) (step, error) {
	command, err := p.Parse()
	for _, name := range []string{p.Stdout, p.Stderr} {
		if name != "" {
			err = errors.Join(err, place.CheckName(name))
		}
	}
	limit := shell.ExecLimit
	if p.Until != (condition{}) {
		limit += untilLimit
	}
	return step{needs: shell.Needs(command), limit: limit, run: func(ctx context.Context, r *machine.Rig) error {
		filled, err := fill(r, command)
		if err != nil {
			return err
		}
		// Messages show command and not filled, which may hold the password.
		var out machine.Output
		met, err := clock.Poll(ctx, untilLimit, untilEvery, func() (bool, error) {
			out, err = r.Machine.Commands.Exec(ctx, filled)
			if absent := shell.NotStarted(command, out, err); absent != nil {
				return false, startError(command, absent)
			}
			if rejected(err) {
				warn(r, "%s did not finish: %v", shell.Describe(command), err)
				return true, nil
			}
			return p.Until.met(out), err
		})
		switch {
		case err != nil:
			return err
		case !met:
			return fmt.Errorf(`%s did not meet its "until" in %v`, shell.Describe(command), untilLimit)
		case out.Code != 0:
			warn(r, "%s exited with %d%s", shell.Describe(command), out.Code, lastLine(out.Stderr))
		}
		return errors.Join(keep(r, p.Stdout, out.Stdout), keep(r, p.Stderr, out.Stderr))
	}}, err
}

// startError tells a script that cannot be run from a program that is not installed.
func startError(c machine.Command, err error) error {
	if shell.IsScript(c) {
		return fileError(err)
	}
	return err
}

func keep(r *machine.Rig, name, text string) error {
	if name == "" {
		return nil
	}
	_, err := place.Save(r.Dir, name, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
	return err
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	return fmt.Sprintf(": %.200q", text[strings.LastIndex(text, "\n")+1:])
}

// fill replaces the placeholders, the password last so that none is found in it.
func fill(r *machine.Rig, c machine.Command) (machine.Command, error) {
	for _, p := range [][2]string{
		{"{SCREEN_WIDTH}", strconv.Itoa(r.Screen.X)},
		{"{SCREEN_HEIGHT}", strconv.Itoa(r.Screen.Y)},
		{"{SCREEN_WIDTH_HALF}", strconv.Itoa(r.Screen.X / 2)},
		{"{SCREEN_HEIGHT_HALF}", strconv.Itoa(r.Screen.Y / 2)},
		{"{CLIENT_PASSWORD}", r.Password},
	} {
		var err error
		if c, err = shell.Fill(c, r.System, p[0], p[1]); err != nil {
			return c, err
		}
	}
	return c, nil
}

func launch(p shell.Params) (step, error) {
	command, err := p.Parse()
	if command.Line != "" && !command.Shell {
		// OSWorld splits this one on white space, with no regard for quotes.
		command = machine.Command{Args: strings.Fields(command.Line)}
	}
	return step{needs: shell.Needs(command), limit: shell.ExecLimit, run: func(ctx context.Context, r *machine.Rig) error {
		c := command
		if r.Proxy != "" && len(c.Args) > 0 && c.Args[0] == "google-chrome" {
			c.Args = append(slices.Clone(c.Args), "--proxy-server="+r.Proxy)
		}
		if err := r.Machine.Commands.Launch(ctx, c); err != nil {
			return startError(command, fmt.Errorf("%s did not start: %w", shell.Describe(command), err))
		}
		return nil
	}}, err
}
