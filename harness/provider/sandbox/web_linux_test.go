package sandbox_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider"
	"bench/harness/provider/internal/providertest"
	"bench/osworld/machine"
)

func TestALiveSandboxReachesOnlyWhatTheProxyAdmits(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("<title>On the host</title>"))
	}))
	defer server.Close()
	const fetch = `import http.client, sys
c = http.client.HTTPConnection("127.0.0.1", 18888); c.request("GET", sys.argv[1]); print(c.getresponse().status)`
	status := func(m provider.Machine) string {
		out, err := m.Abilities().Commands.Exec(t.Context(), machine.Command{Args: []string{"python3", "-c", fetch, server.URL}})
		require.NoError(t, err)
		return out.Stdout
	}
	assert.Empty(t, status(providertest.Start(t, open(t, provider.Config{AllowNet: []string{"127.0.0.1"}}))), "a closed tier has no proxy")
	assert.Equal(t, "403\n", status(providertest.Start(t, open(t, provider.Config{Live: true}))))

	providertest.BrowseLoopback(t, providertest.Start(t, open(t, providertest.LiveConfig)))
}
