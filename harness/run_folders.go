package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"bench/harness/internal/runfolder"
)

// openFolders takes a folder for each variant, and counts what they have spent.
func (r *run) openFolders() error {
	started := r.chooseDir()
	for _, v := range r.variants {
		dir, other := r.dir, filepath.Join(r.dir, v.Name)
		if len(r.variants) > 1 {
			dir, other = other, dir
		}
		if runfolder.HoldsRows(other) && !runfolder.HoldsRows(dir) {
			return &UsageError{fmt.Errorf("%s holds a run with other --classifier flags; use the same ones to resume it, or another --out", r.dir)}
		}
		folder, err := runfolder.Open(dir, r.settings(v, started), r.Tasks)
		if err != nil {
			return folderError(err)
		}
		r.folders[v] = folder
		r.budget.Spend(folder.Spent)
	}
	return nil
}

// folderError marks an error from opening a run folder as bad usage, unless the disk failed.
func folderError(err error) error {
	if _, unwritten := errors.AsType[*runfolder.WriteError](err); unwritten || err == nil {
		return err
	}
	return &UsageError{err}
}

// chooseDir returns the time in the run's name. A default folder is never resumed,
// even by a run that starts in the same second.
func (r *run) chooseDir() time.Time {
	if r.dir = r.Out; r.dir != "" {
		return r.started
	}
	for started := r.started; ; started = started.Add(time.Second) {
		r.dir = filepath.Join("runs", runName(started, cmp.Or(r.Label, r.variants[0].Name)))
		_ = os.MkdirAll("runs", 0o755) // opening the folder reports any error but a taken name
		if err := os.Mkdir(r.dir, 0o755); !errors.Is(err, fs.ErrExist) {
			return started
		}
	}
}

func (r *run) closeFolders() error {
	var errs []error
	for _, folder := range r.folders {
		errs = append(errs, folder.Close())
	}
	return errors.Join(errs...)
}
