package episode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"bench/harness/fixture"
	"bench/harness/internal/redact"
	"bench/harness/needs"
	"bench/harness/provider"
	"bench/osworld/machine"
	"bench/osworld/setup"
	"bench/results"
	"bench/tasks"
	"bench/tasks/cache"
)

// Start brings a fresh machine to the task's starting state. That is spare, unless it is nil
// or has failed; the caller need not close it. The agent's turn begins when Start returns nil.
func (e *Episode) Start(ctx context.Context, machines provider.Provider, spare *Spare) error {
	e.row.Phases = map[string]float64{}
	if err := e.openFolder(); err != nil {
		if spare != nil {
			err = errors.Join(err, spare.Close())
		}
		return err
	}
	boot := func(ctx context.Context) error { return e.boot(ctx, machines, spare) }
	if err := e.phase(ctx, "start", startLimit, boot); err != nil {
		return err
	}
	if err := e.phase(ctx, "setup", setupLimit, e.setUp); err != nil {
		return err
	}
	if err := e.officialSleep(ctx, sleepAfterSetup); err != nil {
		return err
	}
	if err := e.phase(ctx, "agent", lookLimit, e.openJournal); err != nil {
		return err
	}
	e.turnStarted = time.Now()
	return nil
}

func (e *Episode) openFolder() (err error) {
	if err := os.MkdirAll(e.Dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(e.path(results.TaskFile), e.Secrets.JSON(e.Task.Raw), 0o644); err != nil {
		return err
	}
	e.log, err = redact.CreateLog(e.path(results.LogFile), e.Secrets)
	return err
}

// boot starts the machine and builds the rig around it.
func (e *Episode) boot(ctx context.Context, machines provider.Provider, spare *Spare) error {
	if spare != nil {
		e.adopt(ctx, spare)
	}
	if e.machine == nil {
		m, err := machines.Start(ctx, e.Task)
		if err != nil {
			return err
		}
		e.machine = m
	}
	about := e.machine.Describe()
	e.row.Provenance.Machine = about.Facts
	for _, warning := range about.Warnings {
		e.warn(warning)
	}
	if e.Offer.System == "" && about.System != "" && about.System != e.System && !e.AdHoc {
		return fmt.Errorf("the task is written for %s, and this machine runs %s; choose other tasks or another machine", e.System, about.System)
	}
	if e.Task.Proxy && e.Config.Machine.Proxy == "" {
		e.warn("the task asks for a proxy and none is set, so its site may turn the machine away; --proxy sets one")
	}
	rig, err := e.newRig(ctx, e.machine)
	if err != nil {
		return err
	}
	e.row.Provenance.Screen = fmt.Sprintf("%dx%d", rig.Screen.X, rig.Screen.Y)
	if rig.Dir, err = e.makeFilesDir(); err != nil {
		return err
	}
	rig.Started, rig.Fetch, rig.Warn, rig.Log = e.row.Started, e.fetch, e.warn, e.log
	e.rig = rig
	return nil
}

// newRig returns a rig that lacks what belongs to the episode's folder and row.
func (c Config) newRig(ctx context.Context, m provider.Machine) (*machine.Rig, error) {
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	screen, err := m.Desktop().Observe(ctx, 0)
	if err != nil {
		return nil, err
	}
	about := m.Describe()
	return &machine.Rig{
		Machine: m.Abilities(), Desktop: m.Desktop(), System: cmp.Or(about.System, c.Offer.System, machine.SystemLinux),
		Screen: screen.Size, Pace: c.Machine.Pace, ShortSleeps: needs.Published(c.Task), Password: machine.Password(), Proxy: about.Proxy,
	}, nil
}

const filesDir = "files"

// makeFilesDir makes the folder for what is fetched from the machine. It is part of
// the evidence, unless those files could hold a secret.
func (e *Episode) makeFilesDir() (string, error) {
	if len(e.Task.Bench.Secrets) > 0 {
		return os.MkdirTemp("", "bench-files-")
	}
	dir, err := filepath.Abs(e.path(filesDir))
	if err != nil {
		return "", err
	}
	return dir, os.Mkdir(dir, 0o755)
}

func (e *Episode) removeFiles() {
	if len(e.Task.Bench.Secrets) > 0 {
		_ = os.RemoveAll(e.rig.Dir)
	} else {
		_ = os.Remove(e.rig.Dir) // only if it is empty
	}
}

var errNoBrowser = errors.New("this machine cannot show a site")

// setUp runs the task's setup steps, and shows its site.
func (e *Episode) setUp(ctx context.Context) error {
	if err := e.offerFiles(ctx); err != nil {
		return err
	}
	b, browser := e.Task.Bench, e.rig.Machine.Site
	switch {
	case e.stage.setUp != "":
		return nil
	case e.App != nil && browser != nil:
		return e.showApp(ctx)
	case b.Site == "" && !e.AdHoc:
		return setup.Run(ctx, e.rig, e.Task.Config)
	case b.Site == "" && b.Start == "" && (e.Offer.Own || e.Offer.Open):
		return nil // the goal is about what is on that screen already
	case browser == nil:
		return errNoBrowser
	case b.Site == "":
		return browser.OpenBrowser(ctx, cmp.Or(b.Start, "about:blank"))
	}
	files, err := fs.Sub(e.Task.Files, b.Site)
	if err != nil {
		return err
	}
	var withheld []string
	if b.Site == "." && !e.AdHoc { // the task's own file holds its solution and secrets
		withheld = append(withheld, filepath.Base(e.Task.Path))
	}
	return e.showSite(ctx, fixture.New(files, withheld...))
}

// offerFiles gives the machine the files of bench.files.
func (e *Episode) offerFiles(ctx context.Context) error {
	for _, name := range e.Task.Bench.Files {
		if e.rig.Machine.Uploads == nil {
			return errors.New("bench.files: this machine cannot be given files; use --provider browser, sandbox or container")
		}
		file, err := e.fetch(ctx, name)
		if err == nil {
			err = e.rig.Machine.Uploads.OfferFile(ctx, file)
		}
		if err != nil {
			return fmt.Errorf("bench.files: %w", err)
		}
	}
	return nil
}

// showApp brings the user's application to its starting state, and shows it.
func (e *Episode) showApp(ctx context.Context) error {
	if err := e.App.Reset(ctx, e.Task.Bench.Reset); err != nil {
		return err
	}
	e.rig.SiteGet = e.App.Get
	if err := e.showSite(ctx, e.App.NewServer()); err != nil {
		return err
	}
	return e.site.Failure()
}

// showSite serves the site, runs the task's setup steps, and opens the first page.
func (e *Episode) showSite(ctx context.Context, site *fixture.Server) error {
	browser := e.rig.Machine.Site
	e.site = site
	e.rig.Requests = e.site.Requests
	if err := browser.ServeSite(ctx, e.site); err != nil {
		return err
	}
	if err := setup.Run(ctx, e.rig, e.Task.Config); err != nil {
		return err
	}
	return browser.OpenBrowser(ctx, tasks.SiteOrigin+cmp.Or(e.Task.Bench.Start, "/"))
}

// fetch is the rig's Fetch.
func (e *Episode) fetch(ctx context.Context, name string) (string, error) {
	if needs.IsURL(name) {
		return cache.New(e.Config.Machine.CacheDir, e.log).Fetch(ctx, name)
	}
	data, err := fs.ReadFile(e.Task.Files, path.Clean(name))
	if err != nil {
		return "", fmt.Errorf("%q is neither a URL nor a file beside %s: %w", name, e.Task.Path, err)
	}
	file := filepath.Join(e.rig.Dir, "given", filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return "", err
	}
	return file, os.WriteFile(file, data, 0o644)
}
