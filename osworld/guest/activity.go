package guest

import (
	"bytes"
	"net"
	"regexp"
	"sync"
	"time"

	"bench/osworld/guest/internal/atspi"
)

// activity is what has lately happened on the desktop, apart from its pixels.
type activity struct {
	mu sync.Mutex
	times
	// input is when the last key or click was sent.
	input time.Time
	// changed is when a program was last started, driven through a port, or answered by the host.
	changed time.Time
	// sources has, for each element, when its last event came. Those in animated
	// never stop sending them, and are not waited for.
	sources  map[string]time.Time
	animated map[string]bool
	// requests holds the connections that are waiting for the host to answer.
	requests map[net.Conn]bool
}

// times are the moments that settling goes by.
type times struct {
	// touched is when something was last done to the desktop, or its tree changed.
	touched time.Time
	// event is when its tree last changed, and loaded when a page last finished loading.
	event, loaded time.Time
	// expected is when an outcome began to be due. It is zero once one has come.
	expected time.Time
	// began is when the last input began, and answered when the last outcome came.
	began, answered time.Time
	// wasStill is set if nothing was being drawn when the last input began.
	wasStill bool
	// animated is set if some events are not being waited for.
	animated bool
}

// stillness is how long a screen must go undrawn to show that nothing is animated.
const stillness = 300 * time.Millisecond

func (a *activity) update(change func(now time.Time)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(time.Now())
}

func (a *activity) read() (s times) {
	a.update(func(time.Time) {
		s = a.times
		s.animated = len(a.animated) > 0
	})
	return s
}

func (a *activity) lastInput() (at time.Time) {
	a.update(func(time.Time) { at = a.input })
	return at
}

// change notes something other than input that may give a program something to save.
func (a *activity) change() { a.update(func(now time.Time) { a.changed = now }) }

// lastChange returns the later of the last input and the last change.
func (a *activity) lastChange() (at time.Time) {
	a.update(func(time.Time) { at = latest(a.input, a.changed) })
	return at
}

// touch notes a change whose outcome has begun to show, such as a new window.
func (a *activity) touch() { a.update(func(now time.Time) { a.touched = now }) }

// expect notes that a change is due.
func (a *activity) expect() {
	a.update(func(now time.Time) { a.touched, a.expected, a.began = now, now, now })
}

func (a *activity) inputBegins(drawn time.Time) {
	a.update(func(now time.Time) { a.began, a.wasStill = now, now.Sub(drawn) > stillness })
}

func (a *activity) inputEnded() {
	a.update(func(now time.Time) {
		a.touched, a.input, a.expected = now, now, now
		if a.answered.After(a.began) {
			a.expected = time.Time{}
		}
	})
}

func (a *activity) onEvent(e atspi.Event) {
	a.update(func(now time.Time) {
		if len(a.sources) > 4096 || a.sources == nil {
			a.sources = map[string]time.Time{}
		}
		// One that took a long rest is waited for again.
		if now.Sub(a.sources[e.Source]) > animationWindow {
			delete(a.animated, e.Source)
		}
		a.sources[e.Source] = now
		if a.animated[e.Source] {
			return
		}
		a.touched, a.event = now, now
		if e.Loaded {
			a.loaded = now
		}
		if e.Answer {
			a.answered, a.expected = now, time.Time{}
		}
	})
}

// ignoreOngoing stops waiting for the elements and the requests that are busy now.
func (a *activity) ignoreOngoing() {
	a.update(func(now time.Time) {
		a.animated = map[string]bool{}
		for source, at := range a.sources {
			if now.Sub(at) < animationWindow {
				a.animated[source] = true
			}
		}
		clear(a.requests)
	})
}

// fetching reports whether a program is waiting for the host to answer a request.
func (a *activity) fetching() (waiting bool) {
	a.update(func(time.Time) { waiting = len(a.requests) > 0 })
	return waiting
}

// follow watches a program's connection to the host for plain HTTP requests.
func (a *activity) follow(conn net.Conn) net.Conn { return &trackedConn{conn, a} }

type trackedConn struct {
	net.Conn
	activity *activity
}

var requestLine = regexp.MustCompile(`^(GET|HEAD|POST|PUT|PATCH|DELETE) `)

func (f *trackedConn) Read(p []byte) (int, error) {
	n, err := f.Conn.Read(p)
	if a := f.activity; err != nil {
		f.answered()
	} else if requestLine.Match(p[:min(n, 8)]) && !bytes.HasPrefix(p[:n], []byte("GET /favicon.ico ")) {
		a.update(func(time.Time) {
			if a.requests == nil {
				a.requests = map[net.Conn]bool{}
			}
			a.requests[f] = true
		})
	}
	return n, err
}

func (f *trackedConn) Write(p []byte) (int, error) {
	f.answered()
	return f.Conn.Write(p)
}

func (f *trackedConn) Close() error {
	f.answered()
	return f.Conn.Close()
}

// answered ends the wait for a request, and begins one for what the program makes
// of the answer.
func (f *trackedConn) answered() {
	a := f.activity
	a.update(func(now time.Time) {
		if a.requests[f] {
			delete(a.requests, f)
			a.touched, a.expected, a.changed = now, now, now
		}
	})
}
