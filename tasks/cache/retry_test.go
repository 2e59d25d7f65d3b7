package cache

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inMemory answers requests without a network, so that synctest's clock can run.
type inMemory http.HandlerFunc

func (h inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h(w, r)
	reply := w.Result()
	reply.Request = r
	return reply, nil
}

// busyFor returns a cache whose server is busy for a time, and the cache's messages.
func busyFor(t *testing.T, d time.Duration, status int, retryAfter string) (*Cache, *strings.Builder) {
	began, said := time.Now(), new(strings.Builder)
	c := New(t.TempDir(), said)
	c.client = &http.Client{Transport: inMemory(func(w http.ResponseWriter, r *http.Request) {
		if time.Since(began) >= d {
			whole(0, w, r)
			return
		}
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
	})}
	return c, said
}

const bookURL = "http://files.test/book.xlsx"

func TestFetchObeysRetryAfter(t *testing.T) {
	// synctest's clock starts at midnight on the first day of 2000.
	for header, want := range map[string]time.Duration{"61": 61 * time.Second, "600": 10 * time.Minute, "Sat, 01 Jan 2000 00:02:00 GMT": 2 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			c, said := busyFor(t, time.Second, http.StatusTooManyRequests, header)
			requireFetches(t, c, bookURL, content)
			assert.Equal(t, want, time.Since(began))
			assert.Contains(t, said.String(), "429 Too Many Requests; trying again in "+want.String())
		})
	}
}

func TestFetchWaitsOutABusyServer(t *testing.T) {
	for status, header := range map[int]string{429: "", 500: "soon", 502: "-1", 503: "0"} {
		synctest.Test(t, func(t *testing.T) {
			c, said := busyFor(t, 150*time.Second, status, header)
			requireFetches(t, c, bookURL, content)
			assert.Less(t, strings.Count(said.String(), "trying again"), 20, "the pauses grow")
		})
	}
}

func TestFetchGivesUpOnABusyServer(t *testing.T) {
	for header, want := range map[string]string{"": "503 Service Unavailable (tried", "1": "try again in 1s", "86400": "try again in 24h", "1e99": "try again in"} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			c, _ := busyFor(t, time.Hour, http.StatusServiceUnavailable, header)
			_, err := c.Fetch(t.Context(), bookURL)
			assert.ErrorContains(t, err, want)
			assert.Less(t, time.Since(began), retryAfterLimit+time.Minute)
		})
	}
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := busyFor(t, time.Hour, http.StatusTooManyRequests, "600")
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := c.Fetch(ctx, bookURL)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "429")
	})
}

func TestFetchAllGoesOnAndListsWhatIsMissing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(t.TempDir(), nil)
		c.client = &http.Client{Transport: inMemory(func(w http.ResponseWriter, r *http.Request) {
			status, _ := strconv.Atoi(path.Base(r.URL.Path))
			w.WriteHeader(status)
		})}
		missing := c.FetchAll(t.Context(), strings.Fields(`http://a.test/404 http://a.test/403 http://a.test/410 http://a.test/503
			http://b.test/500 http://b.test/502 http://b.test/429 http://b.test/200 http://a.test/200`))
		require.Len(t, missing, 8)
		assert.EqualError(t, missing[0], "downloading http://a.test/404: 404 Not Found")
		assert.ErrorContains(t, missing[7], "http://b.test/200: not tried")
		assert.True(t, c.Has("http://a.test/200"))
	})
}
