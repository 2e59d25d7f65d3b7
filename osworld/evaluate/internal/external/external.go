// Package external runs a metric that is a program of the user's.
package external

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"strings"
	"time"

	"github.com/google/shlex"

	"bench/agent/clock"
	"bench/agent/supervise"
	"bench/osworld/evaluate/metric"
)

// maxOutput bounds what is kept of each of a program's two outputs.
const maxOutput = 1 << 20

// Metric returns the metric that runs command, with no shell, for at most limit.
// Anything but a score from a program that exits with 0 is an error.
func Metric(command string, limit time.Duration) (metric.Metric, error) {
	argv, err := shlex.Split(command)
	if err != nil || len(argv) == 0 {
		return metric.Metric{}, errors.New("want a command, with its quotes closed")
	}
	if _, err := exec.LookPath(argv[0]); err != nil {
		return metric.Metric{}, fmt.Errorf("%w; give a program on the PATH, or a path such as ./check", err)
	}
	return metric.Metric{Score: func(ctx context.Context, in metric.Input) (metric.Verdict, error) {
		input, err := json.Marshal(finite(map[string]any{"result": in.Result, "expected": in.Expected, "options": in.Options}))
		if err != nil {
			return metric.Verdict{}, err
		}
		output, err := run(ctx, argv, append(input, '\n'), limit)
		if err != nil {
			return metric.Verdict{}, err
		}
		return parseVerdict(output)
	}}, nil
}

// finite returns a copy of v with null for each number that JSON cannot hold.
func finite(v any) any {
	switch v := v.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil
		}
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = finite(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			object[key] = finite(item)
		}
		return object
	}
	return v
}

// run returns the program's standard output. None of its processes outlives the call.
func run(ctx context.Context, argv []string, input []byte, limit time.Duration) ([]byte, error) {
	var stdout, stderr tail
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	process, err := supervise.Start(cmd, supervise.Options{})
	if err != nil {
		return nil, err
	}
	ctx, cancel := clock.WithTimeout(ctx, limit)
	defer cancel()
	select {
	case <-process.Ended():
	case <-ctx.Done():
		_, _ = process.Stop() // it has no folder to remove
		return nil, fmt.Errorf("%w: its command gave no answer within %v; --metric-timeout sets the limit", metric.ErrAbandoned, limit)
	}
	exit, err := process.Stop()
	if err == nil && exit.Code != 0 {
		lines := strings.Split(strings.TrimSpace(string(stderr)), "\n")
		err = fmt.Errorf("its command ended with %s: %.300s", exit.Status, cmp.Or(lines[len(lines)-1], "nothing on standard error"))
	}
	return stdout, err
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-maxOutput):]
	return len(data), nil
}

func parseVerdict(output []byte) (metric.Verdict, error) {
	var v struct {
		Score  *float64
		Reason string
	}
	output = bytes.TrimSpace(bytes.TrimPrefix(output, []byte("\uFEFF")))
	if json.Unmarshal(output, &v) != nil || v.Score == nil || *v.Score < 0 || *v.Score > 1 {
		return metric.Verdict{}, fmt.Errorf(`its command printed %.200q; want one object such as {"score": 0.5, "reason": "why"}, `+
			"with a score from 0 to 1, and any other output on standard error", output)
	}
	return metric.Verdict{Score: *v.Score, Reason: cmp.Or(v.Reason, "the metric gave no reason")}, nil
}
