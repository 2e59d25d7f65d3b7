// Package report shows runs as a page: as one HTML file that needs no network, or from a
// server that reads the run folders as the page asks.
//
// It is not a public package.
package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"bench/results"
	"bench/results/compare"
	"bench/results/decision"
	"bench/results/output"
	"bench/results/tally"
)

// DefaultBudget is how many bytes of steps and screenshots a report holds, unless told otherwise.
const DefaultBudget = 20 << 20

// Options say what a report holds.
type Options struct {
	// Runs are named as for [results.Open], or by a folder that holds several. Each is
	// compared with the first.
	Runs []string
	// Tasks, if any, are the only tasks to put in: each a name, the start of one, or a glob.
	Tasks []string
	// Budget is the bytes for steps and screenshots. Those of failures go in first.
	Budget   int
	TargetOf decision.TargetFunc
}

// contents is what a report holds in place of a server.
type contents struct {
	Overview    *overview    `json:"overview"`
	Comparisons []comparison `json:"comparisons"`
	// Episodes are by the name of the run, a slash, and the episode's folder.
	Episodes map[string]*episode `json:"episodes"`
	// Pictures are data URLs. A screen that comes again is kept once.
	Pictures map[string]string `json:"pictures"`
}

// Write writes a report to file.
func Write(ctx context.Context, file string, o Options) (warnings []string, err error) {
	var runs []*run
	for _, s := range expand(o.Runs) {
		r, err := results.Open(s.name)
		if err != nil {
			return nil, err
		}
		if len(r.Rows) == 0 {
			return nil, fmt.Errorf("%s holds no rows", r.File)
		}
		runs = append(runs, &run{Run: r})
	}
	nameRuns(runs)
	var names []string
	for _, r := range runs {
		names, warnings = append(names, r.name), append(warnings, tally.Collect(r.Rows).Warnings(r.Run)...)
	}
	if err := keepTasks(runs, o.Tasks); err != nil {
		return nil, err
	}
	c := &contents{Overview: newOverview(runs), Comparisons: compareRuns(runs, compare.Traces{})}
	if len(o.Tasks) > 0 {
		c.Overview.Warnings = append(c.Overview.Warnings, "This report holds only the tasks "+strings.Join(o.Tasks, ", ")+", and its figures are theirs alone.")
	}
	left := c.addEpisodes(ctx, runs, o)
	c.Overview.Warnings = append(c.Overview.Warnings, left...)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return append(warnings, left...), output.Stream(file, func(w io.Writer) error { return writePage(w, strings.Join(names, " · "), c) })
}

// keepTasks drops the rows of the tasks that no pattern matches, unless there are no patterns.
func keepTasks(runs []*run, patterns []string) error {
	if len(patterns) == 0 {
		return nil
	}
	var all []string
	for _, r := range runs {
		for _, row := range r.Rows {
			all = append(all, row.Task)
		}
	}
	kept := map[string]bool{}
	for _, pattern := range patterns {
		names := matching(all, pattern)
		if len(names) == 0 {
			return fmt.Errorf("--task %s matches no task of these runs; give a name, the start of one or a glob, as in --task %s", pattern, all[0])
		}
		for _, name := range names {
			kept[name] = true
		}
	}
	for _, r := range runs {
		r.Rows = slices.DeleteFunc(r.Rows, func(row results.Row) bool { return !kept[row.Task] })
		r.Settings.Tasks = slices.DeleteFunc(r.Settings.Tasks, func(name string) bool { return !kept[name] })
	}
	return nil
}

// matching returns the name that is the pattern, or else those that start with it or match it.
func matching(names []string, pattern string) []string {
	if slices.Contains(names, pattern) {
		return []string{pattern}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		matched, _ := path.Match(pattern, name) // a bad pattern matches nothing
		return !matched && !strings.HasPrefix(name, pattern)
	})
}

// A candidate is an episode whose steps may go into a report.
type candidate struct {
	run  *run
	row  results.Row
	rank int
}

// byInterest puts first one episode of each status, of each run, of each task that
// failed somewhere: a failure is most informative beside a pass.
func byInterest(runs []*run) []candidate {
	var all []candidate
	failed := map[string]bool{}
	for _, r := range runs {
		seen := map[[2]string]int{}
		for _, row := range results.Final(r.Rows) {
			if r.Folder(row) == "" {
				continue
			}
			kind := [2]string{row.Task, string(row.Status)}
			all = append(all, candidate{r, row, 2 * seen[kind]})
			seen[kind]++
			failed[row.Task] = failed[row.Task] || row.Status != results.Pass
		}
	}
	for i := range all {
		if !failed[all[i].row.Task] {
			all[i].rank++
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.row.Task, b.row.Task))
	})
	return all
}

// addEpisodes adds as many episodes as fit the budget.
func (c *contents) addEpisodes(ctx context.Context, runs []*run, o Options) (warnings []string) {
	pictures, text, left := pictureSet{urls: map[string]string{}}, 0, 0
	c.Episodes, c.Pictures = map[string]*episode{}, pictures.urls
	for _, each := range byInterest(runs) {
		key := each.run.name + "/" + each.row.Dir
		if pictures.bytes+text >= o.Budget || ctx.Err() != nil {
			c.Episodes[key] = &episode{Note: "The steps are left out to keep this file small. bench view shows every episode."}
			left++
			continue
		}
		e, err := readEpisode(each.run.Run, each.row, o.TargetOf)
		if err == nil {
			err = e.pack()
		}
		if err != nil {
			c.Episodes[key], warnings = &episode{Note: "The steps could not be read."}, append(warnings, err.Error())
			continue
		}
		pictures.add(each.run.Run, each.row, e.Steps)
		encoded, _ := json.Marshal(e) // only for its size
		c.Episodes[key], text = e, text+len(encoded)
	}
	if left > 0 {
		warnings = append(warnings, fmt.Sprintf("the steps of %s are left out to keep the report small; choose some with --task, raise --max-size, or use bench view",
			tally.Count(left, "episode", "episodes")))
	}
	return warnings
}

// pack compresses the calls, which repeat much of each other.
func (e *episode) pack() error {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	err := json.NewEncoder(w).Encode(e.Calls)
	err = errors.Join(err, w.Close())
	e.Calls, e.Packed = nil, packed.Bytes()
	return err
}
