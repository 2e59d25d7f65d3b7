//go:build linux

package main

import (
	"slices"
	"strings"
)

// A target is what a fault is aimed at.
type target struct {
	name string
	// exists reports whether an episode of the task has the target.
	exists func(provider, task string) bool
	// matches picks the target among the run's processes. It is nil for a container or a host's disk.
	matches func(w *worker, p process) bool
}

var (
	application = target{"application", always, func(_ *worker, p process) bool {
		// The kernel cuts a name to 15 bytes.
		names := []string{"chrome", "chromium", "soffice.bin", "gnome-terminal-"}
		return slices.Contains(names, p.name) && !strings.Contains(p.command, "--type=")
	}}
	renderer = target{"renderer", usesChrome, func(_ *worker, p process) bool {
		return strings.Contains(p.command, "--type=renderer")
	}}
	xServer       = target{"X", hasDesktop, named("Xvfb")}
	windowManager = target{"window manager", hasDesktop, named("openbox")}
	guestServer   = target{"guest server", hasDesktop, named("guest")}
	bubblewrap    = target{"bubblewrap", only("sandbox"), named("bwrap")}
	benchItself   = target{"bench", always, func(w *worker, p process) bool { return p.pid == w.bench.Pid }}

	// homeDisk is reached through a process of the machine. In a terminal task the agent
	// could have filled it, and would be scored.
	homeDisk = target{"home folder", func(provider, task string) bool {
		return hasDesktop(provider, task) && !strings.HasPrefix(task, "files/")
	}, named("Xvfb")}

	wholeContainer = target{name: "container", exists: only("container")}
	runDisk        = target{name: "run folder", exists: always}
	// tempDisk holds the browser provider's profiles.
	tempDisk = target{name: "temporary folder", exists: only("browser")}
)

func always(_, _ string) bool { return true }

func hasDesktop(provider, _ string) bool { return provider != "browser" }

func usesChrome(_, task string) bool {
	return strings.HasPrefix(task, "web/") || strings.HasPrefix(task, "chrome/")
}

func only(wanted string) func(provider, task string) bool {
	return func(provider, _ string) bool { return provider == wanted }
}

func named(name string) func(*worker, process) bool {
	return func(_ *worker, p process) bool { return p.name == name }
}
