// Gotest runs go test with its arguments, prints what go test would, and lists the skipped
// tests that this machine does not explain. With --strict first, such a skip fails the run.
// scripts/test runs it, from the repository's root.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

func main() {
	args := os.Args[1:]
	strict := len(args) > 0 && args[0] == "--strict"
	if strict {
		args = args[1:]
	}
	if err := run(args, strict); err != nil {
		fmt.Fprintln(os.Stderr, "gotest:", err)
		os.Exit(1)
	}
}

func run(args []string, strict bool) error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s, err := follow(events, os.Stdout)
	if err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	unexplained := reportSkips(os.Stdout, s.skips, thisMachine())
	fmt.Printf("%d passed, %d failed, %d skipped\n", s.passed, s.failed, len(s.skips))
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("go test: %w", err)
	}
	if strict && unexplained > 0 {
		return errors.New("tests were skipped that this machine should run; install what they name, " +
			"or add their reason to scripts/internal/gotest/skips.go")
	}
	return nil
}
