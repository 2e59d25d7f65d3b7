package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bench/results"
	"bench/results/secret"
)

// A Change is a setting that differs between two runs. A side that does not
// record it has "-", and one with several values has them all.
type Change struct {
	Setting string `json:"setting"`
	Base    string `json:"base"`
	New     string `json:"new"`
}

// facts holds the values that each setting took in a run.
type facts map[string][]string

func (f facts) add(name, value string) {
	if value != "" && !slices.Contains(f[name], value) {
		f[name] = append(f[name], value)
	}
}

func (f facts) text(name string) string {
	return cmp.Or(strings.Join(slices.Sorted(slices.Values(f[name])), ", "), "-")
}

func number[T int | float64](x T) string {
	if x == 0 {
		return ""
	}
	return strconv.FormatFloat(float64(x), 'f', -1, 64)
}

// addRow names each setting as its flag is named, so that a difference which both
// the rows and the stored flags show is listed once.
func (f facts) addRow(row results.Row) {
	p := row.Provenance
	if p.GitDirty {
		p.GitCommit += " (dirty)"
	}
	for _, fact := range [][2]string{
		{"tier", row.Tier}, {"provider", row.Provider}, {"agent", row.Agent}, {"classifier", row.Classifier},
		{"writer", row.Writer}, {"pace", row.Pace}, {"max-steps", number(row.Limits.MaxSteps)},
		{"timeout", number(row.Limits.TimeoutSeconds)}, {"max-cost", number(row.Limits.MaxCostUSD)},
		{"policy", row.Limits.Policy}, {"ocr", row.Limits.OCR}, {"screen", p.Screen},
		{"OSWorld commit", p.OSWorldCommit}, {"bench version", p.Bench}, {"git commit", p.GitCommit},
	} {
		f.add(fact[0], fact[1])
	}
	for name, value := range p.Machine {
		f.add("machine "+name, value)
	}
}

// answered reports whether the row's classifier was called. Until it is, a row has
// the flag's text for it, and not a version.
func answered(row results.Row) bool {
	_, called := row.Models[row.Classifier]
	return called
}

// describe returns a run's settings from its rows, from its stored settings, and its tasks' versions.
func describe(run *results.Run) (rows, stored, versions facts) {
	rows, stored, versions = facts{}, facts{}, facts{}
	final := results.Final(run.Rows)
	scored := slices.ContainsFunc(final, func(row results.Row) bool { return row.Score != nil })
	anyAnswered := slices.ContainsFunc(final, func(row results.Row) bool { return row.Score != nil && answered(row) })
	for _, row := range final {
		versions.add(row.Task, row.Provenance.TaskHash)
		if anyAnswered && !answered(row) {
			row.Classifier = ""
		}
		// An episode that never started knows neither its machine nor its model.
		if row.Score != nil || !scored {
			rows.addRow(row)
		}
	}
	for name, value := range run.Settings.Flags {
		stored.add(name, value)
	}
	stored.add("repeat", number(run.Settings.Repeat))
	for model, price := range run.Settings.Prices {
		stored.add("price of "+model, fmt.Sprintf("$%v in, $%v cache read, $%v cache write, $%v out", price.Input, price.CacheRead, price.CacheWrite, price.Output))
	}
	return rows, stored, versions
}

// Changes lists every setting that differs between two runs: what their rows say,
// their stored settings if both have them, and the versions of the tasks in both.
func Changes(base, next *results.Run) []Change {
	baseRows, baseStored, baseVersions := describe(base)
	nextRows, nextStored, nextVersions := describe(next)
	changes := differences(baseRows, nextRows)
	if base.Settings.V > 0 && next.Settings.V > 0 {
		for _, change := range differences(baseStored, nextStored) {
			if !slices.ContainsFunc(changes, func(c Change) bool { return c.Setting == change.Setting }) {
				changes = append(changes, change)
			}
		}
	}
	for _, change := range differences(baseVersions, nextVersions) {
		if change.Base != "-" && change.New != "-" {
			changes = append(changes, Change{"task version of " + change.Setting, change.Base, change.New})
		}
	}
	return changes
}

func differences(base, next facts) []Change {
	names := slices.AppendSeq(slices.Collect(maps.Keys(base)), maps.Keys(next))
	slices.Sort(names)
	changes := []Change{}
	for _, name := range slices.Compact(names) {
		if a, b := base.text(name), next.text(name); a != b {
			// A record holds the scrubbed form of what its run folder holds.
			clean := secret.Scrubber()
			if clean(a) != b && a != clean(b) {
				changes = append(changes, Change{name, a, b})
			}
		}
	}
	return changes
}
