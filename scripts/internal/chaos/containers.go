//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
)

// ownerLabel is the label whose value ends with the id of the bench that made a container.
const ownerLabel = "bench.owner"

// containers returns those that the current bench process created.
func (w *worker) containers(ctx context.Context) ([]container.Summary, error) {
	if w.engine == nil {
		return nil, nil
	}
	all, err := w.engine.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", ownerLabel))})
	return filter(all, func(c container.Summary) bool {
		return strings.HasSuffix(c.Labels[ownerLabel], fmt.Sprint("-", w.bench.Pid)) && c.Created >= w.benchStarted.Unix()
	}), err
}

// runningContainer returns the id and the first process of the run's container.
func (w *worker) runningContainer(ctx context.Context) (id string, pid int, err error) {
	all, err := w.containers(ctx)
	if err != nil {
		return "", 0, err
	}
	for _, c := range all {
		info, err := w.engine.ContainerInspect(ctx, c.ID)
		if err != nil || !info.State.Running {
			continue
		}
		// The id of a process means nothing here if the engine is on another machine.
		cgroups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", info.State.Pid))
		if strings.Contains(string(cgroups), c.ID) {
			return c.ID, info.State.Pid, nil
		}
	}
	return "", 0, errNoTarget
}

// onContainer returns an action on the run's container.
func onContainer(name string, do func(ctx context.Context, w *worker, id string, pid int, e episode) (delivery, error)) action {
	return action{name, func(ctx context.Context, w *worker, _ target, e episode) (delivery, error) {
		id, pid, err := w.runningContainer(ctx)
		if err != nil {
			return delivery{}, err
		}
		return do(ctx, w, id[:12], pid, e)
	}}
}

var (
	killContainer = onContainer("kill", func(ctx context.Context, w *worker, id string, _ int, _ episode) (delivery, error) {
		return delivery{detail: "killed " + id}, w.engine.ContainerKill(ctx, id, "KILL")
	})
	freezeContainer = onContainer("freeze", func(ctx context.Context, w *worker, id string, _ int, _ episode) (delivery, error) {
		return delivery{detail: "paused " + id}, w.engine.ContainerPause(ctx, id)
	})
	pauseContainer = onContainer("pause", func(ctx context.Context, w *worker, id string, _ int, e episode) (delivery, error) {
		undo := func() error { return w.engine.ContainerUnpause(ctx, id) }
		return delivery{"paused " + id, undo, e.Length}, w.engine.ContainerPause(ctx, id)
	})
	// starveContainer lowers the container's limit to about what it uses, so that the
	// kernel kills one of its processes when it grows.
	starveContainer = onContainer("starve", func(ctx context.Context, w *worker, id string, pid int, _ episode) (delivery, error) {
		limit := int64(32 << 20) // for the kernel's own memory, and some cached files
		for _, p := range descendants(pid) {
			limit += p.privateMemory()
		}
		_, err := w.engine.ContainerUpdate(ctx, id, container.UpdateConfig{Resources: container.Resources{Memory: limit, MemorySwap: limit}})
		return delivery{detail: fmt.Sprintf("limited %s to %d MiB", id, limit>>20)}, err
	})
)
