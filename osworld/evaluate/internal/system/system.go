// Package system has the getters and metrics on the operating system: its commands'
// output, its windows and its accessibility tree.
package system

import (
	"fmt"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"check_accessibility_tree":  judge.Refusing(judge.Only(judge.Plain(checkTree), "osname"), unknownQueries),
	"check_gnome_favorite_apps": judge.Positional(favorites),
	"check_moved_jpgs":          judge.Positional(folderHolds),
	"is_in_vm_clickboard":       judge.Positional(clipboardHolds),
	"is_utc_0":                  judge.Positional(isUTC),
}

// sameMembers wants the rule's names in any order, and as many of them.
func sameMembers(expected any, got []any) (metric.Verdict, error) {
	rules := judge.RulesOf(expected)
	want := rules.List("expected")
	return judge.Want(len(want) == len(got) && py.SameSet(want, got), want, got), rules.Err
}

func favorites(in metric.Input) (metric.Verdict, error) {
	value, err := py.ParseLiteral(py.Str(in.Result))
	var apps []any
	if err == nil {
		apps, err = py.Iter(value)
	}
	if err != nil {
		return judge.Crash(fmt.Errorf("the favourites: %w", err)), nil
	}
	return sameMembers(in.Expected, apps)
}

func folderHolds(in metric.Input) (metric.Verdict, error) {
	children, err := py.Item(in.Result, "children")
	var names []string
	if err == nil {
		names, err = judge.Column(children, "name")
	}
	if err != nil {
		return judge.Crash(fmt.Errorf("want a folder's listing: %w", err)), nil
	}
	return sameMembers(in.Expected, py.List(names))
}

// clipboardHolds has its arguments the other way round: the result is the rule.
func clipboardHolds(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Result)
	parts, ok := rules.Value("expected").([]any)
	if !ok {
		parts = []any{rules.Value("expected")}
	}
	all := true
	for _, part := range parts {
		found, err := py.In(part, in.Expected)
		if err != nil {
			return judge.Crash(err), rules.Err
		}
		all = all && found
	}
	return judge.If(all, "want %s on the clipboard, got %s", py.Brief(parts), py.Brief(in.Expected)), rules.Err
}

func isUTC(in metric.Input) (metric.Verdict, error) {
	const zoneLine, ending = 3, "+0000)"
	lines := strings.Split(py.Str(in.Result), "\n")
	if len(lines) <= zoneLine {
		return judge.Crash(fmt.Errorf("want the output of timedatectl, got %s", py.Brief(in.Result))), nil
	}
	zone := lines[zoneLine]
	return judge.If(strings.HasSuffix(zone, ending), "want a time zone ending in %s, got %s", py.Brief(ending), py.Brief(strings.TrimLeft(zone, " "))), nil
}
