package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"bench/harness/internal/splice"
	"bench/harness/provider"
	"bench/harness/provider/internal/link"
	"bench/tasks/cache"
)

// A server is the process on the remote host.
type server struct {
	backends map[string]Backend
	lastID   atomic.Int64
	booters  table[int64, *opened]
	guests   table[int64, provider.Guest]
	offers   table[string, provider.Offer] // the latest of each kind
}

// A table is a map that is safe for concurrent use. Its zero value is empty.
type table[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]V
}

func (t *table[K, V]) get(key K) (V, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	value, ok := t.entries[key]
	return value, ok
}

func (t *table[K, V]) put(key K, value V) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries == nil {
		t.entries = map[K]V{}
	}
	t.entries[key] = value
}

func (t *table[K, V]) remove(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.entries, key)
}

// opened is a booter in use.
type opened struct {
	provider.Booter
	life context.Context
	// guests is read-locked by each guest, so that the booter closes after them.
	guests sync.RWMutex
}

// serve answers requests until ctx or the stream ends, or the client times out.
// Then it closes everything that they opened.
func serve(ctx context.Context, stream io.ReadWriteCloser, backends map[string]Backend) error {
	l, err := link.Machine(stream)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { l.Close() })
	idle := time.AfterFunc(clientTimeout, cancel)
	s := &server{backends: backends}
	var requests sync.WaitGroup
	for conn, err := l.Next(); err == nil; conn, err = l.Next() {
		idle.Reset(clientTimeout)
		requests.Go(func() { s.answer(ctx, newExchange(conn)) })
	}
	cancel()
	done := make(chan struct{})
	go func() {
		requests.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-time.After(closeLimit):
		return fmt.Errorf("cleaning up took more than %s", closeLimit)
	}
}

func (s *server) answer(ctx context.Context, x *exchange) {
	defer x.Close()
	var req request
	if x.receive(&req) != nil {
		return
	}
	var r reply
	var err error
	if req.Op == opDial {
		if err = s.dial(ctx, x, req); err == nil {
			return
		}
	} else {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			_, _ = io.Copy(io.Discard, x)
			cancel()
		}()
		r, err = s.do(ctx, x, req)
	}
	if err != nil {
		r.Err = err.Error()
		r.CheckFailed = errors.As(err, new(*provider.CheckError))
	}
	_ = x.send(r) // the client may be gone
}

// do returns the last answer to a request.
func (s *server) do(ctx context.Context, x *exchange, req request) (r reply, err error) {
	b, c := s.backends[req.Kind], req.Config
	c.CacheDir, c.Progress = cache.DefaultDir(), &progress{to: x}
	switch req.Op {
	case opHello:
		for name, value := range req.Env {
			err = errors.Join(err, os.Setenv(name, value))
		}
	case opOffer:
		r.Offer.Offer, err = s.offer(ctx, req.Kind, c)
		r.Offer.Lacks = r.Offer.Offer.Lacks != nil
	case opLacks:
		r.Lacks, err = s.lacks(ctx, req.Kind, c, req.Program)
	case opDoctor:
		r.Findings = b.Doctor(ctx, c)
	case opClean:
		if b.Clean != nil {
			r.Removed, err = b.Clean(ctx, c)
		}
	case opOpen:
		err = s.open(ctx, x, b, c)
	case opBoot:
		err = s.boot(ctx, x, req.ID)
	default:
		err = fmt.Errorf("unknown request %q: the guest binary is of another version of bench", req.Op)
	}
	return r, err
}

func (s *server) offer(ctx context.Context, kind string, c provider.Config) (provider.Offer, error) {
	o, err := s.backends[kind].Offer(ctx, c)
	if err == nil {
		s.offers.put(kind, o)
	}
	return o, err
}

// lacks repeats the offer if it was made on an earlier connection.
func (s *server) lacks(ctx context.Context, kind string, c provider.Config, program string) (why string, err error) {
	o, ok := s.offers.get(kind)
	if !ok {
		if o, err = s.offer(ctx, kind, c); err != nil {
			return "", &provider.CheckError{Err: err}
		}
	}
	if o.Lacks == nil {
		return "", nil
	}
	return o.Lacks(program)
}

func (s *server) open(ctx context.Context, x *exchange, b Backend, c provider.Config) error {
	booter, err := b.OpenBooter(ctx, c)
	if err != nil {
		return err
	}
	o := &opened{Booter: booter, life: ctx}
	hold(ctx, x, &s.booters, o, reply{ID: s.lastID.Add(1)})
	o.guests.Lock()
	defer o.guests.Unlock()
	return booter.Close()
}

func (s *server) boot(ctx context.Context, x *exchange, id int64) error {
	o, ok := s.booters.get(id)
	if ok {
		o.guests.RLock()
		defer o.guests.RUnlock()
	}
	if !ok || o.life.Err() != nil {
		return errors.New("the provider is closed")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(o.life, cancel)()
	guest, err := o.Boot(ctx)
	if err != nil {
		return err
	}
	hold(ctx, x, &s.guests, guest, reply{ID: s.lastID.Add(1), About: guest.Describe()})
	return guest.Close()
}

// hold sends the reply r, and keeps value in t under r.ID until ctx ends.
func hold[V any](ctx context.Context, x *exchange, t *table[int64, V], value V, r reply) {
	t.put(r.ID, value)
	defer t.remove(r.ID)
	if x.send(r) == nil {
		<-ctx.Done()
	}
}

// dial returns an error only if it has not answered.
func (s *server) dial(ctx context.Context, x *exchange, req request) error {
	guest, ok := s.guests.get(req.ID)
	if !ok {
		return errors.New("the machine is closed")
	}
	limited, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	conn, err := guest.Dial(limited, req.Port)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if x.send(reply{}) == nil {
		splice.Both(x, conn)
	}
	return nil
}

// progress sends what is written to it to the client.
type progress struct {
	mu sync.Mutex
	to *exchange
}

func (p *progress) Write(text []byte) (int, error) {
	if len(text) == 0 {
		return 0, nil // a reply with no progress would be the answer
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(text), p.to.send(reply{Progress: text})
}
