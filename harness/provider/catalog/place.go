package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bench/harness/provider"
	"bench/harness/provider/remote"
)

// A Place is the computer that providers run on. The zero Place is this one.
type Place struct{ host *remote.Host }

// At connects to the place that c.Host names, for the provider wanted: one of the
// [Names], or "auto".
func At(ctx context.Context, wanted string, c provider.Config) (Place, error) {
	switch {
	case c.Host == "" && c.SSHKey+c.KnownHosts != "":
		return Place{}, errors.New("--ssh-key and --known-hosts are for --host; add that, or leave them out")
	case c.Host == "":
		return Place{}, nil
	case wanted != "auto" && find(wanted).overSSH == nil:
		return Place{}, fmt.Errorf("--provider %s runs on this computer only; leave out --host, or use one of %s", wanted, strings.Join(remoteNames(), ", "))
	}
	host, err := remote.Connect(ctx, c)
	return Place{host}, err
}

// Among returns those of names that can run in the place.
func (p Place) Among(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return p.host != nil && find(name).overSSH == nil
	})
}

// Kind returns a provider that can run in the place. Opening it warns of each setting
// that it ignores.
func (p Place) Kind(name string) provider.Kind {
	e := find(name)
	kind := e.kind
	if p.host != nil {
		kind = p.host.Kind(name)
	}
	open := kind.Open
	kind.Open = func(ctx context.Context, c provider.Config) (provider.Provider, error) {
		for _, flag := range e.ignored(c) {
			fmt.Fprintf(c.Progress, "warning: provider %s ignores --%s\n", name, flag)
		}
		return open(ctx, c)
	}
	return kind
}

// ignored lists the flags that c sets and the provider does not read.
func (e entry) ignored(c provider.Config) []string {
	set := optionalFlags(c)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(set)), func(flag string) bool {
		return !set[flag] || slices.Contains(e.flags, flag)
	})
}

// Close disconnects from a remote place.
func (p Place) Close() {
	if p.host != nil {
		p.host.Close()
	}
}
