package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/docker/docker/client"
	"github.com/docker/go-connections/tlsconfig"

	"bench/harness/provider"
	"bench/harness/provider/internal/host"
)

// Connect reaches the engine that the docker command would: DOCKER_HOST's, or else
// that of the current context.
func Connect(ctx context.Context) (*Engine, error) {
	at, err := findEndpoint()
	if err != nil {
		return nil, err
	}
	options, err := at.options()
	if err != nil {
		return nil, err
	}
	api, err := client.NewClientWithOpts(append(options, client.WithVersionFromEnv(), client.WithAPIVersionNegotiation())...)
	if err != nil {
		return nil, fmt.Errorf("the Docker engine at %s: %w", at.Host, err)
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	version, err := api.ServerVersion(ctx)
	if err != nil {
		api.Close()
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		return nil, connectError(at.Host, err)
	}
	return &Engine{Client: api, Address: at.Host, Version: version.Version, Arch: version.Arch}, nil
}

// connectError tells an engine that is not there from one that failed to answer, which
// is a [provider.CheckError].
func connectError(address string, err error) error {
	text := err.Error() // the client keeps only the text of these causes
	switch {
	case strings.Contains(text, "permission denied"):
		return fmt.Errorf("no Docker engine answers at %s: %w; run sudo usermod -aG docker $USER, and log in again", address, err)
	case strings.Contains(text, "Cannot connect to the Docker daemon"):
		return fmt.Errorf("no Docker engine answers at %s: %w; install and start Docker, or set DOCKER_HOST", address, err)
	}
	return &provider.CheckError{Err: fmt.Errorf("checking the Docker engine at %s: %w; restart Docker, or name a --provider that does not need it", address, err)}
}

// An endpoint is an engine's address, as a context records it.
type endpoint struct {
	Host          string
	SkipTLSVerify bool
	// certificates is the context's folder of them, which need not exist.
	certificates string
}

func findEndpoint() (endpoint, error) {
	if address := os.Getenv(client.EnvOverrideHost); address != "" {
		return endpoint{Host: address}, nil
	}
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
	var config struct{ CurrentContext string }
	if err := readJSON(filepath.Join(dir, "config.json"), &config); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return endpoint{}, err
	}
	name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), config.CurrentContext, "default")
	if name == "default" {
		return endpoint{Host: client.DefaultDockerHost}, nil
	}
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct{ Endpoints struct{ Docker endpoint } }
	if err := readJSON(filepath.Join(dir, "contexts/meta", id, "meta.json"), &meta); err != nil {
		return endpoint{}, fmt.Errorf("the Docker context %q: %w; see docker context ls", name, err)
	}
	meta.Endpoints.Docker.certificates = filepath.Join(dir, "contexts/tls", id, "docker")
	return meta.Endpoints.Docker, nil
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil || len(data) == 0 {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (e endpoint) options() ([]client.Opt, error) {
	if u, err := url.Parse(e.Host); err == nil && u.Scheme == "ssh" {
		return []client.Opt{client.WithHost("http://" + client.DummyHost), client.WithDialContext(overSSH(u))}, nil
	}
	if e.certificates == "" {
		return []client.Opt{client.WithTLSClientConfigFromEnv(), client.WithHost(e.Host)}, nil
	}
	file := func(name string) string {
		path := filepath.Join(e.certificates, name)
		if _, err := os.Stat(path); err != nil {
			return ""
		}
		return path
	}
	secure := tlsconfig.Options{CAFile: file("ca.pem"), CertFile: file("cert.pem"), KeyFile: file("key.pem"), InsecureSkipVerify: e.SkipTLSVerify}
	if secure.CAFile == "" && secure.CertFile == "" && !e.SkipTLSVerify {
		return []client.Opt{client.WithHost(e.Host)}, nil
	}
	config, err := tlsconfig.Client(secure)
	if err != nil {
		return nil, fmt.Errorf("the certificates in %s: %w", e.certificates, err)
	}
	return []client.Opt{client.WithHTTPClient(&http.Client{Transport: &http.Transport{TLSClientConfig: config}}), client.WithHost(e.Host)}, nil
}

// overSSH dials as the docker command does: through ssh, to a docker at the far end.
func overSSH(u *url.URL) func(context.Context, string, string) (net.Conn, error) {
	args := []string{"-T", "-o", "BatchMode=yes"}
	if u.Port() != "" {
		args = append(args, "-p", u.Port())
	}
	if u.User != nil {
		args = append(args, "-l", u.User.Username())
	}
	args = append(args, "--", u.Hostname(), "docker", "system", "dial-stdio")
	return func(context.Context, string, string) (net.Conn, error) {
		ours, theirs, err := host.SocketPair()
		if err != nil {
			return nil, err
		}
		defer theirs.Close()
		cmd := exec.Command("ssh", args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, os.Stderr
		if err := cmd.Start(); err != nil {
			ours.Close()
			return nil, err
		}
		go func() { _ = cmd.Wait() }() // it ends with the connection, and says why itself
		return ours, nil
	}
}
