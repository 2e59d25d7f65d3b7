// Package browsertest gives a test a real browser.
//
// It is not a public package.
package browsertest

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider"
	"bench/harness/provider/browser"
	"bench/tasks"
)

// Start returns a fresh headless browser, which ends with the test. The test is
// skipped where Chrome is not installed.
func Start(t testing.TB, c provider.Config) provider.Machine {
	t.Helper()
	c.Progress = io.Discard
	p, err := browser.Kind.Open(t.Context(), c)
	if err != nil {
		t.Skip(err)
	}
	m, err := p.Start(t.Context(), &tasks.Task{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

// Show opens the front page of site on a machine of any provider.
func Show(t testing.TB, m provider.Machine, site http.Handler) {
	t.Helper()
	require.NoError(t, m.Abilities().Site.ServeSite(t.Context(), site))
	require.NoError(t, m.Abilities().Site.OpenBrowser(t.Context(), tasks.SiteOrigin+"/"))
}
