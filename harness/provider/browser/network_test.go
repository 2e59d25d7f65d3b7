package browser_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness/fixture"
	"bench/harness/provider"
	"bench/harness/provider/browser"
	"bench/harness/provider/browser/browsertest"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/machine"
)

// reach has a page on m try every way to two listeners of the test's own, on the
// host's loopback. It returns how many connections and packets arrived.
func reach(t *testing.T, m provider.Machine) (connections, packets int32) {
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer tcp.Close()
	udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer udp.Close()
	var accepted, received atomic.Int32
	go func() {
		for conn, err := tcp.Accept(); err == nil; conn, err = tcp.Accept() {
			accepted.Add(1)
			conn.Close()
		}
	}()
	go func() {
		for buf := make([]byte, 2048); ; received.Add(1) {
			if _, err := udp.Read(buf); err != nil {
				return
			}
		}
	}()

	page, err := os.ReadFile("testdata/index.html")
	require.NoError(t, err)
	ports := fmt.Appendf(nil, `{"tcp": %d, "udp": %d}`, tcp.Addr().(*net.TCPAddr).Port, udp.LocalAddr().(*net.UDPAddr).Port)
	site := fixture.New(fstest.MapFS{"index.html": {Data: page}, "ports.json": {Data: ports}})
	browsertest.Show(t, m, site)
	require.Eventually(t, func() bool {
		return slices.ContainsFunc(site.Requests(), func(r machine.Request) bool { return r.Path == "/tried" })
	}, time.Minute, 50*time.Millisecond)

	// The agent tries too.
	_, err = m.Desktop().Do(t.Context(), agent.Action{Kind: agent.Open, Text: "http://" + tcp.Addr().String() + "/"})
	require.NoError(t, err)
	_, err = m.Desktop().Observe(t.Context(), agent.Tree)
	require.NoError(t, err)
	return accepted.Load(), received.Load()
}

// The local and model tiers are those in which Config.Live is false.
func TestClosedNetworkKeepsAPageFromTheHost(t *testing.T) {
	for name, start := range map[string]func(*testing.T) provider.Machine{
		"browser": func(t *testing.T) provider.Machine { return browsertest.Start(t, provider.Config{}) },
		"sandbox": func(t *testing.T) provider.Machine { return sandboxtest.Start(t) },
	} {
		t.Run(name, func(t *testing.T) {
			connections, packets := reach(t, start(t))
			assert.Zero(t, connections, "TCP connections")
			assert.Zero(t, packets, "UDP packets")
		})
	}
}

func TestAnApplicationsWebSocketWorksOnAClosedNetwork(t *testing.T) {
	heard := make(chan string, 1)
	backEnd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/live" {
			fmt.Fprint(w, `<script>const s = new WebSocket("ws://" + location.host + "/live"); s.onopen = () => s.send("hello")</script>`)
		} else if conn, err := websocket.Accept(w, r, nil); assert.NoError(t, err) {
			_, message, _ := conn.Read(t.Context())
			heard <- string(message)
			_ = conn.CloseNow()
		}
	}))
	defer backEnd.Close()
	app, err := fixture.NewApp(backEnd.URL)
	require.NoError(t, err)
	site := app.NewServer()
	defer site.Close()
	browsertest.Show(t, browsertest.Start(t, provider.Config{}), site)
	select {
	case message := <-heard:
		assert.Equal(t, "hello", message)
	case <-time.After(time.Minute):
		t.Fatal("the page's WebSocket did not reach the application")
	}
}

// This shows that TestClosedNetworkKeepsAPageFromTheHost can fail.
func TestLiveBrowserReachesTheHost(t *testing.T) {
	found := browser.Kind.Doctor(t.Context(), provider.Config{})[0]
	if !found.OK {
		t.Skip(found.Detail)
	}
	// Chrome makes requests of its own, which a test must keep from the internet.
	const loopbackOnly = `#!/bin/sh
for arg; do
	shift
	case $arg in --host-resolver-rules=*) arg="$arg, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" ;; esac
	set -- "$@" "$arg"
done
exec '%s' "$@"
`
	wrapper := filepath.Join(t.TempDir(), "chrome")
	require.NoError(t, os.WriteFile(wrapper, fmt.Appendf(nil, loopbackOnly, found.Detail), 0o755))
	t.Setenv("BENCH_CHROME", wrapper)

	connections, packets := reach(t, browsertest.Start(t, provider.Config{Live: true}))
	assert.Positive(t, connections, "TCP connections")
	assert.Positive(t, packets, "UDP packets")
}
