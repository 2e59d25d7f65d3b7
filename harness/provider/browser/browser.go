// Package browser runs web tasks in a throwaway Chrome on this host. Its machines
// have no commands and no files, so nothing of a task runs outside the browser. With
// --url or --profile it drives the user's own Chrome instead.
//
// It is not a public package.
package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bench/harness/provider"
	computer "bench/harness/provider/internal/host"
	"bench/harness/provider/internal/personal"
	"bench/osworld/machine"
	"bench/tasks"
)

// Kind is --provider browser.
var Kind = provider.Kind{Offer: offer, Open: open, Doctor: doctor, Clean: clean}

// startLimit bounds the start of one browser.
const startLimit = time.Minute

func offer(_ context.Context, c provider.Config) (provider.Offer, error) {
	if err := check(c); err != nil {
		return provider.Offer{}, err
	}
	if c.URL != "" || c.Profile != "" {
		return provider.Offer{Abilities: []machine.Ability{machine.CanSite}, System: thisHost().system(), Own: true, Open: true, MaxJobs: 1}, nil
	}
	return provider.Offer{
		Abilities: []machine.Ability{machine.CanPorts, machine.CanSite},
		System:    thisHost().system(),
		Capacity:  capacity(c),
		Lacks: func(program string) (string, error) {
			return fmt.Sprintf("a bare browser cannot run %s; use --provider sandbox or container", program), nil
		},
	}, nil
}

// capacity is unknown for a browser with a window, which as a spare would cover the one at work.
func capacity(c provider.Config) provider.Capacity {
	if c.Headed {
		return provider.Capacity{}
	}
	return computer.Capacity(c)
}

// check starts and connects to nothing. Its error is a cause, "; " and a remedy.
func check(c provider.Config) (err error) {
	switch {
	case c.URL != "" && c.Profile != "":
		return errors.New("--url attaches to a running Chrome, and --profile starts one; leave one of them out")
	case c.URL != "":
		_, err = parseAddress(c.URL)
		return err
	case c.Profile != "":
		if err := checkProfile(c.Profile); err != nil {
			return err
		}
	}
	_, err = thisHost().chrome(c.Headed)
	return err
}

func open(ctx context.Context, c provider.Config) (provider.Provider, error) {
	if c.URL != "" {
		return attach(ctx, c)
	}
	path, err := thisHost().chrome(c.Headed)
	if err != nil {
		return nil, err
	}
	if c.Profile != "" {
		return &profileProvider{path: path, config: c}, nil
	}
	return &browserProvider{path: path, config: c}, nil
}

type browserProvider struct {
	path   string
	config provider.Config
}

func (b *browserProvider) Start(ctx context.Context, t *tasks.Task) (provider.Machine, error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	m := &browserMachine{about: provider.Description{System: thisHost().system()}}
	if b.config.Live && t.Proxy && b.config.Proxy != "" {
		m.about.Warnings = []string{"the task asks for a proxy, and the browser provider does not use --proxy"}
	}
	if err := m.start(ctx, b.path, b.config); err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", b.path, err), m.Close())
	}
	return m, nil
}

func (b *browserProvider) Close() error { return nil }

func doctor(ctx context.Context, c provider.Config) []provider.Finding {
	if err := check(c); err != nil {
		return []provider.Finding{personal.Finding("Chrome", "", err)}
	}
	var found []provider.Finding
	if c.URL == "" {
		path, err := thisHost().chrome(c.Headed)
		found = append(found, personal.Finding("Chrome", path, err))
	}
	version, err := tryOut(ctx, c)
	answers := personal.Finding("DevTools", "version "+version+" answers", err)
	if err != nil && c.URL == "" {
		answers.Detail, answers.Fix = err.Error(), "name another Chrome or Chromium in "+chromeVariable
	}
	return append(found, answers)
}

// tryOut starts a machine and closes it, and returns the browser's version.
func tryOut(ctx context.Context, c provider.Config) (version string, err error) {
	p, err := open(ctx, c)
	if err != nil {
		return "", err
	}
	defer p.Close()
	m, err := p.Start(ctx, &tasks.Task{})
	if err != nil {
		return "", err
	}
	return m.Describe().Facts[versionFact], m.Close()
}
