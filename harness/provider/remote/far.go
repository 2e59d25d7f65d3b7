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

// far is the process on the other machine.
type far struct {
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

// serve answers requests until ctx or the stream ends, or the near end falls silent.
// Then it closes all that they made.
func serve(ctx context.Context, stream io.ReadWriteCloser, backends map[string]Backend) error {
	l, err := link.Machine(stream)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { l.Close() })
	silence := time.AfterFunc(abandoned, cancel)
	f := &far{backends: backends}
	var requests sync.WaitGroup
	for conn, err := l.Next(); err == nil; conn, err = l.Next() {
		silence.Reset(abandoned)
		requests.Go(func() { f.answer(ctx, newExchange(conn)) })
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

func (f *far) answer(ctx context.Context, x *exchange) {
	defer x.Close()
	var req request
	if x.receive(&req) != nil {
		return
	}
	var r reply
	var err error
	if req.Op == opDial {
		if err = f.dial(ctx, x, req); err == nil {
			return
		}
	} else {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			_, _ = io.Copy(io.Discard, x)
			cancel()
		}()
		r, err = f.do(ctx, x, req)
	}
	if err != nil {
		r.Err = err.Error()
		r.CheckFailed = errors.As(err, new(*provider.CheckError))
	}
	_ = x.send(r) // nobody may be left to hear
}

// do returns the last answer to a request.
func (f *far) do(ctx context.Context, x *exchange, req request) (r reply, err error) {
	b, c := f.backends[req.Kind], req.Config
	c.CacheDir, c.Progress = cache.DefaultDir(), &progress{to: x}
	switch req.Op {
	case opHello:
		for name, value := range req.Env {
			err = errors.Join(err, os.Setenv(name, value))
		}
	case opOffer:
		r.Offer.Offer, err = f.offer(ctx, req.Kind, c)
		r.Offer.Lacks = r.Offer.Offer.Lacks != nil
	case opLacks:
		r.Lacks, err = f.lacks(ctx, req.Kind, c, req.Program)
	case opDoctor:
		r.Findings = b.Doctor(ctx, c)
	case opClean:
		if b.Clean != nil {
			r.Removed, err = b.Clean(ctx, c)
		}
	case opOpen:
		err = f.open(ctx, x, b, c)
	case opBoot:
		err = f.boot(ctx, x, req.ID)
	default:
		err = fmt.Errorf("unknown request %q: the guest binary is of another version of bench", req.Op)
	}
	return r, err
}

func (f *far) offer(ctx context.Context, kind string, c provider.Config) (provider.Offer, error) {
	o, err := f.backends[kind].Offer(ctx, c)
	if err == nil {
		f.offers.put(kind, o)
	}
	return o, err
}

// lacks repeats the offer if it was made on an earlier connection.
func (f *far) lacks(ctx context.Context, kind string, c provider.Config, program string) (why string, err error) {
	o, ok := f.offers.get(kind)
	if !ok {
		if o, err = f.offer(ctx, kind, c); err != nil {
			return "", &provider.CheckError{Err: err}
		}
	}
	if o.Lacks == nil {
		return "", nil
	}
	return o.Lacks(program)
}

func (f *far) open(ctx context.Context, x *exchange, b Backend, c provider.Config) error {
	booter, err := b.OpenBooter(ctx, c)
	if err != nil {
		return err
	}
	o := &opened{Booter: booter, life: ctx}
	hold(ctx, x, &f.booters, o, reply{ID: f.lastID.Add(1)})
	o.guests.Lock()
	defer o.guests.Unlock()
	return booter.Close()
}

func (f *far) boot(ctx context.Context, x *exchange, id int64) error {
	o, ok := f.booters.get(id)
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
	hold(ctx, x, &f.guests, guest, reply{ID: f.lastID.Add(1), About: guest.Describe()})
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
func (f *far) dial(ctx context.Context, x *exchange, req request) error {
	guest, ok := f.guests.get(req.ID)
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

// progress sends what is written to it to the near end.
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
