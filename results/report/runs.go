package report

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bench/results"
	"bench/results/internal/records"
)

// A run is one of those that the page shows.
type run struct {
	*results.Run
	// name is unique among them, and stands for the run in the page's address.
	name string
	// Each run is compared with the first of its family.
	family int
}

// A source is a run that has yet to be read, by its name for [results.Open].
type source struct {
	name   string
	family int
}

// expand replaces each folder that holds several runs, as that of a comparison of
// classifiers does, with those runs.
func expand(names []string) []source {
	var sources []source
	for _, name := range names {
		if filepath.Base(name) == results.RowsFile && isRun(filepath.Dir(name)) {
			name = filepath.Dir(name)
		}
		inner := runsIn(name)
		if len(inner) == 0 {
			inner = []string{name}
		}
		for _, dir := range inner {
			sources = append(sources, source{name: dir})
		}
	}
	return sources
}

// runsIn returns dir if it is a run folder, and else the run folders in it, the oldest first.
func runsIn(dir string) []string {
	if isRun(dir) {
		return []string{dir}
	}
	var dirs []string
	entries, _ := os.ReadDir(dir) // what is not a folder holds no runs
	for _, e := range entries {
		if inner := filepath.Join(dir, e.Name()); isRun(inner) {
			dirs = append(dirs, inner)
		}
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return opened(a).Compare(opened(b)) })
	return dirs
}

func isRun(dir string) bool { return !opened(dir).IsZero() }

// opened returns when the run in dir was last started or resumed, or zero if there is none.
func opened(dir string) time.Time {
	for _, name := range []string{results.SettingsFile, results.RowsFile} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

// newestIn returns the runs of the newest n folders within dir, the newest first. Each
// folder is a family.
func newestIn(dir string, n int) []source {
	var families [][]string
	entries, _ := os.ReadDir(dir) // no run may have been started yet
	for _, e := range entries {
		if dirs := runsIn(filepath.Join(dir, e.Name())); len(dirs) > 0 {
			families = append(families, dirs)
		}
	}
	slices.SortStableFunc(families, func(a, b []string) int { return opened(b[0]).Compare(opened(a[0])) })
	var sources []source
	for i, dirs := range families[:min(n, len(families))] {
		for _, dir := range dirs {
			sources = append(sources, source{dir, i})
		}
	}
	return sources
}

// nameRuns names each run by its label or, where labels are shared, by its id.
func nameRuns(runs []*run) {
	uses := map[string]int{}
	for _, r := range runs {
		uses[r.label()]++
	}
	taken := map[string]bool{}
	for _, r := range runs {
		stem := r.label()
		if uses[stem] > 1 {
			stem = cmp.Or(r.id(), stem)
		}
		r.name = stem
		for n := 2; taken[r.name]; n++ {
			r.name = fmt.Sprintf("%s (%d)", stem, n)
		}
		taken[r.name] = true
	}
}

func (r *run) firstRow() results.Row {
	if len(r.Rows) == 0 {
		return results.Row{}
	}
	return r.Rows[0]
}

func (r *run) id() string { return cmp.Or(r.firstRow().Run, r.Settings.Run) }

func (r *run) label() string {
	_, label := records.Split(r.id())
	return cmp.Or(r.firstRow().Label, r.Settings.Label, label, filepath.Base(cmp.Or(r.Dir, r.File)))
}
