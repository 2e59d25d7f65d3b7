package guest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"bench/agent/pyautogui"
	"bench/osworld/guest/internal/procs"
	"bench/osworld/guest/internal/x11"
	"bench/osworld/internal/shell"
	"bench/osworld/machine"
)

const (
	windowLimit = 60 * time.Second
	exitLimit   = 15 * time.Second
	// A program that has shown no window is taken to need none once it has been idle
	// for this long, or if it has not even loaded X11's library, has been busy for
	// plainLimit.
	graphicalIdle, plainIdle, plainLimit = 2 * time.Second, 40 * time.Millisecond, 3 * time.Second
	watchTick                            = 15 * time.Millisecond
)

func (s *server) launch(w http.ResponseWriter, r *http.Request) error {
	argv, err := readCommand(r)
	if err != nil {
		return err
	}
	if err := s.startCommand(r.Context(), argv, wantsWait(r)); err != nil {
		return err
	}
	return sendText(w, "%s launched successfully", strings.Join(argv, " "))
}

func (s *server) startCommand(ctx context.Context, argv []string, wait bool) error {
	s.shown.Store(false)
	if code, ok := pythonCode(argv); ok {
		ops, err := s.plan(code)
		if err == nil {
			go func() { _ = s.sendInput(s.life, ops, false) }() // a launch does not report failures
			return nil
		} else if !errors.Is(err, pyautogui.ErrNotPlain) {
			return err
		} else if argv, err = s.realPython(argv, code, err); err != nil {
			return err
		}
	}
	defer s.activity.change()
	targets := killTargets(argv)
	var before []x11.Window
	d, noDisplay := s.display()
	wait = wait && noDisplay == nil
	if wait {
		_, _ = s.bus() // so that the program has someone to tell of its changes; it may do without
		before = d.Windows()
	}
	p, err := start(argv)
	if err != nil {
		return err
	}
	s.watchExit(p)
	switch {
	case len(targets) > 0:
		// At any pace: a Chrome that is started while the old one exits dies with it.
		poll(ctx, exitLimit, watchTick, p.ended)
		awaitExits(ctx, targets)
	case wait:
		return s.awaitWindow(ctx, d, p, before)
	}
	return nil
}

// A program is one that runs on by itself.
type program struct {
	cmd  *exec.Cmd
	done chan struct{}
}

func start(argv []string) (*program, error) {
	p := &program{command(argv), make(chan struct{})}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // the state is read from cmd
		close(p.done)
	}()
	return p, nil
}

func (p *program) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// awaitWindow waits until p shows a window, or it is clear that it will not.
func (s *server) awaitWindow(ctx context.Context, d *x11.Display, p *program, before []x11.Window) error {
	began, worked, graphical := time.Now(), time.Now(), false
	poll(ctx, windowLimit, watchTick, func() bool {
		for _, w := range d.Windows() {
			if !w.Auxiliary && !slices.ContainsFunc(before, func(old x11.Window) bool { return old.ID == w.ID }) {
				s.shown.Store(true)
				return true
			}
		}
		if graphical && time.Since(worked) < graphicalIdle/8 {
			return false // reading the threads takes time from the program
		}
		family := procs.Family(p.cmd.Process.Pid)
		graphical = graphical || slices.ContainsFunc(family, procs.Process.Graphical)
		if procs.Working(family) {
			worked = time.Now()
		}
		if len(family) > 0 && graphical {
			return time.Since(worked) > graphicalIdle
		}
		return time.Since(worked) > plainIdle || time.Since(began) > plainLimit
	})
	s.activity.touch()
	s.starting.Store(true)
	// These are the shell's codes for a program that it could not run.
	if p.ended() && slices.Contains([]int{126, 127}, p.cmd.ProcessState.ExitCode()) {
		return fmt.Errorf("%s: a program that it needs is missing, or cannot be run", strings.Join(p.cmd.Args, " "))
	}
	return nil
}

// killTargets returns the processes that a command's pkill or killall is about to end.
func killTargets(argv []string) (targets []procs.Process) {
	for _, args := range shell.Calls(machine.Command{Args: argv}) {
		if len(args) > 1 && slices.Contains([]string{"pkill", "killall"}, filepath.Base(args[0])) {
			targets = append(targets, matching(filepath.Base(args[0]), args[1:])...)
		}
	}
	return targets
}

var endingFlag = regexp.MustCompile(`^-([fxqw]+|2|9|15|(SIG)?(INT|KILL|TERM))$`)

func matching(killer string, args []string) (found []procs.Process) {
	var flags string
	var patterns []string
	for _, arg := range args {
		switch {
		case endingFlag.MatchString(arg):
			flags += arg
		case strings.HasPrefix(arg, "-"):
			return nil // another signal, or a filter that is not known here
		case killer == "killall":
			patterns = append(patterns, "^"+regexp.QuoteMeta(arg[:min(len(arg), 15)])+"$") // the kernel keeps so much of a name
		case strings.Contains(flags, "x"):
			patterns = append(patterns, "^("+arg+")$")
		case arg != "": // the shell has yet to fill that one in
			patterns = append(patterns, arg)
		}
	}
	pattern, err := regexp.Compile(strings.Join(patterns, "|"))
	if err != nil || len(patterns) == 0 {
		return nil
	}
	for _, p := range procs.All() {
		if p.PID != os.Getpid() && (pattern.MatchString(p.Name) || strings.Contains(flags, "f") && pattern.MatchString(p.CommandLine())) {
			found = append(found, p)
		}
	}
	return found
}

func awaitExits(ctx context.Context, targets []procs.Process) {
	poll(ctx, exitLimit, watchTick, func() bool { return !slices.ContainsFunc(targets, procs.Process.Alive) })
}
