package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bench/agent/backends"
	"bench/harness/fixture"
	"bench/harness/internal/cost"
	"bench/harness/internal/episode"
	"bench/harness/internal/redact"
	"bench/harness/internal/variant"
	"bench/harness/needs"
	"bench/harness/provider"
	"bench/harness/provider/catalog"
	"bench/harness/setting"
	"bench/osworld/evaluate"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks"
)

// The tiers.
const (
	tierLocal = "local"
	tierModel = "model"
	tierLive  = "live"
)

// A mode is what one of this package's functions asks of a plan beyond the options.
type mode struct {
	// driven makes the caller the agent, and allows a plan with no tasks.
	driven bool
	// check plays the solution, noop and the near miss.
	check bool
	// dryRun has the loop decide once and do nothing.
	dryRun bool
}

// A plan is all that is decided before any machine starts, and is shared by the Envs
// of a run. Its Options are complete, and their Provider and Tier are those in force.
type plan struct {
	Options
	mode
	started    time.Time
	provenance results.Provenance
	secrets    redact.Secrets // the keys of the environment and of the agents

	agents   *variant.Config
	variants []*variant.Variant
	prices   cost.Prices
	budget   *cost.Budget

	policy *episode.Policy // of --policy, or nil
	facts  map[*tasks.Task]taskFacts

	app     *fixture.App // of --site, or nil
	metrics evaluate.Custom

	machine  provider.Config
	place    catalog.Place
	kind     provider.Kind
	offer    provider.Offer
	machines provider.Provider // nil until open

	spareMemory int64 // the value of SpareMemory
	spares      *spares
}

// taskFacts are what a plan has worked out about a task.
type taskFacts struct {
	needs  needs.Needs
	policy *episode.Policy // nil for none
}

// newPlan checks everything that can be checked. The caller closes the plan.
func newPlan(ctx context.Context, o Options, m mode) (*plan, error) {
	p := &plan{Options: o, mode: m, started: time.Now(), secrets: redact.Environment(), facts: map[*tasks.Task]taskFacts{}, spares: &spares{}}
	if err := p.decide(ctx); err != nil {
		p.place.Close()
		if isUnanswered(err) {
			return nil, err
		}
		return nil, &UsageError{err}
	}
	p.provenance = provenance(ctx)
	return p, nil
}

// readSettings does the checks that need neither a task nor a provider.
func (p *plan) readSettings() (err error) {
	if err := p.complete(); err != nil {
		return err
	}
	if p.machine, err = setting.MachineConfig(&p.Options); err != nil {
		return err
	}
	if p.spareMemory, err = setting.SpareMemory(p.SpareMemory); err != nil {
		return err
	}
	if p.policy, err = episode.PolicyOfFlag(p.Policy); err != nil {
		return err
	}
	if p.prices, err = cost.NewPrices(p.Prices); err != nil {
		return err
	}
	if p.app, err = fixture.NewApp(p.Site); err != nil {
		return err
	}
	if p.metrics, err = evaluate.NewCustom(p.Metrics, p.MetricTimeout); err != nil {
		return err
	}
	p.budget = cost.NewBudget(p.MaxCost)
	return p.chooseVariants()
}

func (p *plan) decide(ctx context.Context) error {
	if err := p.readSettings(); err != nil {
		return err
	}
	if len(p.Tasks) == 0 && !p.driven {
		return errors.New("there is no task to run")
	}
	// Every bad task is named at once, and before any host is asked.
	if err := p.admit(p.Tasks...); err != nil {
		return err
	}
	if err := p.chooseProvider(ctx); err != nil {
		return err
	}
	if err := p.admit(p.Tasks...); err != nil { // the policies depend on the provider
		return err
	}
	if err := p.chooseOCR(); err != nil {
		return err
	}
	if err := p.chooseTier(); err != nil {
		return err
	}
	if p.Jobs == AutoJobs {
		p.Jobs = p.offer.Capacity.Jobs()
	}
	if p.offer.MaxJobs > 0 {
		p.Jobs = min(p.Jobs, p.offer.MaxJobs)
	}
	if p.Jobs > 1 && slices.ContainsFunc(p.Tasks, p.resetsApp) {
		fmt.Fprintln(p.machine.Progress, "warning: --jobs is taken as 1, since bench.reset would wipe the application under another episode")
		p.Jobs = 1
	}
	return p.probeVariants(ctx)
}

// admit checks tasks, and works out their facts.
func (p *plan) admit(list ...*tasks.Task) error {
	if p.driven && p.machines != nil {
		clear(p.facts) // an Env may be reset without end
	}
	var errs []error
	for _, t := range list {
		facts, known := p.facts[t]
		var needsErr, policyErr error
		if !known {
			facts.needs, needsErr = needs.Of(t, p.metrics)
		}
		facts.policy, policyErr = episode.PolicyFor(t, p.policy, p.offer.Own)
		if policyErr != nil && needs.Official(t) {
			facts.needs.Add(needs.Faulty(policyErr.Error()))
			policyErr = nil
		}
		errs = append(errs, needsErr, policyErr)
		if needsErr == nil {
			p.facts[t] = facts
		}
	}
	return errors.Join(errs...)
}

