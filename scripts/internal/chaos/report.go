//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"bench/results"
	"bench/results/table"
)

// summary is the run's line of progress.
func (o *outcome) summary() string {
	var parts []string
	for _, e := range o.Episodes {
		if e.Delivered != "" {
			parts = append(parts, fmt.Sprintf("%s -> %s", e.Fault, cmp.Or(e.Status, "no row")))
		}
	}
	line := fmt.Sprintf("run %d on %s: %s", o.Number, o.Provider, cmp.Or(strings.Join(parts, "; "), "no fault was delivered"))
	if len(o.Violations) > 0 {
		line += " VIOLATION"
	}
	return line
}

type totals struct{ episodes, delivered, violations int }

// report writes the table of delivered faults, and then each violation.
func report(w io.Writer, outcomes []outcome) (totals, error) {
	var total totals
	statuses := map[[2]string][]results.Status{}
	for _, o := range outcomes {
		total.episodes += len(o.Episodes)
		total.delivered += o.delivered()
		total.violations += len(o.Violations)
		for _, e := range o.Episodes {
			if e.Delivered != "" {
				for _, key := range [][2]string{{o.Provider, e.Fault}, {o.Provider, "(all)"}} {
					statuses[key] = append(statuses[key], e.Status)
				}
			}
		}
	}
	t := table.Table{Title: "Rows before the resume", Header: []string{"provider", "fault", "delivered", "pass", "error", "no row", "other"}}
	for _, key := range slices.SortedFunc(maps.Keys(statuses), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		cells := []string{key[0], key[1], fmt.Sprint(len(statuses[key]))}
		other := len(statuses[key])
		for _, status := range []results.Status{results.Pass, results.Error, ""} {
			n := len(filter(statuses[key], func(s results.Status) bool { return s == status }))
			cells = append(cells, fmt.Sprint(n))
			other -= n
		}
		t.Add(append(cells, fmt.Sprint(other))...)
	}
	err := t.Write(w, table.Terminal)
	for _, o := range outcomes {
		if len(o.Violations) > 0 {
			fmt.Fprintf(w, "Run %d, on %s, is kept in %s:\n", o.Number, o.Provider, o.Evidence)
		}
		for _, v := range o.Violations {
			fmt.Fprintln(w, "  "+table.Text(v.String()))
		}
	}
	return total, err
}
