package mac

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/shlex"

	"bench/agent/pyautogui"
	"bench/agent/supervise"
	"bench/osworld/machine"
)

const (
	execLimit = 2 * time.Minute
	// launcher is the one program that a launch step may name.
	launcher = "open"
)

func arguments(c machine.Command) ([]string, error) {
	switch {
	case len(c.Args) > 0:
		return c.Args, nil
	case c.Shell:
		return []string{"/bin/sh", "-c", c.Line}, nil
	}
	args, err := shlex.Split(c.Line)
	if err != nil || len(args) == 0 {
		return nil, &machine.Rejected{Reason: fmt.Sprintf("%q is not a command", c.Line)}
	}
	return args, nil
}

// Exec implements [machine.Commands]. The command has the task's folder as its home
// and none of bench's environment, and what it starts ends with it.
func (w *workspace) Exec(ctx context.Context, c machine.Command) (machine.Output, error) {
	args, err := arguments(c)
	switch {
	case err != nil:
		return machine.Output{}, err
	case w.dir == "":
		return machine.Output{}, errReadOnly
	case len(args) == 3 && strings.HasPrefix(args[0], "python") && args[1] == "-c" && strings.Contains(args[2], "pyautogui"):
		return machine.Output{}, w.runPyautogui(ctx, args[2])
	}
	bounded, cancel := context.WithTimeout(ctx, execLimit)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = w.dir, []string{"HOME=" + w.dir, "PATH=" + os.Getenv("PATH")}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := ctx.Err(); err != nil {
		return machine.Output{}, err
	}
	child, err := supervise.Start(cmd, supervise.Options{})
	if err != nil {
		return machine.Output{}, errors.Join(ctx.Err(), &machine.Rejected{Reason: err.Error()})
	}
	select {
	case <-child.Ended():
	case <-bounded.Done():
	}
	exit, _ := child.Stop() // it has no folder to remove
	if ctx.Err() == nil && bounded.Err() != nil {
		return machine.Output{}, &machine.Rejected{Reason: fmt.Sprintf("the command timed out after %v", execLimit)}
	}
	return machine.Output{Stdout: stdout.String(), Stderr: stderr.String(), Code: exit.Code}, ctx.Err()
}

// runPyautogui carries out plain pyautogui calls, as bench's guest server does, with no Python.
func (w *workspace) runPyautogui(ctx context.Context, code string) error {
	screen, err := w.desktop.Observe(ctx, 0)
	if err != nil {
		return err
	}
	actions, err := pyautogui.Actions(code, pyautogui.Start{Size: screen.Size})
	for i := 0; i < len(actions) && err == nil; i++ {
		_, err = w.desktop.Do(ctx, actions[i])
	}
	return err
}

// Launch implements [machine.Commands], for applications alone.
func (w *workspace) Launch(ctx context.Context, c machine.Command) error {
	args, err := arguments(c)
	if err != nil {
		return err
	}
	if len(args) < 3 || args[0] != launcher || args[1] != "-a" || strings.EqualFold(args[2], "Finder") {
		return &machine.Rejected{Reason: `on a Mac, launch takes ["open", "-a", APPLICATION, FILE...], and the step "open" shows a folder in Finder`}
	}
	files, own := slices.Clone(args[3:]), []string(nil)
	if i := slices.Index(files, "--args"); i >= 0 {
		files, own = files[:i], files[i+1:]
	}
	for i, file := range files {
		if file, err = w.local(file); err != nil {
			return err
		}
		files[i] = filepath.Join(w.dir, file)
	}
	return w.desktop.Launch(ctx, filepath.Base(w.dir), args[2], files, own)
}

// OpenFile implements [machine.Windows], for the task's folder alone. Only that has
// a name by which its window can be told from the user's.
func (w *workspace) OpenFile(ctx context.Context, path string) error {
	if name, err := w.local(path); err != nil {
		return err
	} else if name != "." {
		return &machine.Rejected{Reason: `on a Mac only "~" can be opened this way; for a file, launch ["open", "-a", APPLICATION, FILE]`}
	}
	return w.desktop.ShowFolder(ctx, filepath.Base(w.dir), w.dir)
}

// The rest of [machine.Windows] would change the user's own windows.
var errUserWindows = &machine.Rejected{Reason: "a task may not manage the windows or wallpaper of your own Mac"}

func (*workspace) ActivateWindow(context.Context, machine.Window) error { return errUserWindows }
func (*workspace) CloseWindow(context.Context, machine.Window) error    { return errUserWindows }
func (*workspace) WindowSize(context.Context, string) (int, int, error) { return 0, 0, errUserWindows }
func (*workspace) Wallpaper(context.Context, io.Writer) error           { return errUserWindows }
func (*workspace) SetWallpaper(context.Context, string) error           { return errUserWindows }
