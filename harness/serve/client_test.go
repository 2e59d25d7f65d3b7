package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"bench/harness"
	"bench/harness/internal/countertest"
	"bench/harness/session"
	"bench/results"
	"bench/tasks"
)

// A testServer is a server of counters. Its fields may be set until start.
type testServer struct {
	harness.Options
	Config
	machines countertest.Provider
	library  tasks.Library

	url string
	// stop returns once the server has ended. It may be called twice.
	stop func()
}

func (s *testServer) start(t *testing.T) *testServer {
	t.Helper()
	if s.Out == "" {
		s.Out = filepath.Join(t.TempDir(), "run")
	}
	if s.Idle == 0 {
		s.Idle = time.Hour
	}
	s.library.CacheDir = t.TempDir()
	ctx, cancel := context.WithCancel(s.machines.Use(t.Context(), &s.Options))
	host, err := session.Open(ctx, s.Options, &s.library)
	require.NoError(t, err)
	listener, err := Listen("0", s.Token)
	require.NoError(t, err)
	ended := make(chan error)
	go func() { ended <- Serve(ctx, listener, host, s.Config) }()
	s.url = URL(listener)
	s.stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-ended)
		require.NoError(t, host.Close())
		require.Zero(t, s.machines.Running.Load(), "a machine is left")
	})
	t.Cleanup(s.stop)
	return s
}

func (s *testServer) rows(t *testing.T) []results.Row {
	t.Helper()
	run, err := results.Open(s.Out)
	require.NoError(t, err)
	return run.Rows
}

func (s *testServer) awaitNoMachine(t *testing.T) {
	t.Helper()
	require.Eventually(t, func() bool { return s.machines.Running.Load() == 0 }, time.Minute, time.Millisecond)
}

// A reply is any answer, with every key that the protocol allows.
type reply struct {
	Type string
	Data struct {
		Observation map[string]any
		Reward      *float64
		Done        bool

		Code, Message  string
		Errors         []any
		ActiveSessions int `json:"active_sessions"`
		MaxSessions    int `json:"max_sessions"`

		EpisodeID *string `json:"episode_id"`
		StepCount int     `json:"step_count"`
		Task      string
	}
}

// A testClient checks each answer against the protocol and the server's own schemas.
type testClient struct {
	t    *testing.T
	conn *websocket.Conn
}

var schemaOf = sync.OnceValue(func() map[string]*jsonschema.Schema {
	document, _ := jsonschema.UnmarshalJSON(strings.NewReader(string(schemas)))
	compiler, compiled := jsonschema.NewCompiler(), map[string]*jsonschema.Schema{}
	for name, schema := range document.(object) {
		_ = compiler.AddResource(name, schema)
		compiled[name] = compiler.MustCompile(name)
	}
	return compiled
})

func (s *testServer) connect(t *testing.T) *testClient {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), s.url+"/ws", nil) //nolint:bodyclose // the socket owns it
	require.NoError(t, err)
	conn.SetReadLimit(100 << 20)
	t.Cleanup(func() { _ = conn.CloseNow() })
	return &testClient{t, conn}
}

func (c *testClient) send(text string) {
	require.NoError(c.t, c.conn.Write(c.t.Context(), websocket.MessageText, []byte(text)))
}

func (c *testClient) receive() (r reply) {
	c.t.Helper()
	kind, data, err := c.conn.Read(c.t.Context())
	require.NoError(c.t, err)
	require.Equal(c.t, websocket.MessageText, kind)
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.DisallowUnknownFields()
	require.NoError(c.t, decoder.Decode(&r), "%.300s", data)
	var plain struct{ Data object }
	require.NoError(c.t, json.Unmarshal(data, &plain))
	switch r.Type {
	case "observation":
		require.Len(c.t, plain.Data, 3, "observation, reward and done")
		require.NoError(c.t, schemaOf()["observation"].Validate(plain.Data["observation"]))
	case "state":
		require.NoError(c.t, schemaOf()["state"].Validate(plain.Data))
	default:
		require.Equal(c.t, "error", r.Type)
		require.NotContains(c.t, plain.Data, "reward")
	}
	return r
}

func (c *testClient) ask(text string) reply {
	c.t.Helper()
	c.send(text)
	return c.receive()
}

func (c *testClient) reset(data string) reply {
	c.t.Helper()
	return c.ask(`{"type": "reset", "data": ` + data + `}`)
}

// countTo starts an episode with no part in its observations.
func (c *testClient) countTo(n int) reply {
	c.t.Helper()
	r := c.reset(fmt.Sprintf(`{"task": %s, "observation": []}`, countertest.Task(n, "")))
	require.Equal(c.t, "observation", r.Type, r.Data.Message)
	return r
}

func (c *testClient) step(data string) reply {
	c.t.Helper()
	return c.ask(`{"type": "step", "data": ` + data + `}`)
}

func (c *testClient) click(name string) reply {
	c.t.Helper()
	return c.step(fmt.Sprintf(`{"move": {"click": {"name": %q}}}`, name))
}

const done = `{"action": "DONE"}`
