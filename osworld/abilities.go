package osworld

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"slices"
	"time"

	"bench/agent/clock"
	"bench/osworld/internal/place"
	"bench/osworld/internal/wire"
	"bench/osworld/machine"
)

// openLimit is how long OSWorld's server may look for an opened file's window.
const openLimit = 1810 * time.Second

func commandBody(c machine.Command) map[string]any {
	if len(c.Args) > 0 {
		return map[string]any{"command": c.Args, "shell": false}
	}
	return map[string]any{"command": c.Line, "shell": c.Shell}
}

// Exec implements [machine.Commands].
func (m *Machine) Exec(ctx context.Context, c machine.Command) (machine.Output, error) {
	out, _, err := m.execute(ctx, postJSON("/execute", commandBody(c)))
	return out, rejection(err)
}

func (m *Machine) execute(ctx context.Context, r request) (out machine.Output, warnings []string, err error) {
	var reply wire.Execution
	if err := m.call(ctx, r.within(commandLimit), intoJSON(&reply)); err != nil {
		return out, nil, err
	}
	if reply.Code == nil {
		return out, nil, errors.New("guest server, /execute: the reply has no exit code")
	}
	return machine.Output{Stdout: reply.Output, Stderr: reply.Error, Code: *reply.Code}, reply.Warnings, nil
}

// Launch implements [machine.Commands].
func (m *Machine) Launch(ctx context.Context, c machine.Command) error {
	return m.launch(ctx, m.waiting(launchRoute), c)
}

const launchRoute = "/setup/launch"

func (m *Machine) launch(ctx context.Context, route string, c machine.Command) error {
	defer m.noteChange()
	return rejection(m.call(ctx, postJSON(route, commandBody(c)).within(commandLimit), ignored))
}

// Download implements [machine.Files].
func (m *Machine) Download(ctx context.Context, path string, to io.Writer) error {
	err := m.call(ctx, postForm("/file", "file_path", path).within(transferLimit), intoWriter(to))
	if e, ok := errors.AsType[*statusError](err); ok && e.status == http.StatusNotFound && e.explained {
		return &fs.PathError{Op: "download", Path: path, Err: fs.ErrNotExist}
	} else if ok && !e.explained {
		return err
	}
	return rejection(err)
}

// Upload implements [machine.Files].
func (m *Machine) Upload(ctx context.Context, path string, from io.Reader) error {
	from, size, err := measure(from)
	if err != nil {
		return fmt.Errorf("reading what is to be %s: %w", path, err)
	}
	// Writes to a buffer cannot fail.
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	_ = form.WriteField("file_path", path)
	_, _ = form.CreateFormFile("file_data", "upload")
	split := frame.Len()
	_ = form.Close()
	return rejection(m.call(ctx, request{
		method: http.MethodPost, route: "/setup/upload", contentType: form.FormDataContentType(),
		body:   io.MultiReader(bytes.NewReader(frame.Bytes()[:split]), from, bytes.NewReader(frame.Bytes()[split:])),
		length: int64(frame.Len()) + size, limit: transferLimit,
	}, ignored))
}

// measure finds how much is left in r, since not every guest takes a body of
// unknown length. The reader that it returns replaces r.
func measure(r io.Reader) (io.Reader, int64, error) {
	if s, ok := r.(io.Seeker); ok {
		if at, err := s.Seek(0, io.SeekCurrent); err == nil {
			end, endErr := s.Seek(0, io.SeekEnd)
			_, err = s.Seek(at, io.SeekStart)
			return r, end - at, errors.Join(endErr, err)
		}
	}
	data, err := io.ReadAll(r)
	return bytes.NewReader(data), int64(len(data)), err
}

// List implements [machine.Files].
func (m *Machine) List(ctx context.Context, path string) (machine.Entry, error) {
	var reply struct {
		Tree *machine.Entry `json:"directory_tree"`
	}
	err := m.call(ctx, postJSON("/list_directory", map[string]string{"path": path}), intoJSON(&reply))
	switch {
	case hasStatus(err, http.StatusBadRequest):
		return machine.Entry{}, &fs.PathError{Op: "list", Path: path, Err: fs.ErrNotExist}
	case err != nil:
		return machine.Entry{}, rejection(err)
	case reply.Tree == nil:
		return machine.Entry{}, errors.New("guest server, /list_directory: the reply has no tree")
	}
	return *reply.Tree, nil
}

