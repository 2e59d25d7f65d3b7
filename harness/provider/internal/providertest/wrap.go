package providertest

import (
	"context"

	"bench/agent"
	"bench/harness/provider"
	"bench/tasks"
)

// Wrap returns kind with its provider, machines and Desktops each inside a wrapper
// that hides every method but those of its interface.
func Wrap(kind provider.Kind) provider.Kind {
	open := kind.Open
	kind.Open = func(ctx context.Context, c provider.Config) (provider.Provider, error) {
		p, err := open(ctx, c)
		return wrappedProvider{p}, err
	}
	return kind
}

type wrappedProvider struct{ provider.Provider }

func (p wrappedProvider) Start(ctx context.Context, t *tasks.Task) (provider.Machine, error) {
	m, err := p.Provider.Start(ctx, t)
	return wrappedMachine{m}, err
}

type wrappedMachine struct{ provider.Machine }

func (m wrappedMachine) Desktop() agent.Desktop { return struct{ agent.Desktop }{m.Machine.Desktop()} }
