package cache

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

var hexDigest = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// A download saves one URL in a part file.
type download struct {
	cache *Cache
	url   string
	part  string
}

// A version identifies the file that a part file is the start of. It is kept
// beside the part, so that a later process resumes only the same file.
type version struct {
	Validator string `json:"validator"`
	Digest    string `json:"digest"`
	Size      int64  `json:"size"` // -1 if unknown
}

func (d *download) name() string { return strings.TrimSuffix(filepath.Base(d.part), ".part") }

func (d *download) versionFile() string { return d.part + ".json" }

// have returns the size of the part file.
func (d *download) have() int64 {
	info, err := os.Stat(d.part)
	if err != nil {
		return 0
	}
	return info.Size()
}

// try makes one request. An error that a retry cannot fix is backoff.Permanent.
func (d *download) try(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(d.cache.idleTimeout, func() { cancel(fmt.Errorf("the server sent nothing for %v", d.cache.idleTimeout)) })
	defer watchdog.Stop()

	var old version
	offset := d.have()
	if data, err := os.ReadFile(d.versionFile()); err != nil || json.Unmarshal(data, &old) != nil || offset > old.Size {
		offset = 0
	} else if offset == old.Size {
		// It was stopped while being checked. Asking for the last byte shows
		// whether it is still the same file.
		offset = max(0, offset-1)
	}
	resp, now, err := d.get(ctx, offset, old.Validator)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch code := resp.StatusCode; {
	case code == http.StatusOK:
		offset = 0
	case code == http.StatusPartialContent || code == http.StatusRequestedRangeNotSatisfiable:
		var first, last int64
		_, err := fmt.Sscanf(resp.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &now.Size)
		if err != nil || first != offset || now != old {
			return errors.Join(errors.New("the server did not resume the same file at the same place"), os.Remove(d.part))
		}
	case code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		return &busyError{status: resp.Status, wait: retryAfter(resp.Header)}
	default:
		return backoff.Permanent(errors.New(resp.Status))
	}
	if err := d.save(&idleTimeoutReader{resp.Body, watchdog, d.cache.idleTimeout}, offset, now); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	watchdog.Stop()
	return d.verify(now)
}

func (d *download) get(ctx context.Context, offset int64, validator string) (*http.Response, version, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url, nil)
	if err != nil {
		return nil, version{}, backoff.Permanent(err)
	}
	req.Header.Set("Accept-Encoding", "identity")
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		if validator != "" && !strings.HasPrefix(validator, "W/") {
			req.Header.Set("If-Range", validator)
		}
	}
	resp, err := d.cache.client.Do(req)
	if err != nil {
		if plain, ok := errors.AsType[*url.Error](err); ok {
			err = plain.Err
		}
		if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
			return nil, version{}, backoff.Permanent(err)
		}
		return nil, version{}, noReplyError{err}
	}
	v := version{Validator: cmp.Or(resp.Header.Get("ETag"), resp.Header.Get("Last-Modified")), Size: resp.ContentLength}
	// Hugging Face states the digest on its own reply, before any redirect.
	for r := resp; r != nil; r = r.Request.Response {
		tag := r.Header.Get("X-Linked-Etag")
		if tag == "" && r.Header.Get("X-Repo-Commit") != "" {
			tag = r.Header.Get("ETag")
		}
		tag = strings.Trim(strings.TrimPrefix(tag, "W/"), `"`)
		if hexDigest.MatchString(tag) {
			v.Digest = tag
		}
	}
	return resp, v, nil
}

func (d *download) save(body io.Reader, offset int64, v version) error {
	if free, err := d.cache.free(filepath.Dir(d.part)); err == nil && v.Size-d.have() > free {
		return backoff.Permanent(fmt.Errorf("the file needs %s more, and %s has %s free; make room, or set BENCH_CACHE to a larger disk",
			size(v.Size-d.have()), d.cache.dir, size(free)))
	}
	f, err := os.OpenFile(d.part, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return backoff.Permanent(err)
	}
	defer f.Close()
	if err := f.Truncate(offset); err != nil {
		return backoff.Permanent(err)
	}
	data, _ := json.Marshal(v) // a version always encodes
	if err := os.WriteFile(d.versionFile(), data, 0o644); err != nil {
		return backoff.Permanent(err)
	}
	body, done := d.cache.track(body, d.name(), offset, v.Size)
	defer done()
	if _, err := io.Copy(f, body); err != nil {
		return err
	}
	return f.Sync()
}

// verify checks the part's size, and its digest where the server gave one: a
// SHA-256, or the SHA-1 that git gives a file.
func (d *download) verify(v version) error {
	have := d.have()
	if v.Size >= 0 && have != v.Size {
		return fmt.Errorf("got %d bytes of %d", have, v.Size)
	}
	if v.Digest == "" {
		return nil
	}
	sum := sha256.New()
	if len(v.Digest) == 2*sha1.Size {
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", have)
	}
	f, err := os.Open(d.part)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := io.Copy(sum, f); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != v.Digest {
		return errors.Join(fmt.Errorf("wrong bytes: their digest is %s, and should be %s", got, v.Digest), os.Remove(d.part))
	}
	return nil
}

// An idleTimeoutReader resets a timer on each read.
type idleTimeoutReader struct {
	io.Reader
	timer   *time.Timer
	timeout time.Duration
}

func (r *idleTimeoutReader) Read(p []byte) (int, error) {
	r.timer.Reset(r.timeout)
	return r.Reader.Read(p)
}
