package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness"
	"bench/harness/internal/countertest"
	"bench/results"
)

func TestABadMessageLeavesTheEpisodeAlone(t *testing.T) {
	c := new(testServer).start(t).connect(t)
	assert.Equal(t, codeFailed, c.step(done).Data.Code)
	c.countTo(0)
	for text, want := range map[string][2]string{
		`{"type": `:                     {codeNotJSON, "not JSON"},
		`{"type": "dance"}`:             {codeUnknown, "dance"},
		`[]`:                            {codeInvalid, "a message is"},
		`{"type": "state", "extra": 1}`: {codeInvalid, "extra"},
		`{"type": "step"}`:              {codeInvalid, "exactly one"},
		`{"type": "step", "data": {"acton": "DONE"}}`:                          {codeInvalid, "acton"},
		`{"type": "step", "data": {"action": 3}}`:                              {codeInvalid, "pyautogui code"},
		`{"type": "step", "data": {"action": "DONE", "move": {"fail": true}}}`: {codeInvalid, "exactly one"},
		`{"type": "step", "data": {"move": {"clik": {}}}}`:                     {codeInvalid, "clik"},
		`{"type": "reset"}`:                                                 {codeInvalid, `needs a "task"`},
		`{"type": "reset", "data": {"task": 7}}`:                            {codeInvalid, "a name, or an object"},
		`{"type": "reset", "data": {"task": "web/aprove-invoice"}}`:         {codeInvalid, "web/approve-invoice"},
		`{"type": "reset", "data": {"task": "builtin/web"}}`:                {codeInvalid, "name one"},
		`{"type": "reset", "data": {"task": {"instruction": "x"}}}`:         {codeInvalid, "evaluator: missing"},
		`{"type": "reset", "data": {"observation": ["video"]}}`:             {codeInvalid, "no part \"video\""},
		`{"type": "guest", "data": {"method": "GET", "path": "/platform"}}`: {codeInvalid, "only on a whole desktop"},
	} {
		r := c.ask(text).Data
		assert.Equal(t, want[0], r.Code, text)
		assert.Contains(t, r.Message, want[1], text)
		assert.Equal(t, want[0] == codeInvalid, r.Errors != nil, text)
	}
	assert.Equal(t, new(1.0), c.step(done).Data.Reward)
	c.send(`{"type": "close"}`)
	_, _, err := c.conn.Read(t.Context())
	assert.Equal(t, websocket.StatusNormalClosure, websocket.CloseStatus(err))
}

func TestAClientReachesNoFileOfTheHost(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("shop/site", 0o755))
	file, err := filepath.Abs("shop/task.json")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, []byte(countertest.Task(0, "")), 0o644))
	s := new(testServer).start(t)
	c := s.connect(t)
	for _, name := range []string{file, "shop/task.json", "shop", "./shop"} {
		assert.Equal(t, codeInvalid, c.reset(fmt.Sprintf(`{"task": %q}`, name)).Data.Code, name)
	}
	for _, name := range []string{file, "shop/task.json"} {
		c.reset(fmt.Sprintf(`{"task": {"instruction": "x", "evaluator": {"func": "compare_text_file",
			"result": {"type": "cloud_file", "path": %q, "dest": "a"}, "expected": {"type": "cloud_file", "path": %[1]q, "dest": "b"}}}}`, name))
		assert.Equal(t, "error", c.step(done).Type, name)
	}
	assert.NotEmpty(t, c.reset(`{"task": `+countertest.Task(0, `"site": "shop/site"`)+`}`).Data.Code)
	assert.Equal(t, results.Skip, s.rows(t)[len(s.rows(t))-1].Status)

	own := new(testServer)
	own.machines.Own = true
	assert.Contains(t, own.start(t).connect(t).reset(`{"task": `+countertest.Task(0, "")+`}`).Data.Message, "own computer")
}

func TestAFullServerSaysSo(t *testing.T) {
	t.Parallel()
	s := new(testServer).start(t)
	first := s.connect(t)
	first.countTo(0)
	second := s.connect(t)
	full := second.ask(`{"type": "state"}`).Data
	assert.Equal(t, []any{codeFull, 1, 1}, []any{full.Code, full.ActiveSessions, full.MaxSessions})
	_, _, err := second.conn.Read(t.Context())
	assert.Equal(t, websocket.StatusTryAgainLater, websocket.CloseStatus(err))
	assert.Equal(t, new(1.0), first.step(done).Data.Reward)
}

