// Package output writes the files and folders that commands produce, completely or not at all.
//
// It is not a public package.
package output

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"bench/results"
	"bench/results/internal/jsonl"
)

// A WriteError says that a command's output was not written.
type WriteError struct {
	Path string
	Err  error
}

func (e *WriteError) Error() string {
	cause := e.Err
	if errno, ok := errors.AsType[syscall.Errno](cause); ok {
		cause = errno // the rest may name a temporary file
	}
	return fmt.Sprintf("%s was not written: %v", e.Path, cause)
}

func (e *WriteError) Unwrap() error { return e.Err }

// Create makes the folder out, which must be new or empty, from what fill puts in dir.
// A failure to write is a [WriteError].
func Create(out string, fill func(dir string) error) error {
	if entries, _ := os.ReadDir(out); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; choose another --out", out)
	}
	// The temporary folder is inside out, since that may be the working folder or a mount.
	if err := os.MkdirAll(out, 0o755); err != nil {
		return &WriteError{out, err}
	}
	defer os.Remove(out) // only if it is still empty
	dir, err := os.MkdirTemp(out, ".unfinished-")
	if err != nil {
		return &WriteError{out, err}
	}
	defer os.RemoveAll(dir)
	if err := fill(dir); err != nil {
		if failed, ok := errors.AsType[*fs.PathError](err); ok && strings.Contains(failed.Path, filepath.Base(dir)) {
			return &WriteError{out, err}
		}
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(dir, e.Name()), filepath.Join(out, e.Name())))
	}
	if err != nil {
		return &WriteError{out, err}
	}
	return nil
}

// Replace writes a file atomically, and makes the folders above it. It follows a
// symbolic link, and appends to a device or a pipe. Its error is a [WriteError].
func Replace(path string, data []byte) error {
	return Stream(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Stream is [Replace] for content that need not fit in memory. An error of fill's own is
// returned as it is.
func Stream(path string, fill func(io.Writer) error) error {
	var fillErr error
	err := replace(path, func(w io.Writer) error {
		buffer := bufio.NewWriterSize(w, 1<<16)
		err := fill(buffer)
		if writeErr := buffer.Flush(); writeErr != nil { // the buffer keeps its first error
			return writeErr
		}
		fillErr = err
		return err
	})
	if err != nil && fillErr == nil {
		return &WriteError{path, err}
	}
	return fillErr
}

func replace(path string, fill func(io.Writer) error) error {
	if _, err := os.Lstat(path); err != nil {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
	} else if isStream(path) {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
		if err != nil {
			return err
		}
		err = fill(f)
		return errors.Join(err, f.Close())
	} else if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	f, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o644), renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer func() { _ = f.Cleanup() }() // it removes only a file that was not renamed
	if err := fill(f); err != nil {
		return err
	}
	return f.CloseAtomicallyReplace()
}

// isStream reports whether an existing path must not be renamed over. /dev/stdout may
// lead to a regular file, which the shell holds open.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err != nil || !info.Mode().IsRegular() || descriptor.MatchString(path)
}

var descriptor = regexp.MustCompile(`^/dev/(stdout|stderr|fd/)|^/proc/`)

// WriteFile writes a file in the folder that [Create] is filling, and makes the folders above it.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

// WriteJSON is [WriteFile] for a value, as indented JSON.
func WriteJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(path, append(data, '\n'))
}

// WriteLines is [WriteFile] for values, as JSON lines.
func WriteLines[T any](path string, values []T) error {
	data, err := jsonl.Marshal(values)
	if err != nil {
		return err
	}
	return WriteFile(path, data)
}

// WriteRun writes the rows and, if there are any, the settings of a run folder.
func WriteRun(dir string, settings results.Settings, rows []results.Row) error {
	if settings.V > 0 {
		if err := WriteJSON(filepath.Join(dir, results.SettingsFile), settings); err != nil {
			return err
		}
	}
	return WriteLines(filepath.Join(dir, results.RowsFile), rows)
}

var unsafe = regexp.MustCompile(`[^\pL\pN._@+=-]+`)

// Name turns any text into the name of one file that is not hidden.
func Name(text string) string {
	name := []rune(strings.TrimLeft(unsafe.ReplaceAllString(text, "_"), "."))
	if len(name) == 0 {
		return "unnamed"
	}
	return string(name[:min(len(name), 100)])
}
