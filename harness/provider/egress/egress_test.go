package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// dialed sends a request to a proxy whose resolver and dialer are fakes, and
// returns the status and what it tried to dial.
func dialed(t *testing.T, allowed []string, method, host string) (status int, addresses []string) {
	p, err := New(allowed, "")
	require.NoError(t, err)
	p.guard.lookup = func(_ context.Context, _, name string) (addrs []netip.Addr, _ error) {
		for _, s := range map[string][]string{
			"public.test": {"93.184.216.34"}, "inside.test": {"10.1.2.3"}, "both.test": {"93.184.216.34", "::ffff:127.0.0.1"},
		}[name] {
			addrs = append(addrs, netip.MustParseAddr(s))
		}
		return addrs, nil
	}
	p.dial = func(_ context.Context, _, address string) (net.Conn, error) {
		addresses = append(addresses, address)
		return nil, errors.New("a fake dialer")
	}
	target := host + ":80"
	if method != http.MethodConnect {
		target = "http://" + target + "/"
	}
	w := httptest.NewRecorder()
	p.ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w.Code, addresses
}

func TestOnlyPublicAndAllowedAddressesAreDialed(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodConnect} {
		for _, host := range []string{
			"127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "224.0.0.1", "[::1]", "[::]",
			"[fe80::1]", "[fd00::1]", "[::ffff:10.0.0.1]", "[64:ff9b::a00:1]", "[2002:a00:1::]", "inside.test", "both.test", "app.localhost",
		} {
			status, addresses := dialed(t, []string{"10.9.0.0/16", "other.test"}, method, host)
			assert.Equal(t, http.StatusForbidden, status, host)
			assert.Empty(t, addresses, host)
		}
		_, addresses := dialed(t, nil, method, "public.test")
		assert.Equal(t, []string{"93.184.216.34:80"}, addresses, "the address that was checked is the one dialed")
		for _, allowed := range []string{"Inside.test", "10.1.2.3", "10.0.0.0/8"} {
			_, addresses := dialed(t, []string{allowed}, method, "inside.test")
			assert.Equal(t, []string{"10.1.2.3:80"}, addresses, allowed)
		}
	}
}

func TestBadSettingsAreRefusedWithoutQuotingAPassword(t *testing.T) {
	_, err := New([]string{"http://a"}, "")
	assert.ErrorContains(t, err, "--allow-net")
	_, err = New(nil, "name:marker@host")
	require.ErrorContains(t, err, "--proxy")
	assert.NotContains(t, err.Error(), "marker")
}

func TestPagesAndTunnelsGoThroughAnUpstream(t *testing.T) {
	serve := func(h http.Handler) string {
		server := httptest.NewServer(h)
		t.Cleanup(server.Close)
		return server.URL
	}
	last, err := New([]string{"127.0.0.1"}, "")
	require.NoError(t, err)
	logins := make(chan string, 2)
	upstream := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		logins <- r.Header.Get("Proxy-Authorization")
		last.ServeHTTP(w, r)
	}))
	first, err := New([]string{"127.0.0.1"}, "http://name:word@"+upstream[len("http://"):])
	require.NoError(t, err)
	proxy, err := url.Parse(serve(first))
	require.NoError(t, err)

	hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })
	secure := httptest.NewTLSServer(hello)
	defer secure.Close()
	client := secure.Client()
	client.Transport.(*http.Transport).Proxy = http.ProxyURL(proxy)
	for _, address := range []string{serve(hello), secure.URL} {
		resp, err := client.Get(address)
		require.NoError(t, err)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, errors.Join(err, resp.Body.Close()))
		assert.Equal(t, "hello", string(body))
		assert.Equal(t, "Basic bmFtZTp3b3Jk", <-logins)
	}
}
