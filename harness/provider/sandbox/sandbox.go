// Package sandbox runs a desktop in bubblewrap's namespaces, from the host's own
// programs. It needs Linux, and neither root nor an image.
//
// A sandbox has its own processes, network and files. Whatever it writes is kept in
// memory, and it is reached over one unnamed Unix socket, so it leaves nothing on
// the host however it ends.
//
// It is not a public package.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"

	"bench/harness/provider"
	"bench/harness/provider/booted"
	"bench/harness/provider/desktop"
	"bench/harness/provider/internal/host"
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
	return provider.Offer{
		Abilities: booted.Abilities(), System: machine.SystemLinux, Lacks: provider.Infallible(lacks), Desktop: true, Capacity: host.Capacity(c),
	}, nil
}

// Open returns the Booter of sandboxes.
func Open(ctx context.Context, c provider.Config) (provider.Booter, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the sandbox needs Linux; use --provider container")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program, which is the sandbox's guest: %w", err)
	}
	limits, tmpfs := c.Limits.OrDefault(), sizedTmpfs
	b := &booter{
		session: desktop.SupervisedArgs(limits.Memory, desktop.SessionArgs(c.Watch, c.Live)),
		facts:   sync.OnceValue(packageVersions),
		cores:   c.Cores,
	}
	help, _ := exec.CommandContext(ctx, "bwrap", "--help").Output() // Boot reports a failure
	if !bytes.Contains(help, []byte("--size")) {
		tmpfs = unsizedTmpfs
		b.warnings = []string{"the sandbox's files may take half of the host's memory: install bubblewrap 0.7 or later to limit them"}
	}
	b.options, err = layout(self, limits, tmpfs)
	if err != nil {
		return nil, err
	}
	return b, nil
}

type booter struct {
	options  []string // bubblewrap's
	session  []string // the guest's arguments
	facts    func() map[string]string
	warnings []string
	cores    int // 0 for all
}

func (b *booter) Close() error { return nil }
