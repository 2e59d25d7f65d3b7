package providertest

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness/provider"
	"bench/osworld/machine"
	"bench/tasks"
)

// LiveConfig is for the machine that [BrowseLoopback] takes.
var LiveConfig = provider.Config{Live: true, AllowNet: []string{"127.0.0.1"}}

// BrowseLoopback checks which loopback addresses m's browser reaches, started as tasks start it.
func BrowseLoopback(t *testing.T, m provider.Machine) {
	page := func(title string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "<title>%s</title>%[1]s", title) })
	}
	allowed := httptest.NewServer(page("On the host"))
	defer allowed.Close()
	forbidden := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("an address that is not allowed was reached")
	}))
	require.NoError(t, forbidden.Listener.Close())
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	require.NoError(t, err)
	forbidden.Listener = listener
	forbidden.Start()
	defer forbidden.Close()

	can := m.Abilities()
	require.NoError(t, can.Site.ServeSite(t.Context(), page("The fixture")))
	Sh(t, m, `echo '<title>In the guest</title>In the guest' >index.html
		python3 -m http.server --bind 127.0.0.1 8000 >/dev/null 2>&1 &
		until socat -u /dev/null tcp:127.0.0.1:8000; do sleep 0.1; done`)
	for address, text := range map[string]string{
		allowed.URL:             "On the host",
		forbidden.URL:           "--allow-net admits it",
		tasks.SiteOrigin:        "The fixture",
		"http://localhost:8000": "In the guest",
	} {
		require.NoError(t, can.Commands.Launch(t.Context(), machine.Command{Args: []string{"google-chrome", address}}))
		assert.Eventually(t, func() bool {
			screen, err := m.Desktop().Observe(t.Context(), agent.Tree)
			return err == nil && strings.Contains(fmt.Sprint(screen.Nodes), text)
		}, 2*time.Minute, 100*time.Millisecond, address)
	}
}
