package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/harness"
	"bench/results/table"
	"bench/tasks"
)

// thinking stands for a trainer's time between two resets.
const thinking = 6 * time.Second

func compareResets(ctx context.Context, s settings, w io.Writer) error {
	list, err := (&tasks.Library{OSWorld: s.osworld}).Select(ctx, cmp.Or(s.task, "chrome/030eeff7"))
	if err != nil {
		return err
	}
	t := table.Table{Title: fmt.Sprint("A reset and its screenshot, medians of ", s.rounds), Header: []string{"task", "with a spare", "without", "share"}}
	for _, task := range list {
		with, withErr := timeResets(ctx, task, s.rounds, "1G")
		without, err := timeResets(ctx, task, s.rounds, "0")
		if err := errors.Join(withErr, err); err != nil {
			return err
		}
		t.Add(task.Name, milliseconds(with), milliseconds(without), fmt.Sprintf("%.2f", with.Seconds()/without.Seconds()))
	}
	return show(w, t)
}

func timeResets(ctx context.Context, task *tasks.Task, rounds int, spareMemory string) (_ time.Duration, err error) {
	pool, err := harness.NewPool(ctx, harness.Options{Tasks: []*tasks.Task{task}, Provider: "sandbox", SpareMemory: spareMemory})
	if err != nil {
		return 0, err
	}
	env := pool.NewEnv()
	defer func() { err = errors.Join(err, env.Close(), pool.Close()) }()
	var times []time.Duration
	for range rounds {
		if err := errors.Join(clock.Sleep(ctx, thinking), env.End(nil)); err != nil {
			return 0, err
		}
		began := time.Now()
		if _, err := env.Reset(ctx, task); err != nil {
			return 0, err
		}
		screen, err := env.Desktop().Observe(ctx, agent.Pixels)
		if err == nil {
			_, err = screen.Picture.PNG()
		}
		if err != nil {
			return 0, err
		}
		times = append(times, time.Since(began))
	}
	return median(times), nil
}

// compareWeb has this build and another take turns at the first ten web tasks of the other's.
func compareWeb(ctx context.Context, s settings, w io.Writer) error {
	const count = 10
	listing, err := exec.CommandContext(ctx, s.other, "tasks", "list", "builtin/web", "--json").Output()
	if err != nil {
		return fmt.Errorf("--other %q must be a bench: %w", s.other, err)
	}
	var names []string
	for lines := json.NewDecoder(bytes.NewReader(listing)); len(names) < count; {
		var line struct{ Task string }
		if err := lines.Decode(&line); err != nil {
			return fmt.Errorf("reading the tasks of %s: %w", s.other, err)
		}
		names = append(names, line.Task)
	}
	list, err := new(tasks.Library).Select(ctx, names...)
	if err != nil {
		return err
	}
	var ours, theirs []time.Duration
	for range s.rounds {
		_, took, err := playAll(ctx, harness.Options{Tasks: list, Provider: "sandbox"})
		if err != nil {
			return err
		}
		ours = append(ours, took)
		if took, err = runOther(ctx, s.other, names); err != nil {
			return err
		}
		theirs = append(theirs, took)
	}
	t := table.Table{Title: fmt.Sprint("Ten web tasks, medians of ", s.rounds), Header: []string{"this build", "the other", "share"}}
	t.Add(milliseconds(median(ours)), milliseconds(median(theirs)), fmt.Sprintf("%.2f", median(ours).Seconds()/median(theirs).Seconds()))
	return show(w, t)
}

func runOther(ctx context.Context, bench string, names []string) (time.Duration, error) {
	dir, err := os.MkdirTemp("", "bench-speed-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	began := time.Now()
	if out, err := exec.CommandContext(ctx, bench, append([]string{"run", "--provider", "sandbox", "--out", dir}, names...)...).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", bench, err, out)
	}
	return time.Since(began), nil
}
