package harness

import (
	"cmp"
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"bench/harness/internal/variant"
	"bench/harness/setting"
	"bench/results"
)

func runName(started time.Time, label string) string {
	return started.UTC().Format("20060102T150405Z") + "-" + label
}

// settings are what a variant's run folder records, and what a resumed run must match.
func (p *plan) settings(v *variant.Variant, started time.Time) results.Settings {
	s := results.Settings{V: results.Version, Label: p.Label, Repeat: p.Repeat, Shard: p.Shard, Prices: p.prices}
	if len(p.variants) > 1 || v.Named {
		s.Label = strings.TrimPrefix(p.Label+"-"+v.Name, "-")
	}
	s.Run = runName(started, cmp.Or(s.Label, v.Name))
	for _, t := range p.Tasks {
		s.Tasks = append(s.Tasks, t.Name)
	}
	// A run folder holds no path of this host.
	o := p.Options
	if o.Policy != "" {
		o.Policy = p.policy.String()
	}
	if o.Disk != "" {
		o.Disk = filepath.Base(o.Disk)
	}
	if o.Site != "" {
		o.Site = "given" // an application may come back on another port
	}
	s.Flags = maps.Clone(v.Flags)
	for _, each := range setting.All() {
		if each.Store == setting.InFlags {
			s.Flags[each.Flag] = each.Text(&o)
		}
	}
	for name, value := range s.Flags {
		s.Flags[name] = p.secrets.Flag(value)
	}
	maps.DeleteFunc(s.Flags, func(_, value string) bool { return value == "" })
	return s
}

// provenance describes bench and the repository that it is run from.
func provenance(ctx context.Context) results.Provenance {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	p := results.Provenance{Bench: Version()}
	commit, err := exec.CommandContext(ctx, "git", "rev-parse", "HEAD").Output()
	if err != nil {
		return p
	}
	changes, err := exec.CommandContext(ctx, "git", "--no-optional-locks", "status", "--porcelain", "--untracked-files=no").Output()
	p.GitCommit, p.GitDirty = strings.TrimSpace(string(commit)), err != nil || len(changes) > 0
	return p
}
