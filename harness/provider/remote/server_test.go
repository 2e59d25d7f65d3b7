package remote

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"reflect"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider"
	"bench/harness/provider/internal/link"
	"bench/harness/provider/remote/internal/login"
)

// closeRecorder is a booter, or its guest, that reports when it is closed.
type closeRecorder struct {
	provider.Guest
	name   string
	closed chan string
}

func (n closeRecorder) Boot(context.Context) (provider.Guest, error) {
	return closeRecorder{name: "guest", closed: n.closed}, nil
}

func (closeRecorder) Describe() provider.Description { return provider.Description{} }

func (n closeRecorder) Close() error {
	n.closed <- n.name
	return nil
}

// emptyPools drops the timers that yamux keeps in a sync.Pool, which must not pass
// between real time and synctest's. It takes two collections.
func emptyPools() {
	runtime.GC()
	runtime.GC()
}

func TestServerExitsWhenTheClientIsSilent(t *testing.T) {
	emptyPools()
	t.Cleanup(emptyPools)
	synctest.Test(t, func(t *testing.T) {
		closed := make(chan string, 2)
		open := func(context.Context, provider.Config) (provider.Booter, error) {
			return closeRecorder{name: "booter", closed: closed}, nil
		}
		ours, theirs := net.Pipe()
		served := make(chan error)
		go func() { served <- serve(t.Context(), theirs, map[string]Backend{"": {OpenBooter: open}}) }()
		l, err := link.Host(ours)
		require.NoError(t, err)
		defer l.Close()
		conn := &connection{link: l}
		opened, _, err := conn.hold(t.Context(), request{Op: opOpen})
		require.NoError(t, err)
		_, _, err = conn.hold(t.Context(), request{Op: opBoot, ID: opened.id})
		require.NoError(t, err)

		require.NoError(t, <-served)
		assert.Equal(t, []string{"guest", "booter"}, []string{<-closed, <-closed})
	})
}

func TestNoSecretIsSent(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "secret")
	t.Setenv("HF_ENDPOINT", "https://me:secret@mirror.test")
	t.Setenv("BENCH_ACCEL", "tcg")
	req := newRequest(opOpen, "qemu", provider.Config{Proxy: "http://me:secret@proxy.test", SSHKey: "secret", Disk: "remote.qcow2"})
	req.Env = environment()
	sent, err := json.Marshal(req)
	require.NoError(t, err)
	assert.NotContains(t, string(sent), "secret")
	assert.Contains(t, string(sent), "remote.qcow2")
	assert.Equal(t, "tcg", req.Env["BENCH_ACCEL"])
}

func TestEverySettingReachesTheRemoteSideOrIsMarkedLocal(t *testing.T) {
	var sent provider.Config
	fields := reflect.ValueOf(&sent).Elem()
	var shared []string
	for field, value := range fields.Fields() {
		tag := field.Tag.Get("remote")
		require.Contains(t, []string{"send", "local"}, tag, "the remote tag of Config.%s", field.Name)
		if tag == "send" {
			shared = append(shared, field.Name)
			value.Set(nonZero(t, field.Type))
		}
	}
	require.NotEmpty(t, shared)

	var received provider.Config
	offer := func(_ context.Context, c provider.Config) (provider.Offer, error) {
		received = c
		return provider.Offer{}, nil
	}
	_, err := pipedHost(t, Backend{Kind: provider.Kind{Offer: offer}}).Kind("test").Offer(t.Context(), sent)
	require.NoError(t, err)
	for _, name := range shared {
		assert.Equal(t, fields.FieldByName(name).Interface(), reflect.ValueOf(received).FieldByName(name).Interface(), name)
	}
}

func nonZero(t *testing.T, of reflect.Type) reflect.Value {
	value := reflect.New(of)
	if of.Kind() == reflect.Struct {
		for field, member := range value.Elem().Fields() {
			member.Set(nonZero(t, field.Type))
		}
		return value.Elem()
	}
	for _, text := range []string{`true`, `7`, `"set"`, `["set"]`, `{"a": "set"}`} {
		if json.Unmarshal([]byte(text), value.Interface()) == nil && !value.Elem().IsZero() {
			return value.Elem()
		}
	}
	require.FailNow(t, "a setting of this type cannot be sent", "%s", of)
	return value
}

// pipedHost returns a host that serves one back end, "test", in this process.
func pipedHost(t *testing.T, b Backend) *Host {
	ours, theirs := net.Pipe()
	go func() { _ = serve(t.Context(), theirs, map[string]Backend{"test": b}) }()
	l, err := link.Host(ours)
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	return &Host{route: &login.Route{Name: "piped"}, mu: make(contextMutex, 1), conn: &connection{link: l}}
}

func TestOnlyAFailedCheckIsACheckError(t *testing.T) {
	for _, failure := range []error{errors.New("not installed"), &provider.CheckError{Err: errors.New("timed out")}} {
		offer := func(context.Context, provider.Config) (provider.Offer, error) { return provider.Offer{}, failure }
		_, err := pipedHost(t, Backend{Kind: provider.Kind{Offer: offer}}).Kind("test").Offer(t.Context(), provider.Config{})
		require.ErrorContains(t, err, failure.Error())
		assert.Equal(t, errors.As(failure, new(*provider.CheckError)), errors.As(err, new(*provider.CheckError)), err)
	}
}
