package media

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"bench/osworld/evaluate/internal/py"
)

const timeLimit = 5 * time.Minute

// errExitStatus marks the error of a program that ran and exited with a failure,
// which is how it reports input that it cannot read. Any other error is the rig's.
var errExitStatus = errors.New("exited with an error")

// runProgram runs a program and hands its output to read, which must read to the end
// unless it fails.
func runProgram(ctx context.Context, read func(io.Reader) error, name string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1") // Tesseract's threads crawl on a busy host
	var stderr tail
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("this metric needs %s on the host (bench doctor says how to install it): %w", name, err)
	}
	if err := read(out); err != nil {
		cancel()
		_ = cmd.Wait() // it was killed
		return fmt.Errorf("the output of %s: %w", name, err)
	}
	switch err := cmd.Wait(); {
	case err == nil:
		return nil
	case cmd.ProcessState.Exited():
		return fmt.Errorf("%s %w: %s", name, errExitStatus, py.Brief(string(bytes.TrimSpace(stderr))))
	default:
		return fmt.Errorf("%s did not finish: %w", name, errors.Join(err, ctx.Err()))
	}
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 150
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}