// OpenFile implements [machine.Windows].
func (m *Machine) OpenFile(ctx context.Context, path string) error {
	r := postJSON(m.waiting("/setup/open_file"), map[string]string{"path": path})
	return rejection(m.call(ctx, r.within(openLimit), ignored))
}

// ActivateWindow implements [machine.Windows].
func (m *Machine) ActivateWindow(ctx context.Context, w machine.Window) error {
	return rejection(m.call(ctx, postJSON(m.waiting("/setup/activate_window"), w), ignored))
}

// CloseWindow implements [machine.Windows].
func (m *Machine) CloseWindow(ctx context.Context, w machine.Window) error {
	return rejection(m.call(ctx, postJSON(m.waiting("/setup/close_window"), w), ignored))
}

// WindowSize implements [machine.Windows].
func (m *Machine) WindowSize(ctx context.Context, class string) (width, height int, err error) {
	var size struct{ Width, Height int }
	err = m.call(ctx, postForm("/window_size", "app_class_name", class), intoJSON(&size))
	if hasStatus(err, http.StatusInternalServerError) {
		// OSWorld's server says no more than this when it finds none.
		err = &machine.Rejected{Reason: fmt.Sprintf("no window has the class %q", class)}
	}
	return size.Width, size.Height, err
}

// Wallpaper implements [machine.Windows].
func (m *Machine) Wallpaper(ctx context.Context, to io.Writer) error {
	return rejection(m.call(ctx, postJSON("/wallpaper", struct{}{}), intoWriter(to)))
}

// SetWallpaper implements [machine.Windows].
func (m *Machine) SetWallpaper(ctx context.Context, path string) error {
	return rejection(m.call(ctx, postJSON("/setup/change_wallpaper", map[string]string{"path": path}), ignored))
}

// OSWorld's server cannot see a write coming, so Flush sleeps for blindFlush after the
// last action, and for a file that is known to be written late, its delay and blindMargin.
const blindFlush, blindMargin = 12 * time.Second, 2 * time.Second

func (m *Machine) noteChange() { m.changed.Store(time.Now().UnixNano()) }

// writesDue returns the time by which the files at paths should have been written.
func (m *Machine) writesDue(paths []string) time.Time {
	action := m.desktop.lastAction()
	change := time.Unix(0, max(action.UnixNano(), m.changed.Load()))
	due := []time.Time{action.Add(blindFlush)}
	for _, path := range paths {
		if delay := place.WriterOf(path).Delay; delay > 0 {
			due = append(due, change.Add(delay+blindMargin))
		}
	}
	return slices.MaxFunc(due, time.Time.Compare)
}

// Flush implements [machine.Flusher].
func (m *Machine) Flush(ctx context.Context, paths []string, limit time.Duration) error {
	if !m.native {
		return clock.Sleep(ctx, min(limit, time.Until(m.writesDue(paths))))
	}
	return m.call(ctx, postJSON(wire.FlushRoute, wire.Flush{Paths: paths, Limit: limit}).within(limit+quickLimit), ignored)
}

// SleepUntilReady implements [machine.Sleeper].
func (m *Machine) SleepUntilReady(ctx context.Context, length time.Duration) error {
	return m.sleep(ctx, wire.Sleep{Length: length, Ready: true})
}

// SleepUntilSaved implements [machine.Sleeper].
func (m *Machine) SleepUntilSaved(ctx context.Context, length time.Duration, paths []string, since time.Time) error {
	return m.sleep(ctx, wire.Sleep{Length: length, Saved: paths, Within: time.Since(since)})
}

func (m *Machine) sleep(ctx context.Context, s wire.Sleep) error {
	return m.call(ctx, postJSON(wire.SleepRoute, s).within(s.Length+treeLimit), ignored)
}
