package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"bench/agent/clock"
	"bench/agent/devtools"
)

// maxNotices bounds what a page can pile up between two screens.
const maxNotices = 20

var errCrashed = errors.New("the tab crashed")

// tabs follows the browser's events: which tabs there are, which one the agent is
// in, and what is being downloaded.
type tabs struct {
	conn *devtools.Conn

	mu      sync.Mutex
	open    []*tab // oldest first
	current *tab
	// Until the agent first looks, the newest tab is in front, as setup left it.
	pinned    bool
	downloads map[string]string // file names, by ID
	began     time.Time         // the latest download
	notices   []string
	dialogs   []*dialog
	interrupt context.CancelCauseFunc // of the work in hand
}

func newTabs(conn *devtools.Conn) *tabs {
	ts := &tabs{conn: conn, downloads: map[string]string{}, interrupt: func(error) {}}
	conn.Listen(ts.handle)
	return ts
}

// An event has the fields of every event that is followed.
type event struct {
	SessionID  string
	TargetInfo devtools.Target

	FrameID, LoaderID, RequestID, Type string
	Frame                              struct{ ID string }

	GUID, SuggestedFilename, State string

	Message, DefaultPrompt string
}

func (ts *tabs) handle(raw devtools.Event) {
	var e event
	if json.Unmarshal(raw.Params, &e) != nil {
		return // some other event, whose fields have the same names
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	switch raw.Method {
	case "Target.attachedToTarget":
		t := newTab(e.TargetInfo.ID, ts.conn.Session(e.SessionID))
		t.unannounced = ts.pinned
		ts.open = append(ts.open, t)
		if !ts.pinned {
			ts.current = t
		}
	case "Target.detachedFromTarget":
		ts.open = slices.DeleteFunc(ts.open, func(t *tab) bool { return t.session.ID == e.SessionID })
		ts.dropDialog(e.SessionID)
	case "Browser.downloadWillBegin":
		ts.downloads[e.GUID], ts.began = e.SuggestedFilename, time.Now()
	case "Browser.downloadProgress":
		if name, ok := ts.downloads[e.GUID]; ok && e.State != "inProgress" {
			delete(ts.downloads, e.GUID)
			ts.addNotice("the download of %q was %s", name, e.State)
		}
	case "Page.javascriptDialogOpening":
		ts.dialogs = append(ts.dialogs, &dialog{session: ts.conn.Session(raw.Session), kind: e.Type, message: e.Message, text: e.DefaultPrompt})
		ts.interrupt(errDialog)
	case "Page.javascriptDialogClosed":
		ts.dropDialog(raw.Session)
	case "Inspector.targetCrashed":
		if ts.current != nil && ts.current.session.ID == raw.Session {
			ts.interrupt(errCrashed)
		}
	case "Page.fileChooserOpened":
		ts.addNotice("the page asked for a file, and this browser has none to give")
	default:
		for _, t := range ts.open {
			if t.session.ID == raw.Session {
				t.handle(raw.Method, e)
			}
		}
	}
}

func (ts *tabs) pin() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.pinned = true
}

func (ts *tabs) all() []*tab {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return slices.Clone(ts.open)
}

func (ts *tabs) has(t *tab) bool { return slices.Contains(ts.all(), t) }

// front returns the tab that the agent is in, ready for use. If that one has
// closed it is the newest, and if none is left a blank one.
func (ts *tabs) front(ctx context.Context) (*tab, error) {
	ts.mu.Lock()
	if !slices.Contains(ts.open, ts.current) {
		ts.current = nil
		if n := len(ts.open); n > 0 {
			ts.current = ts.open[n-1]
			ts.addNotice("the tab closed")
		}
	}
	t := ts.current
	ts.mu.Unlock()
	if t == nil {
		return ts.create(ctx)
	}
	return t, ts.awaitReady(ctx, t)
}

// awaitReady does not wait for a tab that a dialog holds up, nor fail for one that
// has closed: the caller's own calls find out about both.
func (ts *tabs) awaitReady(ctx context.Context, t *tab) error {
	err := until(ctx, devtools.DefaultTimeout, func() bool { return t.prepared() || ts.dialog() != nil })
	if err == nil && t.prepared() && !passing(t.readyErr) {
		return t.readyErr
	}
	return err
}

// create opens a blank tab and goes to it.
func (ts *tabs) create(ctx context.Context) (*tab, error) {
	id, err := ts.conn.NewTab(ctx, "about:blank")
	if err != nil {
		return nil, err
	}
	var made *tab
	err = until(ctx, devtools.DefaultTimeout, func() bool {
		for _, t := range ts.all() {
			if t.id == id {
				made = t
			}
		}
		return made != nil
	})
	if err != nil {
		return nil, fmt.Errorf("opening a tab: %w", err)
	}
	ts.choose(made)
	return made, ts.awaitReady(ctx, made)
}

func (ts *tabs) choose(t *tab) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.current, t.unannounced = t, false
}

// cycle goes to the tab that is by places further on.
func (ts *tabs) cycle(by int) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if n := len(ts.open); n > 0 {
		ts.current = ts.open[(slices.Index(ts.open, ts.current)+by+2*n)%n]
	}
}

// announce gives notice of t, if a page opened it and none was given yet.
func (ts *tabs) announce(t *tab, name string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t.unannounced {
		t.unannounced = false
		ts.addNotice("a new tab opened: %q", name)
	}
}

// loading reports whether a file is being downloaded, or front or a new tab is
// waiting for the network. asked is when the page last asked for a download, of
// which the browser says nothing until the server answers.
func (ts *tabs) loading(front *tab, asked time.Time) bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	awaited := asked.After(ts.began) && time.Since(asked) < downloadCap
	return awaited || len(ts.downloads) > 0 || slices.ContainsFunc(ts.open, func(t *tab) bool {
		return (t == front || t.unannounced) && t.loading()
	})
}

func (ts *tabs) notice(text string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.addNotice("%s", text)
}

func (ts *tabs) addNotice(format string, args ...any) {
	if len(ts.notices) < maxNotices {
		ts.notices = append(ts.notices, fmt.Sprintf(format, args...))
	}
}

func (ts *tabs) takeNotices() []string {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	notices := ts.notices
	ts.notices = nil
	return notices
}

// until waits for done to hold, for at most limit.
func until(ctx context.Context, limit time.Duration, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !done() {
		if err := clock.Sleep(ctx, tick); err != nil {
			return err
		}
	}
	return nil
}
