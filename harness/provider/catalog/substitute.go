package catalog

import (
	"context"

	"bench/harness/provider"
)

type substituteKey string

// WithSubstitute returns a context under which the provider of that name is kind.
// Tests use it to run the harness on machines that are simulated, or wrapped.
func WithSubstitute(ctx context.Context, name string, kind provider.Kind) context.Context {
	return context.WithValue(ctx, substituteKey(name), kind)
}

// Substitute returns the provider that [WithSubstitute] gave that name.
func Substitute(ctx context.Context, name string) (provider.Kind, bool) {
	kind, ok := ctx.Value(substituteKey(name)).(provider.Kind)
	return kind, ok
}
