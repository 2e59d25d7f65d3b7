// Package sandbox runs a desktop in bubblewrap's namespaces, from the host's own
// programs. It needs Linux, and neither root nor an image.
//
// A sandbox has its own processes, network and files. Whatever it writes is kept in
// memory, and it is reached over one unnamed Unix socket, so it leaves nothing on
// the host however it ends.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"bench/harness/provider"
	"bench/harness/provider/booted"
	"bench/harness/provider/desktop"
	"bench/osworld/machine"
)

// Kind is --provider sandbox.
var Kind = provider.Kind{Offer: offer, Open: booted.Opener(Open), Doctor: doctor}

func offer(ctx context.Context, c provider.Config) (provider.Offer, error) {
	ctx, cancel := context.WithTimeout(ctx, namespaceTimeout)
	defer cancel()
	findings := essentials(ctx)
	if ctx.Err() != nil {
		return provider.Offer{}, &provider.CheckError{Err: fmt.Errorf("checking that bubblewrap starts: %w; try again", ctx.Err())}
	}
	for _, f := range findings {
		if !f.OK {
			return provider.Offer{}, fmt.Errorf("the sandbox cannot run here: %s: %s; %s", f.Name, f.Detail, f.Fix)
		}
	}
	if c.Watch && findProgram("x11vnc") == "" {
		return provider.Offer{}, errors.New(lacks("x11vnc"))
	}
	return provider.Offer{Abilities: booted.Abilities(), System: machine.SystemLinux, Lacks: provider.Infallible(lacks), Desktop: true}, nil
}

// Open returns the Booter of sandboxes.
func Open(_ context.Context, c provider.Config) (provider.Booter, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the sandbox needs Linux; use --provider container")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program, which is the sandbox's guest: %w", err)
	}
	options, err := layout(self)
	if err != nil {
		return nil, err
	}
	return &booter{options: options, session: desktop.SessionArgs(c.Watch, c.Live), facts: sync.OnceValue(packageVersions)}, nil
}

type booter struct {
	options []string // bubblewrap's
	session []string // the guest's arguments
	facts   func() map[string]string
}

func (b *booter) Close() error { return nil }
