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
	held     sync.Map // by ID: an *opened or a provider.Guest
	lacks    sync.Map // by kind: its offer's Lacks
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
	for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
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
		if r.Offer.Offer, err = b.Offer(ctx, c); r.Offer.Offer.Lacks != nil {
			r.Offer.Lacks = true
			f.lacks.Store(req.Kind, r.Offer.Offer.Lacks)
		}
	case opLacks:
		r.Lacks, err = f.lacking(ctx, req.Kind, c, req.Program)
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

// lacking makes the offer anew if it was made to an earlier connection.
func (f *far) lacking(ctx context.Context, kind string, c provider.Config, program string) (string, error) {
	if lacks, ok := f.lacks.Load(kind); ok {
		return lacks.(func(string) (string, error))(program)
	}
	o, err := f.backends[kind].Offer(ctx, c)
	if err != nil || o.Lacks == nil {
		return "", err
	}
	return o.Lacks(program)
}

func (f *far) open(ctx context.Context, x *exchange, b Backend, c provider.Config) error {
	booter, err := b.OpenBooter(ctx, c)
	if err != nil {
		return err
	}
	o := &opened{Booter: booter, life: ctx}
	f.hold(ctx, x, o, reply{})
	o.guests.Lock()
	defer o.guests.Unlock()
	return booter.Close()
}

func (f *far) boot(ctx context.Context, x *exchange, id int64) error {
	held, _ := f.held.Load(id)
	o, ok := held.(*opened)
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
	f.hold(ctx, x, guest, reply{About: guest.Describe()})
	return guest.Close()
}

// hold gives thing an ID, answers with it, and returns once ctx has ended.
func (f *far) hold(ctx context.Context, x *exchange, thing any, r reply) {
	r.ID = f.lastID.Add(1)
	f.held.Store(r.ID, thing)
	defer f.held.Delete(r.ID)
	if x.send(r) == nil {
		<-ctx.Done()
	}
}

// dial returns an error only if it has not answered.
func (f *far) dial(ctx context.Context, x *exchange, req request) error {
	held, _ := f.held.Load(req.ID)
	guest, ok := held.(provider.Guest)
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