func (p *plan) chooseVariants() (err error) {
	p.agents = new(setting.Fill[variant.Config](&p.Options))
	p.agents.DryRun = p.dryRun
	switch {
	case p.driven:
		p.variants = []*variant.Variant{variant.Caller(p.Agent, p.Watch || p.Tier == tierLocal)}
	case p.check:
		p.variants = variant.ForCheck(p.agents)
	default:
		if p.variants, err = variant.Of(p.agents); err != nil {
			return err
		}
	}
	if v := p.firstModel(); v != nil && p.Tier == tierLocal {
		return fmt.Errorf("--tier local admits only solution, replay and noop, not %s; use --tier model", v.Name)
	}
	return nil
}

// probeVariants learns each variant's keys, and checks that its program starts and that
// --max-cost can be kept.
func (p *plan) probeVariants(ctx context.Context) error {
	for _, v := range p.variants {
		p.secrets = p.secrets.WithKeys(v.Keys)
		var err error
		if v.Probe != nil {
			err = v.Probe(ctx)
		}
		for _, m := range v.Models {
			err = errors.Join(err, p.budget.Admit(ctx, m, p.prices))
		}
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return errors.New(p.secrets.Text(err.Error()))
		}
	}
	return nil
}

// chooseOCR prefers the machine's own to tesseract.
func (p *plan) chooseOCR() (err error) {
	if p.offer.OCR != nil && p.OCR != "off" {
		p.agents.Reader = p.offer.OCR
	} else if p.Agent == "loop" {
		p.agents.Reader, _, err = backends.OCR(p.OCR)
	}
	return err
}

// firstModel returns the first variant in which a model decides, or nil.
func (p *plan) firstModel() *variant.Variant {
	for _, v := range p.variants {
		if !v.Scripted {
			return v
		}
	}
	return nil
}

// chooseTier settles on one tier for the whole run, so that it has one score.
func (p *plan) chooseTier() error {
	needsWeb := func(t *tasks.Task) bool { return p.facts[t].needs.Web && p.runnable(t) }
	// A few packages are no reason to open the network for tasks that do without it.
	online := func(t *tasks.Task) bool { return p.facts[t].needs.Online(p.offer) && p.runnable(t) }
	offline := func(t *tasks.Task) bool { return !p.facts[t].needs.Online(p.offer) && p.runnable(t) }
	switch {
	case p.Tier != "":
	case p.offer.Open || slices.ContainsFunc(p.Tasks, needsWeb),
		slices.ContainsFunc(p.Tasks, online) && !slices.ContainsFunc(p.Tasks, offline):
		p.Tier = tierLive
	case p.firstModel() != nil:
		p.Tier = tierModel
	default:
		p.Tier = tierLocal
	}
	p.machine.Live = p.Tier == tierLive
	if !p.machine.Live && len(p.AllowNet) > 0 {
		return fmt.Errorf("--allow-net has no effect in the %s tier, where the network is closed; add --tier live, or leave it out", p.Tier)
	}
	if !p.machine.Live && p.Proxy != "" {
		fmt.Fprintf(p.machine.Progress, "warning: --proxy has no effect in the %s tier, where the network is closed\n", p.Tier)
	}
	return nil
}

// runnable reports whether any variant is to play t, and not skip it.
func (p *plan) runnable(t *tasks.Task) bool {
	return slices.ContainsFunc(p.variants, func(v *variant.Variant) bool { return !isSkip(p.cannotRun(t, v)) })
}

// cannotRun returns a *SkipError if v cannot play t here. Any other error means that
// the provider could not be asked.
func (p *plan) cannotRun(t *tasks.Task, v *variant.Variant) error {
	n := p.facts[t].needs
	n.Desktop = n.Desktop || p.Watch
	if p.appFor(t) != nil {
		n.Add(machine.Needs{Abilities: []machine.Ability{machine.CanSite}})
	}
	why, err := n.Unmet(p.Provider, p.offer)
	switch {
	case err != nil:
		return err
	case why != "":
	case n.Online(p.offer) && p.Tier != "" && p.Tier != tierLive:
		why = "needs the web: use --tier live"
	case p.app == nil && needs.WantsApplication(t):
		why = "has no site to show: give --site URL, or name a folder beside the task's file in bench.site"
	case p.Jobs > 1 && p.driven && p.resetsApp(t):
		why = "has a bench.reset, which would wipe the application under another episode: use --jobs 1"
	case v.Cannot != nil:
		why = v.Cannot(t)
	}
	if why == "" {
		return nil
	}
	return &SkipError{t.Name, why}
}

// appFor returns the application that is t's site, or nil. Of the tasks that come with
// bench or OSWorld, only those that have a site get it.
func (p *plan) appFor(t *tasks.Task) *fixture.App {
	switch {
	case isAdHoc(t) && t.Bench.Start != "":
		return nil
	case isAdHoc(t), t.Source == tasks.File, t.Bench.Start != "":
		return p.app
	}
	return nil
}

func (p *plan) resetsApp(t *tasks.Task) bool { return p.app != nil && t.Bench.Reset != "" }

func isSkip(err error) bool {
	_, skip := errors.AsType[*SkipError](err)
	return skip
}
