package service

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bench/agent"
	"bench/agent/clock"
)

var errTimeUp = errors.New("time is up")

// A server is an HTTP server on connections in memory, so that it runs on synctest's clock.
type server struct {
	*Endpoint
	start    time.Time
	conns    chan net.Conn
	down     atomic.Bool
	requests atomic.Int32
}

func (s *server) Addr() net.Addr { return &net.TCPAddr{} }
func (s *server) Close() error   { close(s.conns); return nil }

func (s *server) Accept() (net.Conn, error) {
	if conn, open := <-s.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (s *server) dial(context.Context, string, string) (net.Conn, error) {
	if s.down.Load() {
		return nil, syscall.ECONNREFUSED
	}
	ours, theirs := net.Pipe()
	s.conns <- theirs
	return ours, nil
}

// serve answers each request with handle, which is told the time since the start.
func serve(t *testing.T, handle func(http.ResponseWriter, *http.Request, time.Duration)) *server {
	s := &server{start: time.Now(), conns: make(chan net.Conn)}
	s.Endpoint = &Endpoint{
		Name: "the service", URL: "http://service.test", Model: t.Name(), Limits: Limits{ChatTimeout, defaultPatience},
		transport: &http.Transport{DialContext: s.dial, DisableKeepAlives: true},
	}
	httpServer := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		handle(w, r, time.Since(s.start))
	})}
	go func() { _ = httpServer.Serve(s) }()
	t.Cleanup(func() {
		httpServer.Close()
		backoffs.Clear()
	})
	return s
}

// failFor answers with a status until a time has passed.
func failFor(outage time.Duration, status int, retryAfter string) func(http.ResponseWriter, *http.Request, time.Duration) {
	return func(w http.ResponseWriter, _ *http.Request, now time.Duration) {
		if now < outage {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(status)
		}
	}
}

// call makes one call in a turn of 20 s. It uses a copy of the endpoint, as another job might.
func (s *server) call(t *testing.T) (log string, turnErr, err error) {
	var text strings.Builder
	ctx, cancel := clock.WithLimit(t.Context(), 20*time.Second, errTimeUp, &text)
	defer cancel()
	e := *s.Endpoint
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, strings.NewReader("{}"))
	require.NoError(t, err)
	resp, err := e.Do(req)
	if err != nil {
		return text.String(), context.Cause(ctx), e.Fail(ctx, err)
	}
	return text.String(), context.Cause(ctx), resp.Body.Close()
}

func (s *server) failure(t *testing.T) *agent.ServiceError {
	_, turnErr, err := s.call(t)
	require.NoError(t, turnErr)
	failure, ok := errors.AsType[*agent.ServiceError](err)
	require.True(t, ok, "%v is not a service's error", err)
	return failure
}

func TestAnOutageIsWaitedOutAndIsNotTheAgentsTime(t *testing.T) {
	for _, c := range []struct {
		outage       time.Duration
		status       int
		retryAfter   string
		mostRequests int
	}{
		{time.Minute, 429, "", 12},
		{170 * time.Second, 529, "", 22},
		{time.Minute, 429, "0", 12},
		{61 * time.Second, 429, "61", 2},
		{5 * time.Minute, 503, "Sat, 01 Jan 2000 00:05:00 GMT", 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := serve(t, failFor(c.outage, c.status, c.retryAfter))
			log, turnErr, err := s.call(t)
			require.NoError(t, err, c)
			assert.NoError(t, turnErr)
			assert.LessOrEqual(t, time.Since(s.start), c.outage+maxBackoff)
			assert.LessOrEqual(t, int(s.requests.Load()), c.mostRequests)
			assert.Equal(t, int(s.requests.Load())-1, strings.Count(log, "to retry the service: status"), log)
		})
	}
}

func TestJobsShareOneBackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, failFor(time.Minute, 429, "61"))
		var jobs sync.WaitGroup
		for i := range 8 {
			jobs.Go(func() {
				time.Sleep(time.Duration(i) * time.Second)
				log, turnErr, err := s.call(t)
				assert.NoError(t, errors.Join(turnErr, err))
				assert.Contains(t, log, "status 429")
			})
		}
		jobs.Wait()
		assert.EqualValues(t, 1+8, s.requests.Load())
	})
}

func TestSeveralOutagesInARowAreFatal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var healthy atomic.Bool
		s := serve(t, func(w http.ResponseWriter, _ *http.Request, _ time.Duration) {
			if !healthy.Load() {
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		assert.ErrorContains(t, s.failure(t), "BENCH_MODEL_PATIENCE sets the limit): status 429")
		assert.InDelta(t, defaultPatience, time.Since(s.start), float64(maxBackoff))
		assert.False(t, s.failure(t).Fatal)
		healthy.Store(true)
		_, _, err := s.call(t)
		require.NoError(t, err)
		healthy.Store(false)
		for _, fatal := range []bool{false, false, true} {
			assert.Equal(t, fatal, s.failure(t).Fatal)
		}
	})
}

func TestAWaitOfHoursIsNotBegun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, failFor(time.Hour, 429, "3600"))
		assert.ErrorContains(t, s.failure(t), "asks for a wait of 1h0m0s")
		assert.Zero(t, time.Since(s.start))
	})
}

func TestASilentServiceIsAnError(t *testing.T) {
	for timeout, tries := range map[time.Duration]int{10 * time.Second: 3, ChatTimeout: 1} {
		synctest.Test(t, func(t *testing.T) {
			s := serve(t, func(_ http.ResponseWriter, r *http.Request, _ time.Duration) { <-r.Context().Done() })
			s.Timeout = timeout
			assert.ErrorContains(t, s.failure(t), "no answer within "+timeout.String())
			assert.EqualValues(t, tries, s.requests.Load())
			assert.LessOrEqual(t, time.Since(s.start), ChatTimeout)
		})
	}
}

func TestASlowAnswerIsTheAgentsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request, now time.Duration) {
			time.Sleep(30 * time.Second)
			if now == 0 {
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		_, turnErr, err := s.call(t)
		require.NoError(t, err)
		assert.Equal(t, errTimeUp, turnErr)
		assert.EqualValues(t, 2, s.requests.Load())
	})
}

func TestOnlyAnAddressThatOnceAnsweredIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, failFor(0, 0, ""))
		s.down.Store(true)
		assert.ErrorContains(t, s.failure(t), "check the address http://service.test")
		assert.Less(t, time.Since(s.start), 2*time.Second)

		s.down.Store(false)
		_, _, err := s.call(t)
		require.NoError(t, err)
		s.down.Store(true)
		time.AfterFunc(2*time.Minute, func() { s.down.Store(false) })
		_, turnErr, err := s.call(t)
		assert.NoError(t, errors.Join(turnErr, err))
	})
}

func TestRetryAfterIsAlwaysWithinADay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`-?([0-9]{1,30}(\.5|e99)?|NaN|Inf)`)).Draw(t, "text")
		wait := retryAfter(http.Header{rapid.SampledFrom([]string{"Retry-After", "Retry-After-Ms"}).Draw(t, "name"): {text}})
		require.True(t, wait >= 0 && wait <= 24*time.Hour, wait)
	})
}
