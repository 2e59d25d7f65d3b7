// Package redecide puts the questions that a run recorded to another classifier,
// with no machine.
//
// It is not a public package.
package redecide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"bench/agent"
	"bench/agent/backends"
	"bench/agent/classify"
	"bench/agent/classify/replay"
	"bench/harness"
	"bench/harness/internal/cost"
	"bench/harness/internal/redact"
	"bench/harness/internal/variant"
	"bench/harness/setting"
	"bench/results"
)

// Run asks the one classifier of o the questions of the named run. With an error that
// is no [*harness.UsageError], it returns the trials so far.
func Run(ctx context.Context, name string, o harness.Options) ([]replay.Trial, error) {
	r := &redecider{secrets: redact.Environment(), budget: cost.NewBudget(o.MaxCost)}
	run, rows, err := r.prepare(name, &o)
	if err != nil {
		return nil, &harness.UsageError{Err: err}
	}
	trials := make([][]replay.Trial, len(rows))
	episodes, ctx := errgroup.WithContext(ctx)
	episodes.SetLimit(o.Jobs)
	for i, row := range rows {
		episodes.Go(func() (err error) {
			trials[i], err = r.episode(ctx, run, row, r.newClassifier(variant.Seed(o.Seed, row.Task, row.Attempt)))
			return err
		})
	}
	err = episodes.Wait()
	return slices.Concat(trials...), err
}

type redecider struct {
	newClassifier func(seed int64) classify.Classifier
	prices        cost.Prices
	budget        *cost.Budget
	secrets       redact.Secrets
}

func (r *redecider) prepare(name string, o *harness.Options) (run *results.Run, rows []results.Row, err error) {
	if err := setting.Complete(o); err != nil {
		return nil, nil, err
	}
	if len(o.Classifiers) != 1 || o.Classifiers[0] == "solution" || strings.HasPrefix(o.Classifiers[0], "replay:") {
		return nil, nil, errors.New("give one --classifier that needs no machine: baseline, random, systemone or openai:MODEL")
	}
	if r.prices, err = cost.NewPrices(o.Prices); err != nil {
		return nil, nil, err
	}
	if r.newClassifier, err = backends.Classifier(o.Classifiers[0], backends.Options{}); err != nil {
		return nil, nil, err
	}
	return variant.OpenRecord(name)
}

func (r *redecider) episode(ctx context.Context, run *results.Run, row results.Row, c classify.Classifier) (trials []replay.Trial, _ error) {
	steps, readErr := run.Steps(row)
	decisions, err := replay.Decisions(steps)
	if err := cmp.Or(readErr, err); err != nil {
		return nil, fmt.Errorf("%s: %w", run.Folder(row), err)
	}
	for _, d := range decisions {
		if err := cmp.Or(ctx.Err(), r.budget.Check()); err != nil {
			return trials, err
		}
		t := replay.Trial{Task: row.Task, Attempt: row.Attempt, Step: d.Step}
		t.Was, _ = d.Move(d.Reply)
		started := time.Now()
		reply, err := c.Ask(ctx, d.Request)
		t.Seconds = time.Since(started).Seconds()
		if err == nil {
			err = reply.Check(d.Request)
		}
		if service, ok := errors.AsType[*agent.ServiceError](err); ok && service.Fatal {
			return trials, errors.New(r.secrets.Text(err.Error()))
		} else if err != nil {
			t.Error = r.secrets.Text(err.Error())
			trials = append(trials, t)
			continue
		}
		t.Now, t.Confidence = d.Move(reply)
		t.CostUSD = r.prices.Of(reply.Model, reply.Usage)
		trials = append(trials, t)
		if err := r.budget.Pay(reply.Model, t.CostUSD); err != nil {
			return trials, err
		}
	}
	return trials, nil
}
