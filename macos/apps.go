package macos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"bench/agent"
	"bench/macos/internal/native"
)

const (
	switchLimit = 3 * time.Second
	launchLimit = 30 * time.Second
	// markFlag, followed by a mark, is on the command line of each instance that
	// Launch starts. An application reads the pair as a preference that it has no use for.
	markFlag = "-BenchMark"
)

func (m *Mac) frontPID() int {
	pool := m.api.NewPool()
	defer pool.Drain()
	return front(pool, m.api.Windows()).PID()
}

// bringToFront puts a process in front, as soon as it has a window.
func (d *Desktop) bringToFront(ctx context.Context, pid int, limit time.Duration) (err error) {
	came := await(ctx, limit, func() bool {
		if !slices.ContainsFunc(applications(d.mac.api.Windows()), func(w native.Window) bool { return w.PID == pid }) {
			return false
		}
		if d.mac.frontPID() == pid {
			return true
		}
		pool := d.mac.api.NewPool()
		defer pool.Drain()
		err = d.input.send(ctx, func() error { return pool.Application(pid).SetTrue("AXFrontmost") })
		if errors.As(err, new(native.Code)) { // one that is starting does not answer yet
			err = nil
		}
		return err != nil
	})
	if !came {
		if err := d.input.check(ctx); err != nil {
			return err
		}
		return agent.Refuse("the application's window did not come to the front in %v", limit)
	}
	return err
}

func (d *operation) activate() error {
	for _, w := range applications(d.api.Windows()) {
		if w.Owner == d.Text && d.desktop.refuseUserInstance(w.PID) == nil && (w.PID != d.seen.pid || !slices.Contains(d.seen.Apps, d.Text)) {
			return d.desktop.bringToFront(d.ctx, w.PID, switchLimit)
		}
	}
	return agent.Refuse("%q has no window on the screen that may be used", d.Text)
}

// adopt brings forward an instance that bench has started, and notes it as its own.
func (d *Desktop) adopt(ctx context.Context, pid int) error {
	err := d.bringToFront(ctx, pid, launchLimit)
	if err == nil {
		d.own[pid] = d.mac.owner(pid)
	}
	return err
}

// refuseUserInstance refuses the user's instance of an application of which bench has started
// its own. The safety policy knows only names, and cannot tell the two apart.
func (d *Desktop) refuseUserInstance(pid int) error {
	if _, own := d.own[pid]; own || len(d.own) == 0 {
		return nil
	}
	if name := d.mac.owner(pid); name != "" && slices.Contains(slices.Collect(maps.Values(d.own)), name) {
		return agent.Refuse("this %s is the user's own, and not the one that bench started", name)
	}
	return nil
}

// owner returns the name of a process that has a window on the screen.
func (m *Mac) owner(pid int) string {
	for _, w := range m.api.Windows() {
		if w.PID == pid {
			return w.Owner
		}
	}
	return ""
}

// open takes only web addresses: any other scheme could start any application.
func (d *operation) open() error {
	u, err := url.Parse(d.Text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return agent.Refuse("%q is not an http or https address", d.Text)
	}
	return d.desktop.browse(d.ctx, d.Text)
}

func (d *Desktop) browse(ctx context.Context, address string) error {
	if d.options.Browse == nil {
		return d.run(ctx, "/usr/bin/open", "-u", address)
	}
	var pid int
	err := d.input.send(ctx, func() (err error) {
		pid, err = d.options.Browse(ctx, address)
		return err
	})
	if err != nil {
		return err
	}
	return d.adopt(ctx, pid)
}

// run runs a program that changes something.
func (d *Desktop) run(ctx context.Context, args ...string) error {
	return d.input.send(ctx, func() error {
		_, err := d.mac.api.Run(ctx, args...)
		return err
	})
}

// Browse is the action Open for a task's setup, which may show any address.
func (d *Desktop) Browse(ctx context.Context, address string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.browse(ctx, address)
}

