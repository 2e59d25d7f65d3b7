package cache

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var content = bytes.Repeat([]byte("0123456789"), 1000)

// serve answers the n'th request, from 1, with handle.
func serve(t *testing.T, handle func(n int64, w http.ResponseWriter, r *http.Request)) (c *Cache, url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(requests.Add(1), w, r) }))
	t.Cleanup(server.Close)
	c = New(t.TempDir(), nil)
	c.pause = time.Millisecond
	return c, server.URL + "/data/book.xlsx", requests
}

func whole(_ int64, w http.ResponseWriter, r *http.Request) {
	w.Header().Set("ETag", `"one"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

func cutOff(w http.ResponseWriter, data []byte) {
	w.Header().Set("ETag", `"one"`)
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_, _ = w.Write(data)
}

func requireFetches(t *testing.T, c *Cache, url string, want []byte) {
	t.Helper()
	file, err := c.Fetch(t.Context(), url)
	require.NoError(t, err)
	got, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestConcurrentFetchesDownloadOnce(t *testing.T) {
	c, url, requests := serve(t, whole)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() { requireFetches(t, c, url, content) })
	}
	all.Wait()
	assert.EqualValues(t, 1, requests.Load())
}

func TestFetchResumesAfterACut(t *testing.T) {
	c, url, _ := serve(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		if n == 1 {
			cutOff(w, content[:4000])
			return
		}
		assert.Equal(t, "bytes=4000-", r.Header.Get("Range"))
		whole(n, w, r)
	})
	requireFetches(t, c, url, content)
}

func TestFetchKeepsAWholeFileThatWasNotYetMovedIntoPlace(t *testing.T) {
	var asked atomic.Value
	c, url, _ := serve(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		asked.Store(r.Header.Get("Range"))
		whole(n, w, r)
	})
	stopped := &download{cache: c, url: url, part: c.path(url) + ".part"}
	require.NoError(t, os.MkdirAll(filepath.Dir(stopped.part), 0o755))
	require.NoError(t, stopped.try(t.Context()))
	requireFetches(t, c, url, content)
	assert.Equal(t, "bytes=9999-", asked.Load())
}

func TestFetchStartsOverWhereItCannotResume(t *testing.T) {
	changed := bytes.Repeat([]byte("abcdefghij"), 1000)
	for name, answer := range map[string]http.HandlerFunc{
		"Range is ignored": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(changed) },
		"If-Range is ignored": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `"two"`)
			r.Header.Del("If-Range")
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(changed))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, url, _ := serve(t, func(n int64, w http.ResponseWriter, r *http.Request) {
				if n == 1 {
					cutOff(w, content[:4000])
				} else {
					answer(w, r)
				}
			})
			requireFetches(t, c, url, changed)
		})
	}
}

func TestFetchGivesUpAndKeepsNoBadFile(t *testing.T) {
	for want, handle := range map[string]func(int64, http.ResponseWriter, *http.Request){
		"unexpected EOF": func(_ int64, w http.ResponseWriter, _ *http.Request) { cutOff(w, content[:4000]) },
		"404":            func(_ int64, w http.ResponseWriter, r *http.Request) { http.NotFound(w, r) },
		"sent nothing":   func(_ int64, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"wrong bytes": func(n int64, w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/store" {
				whole(n, w, r)
				return
			}
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte("other"))))
			http.Redirect(w, r, "/store", http.StatusFound)
		},
	} {
		t.Run(want, func(t *testing.T) {
			c, url, requests := serve(t, handle)
			if want == "sent nothing" {
				c.idleTimeout = 20 * time.Millisecond
			}
			_, err := c.Fetch(t.Context(), url)
			require.ErrorContains(t, err, want)
			assert.ErrorContains(t, err, url)
			assert.False(t, c.Has(url))
			assert.LessOrEqual(t, requests.Load(), int64(2*maxFailures))
		})
	}
}

func TestFetchFollowsHFEndpointAndChecksGitsDigest(t *testing.T) {
	c, url, _ := serve(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/data/book.xlsx/datasets/a.txt", r.URL.Path)
		w.Header().Set("X-Repo-Commit", "abc")
		w.Header().Set("ETag", `"ce013625030ba8dba906f756967f9e9ca394464a"`) // git hash-object
		_, _ = w.Write([]byte("hello\n"))
	})
	t.Setenv("HF_ENDPOINT", url+"/")
	requireFetches(t, c, hub+"/datasets/a.txt", []byte("hello\n"))
}

func TestFetchChecksForRoom(t *testing.T) {
	c, url, requests := serve(t, whole)
	c.free = func(string) (int64, error) { return 100, nil }
	_, err := c.Fetch(t.Context(), url)
	assert.ErrorContains(t, err, "make room")
	assert.EqualValues(t, 1, requests.Load())
}
