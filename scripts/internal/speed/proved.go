package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"bench/harness"
	"bench/results"
	"bench/results/table"
	"bench/tasks"
)

// playAll runs o in a folder that it removes, and returns the rows and the time of the whole run.
// Every episode must pass.
func playAll(ctx context.Context, o harness.Options) ([]results.Row, time.Duration, error) {
	dir, err := os.MkdirTemp("", "bench-speed-")
	if err != nil {
		return nil, 0, err
	}
	defer os.RemoveAll(dir)
	o.Out = dir
	began := time.Now()
	result, err := harness.Run(ctx, o)
	if i := slices.IndexFunc(result.Rows, func(r results.Row) bool { return r.Status != results.Pass }); err == nil && i >= 0 {
		row := result.Rows[i]
		err = fmt.Errorf("attempt %d at %s, at the %s pace, ended as %s: %s", row.Attempt, row.Task, row.Pace, row.Status, row.Reason)
	}
	return result.Rows, time.Since(began), err
}

// sampleProved takes the first feasible task of each domain, then the second of each, and so on.
func sampleProved(ctx context.Context, s settings) (sample []*tasks.Task, err error) {
	proved, err := (&tasks.Library{OSWorld: s.osworld}).Select(ctx, "proved")
	if err != nil {
		return nil, err
	}
	byDomain := map[string][]*tasks.Task{}
	for _, t := range proved {
		if !t.Bench.Solution[0].Fail {
			byDomain[t.Domain] = append(byDomain[t.Domain], t)
		}
	}
	for turn := range len(proved) {
		for _, domain := range slices.Sorted(maps.Keys(byDomain)) {
			if list := byDomain[domain]; turn < len(list) && len(sample) < s.tasks {
				sample = append(sample, list[turn])
			}
		}
	}
	return sample, nil
}

func compareProved(ctx context.Context, s settings, w io.Writer) error {
	sample, err := sampleProved(ctx, s)
	if err != nil {
		return err
	}
	var seconds [2]map[string]float64
	var whole [2]time.Duration
	for i, pace := range []string{"fast", "official"} {
		var rows []results.Row
		if rows, whole[i], err = playAll(ctx, harness.Options{Tasks: sample, Provider: "sandbox", Tier: "local", Pace: pace}); err != nil {
			return err
		}
		seconds[i] = map[string]float64{}
		for _, row := range rows {
			seconds[i][row.Task] = row.Seconds
		}
	}
	t := table.Table{Title: "Episodes, in seconds", Header: []string{"task", "fast", "official", "ratio"}}
	add := func(name string, fast, official float64) {
		t.Add(name, fmt.Sprintf("%.1f", fast), fmt.Sprintf("%.1f", official), fmt.Sprintf("%.1f", official/fast))
	}
	var ratios []float64
	for _, task := range sample {
		add(task.Name, seconds[0][task.Name], seconds[1][task.Name])
		ratios = append(ratios, seconds[1][task.Name]/seconds[0][task.Name])
	}
	add("the whole run", whole[0].Seconds(), whole[1].Seconds())
	t.Add("the median", "", "", fmt.Sprintf("%.1f", median(ratios)))
	return show(w, t)
}
