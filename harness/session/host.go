// Package session lets a client that is another program play episodes, one request at a
// time. It knows no transport.
//
// It is not a public package.
package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"bench/agent"
	"bench/agent/backends"
	"bench/harness"
	"bench/tasks"
)

// A Host is what sessions share: the machines, the run folder and the tasks.
type Host struct {
	pool    *harness.Pool
	library *tasks.Library
	// offered are the tasks of the options, and known those and the built-in ones.
	offered, known []*tasks.Task
	// turn counts the resets that have left the choice of the task to the Host.
	turn atomic.Uint64

	ocr       agent.OCR
	ocrAlways bool
	// machines is a semaphore. It makes a session wait for the machine of one that has
	// just ended to be gone.
	machines chan struct{}
}

// Open prepares the provider. A client may name any of o.Tasks, and any task of library.
func Open(ctx context.Context, o harness.Options, library *tasks.Library) (*Host, error) {
	builtin, err := library.Select(ctx, "builtin")
	if err != nil {
		return nil, err
	}
	h := &Host{library: library, offered: o.Tasks, known: slices.Concat(o.Tasks, builtin)}
	if h.ocr, h.ocrAlways, err = backends.OCR(o.OCR); err != nil {
		return nil, &harness.UsageError{Err: err}
	}
	o.Agent = cmp.Or(o.Agent, "client")
	if h.pool, err = harness.NewPool(ctx, o); err != nil {
		return nil, err
	}
	h.machines = make(chan struct{}, h.Options().Jobs)
	return h, nil
}

// Options returns the options in force.
func (h *Host) Options() harness.Options { return h.pool.Options() }

// Close must follow that of every session.
func (h *Host) Close() error { return h.pool.Close() }

// An InvalidError is a request that is wrong in itself. It has changed nothing.
type InvalidError struct{ Err error }

func (e *InvalidError) Error() string { return e.Err.Error() }

func (e *InvalidError) Unwrap() error { return e.Err }

func invalid(format string, args ...any) error { return &InvalidError{fmt.Errorf(format, args...)} }

// task returns the task that a reset asks for.
func (h *Host) task(ctx context.Context, r ResetRequest) (*tasks.Task, error) {
	var name string
	switch {
	case !present(r.Task) && len(h.offered) == 0:
		return nil, errors.New(`reset needs a "task": a name such as web/approve-invoice, or the task itself`)
	case !present(r.Task) && r.Seed != nil:
		return h.offered[uint64(*r.Seed)%uint64(len(h.offered))], nil
	case !present(r.Task):
		return h.offered[(h.turn.Add(1)-1)%uint64(len(h.offered))], nil
	case json.Unmarshal(r.Task, &name) == nil:
		return h.named(ctx, name)
	}
	return h.sent(ctx, r.Task)
}

func (h *Host) named(ctx context.Context, name string) (*tasks.Task, error) {
	for _, t := range h.known {
		if t.Name == name || t.Source == tasks.File && (t.ID == name || t.Path == name) {
			return t, nil
		}
	}
	t, err := h.library.Find(ctx, name)
	if err != nil && (strings.HasSuffix(name, ".json") || strings.HasPrefix(name, "local/")) {
		return nil, fmt.Errorf("%q is not among the server's tasks, and it opens no file for a client; "+
			"give the file to bench serve, or send the task itself", name)
	}
	return t, err
}

// sent returns the server's own copy of a task, with its name and its files, if it has one.
func (h *Host) sent(ctx context.Context, data json.RawMessage) (*tasks.Task, error) {
	var whole map[string]any
	if json.Unmarshal(data, &whole) != nil {
		return nil, errors.New(`"task" must be a name, or an object`)
	}
	candidates := h.known
	if id, _ := whole["id"].(string); id != "" && !strings.Contains(id, "/") {
		if t, err := h.library.Find(ctx, id); err == nil {
			candidates = append(slices.Clip(candidates), t)
		}
	}
	for _, t := range candidates {
		var other map[string]any
		if json.Unmarshal(t.Raw, &other) == nil && reflect.DeepEqual(whole, other) {
			return t, nil
		}
	}
	if !h.pool.Disposable() {
		return nil, errors.New("a task's steps would run on the server's own computer, so it takes none from a client; give the file to bench serve")
	}
	return tasks.Parse("", data)
}

func present(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }
