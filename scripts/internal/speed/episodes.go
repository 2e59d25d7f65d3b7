package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"bench/harness"
	"bench/harness/provider"
	"bench/osworld/machine"
	"bench/results"
	"bench/results/table"
	"bench/tasks"
)

// cheapTask starts no application, so that hundreds of episodes take minutes.
//
//go:embed cheap.json
var cheapTask []byte

// runEpisodes runs the solution of s.task, or of the cheap task, on machines of that kind.
// Every episode must pass.
func runEpisodes(ctx context.Context, s settings, machines provider.Config, repeat int, afterEach func(results.Row)) ([]results.Row, error) {
	dir, err := os.MkdirTemp("", "bench-speed-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if s.task == "" {
		s.task = filepath.Join(dir, "cheap.json")
		if err := os.WriteFile(s.task, cheapTask, 0o644); err != nil {
			return nil, err
		}
	}
	list, err := (&tasks.Library{OSWorld: s.osworld}).Select(ctx, s.task)
	if err != nil {
		return nil, err
	}
	if len(list) != 1 {
		return nil, fmt.Errorf("--task %s names %d tasks: name one", s.task, len(list))
	}
	kind := "sandbox"
	if machines.URL != "" {
		kind = "attach"
	}
	rows, _, err := playAll(ctx, harness.Options{
		Tasks: list, Provider: kind, URL: machines.URL, Pace: string(machines.Pace), Repeat: repeat, SpareMemory: s.spareMemory,
		OnEvent: func(event harness.Event) {
			if ended, ok := event.(harness.EpisodeEnded); ok && ended.Row != nil && afterEach != nil {
				afterEach(*ended.Row)
			}
		},
	})
	return rows, err
}

func comparePaces(ctx context.Context, s settings, w io.Writer) error {
	s.task = cmp.Or(s.task, "chrome/030eeff7")
	// Reading a process's memory slows it, so that episode is not timed.
	var sampler sync.WaitGroup
	var peak int
	sampling, stop := context.WithCancel(ctx)
	sampler.Go(func() {
		for ; sampling.Err() == nil; time.Sleep(100 * time.Millisecond) {
			peak = max(peak, childrenMemory(os.Getpid()))
		}
	})
	_, err := runEpisodes(ctx, s, provider.Config{}, 1, nil)
	stop()
	sampler.Wait()
	if err != nil {
		return err
	}
	fast, err := runEpisodes(ctx, s, provider.Config{}, s.rounds, nil)
	if err != nil {
		return err
	}
	s.spareMemory = "0"
	alone, err := runEpisodes(ctx, s, provider.Config{}, s.rounds, nil)
	if err != nil {
		return err
	}
	own := memory("self/status", "VmHWM")
	// One episode is enough, as it is mostly sleep, and a machine at a URL cannot be reset.
	official, err := runEpisodes(ctx, s, provider.Config{Pace: machine.Official, URL: s.against}, 1, nil)
	if err != nil {
		return err
	}
	t := table.Table{Title: fast[0].Task + ", in seconds", Header: []string{"phase", "official", fmt.Sprint("fast, median of ", s.rounds), "ratio", "with no spare", "ratio"}}
	add := func(name string, of func(results.Row) float64) {
		cells := []string{name, fmt.Sprintf("%.2f", of(official[0]))}
		for _, rows := range [][]results.Row{fast, alone} {
			var times []float64
			for _, row := range rows {
				times = append(times, of(row))
			}
			ours, ratio := median(times), ""
			if ours > 0 {
				ratio = fmt.Sprintf("%.1f", of(official[0])/ours)
			}
			cells = append(cells, fmt.Sprintf("%.2f", ours), ratio)
		}
		t.Add(cells...)
	}
	for _, phase := range []string{"start", "setup", "sleep", "agent", "agent.observe", "agent.act", "score", "close"} {
		add(phase, func(r results.Row) float64 { return r.Phases[phase] })
	}
	add("episode", func(r results.Row) float64 { return r.Seconds })
	err = show(w, t)
	fmt.Fprintf(w, "Peak memory: the sandbox %s (PSS), the harness %s (RSS).\n", mebibytes(peak), mebibytes(own))
	return err
}

// A sample is the state of this process after an episode.
type sample struct{ heap, resident, files, goroutines, seconds float64 }

func soak(ctx context.Context, s settings, w io.Writer) error {
	var samples []sample
	_, err := runEpisodes(ctx, s, provider.Config{}, s.episodes, func(row results.Row) {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		files, _ := os.ReadDir("/proc/self/fd") // a sandbox needs /proc
		samples = append(samples, sample{
			float64(stats.HeapAlloc) / (1 << 20), float64(memory("self/status", "VmRSS")) / (1 << 20),
			float64(len(files)), float64(runtime.NumGoroutine()), row.Seconds,
		})
	})
	t := table.Table{Title: "Medians, after each episode", Header: []string{"episodes", "heap, MiB", "RSS, MiB", "open files", "goroutines", "seconds"}}
	done := 0
	for part := range slices.Chunk(samples, max(len(samples)/6, 1)) {
		column := func(format string, of func(sample) float64) string {
			var values []float64
			for _, s := range part {
				values = append(values, of(s))
			}
			return fmt.Sprintf(format, median(values))
		}
		t.Add(fmt.Sprintf("%d to %d", done+1, done+len(part)),
			column("%.1f", func(s sample) float64 { return s.heap }), column("%.0f", func(s sample) float64 { return s.resident }),
			column("%.0f", func(s sample) float64 { return s.files }), column("%.0f", func(s sample) float64 { return s.goroutines }),
			column("%.2f", func(s sample) float64 { return s.seconds }))
		done += len(part)
	}
	return errors.Join(show(w, t), err)
}
