package osworld

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"bench/agent/clock"
	"bench/osworld/internal/wire"
	"bench/osworld/machine"
)

// serverURL names the server as the guest itself would; Ports makes the connection.
const serverURL = "http://localhost:5000"

// The deadlines of calls. They allow for a guest that is emulated, and busy.
const (
	quickLimit    = 60 * time.Second
	commandLimit  = 130 * time.Second // the server gives up on a command at 120 s
	transferLimit = 10 * time.Minute
)

// maxReply bounds a reply that is held in memory.
const maxReply = 256 << 20

// A request is one call to the guest server. It is never sent twice.
type request struct {
	method, route string
	contentType   string
	body          io.Reader
	length        int64 // of a body that is not in memory
	limit         time.Duration
}

func get(route string) request { return request{method: http.MethodGet, route: route} }

func postJSON(route string, v any) request {
	data, _ := json.Marshal(v) // only this package's plain values come here
	return request{method: http.MethodPost, route: route, contentType: "application/json", body: bytes.NewReader(data)}
}

func postForm(route, key, value string) request {
	body := strings.NewReader(url.Values{key: {value}}.Encode())
	return request{method: http.MethodPost, route: route, contentType: "application/x-www-form-urlencoded", body: body}
}

func (r request) within(limit time.Duration) request {
	r.limit = limit
	return r
}

const waitQuery = "?" + wire.WaitParam + "=1"

// waiting asks the server, at the fast pace, to answer once the effect shows.
func (m *Machine) waiting(route string) string {
	if m.fast() {
		return route + waitQuery
	}
	return route
}

// call sends r, and gives the body of a reply with the status 200 to read.
func (m *Machine) call(ctx context.Context, r request, read func(io.Reader) error) error {
	limit := cmp.Or(m.limit, r.limit, quickLimit)
	ctx, cancel := clock.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
	defer cancel()
	defer context.AfterFunc(m.life, cancel)()
	if err := m.exchange(ctx, r, read); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if plain, ok := errors.AsType[*url.Error](err); ok {
			err = plain.Err
		}
		route, _, _ := strings.Cut(r.route, "?")
		return fmt.Errorf("guest server, %s: %w", route, err)
	}
	return nil
}

func (m *Machine) exchange(ctx context.Context, r request, read func(io.Reader) error) error {
	req, err := http.NewRequestWithContext(ctx, r.method, serverURL+r.route, r.body)
	if err != nil {
		return err
	}
	req.ContentLength = cmp.Or(r.length, req.ContentLength)
	if r.contentType != "" {
		req.Header.Set("Content-Type", r.contentType)
	}
	resp, err := m.transport.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return readStatus(resp)
	}
	return read(resp.Body)
}

func intoJSON(v any) func(io.Reader) error {
	return func(body io.Reader) error {
		var data []byte
		if err := intoBytes(&data)(body); err != nil {
			return err
		}
		if err := json.Unmarshal(data, v); err != nil {
			return fmt.Errorf("the reply %q is not the expected JSON: %w", excerpt(string(data)), err)
		}
		return nil
	}
}

func intoBytes(data *[]byte) func(io.Reader) error {
	return func(body io.Reader) (err error) {
		if *data, err = io.ReadAll(io.LimitReader(body, maxReply)); len(*data) == maxReply {
			return errors.New("the reply is larger than 256 MB")
		}
		return err
	}
}

func intoWriter(w io.Writer) func(io.Reader) error {
	return func(body io.Reader) error {
		_, err := io.Copy(w, body)
		return err
	}
}

func ignored(body io.Reader) error { return intoBytes(new([]byte))(body) }

// A statusError is a reply with a status other than 200.
type statusError struct {
	status int
	// text is the start of message, for display.
	text, message string
	// explained is set if the reply is one of the server's own errors, and not a
	// crash's page or a proxy's.
	explained bool
}

func (e *statusError) Error() string { return fmt.Sprintf("status %d: %q", e.status, e.text) }

func readStatus(resp *http.Response) error {
	data, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	var reply struct{ Message, Error string }
	_ = json.Unmarshal(data, &reply) // some routes explain in plain text
	message := cmp.Or(reply.Message, reply.Error)
	return &statusError{status: resp.StatusCode, text: excerpt(cmp.Or(message, string(data))), message: message, explained: message != ""}
}

func hasStatus(err error, status int) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && e.status == status
}

// rejection turns the server's own explanation of why it could not do something into
// a [machine.Rejected], and leaves every other error as it is.
func rejection(err error) error {
	e, ok := errors.AsType[*statusError](err)
	if ok && (e.status == http.StatusBadRequest || e.status == http.StatusNotFound ||
		e.status == http.StatusInternalServerError && e.explained) {
		return &machine.Rejected{Reason: e.text}
	}
	return err
}

func excerpt(text string) string {
	const most = 400
	if text = strings.TrimSpace(text); len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "..."
	}
	return text
}
