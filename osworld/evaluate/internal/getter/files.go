package getter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"bench/osworld/evaluate/metric"
	"bench/osworld/internal/place"
	"bench/osworld/machine"
)

// The most that is taken from a machine, in bytes: of a file that is copied to the
// host, and of one that is read into memory.
const (
	MaxFile = 1 << 30
	MaxText = 64 << 20
)

// limit returns a writer that passes on at most limit bytes of what is named, and
// then fails with a [*Zero].
func (s *State) limit(w io.Writer, name string, limit int64) io.Writer {
	return &limited{w: w, name: name, limit: limit, progress: s.Progress}
}

type limited struct {
	w              io.Writer
	name           string
	limit, written int64
	progress       func()
}

func (l *limited) Write(p []byte) (int, error) {
	l.progress()
	l.written += int64(len(p))
	if l.written > l.limit {
		return 0, Zerof("%s is larger than the limit of %d MiB", l.name, l.limit>>20)
	}
	return l.w.Write(p)
}

// Copy saves the machine's file at path as dest in the episode's folder, and returns
// it as a [metric.File]. If there is none it makes a note, and returns nil.
func (s *State) Copy(ctx context.Context, path, dest string) (any, error) {
	return s.Save(path, dest, func(w io.Writer) error { return s.Machine.Files.Download(ctx, path, w) })
}

// Save is like [State.Copy] for whatever fetch writes, which messages call name.
func (s *State) Save(name, dest string, fetch func(io.Writer) error) (any, error) {
	var fetched error
	stored, err := s.Store.save(s.Dir, dest, func(w io.Writer) error {
		fetched = fetch(s.limit(w, name, MaxFile))
		return fetched
	})
	if s.absent(name, fetched) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("fetching %s: %w", name, err)
	}
	if s.Saved == nil {
		s.Saved = map[string]string{}
	}
	s.Saved[dest] = stored
	return metric.File(filepath.Join(s.Dir, stored)), nil
}

// SaveText is like [State.Save] for text that the getter has already.
func (s *State) SaveText(name, dest, text string) (any, error) {
	return s.Save(name, dest, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// CopyFrom is like [State.Copy] for a file in an application's folder.
func (s *State) CopyFrom(ctx context.Context, folder place.Folder, name, dest string) (any, error) {
	return s.Save(folder.Paths(s.System, name)[0], dest, func(w io.Writer) error {
		return folder.Download(ctx, s.Rig, name, w)
	})
}

// Read returns the content of a file in an application's folder. If there is none
// it makes a note, and found is false.
func (s *State) Read(ctx context.Context, folder place.Folder, name string) (data []byte, found bool, err error) {
	var content bytes.Buffer
	path := folder.Paths(s.System, name)[0]
	err = folder.Download(ctx, s.Rig, name, s.limit(&content, path, MaxText))
	if s.absent(path, err) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("fetching %s: %w", path, err)
	}
	return content.Bytes(), true, nil
}

// absent reports, and notes, whether err is a healthy machine's answer that it has
// no such file.
func (s *State) absent(name string, err error) bool {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.Note("%s does not exist", name)
	case Rejected(err):
		s.Note("%s cannot be read: %v", name, err)
	default:
		return false
	}
	return true
}

// Rejected reports whether err is a [*machine.Rejected].
func Rejected(err error) bool {
	_, ok := errors.AsType[*machine.Rejected](err)
	return ok
}

// LateIn describes late writes to the named file of an application's folder.
func LateIn(folder place.Folder, name, savedOnQuit string) *Late {
	return &Late{SavedOnQuit: savedOnQuit, Paths: func(system string) []string { return folder.Paths(system, name)[:1] }}
}

// LateAt describes late writes to the files at paths.
func LateAt(paths ...string) *Late {
	return &Late{Paths: func(string) []string { return paths }}
}

// Dest is the parameter that names a getter's file in the episode's folder.
type Dest struct {
	Dest string `json:"dest" param:"required"`
}

// CheckDest refuses a dest that would lead out of the episode's folder.
func CheckDest(dests ...string) error {
	for _, dest := range dests {
		if err := place.CheckName(dest); err != nil {
			return fmt.Errorf(`"dest": %w`, err)
		}
	}
	return nil
}
