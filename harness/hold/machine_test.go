package hold

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness"
	"bench/harness/provider"
	"bench/harness/provider/catalog"
)

func TestAMachineWithNoTaskReachesTheWebUnlessATierIsGiven(t *testing.T) {
	errOpened := errors.New("the provider was opened")
	var live bool
	ctx := catalog.WithSubstitute(t.Context(), "fake", provider.Kind{
		Offer: func(context.Context, provider.Config) (provider.Offer, error) {
			return provider.Offer{Desktop: true}, nil
		},
		Open: func(_ context.Context, c provider.Config) (provider.Provider, error) {
			live = c.Live
			return nil, errOpened
		},
	})
	for tier, want := range map[string]bool{"": true, "local": false} {
		_, err := Start(ctx, harness.Options{Provider: "fake", Tier: tier})
		require.ErrorIs(t, err, errOpened)
		assert.Equal(t, want, live, "--tier %q", tier)
	}
}
