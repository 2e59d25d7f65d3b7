package foreign_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/agent/classify/systemone/systemonetest"
	"bench/agent/clock"
	"bench/agent/desktoptest"
	"bench/agent/foreign"
)

var (
	respond = systemonetest.Respond
	timeUp  = &agent.Halt{Stop: agent.TimeLimit}
)

func cutOff(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "DO")
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// modelServer answers with each handler in turn, and repeats the last. It returns the
// agent's argument for its address, and the count of requests.
func modelServer(t *testing.T, handlers ...http.HandlerFunc) (string, *atomic.Int32) {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		handlers[min(int(count.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return "url=" + server.URL + "/v1/chat/completions", &count
}

func openClient(t *testing.T, class string, arguments ...string) *foreign.Agent {
	t.Helper()
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	a, err := foreign.Open("python:testdata/clients.py:"+class, foreign.Options{AgentArgs: arguments, Python: python(t)})
	require.NoError(t, err)
	return a
}

func runSteps(ctx context.Context, a agent.Agent, j *desktoptest.SimJournal, steps int) episodeResult {
	p := episodeResult{SimJournal: j}
	j.MaxSteps = steps
	p.Outcome, p.err = a.Run(ctx, agent.Goal{MaxSteps: steps}, newFakeDesktop(80, 60, 1), j)
	return p
}

func requireOutage(t *testing.T, p episodeResult, want string) *agent.ServiceError {
	t.Helper()
	failure, ok := errors.AsType[*agent.ServiceError](p.err)
	require.True(t, ok, "%v, %v\n%s", p.Outcome, p.err, p.Output.String())
	assert.Regexp(t, want, failure.Error())
	return failure
}

// Each of the agent's steps meets another failure, which the row's warnings then name.
func TestTheShimSeesFailuresInEveryHTTPLibrary(t *testing.T) {
	for _, library := range []string{"urllib", "http_client", "urllib3", "requests", "requests_stream", "httpx", "httpx_stream", "httpx_async", "aiohttp"} {
		t.Run(library, func(t *testing.T) {
			module, _, _ := strings.Cut(library, "_")
			if exec.Command(python(t), "-c", "import importlib.util as u; assert u.find_spec('"+module+"')").Run() != nil {
				t.Skip("Python has no module " + module)
			}
			hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
			url, _ := modelServer(t, respond(503, ""), hangUp, cutOff, respond(200, "WAIT"), respond(400, "bad"), respond(429, "insufficient_quota"))
			p := runSteps(t.Context(), openClient(t, "Caller", url, "library="+library, "give_up=WAIT"), new(desktoptest.SimJournal), 6)
			assert.True(t, requireOutage(t, p, "no credit: status 429 from 127.0.0.1:").Fatal)
			require.Len(t, p.Warnings, 3, p.Output.String())
			assert.Contains(t, p.Warnings[0], "status 503")
			assert.Regexp(t, `(Error|Disconnected) from`, p.Warnings[1])
			assert.Regexp(t, `(Error|IncompleteRead) from`, p.Warnings[2])
		})
	}
}

func TestWhoIsToBlameForAFailedRequest(t *testing.T) {
	type handlers = []http.HandlerFunc
	down, bad, done := respond(503, ""), respond(400, "too long"), respond(200, "DONE")
	for name, c := range map[string]struct {
		handlers handlers
		args     []string
		// One of these is set.
		outage, crash string
		stop          agent.Stop
	}{
		"FAIL":            {handlers: handlers{down}, args: []string{"tries=2"}, outage: "status 503"},
		"DONE":            {handlers: handlers{down}, args: []string{"give_up=DONE"}, outage: "status 503"},
		"raises":          {handlers: handlers{down}, args: []string{"give_up=raise", "library=http_client"}, outage: "status 503"},
		"recovers":        {handlers: handlers{down, done}, args: []string{"tries=2"}, stop: agent.Done},
		"recovers later":  {handlers: handlers{down, done}, args: []string{"give_up=WAIT"}, stop: agent.Done},
		"400":             {handlers: handlers{down, bad}, args: []string{"tries=2"}, stop: agent.Infeasible},
		"raises at a 400": {handlers: handlers{bad}, args: []string{"give_up=raise"}, crash: "HTTP Error 400"},
	} {
		t.Run(name, func(t *testing.T) {
			url, _ := modelServer(t, c.handlers...)
			p := runSteps(t.Context(), openClient(t, "Caller", append(c.args, url)...), new(desktoptest.SimJournal), 2)
			assert.Equal(t, c.stop, p.Stop)
			switch {
			case c.outage != "":
				assert.False(t, requireOutage(t, p, c.outage).Fatal)
			case c.crash != "":
				assert.ErrorContains(t, p.err, c.crash)
				assert.NotErrorAs(t, p.err, new(*agent.ServiceError))
			default:
				assert.NoError(t, p.err)
			}
		})
	}
}

func TestTelemetryIsNotTheModel(t *testing.T) {
	for _, modelIsUp := range []bool{true, false} {
		model, telemetry := respond(200, "DONE"), respond(503, "")
		if !modelIsUp {
			model, telemetry = telemetry, model
		}
		url, _ := modelServer(t, model, telemetry)
		other := strings.NewReplacer("url=", "telemetry=", "/v1/chat/completions", "/batch").Replace(url)
		p := runSteps(t.Context(), openClient(t, "Caller", url, other), new(desktoptest.SimJournal), 2)
		assert.Equal(t, modelIsUp, p.err == nil, p.err)
	}
}

func TestARefusedKeyOrRepeatedOutagesStopTheRun(t *testing.T) {
	url, count := modelServer(t, respond(401, "not sk-marker"))
	failure := requireOutage(t, runSteps(t.Context(), openClient(t, "Caller", url, "tries=100", "pause=0.2"), new(desktoptest.SimJournal), 2), "key was refused")
	assert.True(t, failure.Fatal)
	assert.NotContains(t, failure.Error(), "sk-marker")
	assert.Less(t, count.Load(), int32(100))

	url, _ = modelServer(t, respond(503, ""))
	a := openClient(t, "Caller", url)
	for _, fatal := range []bool{false, false, true} {
		assert.Equal(t, fatal, requireOutage(t, runSteps(t.Context(), a, new(desktoptest.SimJournal), 2), "status 503").Fatal)
	}
}

func TestAnAgentThatWaitsForeverIsAnError(t *testing.T) {
	t.Setenv("BENCH_MODEL_PATIENCE", "300ms")
	url, _ := modelServer(t, respond(429, ""))
	var log strings.Builder
	ctx, cancel := clock.WithLimit(t.Context(), time.Minute, timeUp, &log)
	defer cancel()
	p := runSteps(ctx, openClient(t, "Caller", url, "tries=100", "pause=60"), new(desktoptest.SimJournal), 2)
	assert.False(t, requireOutage(t, p, "still failing after 300ms .* status 429").Fatal)
	assert.Contains(t, log.String(), "a request to the agent's model failed (1 in a row): status 429")
}

func TestAnAgentStopsAtTheCostLimitWithinAPrediction(t *testing.T) {
	url, count := modelServer(t, respond(200, ""))
	p := runSteps(t.Context(), openClient(t, "Spender", url, "calls=30"), &desktoptest.SimJournal{MaxCalls: 2}, 2)
	assert.ErrorIs(t, p.err, agent.ErrCostLimit)
	assert.EqualValues(t, 2, count.Load())

	for _, crash := range []string{"crash=False", "crash=True"} {
		p = runSteps(t.Context(), openClient(t, "Spender", url, "calls=3", crash), new(desktoptest.SimJournal), 2)
		require.Len(t, p.Calls, 3, crash)
		for _, call := range p.Calls {
			assert.Equal(t, new(1.0), call.Usage.CostUSD)
		}
	}
}

func TestAProgramStopsAtTheCostLimit(t *testing.T) {
	const script = `read -r l; echo '{"bench":1,"type":"ready"}'
		while read -r l; do echo '{"bench":1,"type":"actions","actions":["WAIT"],"more":true,"usage":{"cost_usd":1}}'; done
		echo "one more call"`
	a, err := foreign.Open(shellAgent(t, script), args())
	require.NoError(t, err)
	p := runSteps(t.Context(), a, &desktoptest.SimJournal{MaxCalls: 2}, 2)
	assert.ErrorIs(t, p.err, agent.ErrCostLimit)
	assert.Len(t, p.Calls, 2)
	assert.NotContains(t, p.Output.String(), "one more call")
}
