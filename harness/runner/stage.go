package runner

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"bench/harness/fixture"
	"bench/osworld/machine"
	"bench/osworld/setup"
	"bench/tasks"
	"bench/tasks/cache"
)

// start boots the episode's machine and builds the rig around it.
func (e *episode) start(ctx context.Context) error {
	r := e.owner
	m, err := r.machines.Start(ctx, e.task)
	if err != nil {
		return err
	}
	e.machine = m
	about := m.Describe()
	e.row.Provenance.Machine = about.Facts
	for _, warning := range about.Warnings {
		e.warn(warning)
	}
	if want := r.needs[e.task].System; r.offer.System == "" && about.System != "" && about.System != want && !isErrand(e.task) {
		return fmt.Errorf("the task is written for %s, and this machine runs %s; choose other tasks or another machine", want, about.System)
	}
	if e.task.Proxy && r.Machine.Proxy == "" {
		e.warn("the task asks for a proxy and none is set, so its site may turn the machine away; --proxy sets one")
	}
	screen, err := m.Desktop().Observe(ctx, 0)
	if err != nil {
		return err
	}
	e.row.Provenance.Screen = fmt.Sprintf("%dx%d", screen.Size.X, screen.Size.Y)
	dir, err := e.filesDir()
	if err != nil {
		return err
	}
	e.rig = &machine.Rig{
		Machine: m.Abilities(), Desktop: m.Desktop(), System: cmp.Or(about.System, r.offer.System, machine.SystemLinux),
		Screen: screen.Size, Pace: r.Machine.Pace, Password: machine.Password(),
		Proxy: about.Proxy, Started: e.row.Started, Dir: dir, Fetch: e.fetch, Warn: e.warn, Log: e.log,
	}
	return nil
}

// filesDir makes the folder for what is fetched from the machine. It is part of
// the evidence, unless those files could hold a secret.
func (e *episode) filesDir() (string, error) {
	if len(e.task.Bench.Secrets) > 0 {
		return os.MkdirTemp("", "bench-files-")
	}
	dir, err := filepath.Abs(filepath.Join(e.dir, "files"))
	return dir, cmp.Or(err, os.Mkdir(dir, 0o755))
}

func (e *episode) tidyFiles() {
	if len(e.task.Bench.Secrets) > 0 {
		_ = os.RemoveAll(e.rig.Dir)
	} else {
		_ = os.Remove(e.rig.Dir) // only if it is empty
	}
}

// setUp brings the machine to the task's starting state.
func (e *episode) setUp(ctx context.Context) error {
	b := e.task.Bench
	if b.Site == "" && isErrand(e.task) {
		return e.openForErrand(ctx)
	} else if b.Site == "" {
		return setup.Run(ctx, e.rig, e.task.Config)
	}
	shown, err := machine.As[machine.Site](e.rig)
	if err != nil {
		return err
	}
	files, err := fs.Sub(e.task.Files, b.Site)
	if err != nil {
		return err
	}
	var withheld []string
	if b.Site == "." && !isErrand(e.task) { // the task's own file holds its solution and secrets
		withheld = append(withheld, filepath.Base(e.task.Path))
	}
	site := fixture.New(files, withheld...)
	e.rig.Requests = site.Requests
	if err := shown.ServeSite(ctx, site); err != nil {
		return err
	}
	if err := setup.Run(ctx, e.rig, e.task.Config); err != nil {
		return err
	}
	return shown.OpenBrowser(ctx, tasks.SiteOrigin+b.Start)
}

// fetch is the rig's Fetch.
func (e *episode) fetch(ctx context.Context, url string) (string, error) {
	if isURL(url) {
		return cache.New(e.owner.Machine.CacheDir, e.log).Fetch(ctx, url)
	}
	data, err := fs.ReadFile(e.task.Files, path.Clean(url))
	if err != nil {
		return "", fmt.Errorf("%q is neither a URL nor a file beside %s: %w", url, e.task.Path, err)
	}
	file := filepath.Join(e.rig.Dir, "given", filepath.FromSlash(url))
	return file, cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644))
}

func isURL(s string) bool {
	return strings.HasPrefix(s, "https://") || strings.HasPrefix(s, "http://")
}

// Pull fills the cache with the files that the tasks download, and counts them.
func Pull(ctx context.Context, list []*tasks.Task, downloads *cache.Cache) (int, error) {
	needs, err := needsOfAll(list)
	if err != nil {
		return 0, &UsageError{err}
	}
	var all machine.Needs
	for _, n := range needs {
		all.Add(n.Needs)
	}
	count := 0
	for _, url := range all.Downloads {
		if isURL(url) {
			if _, err := downloads.Fetch(ctx, url); err != nil {
				return count, err
			}
			count++
		}
	}
	return count, nil
}