// Launch starts a new instance of an application, with files and arguments, and
// brings it to the front. The instance restores none of the user's documents, and
// carries the mark by which [Mac.Remove] finds it. The files' paths must be absolute.
func (d *Desktop) Launch(ctx context.Context, mark, app string, files, args []string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	// open's own -F would also throw the user's saved windows away.
	fresh := []string{"--args", "-ApplePersistenceIgnoreState", "YES", markFlag, mark}
	if err := d.run(ctx, slices.Concat([]string{"/usr/bin/open", "-n", "-a", app}, files, fresh, args)...); err != nil {
		return err
	}
	before := d.launched
	var err error
	if !await(ctx, launchLimit, func() bool {
		d.launched, err = d.mac.marked(ctx, mark)
		return err != nil || len(d.launched) > len(before)
	}) {
		return fmt.Errorf("no new instance of %s started in %v", app, launchLimit)
	}
	for _, pid := range d.launched {
		if !slices.Contains(before, pid) {
			return d.adopt(ctx, pid)
		}
	}
	return err
}

// ShowFolder opens a folder in Finder, and waits for a window with the mark in its
// title to be in front. The path must be absolute.
func (d *Desktop) ShowFolder(ctx context.Context, mark, path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.run(ctx, "/usr/bin/open", "-a", finder, path); err != nil {
		return err
	}
	if !await(ctx, launchLimit, func() bool {
		pool := d.mac.api.NewPool()
		defer pool.Drain()
		return strings.Contains(front(pool, d.mac.api.Windows()).Element("AXFocusedWindow").Text("AXTitle"), mark)
	}) {
		return fmt.Errorf("no Finder window on %s came to the front in %v", path, launchLimit)
	}
	return nil
}

const finder = "Finder"

// Remove ends the instances that were launched with a mark, and closes Finder's
// windows that have it in their titles. One with tabs stays: the others are the user's.
func (m *Mac) Remove(ctx context.Context, mark string) error {
	pool := m.api.NewPool()
	defer pool.Drain()
	pool.System(messageLimit)
	isTabs := func(e native.Element) bool { return e.Text("AXRole") == "AXTabGroup" }
	for _, app := range applications(m.api.Windows()) {
		if app.Owner != finder {
			continue
		}
		for _, w := range pool.Application(app.PID).List("AXWindows", maxChildren) {
			if strings.Contains(w.Text("AXTitle"), mark) && !slices.ContainsFunc(w.List("AXChildren", maxChildren), isTabs) {
				_ = w.Element("AXCloseButton").Perform("AXPress") // a window that stays does no harm
			}
		}
	}
	pids, err := m.marked(ctx, mark)
	for _, pid := range pids {
		_, failed := m.api.Run(ctx, "/bin/kill", "-KILL", strconv.Itoa(pid))
		err = errors.Join(err, failed)
	}
	return err
}

type process struct {
	pid, parent int
	command     string
}

// processes lists them all, with one of ps's columns as the command.
func (m *Mac) processes(ctx context.Context, column string) ([]process, error) {
	out, err := m.api.Run(ctx, "/bin/ps", "-axww", "-o", "pid=", "-o", "ppid=", "-o", column+"=")
	var all []process
	for line := range strings.Lines(out) {
		var p process
		if _, bad := fmt.Sscan(line, &p.pid, &p.parent); bad == nil {
			p.command = strings.Join(strings.Fields(line)[2:], " ")
			all = append(all, p)
		}
	}
	return all, err
}

func (m *Mac) marked(ctx context.Context, mark string) (pids []int, err error) {
	all, err := m.processes(ctx, "args")
	for _, p := range all {
		// launchd, which is process 1, starts every application.
		if p.parent == 1 && strings.Contains(p.command+" ", " "+markFlag+" "+mark+" ") {
			pids = append(pids, p.pid)
		}
	}
	return pids, err
}
