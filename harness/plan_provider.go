package harness

import (
	"context"
	"errors"
	"fmt"

	"bench/harness/provider"
	"bench/harness/provider/catalog"
	"bench/harness/setting"
)

func (p *plan) chooseProvider(ctx context.Context) (err error) {
	if kind, ok := catalog.Substitute(ctx, p.Provider); ok {
		return p.useProvider(ctx, p.Provider, kind)
	}
	p.Provider = catalog.Implied(p.Provider, p.machine)
	if err := setting.OneOf("--provider", p.Provider, append(catalog.Names(), "auto")...); err != nil {
		return err
	}
	if p.place, err = catalog.At(ctx, p.Provider, p.machine); err != nil {
		return err
	}
	if p.Provider == "auto" {
		return p.chooseLightest(ctx)
	}
	if err := catalog.CheckTarget(p.Provider, p.machine); err != nil {
		return err
	}
	return p.useProvider(ctx, p.Provider, p.place.Kind(p.Provider))
}

func (p *plan) useProvider(ctx context.Context, name string, kind provider.Kind) error {
	config := p.machine
	config.Live = p.Tier == tierLive
	offer, err := kind.Offer(ctx, config)
	if err != nil {
		return fmt.Errorf("provider %s: %w", name, err)
	}
	if offer.Open && p.Tier != "" && p.Tier != tierLive {
		return fmt.Errorf("provider %s cannot close its machine's network, so it cannot keep --tier %s; use --tier live", name, p.Tier)
	}
	if offer.Own && !p.Act && !p.dryRun {
		return fmt.Errorf("provider %s drives your own computer, and nothing is touched there without --act; add it", name)
	}
	p.Provider, p.kind, p.offer = name, kind, offer
	return nil
}

// chooseLightest takes the first provider that can run the most of the tasks.
func (p *plan) chooseLightest(ctx context.Context) error {
	var best plan
	most, errs := -1, []error{errors.New("no provider works on this host (bench doctor has the details)")}
	for _, name := range p.place.Among(catalog.Automatic) {
		candidate := *p
		if err := candidate.useProvider(ctx, name, p.place.Kind(name)); isUnanswered(err) {
			return err
		} else if err != nil {
			errs = append(errs, err)
			continue
		}
		if candidate.offer.Download || p.Watch && !candidate.offer.Desktop {
			continue
		}
		runnable := 0
		for _, t := range p.Tasks {
			if candidate.runnable(t) {
				runnable++
			}
		}
		if runnable > most {
			best, most = candidate, runnable
		}
		if most == len(p.Tasks) {
			break
		}
	}
	if most < 0 {
		return errors.Join(errs...)
	}
	*p = best
	return nil
}

// isUnanswered reports whether err is a check of a host that got no answer.
func isUnanswered(err error) bool {
	_, unanswered := errors.AsType[*provider.CheckError](err)
	return unanswered
}

// open prepares the provider, which may build or download an image. A run calls it
// before its Envs start, so their calls only read.
func (p *plan) open(ctx context.Context) (provider.Provider, error) {
	if p.machines == nil {
		machines, err := p.kind.Open(ctx, p.machine)
		if err != nil {
			return nil, fmt.Errorf("provider %s: %w", p.Provider, err)
		}
		p.machines = machines
	}
	return p.machines, nil
}

func (p *plan) close() error {
	defer p.place.Close()
	if p.machines == nil {
		return nil
	}
	for p.closeSpare(p.spares.take(anySpare)) {
	}
	return p.machines.Close()
}
