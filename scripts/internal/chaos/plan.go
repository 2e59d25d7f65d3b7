//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"bench/tasks"
)

var providers = []string{"sandbox", "browser", "container"}

// rotation is the order in which runs take the providers. It favors those that start quickly.
var rotation = []string{"sandbox", "browser", "container", "sandbox", "browser"}

const maxEpisodesPerRun = 4

// A poolTask is a built-in task, and how often it is drawn.
type poolTask struct {
	name   string
	weight int
}

var taskPool = []poolTask{
	{"web/approve-invoice", 4}, {"web/buy-blue-mug", 4}, {"web/confirm-in-modal", 4}, {"web/context-menu", 4},
	{"web/approve-oldest", 4}, {"web/search-product", 4},
	{"files/clear-backups", 5}, {"files/collect-errors", 5}, {"files/file-invoices", 5},
	{"chrome/do-not-track", 2}, {"chrome/smaller-text", 1},
	{"calc/total-expenses", 2}, {"writer/center-title", 2},
}

// A run is one bench run: a few different tasks on one provider, with a fault for each.
type run struct {
	Seed     uint64
	Number   int
	Provider string
	Episodes []episode
}

// An episode is a task, a fault and the fault's moment.
type episode struct {
	Task, Fault string
	// The fault comes Delay after the agent has recorded Step steps. With a Step of -1,
	// it comes Delay after the episode began.
	Step  int
	Delay time.Duration
	// Choice picks among a fault's candidates: processes, sockets and signals.
	Choice uint64
	// Length is how long a temporary fault lasts.
	Length time.Duration
}

// A planner derives each run from the seed and the run's number alone.
type planner struct {
	seed      uint64
	providers []string
	faults    []fault
	// steps has the length of each task's solution.
	steps map[string]int
}

func newPlanner(ctx context.Context, seed uint64, providers []string, pattern string) (*planner, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("--faults: %w", err)
	}
	p := &planner{seed: seed, steps: map[string]int{}}
	p.faults = filter(faults, func(f fault) bool { return wanted.MatchString(f.name()) })
	p.providers = filter(rotation, func(name string) bool { return slices.Contains(providers, name) && len(p.tasksFor(name)) > 0 })
	if len(p.providers) == 0 {
		return nil, fmt.Errorf("--faults %q matches no fault of these providers; docs/testing.md lists the faults", pattern)
	}
	for _, t := range taskPool {
		found, err := new(tasks.Library).Select(ctx, t.name)
		if err != nil {
			return nil, err
		}
		p.steps[t.name] = len(found[0].Bench.Solution)
	}
	return p, nil
}

func (p *planner) faultsFor(provider, task string) []fault {
	return filter(p.faults, func(f fault) bool { return f.target.exists(provider, task) })
}

func (p *planner) tasksFor(provider string) []poolTask {
	return filter(taskPool, func(t poolTask) bool {
		fits := provider != "browser" || strings.HasPrefix(t.name, "web/")
		return fits && len(p.faultsFor(provider, t.name)) > 0
	})
}

func (p *planner) plan(number int) run {
	random := rand.New(rand.NewPCG(p.seed, uint64(number)))
	between := func(low, high time.Duration) time.Duration {
		return (low + time.Duration(random.Int64N(int64(high-low)))).Round(time.Millisecond)
	}
	r := run{Seed: p.seed, Number: number, Provider: p.providers[(number-1)%len(p.providers)]}
	pool := p.tasksFor(r.Provider)
	for len(r.Episodes) < maxEpisodesPerRun && len(pool) > 0 {
		task := draw(random, pool, func(t poolTask) int { return t.weight })
		pool = filter(pool, func(t poolTask) bool { return t != task })
		f := draw(random, p.faultsFor(r.Provider, task.name), func(f fault) int { return f.weight })
		e := episode{
			Task: task.name, Fault: f.name(), Step: random.IntN(p.steps[task.name]+2) - 1,
			Delay: between(0, 300*time.Millisecond), Choice: random.Uint64(), Length: between(time.Second/2, 8*time.Second),
		}
		if e.Step < 0 {
			e.Delay = between(0, 2*time.Second)
		}
		r.Episodes = append(r.Episodes, e)
		if f.endsRun {
			break
		}
	}
	return r
}

// draw picks an item with a chance in proportion to its weight.
func draw[T any](random *rand.Rand, items []T, weight func(T) int) T {
	var tickets []T
	for _, item := range items {
		tickets = append(tickets, slices.Repeat([]T{item}, weight(item))...)
	}
	return tickets[random.IntN(len(tickets))]
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
