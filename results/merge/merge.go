// Package merge joins the shards of a run.
//
// It is not a public package.
package merge

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bench/results"
	"bench/results/compare"
	"bench/results/output"
)

// Runs writes one run folder, out, with the rows and evidence of the given runs,
// which it leaves as they are. It refuses runs whose settings differ, and any two
// that hold the same attempt. The warnings name what else differs or is missing.
func Runs(names []string, out string) (warnings []string, err error) {
	runs := make([]*results.Run, len(names))
	for i, name := range names {
		if runs[i], err = results.Open(name); err != nil {
			return nil, err
		}
		warnings = append(warnings, runs[i].Warnings...)
	}
	// The merged run takes the first one's id, whatever the order of the arguments.
	slices.SortStableFunc(runs, func(a, b *results.Run) int { return cmp.Compare(id(a), id(b)) })
	differences, err := checkCompatible(runs)
	if err != nil {
		return nil, err
	}
	rows, err := join(runs)
	if err != nil {
		return nil, err
	}
	settings := runs[0].Settings
	settings.Shard = ""
	err = output.Create(out, func(dir string) error {
		for _, run := range runs {
			if err := copyEpisodes(run, dir); err != nil {
				return err
			}
		}
		return output.WriteRun(dir, settings, rows)
	})
	return slices.Concat(warnings, differences, missingShards(runs)), err
}

func id(run *results.Run) string {
	if len(run.Rows) > 0 {
		return run.Rows[0].Run
	}
	return run.Settings.Run
}

// checkCompatible rejects runs that are not parts of one experiment. The machines of a CI
// matrix may well differ in a package, which is a warning.
func checkCompatible(runs []*results.Run) (warnings []string, err error) {
	first := runs[max(0, slices.IndexFunc(runs, hasScore))]
	for _, run := range runs {
		var refused []string
		if a, b := first.Settings, run.Settings; a.V > 0 && b.V > 0 {
			refused = settingsDiffer(a, b)
		}
		for _, c := range compare.Changes(first, run) {
			text := fmt.Sprintf("%s (%s, %s)", c.Setting, c.Base, c.New)
			switch {
			case c.Base == "-" || c.New == "-" || !hasScore(run):
			case slices.Contains([]string{"provider", "tier", "agent", "classifier", "writer", "pace", "max-steps"}, c.Setting) && len(refused) == 0:
				refused = append(refused, text)
			default:
				warnings = append(warnings, fmt.Sprintf("%s and %s differ in %s", first.File, run.File, text))
			}
		}
		if len(refused) > 0 {
			return nil, fmt.Errorf("%s and %s are not shards of one run: they differ in %s; bench compare is for different runs",
				first.File, run.File, strings.Join(refused, ", "))
		}
	}
	return warnings, nil
}

func hasScore(run *results.Run) bool {
	return slices.ContainsFunc(run.Rows, func(row results.Row) bool { return row.Score != nil })
}

func settingsDiffer(a, b results.Settings) (differences []string) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a.Flags)), maps.Keys(b.Flags))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if a.Flags[name] != b.Flags[name] {
			differences = append(differences, fmt.Sprintf("--%s (%s, %s)", name, cmp.Or(a.Flags[name], "unset"), cmp.Or(b.Flags[name], "unset")))
		}
	}
	if a.Repeat != b.Repeat {
		differences = append(differences, fmt.Sprintf("--repeat (%d, %d)", a.Repeat, b.Repeat))
	}
	if !slices.Equal(slices.Sorted(slices.Values(a.Tasks)), slices.Sorted(slices.Values(b.Tasks))) {
		differences = append(differences, fmt.Sprintf("their tasks (%d, %d)", len(a.Tasks), len(b.Tasks)))
	}
	return differences
}

func join(runs []*results.Run) ([]results.Row, error) {
	type attempt struct {
		task string
		n    int
	}
	type source struct {
		run *results.Run
		id  string
	}
	var rows []results.Row
	from := map[attempt]source{}
	for _, run := range runs {
		for _, row := range run.Rows {
			key, here := attempt{row.Task, row.Attempt}, source{run, row.Run}
			if other, seen := from[key]; seen && other != here {
				return nil, fmt.Errorf("%s and %s both hold attempt %d of %s, which would count twice; give each shard once",
					other.run.File, run.File, row.Attempt, row.Task)
			}
			from[key] = here
			row.Run = id(runs[0])
			if run.Folder(row) == "" {
				row.Dir = ""
			}
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return nil, errors.New("the runs hold no rows to merge")
	}
	slices.SortStableFunc(rows, func(a, b results.Row) int {
		return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Attempt, b.Attempt))
	})
	return rows, nil
}

func copyEpisodes(run *results.Run, dir string) error {
	copied := map[string]bool{"": true}
	for _, row := range run.Rows {
		from := run.Folder(row)
		if _, err := os.Stat(from); copied[from] || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		copied[from] = true
		if err := os.CopyFS(filepath.Join(dir, filepath.FromSlash(row.Dir)), os.DirFS(from)); err != nil {
			return fmt.Errorf("copying %s: %w", from, err)
		}
	}
	return nil
}

func missingShards(runs []*results.Run) (warnings []string) {
	have, total := map[int]bool{}, 0
	for _, run := range runs {
		var part int
		if _, err := fmt.Sscanf(run.Settings.Shard, "%d/%d", &part, &total); err != nil {
			return nil
		}
		have[part] = true
	}
	// A shard beyond the number of tasks has nothing to run.
	for part := 1; part <= min(total, len(runs[0].Settings.Tasks)); part++ {
		if !have[part] {
			warnings = append(warnings, fmt.Sprintf("shard %d/%d is missing, and so are its tasks", part, total))
		}
	}
	return warnings
}
