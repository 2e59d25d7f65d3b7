package remote_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"bench/agent/leaktest"
	"bench/harness/provider"
	"bench/harness/provider/internal/host"
	"bench/harness/provider/internal/providertest"
)

// sharedCache is the remote cache of the tests that have no need to see an upload.
var sharedCache string

func TestMain(m *testing.M) {
	var err error
	if sharedCache, err = os.MkdirTemp("", "bench-remote-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(sharedCache)
	leaktest.Main(m)
}

// A key is a pair whose private half is in a file.
type key struct {
	ssh.Signer
	private crypto.PrivateKey
	path    string
}

func saveKey(t *testing.T, private crypto.PrivateKey) key {
	block, err := ssh.MarshalPrivateKey(private, "")
	require.NoError(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	require.NoError(t, err)
	return key{signer, private, write(t, filepath.Join(t.TempDir(), "key"), string(pem.EncodeToMemory(block)))}
}

func newKey(t *testing.T) key {
	_, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	return saveKey(t, private)
}

func write(t *testing.T, path, text string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// A server is OpenSSH's sshd, with a configuration, keys and home of its own. The test
// listens on loopback and starts one for each caller, as inetd does, so that it can
// cut the line between them.
type server struct {
	address, cache string
	user           key
	hostKeys       []key // Ed25519, ECDSA
	callers        atomic.Int32
	// down turns callers away, and mute loses all that sshd says.
	down, mute atomic.Bool
	lines      sync.Map // of net.Conn
}

// newServer also gives the test an empty home and no agent. The settings come before
// the usual ones, and so win.
func newServer(t *testing.T, cache string, settings ...string) *server {
	program, err := exec.LookPath("/usr/sbin/sshd")
	if err != nil {
		if program, err = exec.LookPath("sshd"); err != nil {
			t.Skip("sshd is not installed: run scripts/setup test")
		}
	}
	if os.Getuid() == 0 {
		require.NoError(t, os.MkdirAll("/run/sshd", 0o755), "root's sshd wants this empty folder")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SSH_AUTH_SOCK", "")
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	curve, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	s := &server{address: l.Addr().String(), cache: cache, user: newKey(t), hostKeys: []key{newKey(t), saveKey(t, curve)}}
	home := t.TempDir()
	write(t, filepath.Join(home, ".bashrc"), "printf 'a talkative shell'\n")
	config := write(t, filepath.Join(home, "sshd_config"), strings.Join(append(settings,
		"HostKey "+s.hostKeys[0].path, "HostKey "+s.hostKeys[1].path,
		"AuthorizedKeysFile "+write(t, filepath.Join(home, "authorized_keys"), string(ssh.MarshalAuthorizedKey(s.user.PublicKey()))),
		"AuthenticationMethods publickey", "StrictModes no", "PermitUserRC no", "AllowTcpForwarding no", "LogLevel ERROR",
		fmt.Sprintf(`SetEnv "HOME=%s" "BENCH_CACHE=%s" BENCH_ACCEL=tcg "DOCKER_HOST=unix://%[1]s/no-engine"`, home, cache), "",
	), "\n"))

	var all sync.WaitGroup
	all.Go(func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			s.callers.Add(1)
			s.lines.Store(conn, nil)
			all.Go(func() { s.answer(t, conn, exec.Command(program, "-i", "-e", "-f", config)) })
		}
	})
	t.Cleanup(func() {
		l.Close()
		s.cut()
		all.Wait()
	})
	return s
}

func (s *server) answer(t *testing.T, conn net.Conn, sshd *exec.Cmd) {
	defer conn.Close()
	if s.down.Load() {
		return
	}
	ours, theirs, err := host.SocketPair()
	if err != nil {
		t.Error(err)
		return
	}
	defer ours.Close()
	sshd.Stdin, sshd.Stdout, sshd.Stderr = theirs, theirs, t.Output()
	err = sshd.Start()
	theirs.Close()
	if err != nil {
		t.Error(err)
		return
	}
	go func() {
		_, _ = io.Copy(ours, conn)
		ours.Close()
	}()
	_, _ = io.Copy(mutable{conn, &s.mute}, ours)
	ours.Close()
	_ = sshd.Wait() // it fails whenever a caller hangs up
}

type mutable struct {
	io.Writer
	mute *atomic.Bool
}

func (m mutable) Write(p []byte) (int, error) {
	if m.mute.Load() {
		return len(p), nil
	}
	return m.Writer.Write(p)
}

// cut ends the connections that there are.
func (s *server) cut() {
	for conn := range s.lines.Range {
		conn.(net.Conn).Close()
	}
}

// known returns a known_hosts file that has k for the server.
func (s *server) known(t *testing.T, k key) string {
	return write(t, filepath.Join(t.TempDir(), "known_hosts"), knownhosts.Line([]string{s.address}, k.PublicKey())+"\n")
}

// config returns flags that lead to the server.
func (s *server) config(t *testing.T) provider.Config {
	me, err := user.Current()
	require.NoError(t, err)
	return provider.Config{
		Host: "ssh://" + me.Username + "@" + s.address, SSHKey: s.user.path, KnownHosts: s.known(t, s.hostKeys[0]),
		Accel: "tcg", CacheDir: t.TempDir(), Progress: t.Output(),
	}
}

// binaries returns the files that have been uploaded.
func (s *server) binaries(t *testing.T) []string {
	paths, err := filepath.Glob(filepath.Join(s.cache, "remote", "*"))
	require.NoError(t, err)
	return paths
}

// processes returns those that run an uploaded binary: servers, and sandboxes' guests.
func (s *server) processes(t *testing.T) (found []string) {
	for _, path := range s.binaries(t) {
		binary, err := os.Stat(path)
		require.NoError(t, err)
		found = append(found, providertest.Running(func(dir string) bool {
			program, err := os.Stat(dir + "/exe")
			return err == nil && os.SameFile(program, binary)
		})...)
	}
	return found
}
