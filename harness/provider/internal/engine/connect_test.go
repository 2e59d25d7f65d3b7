package engine

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider"
)

// answering is an engine that tells only its version.
func answering(version string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"Version": %q}`, version) })
}

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o755))
}

func TestConnectFindsTheEngineAsDockerDoes(t *testing.T) {
	plain, secure, named := httptest.NewServer(answering("plain")), httptest.NewTLSServer(answering("secure")), httptest.NewServer(answering("named"))
	dir := t.TempDir()
	for name, server := range map[string]*httptest.Server{"plain": plain, "secure": secure} {
		defer server.Close()
		id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
		write(t, filepath.Join(dir, "contexts/meta", id, "meta.json"), fmt.Sprintf(`{"Endpoints": {"docker": {"Host": "tcp://%s"}}}`, server.Listener.Addr()))
		if server.TLS != nil {
			write(t, filepath.Join(dir, "contexts/tls", id, "docker/ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
		}
	}
	defer named.Close()
	write(t, filepath.Join(dir, "config.json"), `{"currentContext": "plain"}`)
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("DOCKER_CERT_PATH", "")

	for _, c := range []struct{ host, context, want string }{
		{"", "", "plain"},
		{"", "secure", "secure"},
		{"tcp://" + named.Listener.Addr().String(), "secure", "named"},
	} {
		t.Setenv("DOCKER_HOST", c.host)
		t.Setenv("DOCKER_CONTEXT", c.context)
		e, err := Connect(t.Context())
		require.NoError(t, err)
		assert.Equal(t, c.want, e.Version)
		e.Close()
	}

	t.Setenv("DOCKER_HOST", "")
	t.Setenv("DOCKER_CONTEXT", "gone")
	_, err := Connect(t.Context())
	assert.ErrorContains(t, err, `the Docker context "gone"`)
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(dir, "none"))
	_, err = Connect(t.Context())
	assert.ErrorContains(t, err, "install and start Docker")
}

func TestConnectOverSSH(t *testing.T) {
	bin := t.TempDir()
	// This ssh answers one request, with its own arguments as the version.
	write(t, filepath.Join(bin, "ssh"), `#!/bin/sh
while read -r line && [ ${#line} -gt 1 ]; do :; done
printf 'HTTP/1.0 200 OK\r\n\r\n{"Version": "%s"}' "$*"
`)
	t.Setenv("PATH", bin)
	t.Setenv("DOCKER_HOST", "ssh://ada@box:2222")
	e, err := Connect(t.Context())
	require.NoError(t, err)
	defer e.Close()
	assert.Contains(t, e.Version, "-p 2222 -l ada -- box docker system dial-stdio")
}

func TestAFailingEngineIsNotAnAbsentOne(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"error": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"cut":   func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		server := httptest.NewServer(handler)
		t.Setenv("DOCKER_HOST", "tcp://"+server.Listener.Addr().String())
		_, err := Connect(t.Context())
		assert.ErrorAs(t, err, new(*provider.CheckError), name)
		_, err = Cleaner("container")(t.Context(), provider.Config{})
		assert.Error(t, err, name)
		server.Close()
	}

	// A socket that is missing, or that a stopped engine left.
	stale := filepath.Join(t.TempDir(), "s")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: stale})
	require.NoError(t, err)
	listener.SetUnlinkOnClose(false)
	listener.Close()
	for _, socket := range []string{stale, stale + "x"} {
		t.Setenv("DOCKER_HOST", "unix://"+socket)
		_, err = Cleaner("container")(t.Context(), provider.Config{})
		assert.NoError(t, err, socket)
	}
}