func TestAnIdleClientLosesItsSession(t *testing.T) {
	t.Parallel()
	s := (&testServer{Config: Config{Idle: 3 * time.Second}}).start(t)
	c := s.connect(t)
	c.countTo(0)
	assert.Equal(t, codeSession, c.receive().Data.Code)
	assert.Zero(t, s.machines.Running.Load())
	assert.Contains(t, s.rows(t)[0].Reason, "sent nothing for 3s")
	_ = c.conn.CloseNow()
}

func TestAClientThatDropsDuringAResetStopsTheBoot(t *testing.T) {
	s := new(testServer)
	booting, stopped := make(chan struct{}), make(chan struct{})
	s.machines.OnStart = func(ctx context.Context) error {
		close(booting)
		<-ctx.Done()
		close(stopped)
		return ctx.Err()
	}
	c := s.start(t).connect(t)
	c.send(`{"type": "reset", "data": {"task": ` + countertest.Task(0, "") + `}}`)
	<-booting
	require.NoError(t, c.conn.Ping(c.conn.CloseRead(t.Context())), "OpenEnv's client hangs up unless pings are answered")
	_ = c.conn.CloseNow()
	<-stopped
	s.stop()
	assert.Equal(t, errLeft.Error(), s.rows(t)[0].Reason)
}

func (s *testServer) get(t *testing.T, method, path string, header ...string) (status int, body object) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(`{"id": 4}`))
	require.NoError(t, err)
	r.Close = true
	if len(header) > 0 {
		r.Header.Set(header[0], header[1])
		r.Host = r.Header.Get("Host")
	}
	reply, err := http.DefaultClient.Do(r)
	require.NoError(t, err)
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	_ = json.Unmarshal(data, &body)
	return reply.StatusCode, body
}

func TestTheDescribingRoutes(t *testing.T) {
	s := new(testServer).start(t)
	body := func(method, path string) object {
		status, body := s.get(t, method, path)
		require.Equal(t, http.StatusOK, status, path)
		return body
	}
	assert.Equal(t, object{"status": "healthy"}, body("GET", "/health"))
	assert.Subset(t, body("GET", "/metadata"), object{"name": "bench", "version": harness.Version()})
	assert.Len(t, body("GET", "/schema"), 3)
	assert.NoError(t, schemaOf()["action"].Validate(object{"action": "DONE"}))
	assert.Contains(t, body("GET", "/openapi.json")["paths"], "/schema")
	assert.NotContains(t, body("GET", "/openapi.json")["paths"], "/reset")
	assert.Subset(t, body("POST", "/mcp"), object{"jsonrpc": "2.0", "id": 4.0})
}

func TestWhoIsLetIn(t *testing.T) {
	open, locked := new(testServer).start(t), (&testServer{Config: Config{Token: "open-sesame"}}).start(t)
	for _, c := range []struct {
		server              *testServer
		path, header, value string
		status              int
	}{
		{open, "/ws", "Origin", "http://example.test", 403},
		{open, "/schema", "Sec-Fetch-Mode", "no-cors", 403},
		{open, "/schema", "Host", "example.test", 403},
		{locked, "/ws", "Accept", "*/*", 401},
		{locked, "/ws", "Authorization", "Bearer open", 401},
		{locked, "/ws", "Origin", "null", 403},
		{locked, "/schema", "Authorization", "Bearer open-sesame", 200},
		{locked, "/schema", "Authorization", "Basic OnNlc2FtZQ==", 401},
		{locked, "/health", "Host", "example.test", 200},
	} {
		status, _ := c.server.get(t, "GET", c.path, c.header, c.value)
		assert.Equal(t, c.status, status, "%s with %s: %s", c.path, c.header, c.value)
	}
	locked.url = strings.Replace(locked.url, "//", "//bench:open-sesame@", 1)
	locked.connect(t).countTo(0)

	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "192.0.2.1:0"} {
		_, err := Listen(address, "")
		assert.ErrorContains(t, err, TokenVariable, address)
	}
}

func TestThePythonPackage(t *testing.T) {
	t.Parallel()
	s := (&testServer{Options: harness.Options{MaxSteps: 4}, Config: Config{Token: "open-sesame"}}).start(t)
	python := exec.CommandContext(t.Context(), "python3", "-B", "-m", "unittest", "test_bench_env")
	python.Dir = "../python"
	python.Env = append(os.Environ(), "BENCH_SERVE_URL="+s.url, TokenVariable+"="+s.Token, "COUNT_TO_ONE="+countertest.Task(1, ""))
	output, err := python.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.NotEmpty(t, s.rows(t))
}
