package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"bench/agent/backends"
	"bench/harness/provider"
	"bench/harness/provider/catalog"
	"bench/tasks"
)

// The tiers.
const (
	tierLocal = "local"
	tierModel = "model"
	tierLive  = "live"
)

// A plan is all that is decided before any machine starts. Its Options are
// complete, and their Provider and Tier are the ones in force.
type plan struct {
	Options
	players  []*player
	needs    map[*tasks.Task]Needs
	place    catalog.Place
	kind     provider.Kind
	offer    provider.Offer
	prices   priceList
	policies map[*tasks.Task]*policy // nil for none
	secrets  redactor                // the keys in the environment
}

// newPlan checks everything that can be checked, and fails with a *UsageError.
// The caller closes the plan's place.
func newPlan(ctx context.Context, o Options, lineup func(*Options) ([]*player, error)) (*plan, error) {
	p := &plan{Options: o, secrets: environmentKeys()}
	if err := p.decide(ctx, lineup); err != nil {
		p.place.Close()
		return nil, &UsageError{err}
	}
	return p, nil
}

func (p *plan) decide(ctx context.Context, lineup func(*Options) ([]*player, error)) (err error) {
	if err := p.complete(); err != nil {
		return err
	}
	if len(p.Tasks) == 0 {
		return errors.New("there is no task to run")
	}
	if p.needs, err = needsOfAll(p.Tasks); err != nil {
		return err
	}
	if p.prices, err = newPriceList(p.Prices); err != nil {
		return err
	}
	if p.players, err = lineup(&p.Options); err != nil {
		return err
	}
	if i := p.firstModel(); i >= 0 && p.Tier == tierLocal {
		return fmt.Errorf("--tier local admits only solution, replay and noop, not %s; use --tier model", p.players[i].name)
	}
	if err := p.chooseProvider(ctx); err != nil {
		return err
	}
	if err := p.chooseOCR(); err != nil {
		return err
	}
	if p.Tier == "" {
		p.Tier = p.naturalTier()
	}
	p.Machine.Live = p.Tier == tierLive
	if p.offer.MaxJobs > 0 {
		p.Jobs = min(p.Jobs, p.offer.MaxJobs)
	}
	if err := p.choosePolicies(); err != nil {
		return err
	}
	return p.admitPlayers(ctx)
}

// admitPlayers learns each player's keys, and tries it out.
func (p *plan) admitPlayers(ctx context.Context) error {
	for _, pl := range p.players {
		p.secrets = p.secrets.with(pl.keys)
		if pl.probe == nil {
			continue
		}
		if err := pl.probe(ctx); err != nil {
			return cmp.Or(ctx.Err(), errors.New(p.secrets.text(err.Error())))
		}
	}
	return nil
}

// chooseOCR prefers the machine's own to tesseract.
func (p *plan) chooseOCR() (err error) {
	if p.offer.OCR != nil && p.OCR != "off" {
		p.reader = p.offer.OCR
	} else if p.Agent == "loop" {
		p.reader, _, err = backends.OCR(p.OCR)
	}
	return err
}

func (p *plan) firstModel() int {
	return slices.IndexFunc(p.players, func(pl *player) bool { return !pl.scripted })
}

// naturalTier is one tier for the whole run, so that it has one score.
func (p *plan) naturalTier() string {
	needsWeb := slices.ContainsFunc(p.Tasks, func(t *tasks.Task) bool { return p.needs[t].Web && p.playable(t) })
	switch {
	case needsWeb || p.offer.Open:
		return tierLive
	case p.firstModel() >= 0:
		return tierModel
	default:
		return tierLocal
	}
}

func (p *plan) chooseProvider(ctx context.Context) (err error) {
	if p.OwnProvider != nil {
		return p.use(ctx, p.Provider, *p.OwnProvider)
	}
	if p.Provider == "auto" && p.Machine.URL != "" {
		p.Provider = "attach"
	}
	if p.place, err = reach(ctx, p.Provider, p.Machine); err != nil {
		return err
	}
	if p.Provider == "auto" {
		return p.chooseLightest(ctx)
	}
	if p.Machine.URL != "" && p.Provider != "attach" {
		return fmt.Errorf("--url is for --provider attach, not %s; leave one of them out", p.Provider)
	}
	return p.use(ctx, p.Provider, p.place.Kind(p.Provider))
}

// reach returns the place where the provider of that name is to run.
func reach(ctx context.Context, name string, c provider.Config) (catalog.Place, error) {
	if err := oneOf("--provider", name, append(catalog.Names(), "auto")...); err != nil {
		return catalog.Place{}, err
	}
	return catalog.At(ctx, name, c)
}

func (p *plan) use(ctx context.Context, name string, kind provider.Kind) error {
	config := p.Machine
	config.Live = p.Tier == tierLive
	offer, err := kind.Offer(ctx, config)
	if err != nil {
		return fmt.Errorf("provider %s: %w", name, err)
	}
	if offer.Open && p.Tier != "" && p.Tier != tierLive {
		return fmt.Errorf("provider %s cannot close its machine's network, so it cannot keep --tier %s; use --tier live", name, p.Tier)
	}
	if offer.Own && !p.Machine.Act && !p.dryRun {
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
		try := *p
		if err := try.use(ctx, name, p.place.Kind(name)); errors.As(err, new(*provider.CheckError)) {
			return err
		} else if err != nil {
			errs = append(errs, err)
			continue
		}
		playable := 0
		for _, t := range p.Tasks {
			if try.playable(t) {
				playable++
			}
		}
		if playable > most && !try.offer.Download {
			best, most = try, playable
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

func (p *plan) playable(t *tasks.Task) bool {
	return slices.ContainsFunc(p.players, func(pl *player) bool { return p.skipReason(t, pl) == "" })
}

// skipReason says why the player cannot play the task, and what would let it.
func (p *plan) skipReason(t *tasks.Task, pl *player) string {
	n := p.needs[t]
	n.Desktop = n.Desktop || p.wholeDesktop
	var closed, unprepared string
	if n.Web && p.Tier != "" && p.Tier != tierLive {
		closed = "needs the web: use --tier live"
	}
	if pl.cannot != nil {
		unprepared = pl.cannot(t)
	}
	return cmp.Or(n.unscorable(), n.unmet(p.Provider, p.offer), closed, unprepared)
}
