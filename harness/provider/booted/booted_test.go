package booted

import (
	"context"
	"io"
	"net"
	"net/http"
	"runtime"
	"slices"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider"
	"bench/harness/provider/internal/link"
	"bench/osworld"
	"bench/osworld/machine"
	"bench/tasks"
)

// A linkedGuest is a server with no desktop at the far end of a real link.
type linkedGuest struct {
	host, far *link.Link
	stream    weak.Pointer[pipeEnd]
	described int
}

type pipeEnd struct{ net.Conn }

func (g *linkedGuest) Boot(context.Context) (_ provider.Guest, err error) {
	near, far := net.Pipe()
	stream := &pipeEnd{near}
	g.stream = weak.Make(stream)
	if g.host, err = link.Host(stream); err != nil {
		return nil, err
	}
	if g.far, err = link.Machine(far); err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/platform", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, machine.SystemLinux) })
	// Like a machine that is killed, it never closes its end of a connection.
	go func() { _ = http.Serve(neverClosing{g.far}, routes) }()
	return g, nil
}

type neverClosing struct{ net.Listener }

type unclosed struct{ net.Conn }

func (unclosed) Close() error { return nil }

func (l neverClosing) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return unclosed{conn}, err
}

func (g *linkedGuest) Dial(ctx context.Context, _ int) (net.Conn, error) { return g.host.Dial(ctx) }

func (g *linkedGuest) Describe() provider.Description {
	g.described++
	return provider.Description{}
}

func (g *linkedGuest) Close() error { return g.host.Close() }

type episodeKey struct{}

func TestClosedMachinesAreCollected(t *testing.T) {
	var clients []weak.Pointer[osworld.Machine]
	var streams []weak.Pointer[pipeEnd]
	for range 50 {
		g := &linkedGuest{}
		m, err := New(g, provider.Config{}).Start(t.Context(), &tasks.Task{})
		require.NoError(t, err)
		for range 20 {
			conn, err := m.Abilities().Ports.Dial(t.Context(), machine.DevToolsPort)
			require.NoError(t, err)
			require.NoError(t, conn.(link.Conn).CloseWrite())
		}
		// An episode's context refers to its machine. A download stops a timer that is due
		// after those of the link.
		ctx := context.WithValue(t.Context(), episodeKey{}, m)
		require.Error(t, m.Abilities().Files.Download(ctx, "absent", io.Discard))
		assert.Equal(t, 1, g.described, "a sandbox's description waits for dpkg")
		require.NoError(t, m.Close())
		clients, streams = append(clients, weak.Make(m.(*Machine).Machine)), append(streams, g.stream)
	}
	// The timers that could keep them run for 30 s or more.
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		runtime.GC()
		assert.Zero(c, len(slices.DeleteFunc(slices.Clone(clients), collected)), "clients")
		assert.Zero(c, len(slices.DeleteFunc(slices.Clone(streams), collected)), "links")
	}, 10*time.Second, 50*time.Millisecond)
}

func collected[T any](p weak.Pointer[T]) bool { return p.Value() == nil }
