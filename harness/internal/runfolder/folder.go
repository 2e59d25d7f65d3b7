// Package runfolder keeps a run folder: its lock, settings, rows and spending.
package runfolder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"bench/results"
	"bench/tasks"
)

// lockWait outlasts bench view, which takes the lock for an instant to learn whether
// a run is going on.
const lockWait = 500 * time.Millisecond

// A Folder is a run folder that this process holds.
type Folder struct {
	Dir      string
	Settings results.Settings
	// Spent is what earlier invocations of the run have cost, in dollars.
	Spent float64

	lock *flock.Flock

	mu       sync.Mutex
	rowsFile *lineFile
	spending *lineFile
	rows     []results.Row
	last     map[attemptKey]results.Row
}

type attemptKey struct {
	task    string
	attempt int
}

// A WriteError is a failure to write a run folder.
type WriteError struct{ Err error }

func (e *WriteError) Error() string {
	return fmt.Sprintf("cannot write the run folder: %v; once that is fixed, the same command with the same --out goes on", e.Err)
}

func (e *WriteError) Unwrap() error { return e.Err }

// Open starts a run in dir, or resumes the one there if its settings are the same.
// Any error but a [*WriteError] is bad usage.
func Open(dir string, settings results.Settings, list []*tasks.Task) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, unusable(err)
	}
	lock := flock.New(filepath.Join(dir, results.LockFile))
	wait, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	if _, err := lock.TryLockContext(wait, lockWait/20); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another bench is running in %s; wait for it, or choose another --out", dir)
	} else if err != nil {
		return nil, unusable(err)
	}
	f := &Folder{Dir: dir, Settings: settings, lock: lock, last: map[attemptKey]results.Row{}}
	if err := f.open(list); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return f, nil
}

// unusable tells a full or broken disk from a bad choice of folder.
func unusable(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EIO) {
		return &WriteError{err}
	}
	return fmt.Errorf("%w; choose another --out", err)
}

func (f *Folder) path(name string) string { return filepath.Join(f.Dir, name) }

func (f *Folder) open(list []*tasks.Task) (err error) {
	if Exists(f.path(results.SettingsFile)) || Exists(f.path(results.RowsFile)) {
		if err := f.resume(list); err != nil {
			return err
		}
	}
	if err := f.writeSettings(); err != nil {
		return &WriteError{err}
	}
	if f.rowsFile, err = openLines(f.path(results.RowsFile)); err != nil {
		return &WriteError{err}
	}
	if err := f.rowsFile.sync(); err != nil { // a run with no row yet has the file too
		return &WriteError{err}
	}
	if f.spending, err = openLines(f.path(spendingFile)); err != nil {
		return &WriteError{err}
	}
	f.Spent, err = totalSpent(f.spending, f.rows)
	return err
}

func (f *Folder) writeSettings() error {
	data, err := json.MarshalIndent(f.Settings, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(f.path(results.SettingsFile), append(data, '\n'), 0o644, renameio.WithTempDir(f.Dir))
}

func (f *Folder) resume(list []*tasks.Task) error {
	old, err := results.Open(f.Dir)
	if err != nil {
		return fmt.Errorf("cannot resume: %w", err)
	}
	if old.Settings.Run == "" {
		return fmt.Errorf("%s is not a run that bench can resume; choose another --out", f.Dir)
	}
	if len(old.Rows) > 0 {
		if changes := changesSince(old, f.Settings, list); len(changes) > 0 {
			return fmt.Errorf("%s holds a run with other settings:\n  %s\nUse the same settings to resume it, or another --out",
				f.Dir, strings.Join(changes, "\n  "))
		}
		f.Settings.Run = old.Settings.Run
	}
	for _, row := range old.Rows {
		f.remember(row)
	}
	return nil
}

func (f *Folder) remember(row results.Row) {
	f.rows = append(f.rows, row)
	f.last[attemptKey{row.Task, row.Attempt}] = row
}

// Latest returns the last try of an attempt.
func (f *Folder) Latest(task string, attempt int) (results.Row, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	row, ok := f.last[attemptKey{task, attempt}]
	return row, ok
}

// Rows returns the last try of each attempt.
func (f *Folder) Rows() []results.Row {
	f.mu.Lock()
	defer f.mu.Unlock()
	return results.Final(f.rows)
}

// NextTry returns the number of an attempt's next try. A try that was cut short has
// a folder and no row, and keeps it.
func (f *Folder) NextTry(task string, attempt int) int {
	last, _ := f.Latest(task, attempt)
	try := last.Try + 1
	for Exists(f.path(TryDir(task, attempt, try))) {
		try++
	}
	return try
}

// TryDir returns the folder of a try, relative to the run folder and with slashes.
func TryDir(task string, attempt, try int) string {
	dir := path.Join(task, fmt.Sprintf("attempt-%d", attempt))
	if try > 1 {
		dir += fmt.Sprintf("-try-%d", try)
	}
	return dir
}

// Add has the row on disk when it returns nil.
func (f *Folder) Add(row results.Row) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.checkPresent(); err != nil {
		return err
	}
	if err := f.rowsFile.add(row); err != nil {
		return &WriteError{err}
	}
	f.remember(row)
	return nil
}

// checkPresent fails if the folder has been removed or emptied under the run. The
// rows and the settings are then written again, but the episodes' folders are lost.
func (f *Folder) checkPresent() error {
	if Exists(f.path(results.SettingsFile)) {
		return nil
	}
	gone := !Exists(f.lock.Path())
	if err := os.MkdirAll(f.Dir, 0o755); err != nil {
		return &WriteError{err}
	}
	if err := errors.Join(f.writeSettings(), f.rowsFile.sync()); err != nil {
		return &WriteError{err}
	}
	if gone {
		return fmt.Errorf("%s was moved or removed during the run. Its rows have been written again, but not its episodes' folders; "+
			"the same command with the same --out goes on", f.Dir)
	}
	return nil
}

// Close sees to it that the rows are on disk, and releases the folder.
func (f *Folder) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.lock.Close()
	if err := f.checkPresent(); err != nil {
		return err
	}
	if err := f.rowsFile.sync(); err != nil {
		return &WriteError{err}
	}
	return nil
}

// HoldsRows reports whether dir is a run folder with a row.
func HoldsRows(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, results.RowsFile))
	return err == nil && info.Size() > 0
}

// Exists reports whether there is anything at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
