package runfolder

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"bench/harness/internal/cost"
	"bench/harness/setting"
	"bench/results"
	"bench/tasks"
)

// changesSince lists what keeps a run from being resumed with these settings and tasks.
func changesSince(old *results.Run, now results.Settings, list []*tasks.Task) []string {
	var changes []string
	differ := func(what, was, is string) {
		if was != is {
			changes = append(changes, fmt.Sprintf("%s was %s, and is now %s", what, cmp.Or(was, "unset"), cmp.Or(is, "unset")))
		}
	}
	// A run that is older than a setting had its default.
	defaults := map[string]string{}
	for _, s := range setting.All() {
		if s.Store == setting.InFlags {
			defaults[s.Flag] = s.DefaultText()
		}
	}
	flags := maps.Clone(now.Flags)
	maps.Copy(flags, old.Settings.Flags)
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		differ("--"+name, cmp.Or(old.Settings.Flags[name], defaults[name]), now.Flags[name])
	}
	differ("--repeat", fmt.Sprint(old.Settings.Repeat), fmt.Sprint(now.Repeat))
	differ("--shard", old.Settings.Shard, now.Shard)
	differ("--label", old.Settings.Label, now.Label)
	if !slices.Equal(slices.Sorted(slices.Values(old.Settings.Tasks)), slices.Sorted(slices.Values(now.Tasks))) {
		changes = append(changes, fmt.Sprintf("the tasks differ (%d then, %d now)", len(old.Settings.Tasks), len(now.Tasks)))
	}
	hashes, models := map[string]string{}, map[string]results.ModelUse{}
	for _, row := range old.Rows {
		hashes[row.Task] = row.Provenance.TaskHash
		maps.Copy(models, row.Models)
	}
	// A run stores one price a model, which must be the one behind all of its rows.
	for _, model := range slices.Sorted(maps.Keys(models)) {
		if was := cost.Prices(old.Settings.Prices).Text(model); was != "" {
			differ("--price of "+model, was, cost.Prices(now.Prices).Text(model))
		}
	}
	for _, t := range list {
		if was := hashes[t.Name]; was != "" && was != t.Hash {
			changes = append(changes, "the task "+t.Name+" has changed")
		}
	}
	return changes
}
