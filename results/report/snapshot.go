package report

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"bench/results"
)

// A snapshot is the rows of the runs at one time. It does not change.
type snapshot struct {
	// version differs whenever a row was added, or a run started or stopped.
	version string
	runs    []*run
	// live names the runs that a process is playing.
	live []string
	// unread has the error of each run that could not be opened.
	unread   []error
	overview func() *overview
}

// refresh returns old if nothing has changed since, and else reads the sources again.
func refresh(old *snapshot, sources []source) *snapshot {
	hash, live := sha256.New(), map[string]bool{}
	for _, s := range sources {
		live[s.name] = isLive(s.name)
		fmt.Fprintln(hash, s, live[s.name], opened(s.name))
		for _, file := range []string{s.name, filepath.Join(s.name, results.RowsFile)} {
			if info, err := os.Stat(file); err == nil && !info.IsDir() {
				fmt.Fprintln(hash, info.Size(), info.ModTime())
			}
		}
	}
	next := &snapshot{version: fmt.Sprintf("%.8x", hash.Sum(nil))}
	if old != nil && old.version == next.version {
		return old
	}
	for _, s := range sources {
		if isEmptyFolder(s.name) { // its run is about to start
			continue
		}
		r, err := results.Open(s.name)
		if err != nil {
			next.unread = append(next.unread, err)
			continue
		}
		next.runs = append(next.runs, &run{Run: r, family: s.family})
	}
	nameRuns(next.runs)
	for _, r := range next.runs {
		if live[r.Dir] {
			next.live = append(next.live, r.name)
		}
	}
	next.overview = sync.OnceValue(func() *overview {
		o := newOverview(next.runs)
		for _, err := range next.unread {
			o.Warnings = append(o.Warnings, err.Error())
		}
		return o
	})
	return next
}

func isEmptyFolder(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && (len(entries) == 0 || len(entries) == 1 && entries[0].Name() == results.LockFile)
}

func (s *snapshot) unfinished(r *run) []results.Row {
	return unfinished(r.Run, slices.Contains(s.live, r.name))
}

// find returns the episode that has this folder in the run of this name.
func (s *snapshot) find(name, dir string) (*run, results.Row, bool) {
	i := slices.IndexFunc(s.runs, func(r *run) bool { return r.name == name })
	if i < 0 || dir == "" {
		return nil, results.Row{}, false
	}
	r, hasDir := s.runs[i], func(row results.Row) bool { return row.Dir == dir }
	rows := r.Rows
	if !slices.ContainsFunc(rows, hasDir) {
		rows = s.unfinished(r)
	}
	if i := slices.IndexFunc(rows, hasDir); i >= 0 {
		return r, rows[i], true
	}
	return nil, results.Row{}, false
}
