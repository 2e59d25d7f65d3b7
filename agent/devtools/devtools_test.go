package devtools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent/devtools"
)

// These tests are of faults. Those of agent/browser run the client against Chrome.

func endpoint(t *testing.T, h http.HandlerFunc) devtools.Endpoint {
	srv := httptest.NewServer(h)
	t.Cleanup(srv.Close)
	return devtools.Endpoint{Port: 9222, Dial: func(ctx context.Context, _ int) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", srv.Listener.Addr().String())
	}}
}

// connect returns a connection to a browser that answers a method with the given
// message, in which %[1]d is the call's ID. It hangs up on the method "Quit".
func connect(t *testing.T, answers map[string]string) *devtools.Conn {
	conn, err := endpoint(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/json/version" {
			fmt.Fprint(w, `{"webSocketDebuggerUrl": "ws://localhost:1337/devtools/browser/1"}`)
			return
		}
		ws, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer ws.CloseNow() //nolint:errcheck // the test is over
		var call struct {
			ID     int
			Method string
		}
		for wsjson.Read(r.Context(), ws, &call) == nil && call.Method != "Quit" {
			if answer, ok := answers[call.Method]; ok {
				_ = wsjson.Write(r.Context(), ws, json.RawMessage(fmt.Sprintf(answer, call.ID)))
			}
		}
	}).Connect(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestHTTPFailureNamesPortAndStatus(t *testing.T) {
	_, err := endpoint(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(400) }).Connect(t.Context())
	assert.EqualError(t, err, "DevTools on port 9222 answered /json/version with HTTP 400 Bad Request")
}

// run calls a method that has no parameters.
func run(ctx context.Context, s devtools.Session, method string) error {
	return devtools.Run(ctx, s, cdp.Command[cdp.Empty, cdp.Empty]{Method: method}, cdp.Empty{})
}

func TestFailedCallsLeaveTheConnectionGood(t *testing.T) {
	conn := connect(t, map[string]string{
		"Refused":           `{"id": %d, "error": {"code": -32601, "message": "no such method"}}`,
		"Page.close":        `{"method": "Target.detachedFromTarget", "params": {"sessionId": "S", "n": %d}}`,
		"Page.crash":        `{"method": "Inspector.targetCrashed", "sessionId": "C", "params": {"n": %d}}`,
		"Target.getTargets": `{"id": %d, "result": {"targetInfos": [{"type": "worker"}, {"type": "page", "targetId": "T"}]}}`,
	})
	events := make(chan string, 2)
	defer conn.Listen(func(e devtools.Event) { events <- e.Method })()

	var refusal *devtools.Error
	require.ErrorAs(t, run(t.Context(), conn.Browser(), "Refused"), &refusal)
	assert.Equal(t, -32601, refusal.Code)

	soon, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, run(soon, conn.Browser(), "Unanswered"), context.DeadlineExceeded)

	distant, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	assert.ErrorIs(t, run(distant, conn.Browser().WithTimeout(20*time.Millisecond), "Unanswered"), devtools.ErrTimeout)

	assert.ErrorIs(t, run(t.Context(), conn.Session("S"), page.Close.Method), devtools.ErrDetached)
	assert.Equal(t, target.DetachedFromTarget.Method, <-events)

	assert.ErrorIs(t, run(t.Context(), conn.Session("C"), page.Crash.Method), devtools.ErrCrashed)
	assert.ErrorIs(t, run(t.Context(), conn.Session("C"), "Unanswered"), devtools.ErrCrashed)

	tabs, err := conn.Tabs(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []*target.Info{{TargetID: "T", Type: "page"}}, tabs)
}

func TestLostConnectionEndsACall(t *testing.T) {
	conn := connect(t, nil)
	assert.ErrorContains(t, run(t.Context(), conn.Browser(), "Quit"), "port 9222 has ended")
	<-conn.Done()
	assert.ErrorContains(t, run(t.Context(), conn.Browser(), "Unanswered"), "port 9222 has ended")
}

func TestMessagesOfOtherChromeVersionsAreRead(t *testing.T) {
	conn := connect(t, map[string]string{accessibility.GetFullAXTree.Method: `{"id": %d, "result": {"new": 1, "nodes": [
		{"ignored": "a changed type", "nodeId": "1", "name": {"type": "aNewType", "value": "cut \ud83d"}, "properties": [{"name": "aNewProperty"}]}]}}`})
	tree, err := devtools.Call(t.Context(), conn.Session("S"), accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	require.NoError(t, err)
	require.Len(t, tree.Nodes, 1)
	assert.EqualValues(t, "1", tree.Nodes[0].NodeID)
	assert.EqualValues(t, "aNewProperty", tree.Nodes[0].Properties[0].Name)

	sent, ok := devtools.As(devtools.Event{
		Method: network.RequestWillBeSent.Method, Params: []byte(`{"initiator": [], "type": "ANewKind", "requestId": "7"}`),
	}, network.RequestWillBeSent)
	assert.True(t, ok)
	assert.EqualValues(t, "7", sent.RequestID)
}

func TestEvaluateReportsWhatWasThrown(t *testing.T) {
	conn := connect(t, map[string]string{
		"Runtime.evaluate":       `{"id": %d, "result": {"result": {"objectId": "1"}}}`,
		"Runtime.callFunctionOn": `{"id": %d, "result": {"exceptionDetails": {"exception": {"description": "Error: no"}}}}`,
	})
	assert.EqualError(t, conn.Session("S").Evaluate(t.Context(), nil, "() => f()"), "the script threw Error: no")
}
