// Package browser runs web tasks in a throwaway Chrome on this host. Its machines
// have no commands and no files, so nothing of a task runs outside the browser.
//
// It is not a public package.
package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"bench/harness/provider"
	"bench/osworld/machine"
	"bench/tasks"
)

// Kind is --provider browser.
var Kind = provider.Kind{Offer: offer, Open: open, Doctor: doctor, Clean: clean}

// startLimit bounds the start of one browser.
const startLimit = time.Minute

func offer(_ context.Context, c provider.Config) (provider.Offer, error) {
	if _, err := thisHost().chrome(c.Headed); err != nil {
		return provider.Offer{}, err
	}
	return provider.Offer{
		Abilities: []machine.Ability{machine.CanPorts, machine.CanSite},
		System:    thisHost().system(),
		Lacks: func(program string) (string, error) {
			return fmt.Sprintf("a bare browser cannot run %s; use --provider sandbox or container", program), nil
		},
	}, nil
}

func open(_ context.Context, c provider.Config) (provider.Provider, error) {
	path, err := thisHost().chrome(c.Headed)
	if err != nil {
		return nil, err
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
	path, err := thisHost().chrome(c.Headed)
	if err != nil {
		detail, fix, _ := strings.Cut(err.Error(), "; ")
		return []provider.Finding{{Name: "Chrome", Detail: detail, Fix: fix}}
	}
	starts := provider.Finding{Name: "DevTools", Fix: "name another Chrome or Chromium in " + chromeVariable}
	m, err := (&browserProvider{path: path, config: c}).Start(ctx, &tasks.Task{})
	if err == nil {
		err = m.Close()
	}
	if err != nil {
		starts.Detail = err.Error()
	} else {
		starts = provider.Finding{Name: starts.Name, OK: true, Detail: "version " + m.Describe().Facts[versionFact] + " answers"}
	}
	return []provider.Finding{{Name: "Chrome", OK: true, Detail: path}, starts}
}
