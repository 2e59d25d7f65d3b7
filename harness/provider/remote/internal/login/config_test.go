package login

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func find(t *testing.T, host, config string) (route *Route, warned string, err error) {
	t.Setenv("HOME", t.TempDir())
	dir := filepath.Join(os.Getenv("HOME"), ".ssh")
	require.NoError(t, os.Mkdir(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600))
	var said strings.Builder
	route, err = Find(Options{Host: host, Progress: &said})
	return route, said.String(), err
}

func TestRoute(t *testing.T) {
	route, warned, err := find(t, "ssh://box", "\ufeff"+strings.ReplaceAll(`Host box
	HostName %h.lab.test
	Port 2200
	ProxyJump gate,ann@[::1]:23
	IdentityFile "~/my keys/%r"
	UserKnownHostsFile ~/a /b

Match exec "true"
	User nobody
Match host gate
	ProxyJump ssh://outer
Host *
	User me
`, "\n", "\r\n"))
	require.NoError(t, err)
	var hops []string
	for _, h := range route.hops {
		hops = append(hops, h.user+"@"+h.address())
	}
	assert.Equal(t, []string{"me@outer:22", "me@gate:22", "ann@[::1]:23", "me@box.lab.test:2200"}, hops)
	home := os.Getenv("HOME")
	assert.Equal(t, []string{home + "/my keys/me"}, route.hops[3].identities)
	assert.Equal(t, []string{home + "/a", "/b"}, route.hops[3].knownHosts)
	assert.Contains(t, warned, "Match exec")
}

func TestHostFlagOverridesConfig(t *testing.T) {
	route, _, err := find(t, "ssh://you@box:2", "User me\nPort 1\n")
	require.NoError(t, err)
	assert.Equal(t, "you@box:2", route.hops[0].user+"@"+route.hops[0].address())
}

func TestBadConfig(t *testing.T) {
	for config, want := range map[string]string{
		"Port many":             "Port of box is not a number",
		"ProxyJump gate":        "forms a cycle",
		"ProxyJump a/b":         "ProxyJump of box",
		"ProxyCommand nc %h %p": "use ProxyJump",
	} {
		_, _, err := find(t, "ssh://box", config+"\n")
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, ".ssh/config")
	}
}

func TestBadTarget(t *testing.T) {
	for _, text := range []string{"", "box", "me@box", "http://box", "ssh://", "ssh://box/path", "ssh://box?x", "ssh://box:ssh", "ssh://-o", "ssh://a b"} {
		_, err := parseTarget(text)
		assert.ErrorContains(t, err, "want ssh://", text)
	}
}
