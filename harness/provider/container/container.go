// Package container runs the sandbox's desktop in a Docker container, for a host that
// cannot run the sandbox itself.
//
// A container has no network at all. It is reached through its standard input and
// output, which works on any engine, and it removes itself when they close.
//
// It is not a public package.
package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bench/harness/provider"
	"bench/harness/provider/booted"
	"bench/harness/provider/desktop"
	"bench/harness/provider/internal/engine"
	"bench/harness/provider/internal/host"
	"bench/osworld/machine"
)

const name = "container"

// Kind is --provider container.
var Kind = provider.Kind{Offer: offer, Open: booted.Opener(Open), Doctor: doctor, Clean: engine.Cleaner(name)}

// debianPrograms come with the system that the image is built on, and are those that
// tasks use.
var debianPrograms = strings.Fields(`awk base64 basename bash cat chgrp chmod chown cmp cp cut date dd df diff dirname
	du env expr find getent grep gunzip gzip head hostname id kill ln ls md5sum mkdir mktemp mv nohup paste perl pgrep ps
	readlink realpath rm rmdir sed seq setsid sh sha256sum sleep sort stat stty sync tail tar tee timeout touch tr uname
	uniq wc which whoami xargs xdg-mime xdg-settings`)

func offer(ctx context.Context, c provider.Config) (provider.Offer, error) {
	r, err := readRecipe()
	if err != nil {
		return provider.Offer{}, err
	}
	e, err := engine.Connect(ctx)
	if err != nil {
		return provider.Offer{}, err
	}
	defer e.Close()
	offer := provider.Offer{Abilities: booted.Abilities(), System: machine.SystemLinux, Desktop: true, Capacity: host.Capacity(c)}
	if info, err := e.Info(ctx); err == nil { // on a Mac the engine has a part of the computer
		offer.Capacity.Cores, offer.Capacity.Memory = min(offer.Capacity.Cores, info.NCPU), min(offer.Capacity.Memory, info.MemTotal)
	}
	if c.Image == "" {
		offer.Lacks = provider.Infallible(r.lacks)
		_, err = host.GuestBinary(c, e.Arch)
	}
	return offer, err
}

// lacks implements provider.Offer.Lacks.
func (r recipe) lacks(program string) string {
	program = desktop.Behind(program)
	if desktop.Supplies(program) || slices.Contains(debianPrograms, program) {
		return desktop.Forbids(program)
	}
	for _, p := range desktop.Packages(desktopGroups...) {
		if !slices.Contains(p.Signs, program) {
			continue
		}
		if slices.Contains(r.groups, p.Group) {
			return ""
		}
		return fmt.Sprintf("%s is not in the image; set %s='%s %s'", program, groupsVariable, strings.Join(r.groups, " "), p.Group)
	}
	return cmp.Or(desktop.Forbids(program),
		program+" is not in the image; name one that has it with --image, or use OSWorld's with --provider docker or qemu")
}

func doctor(ctx context.Context, c provider.Config) []provider.Finding {
	findings := []provider.Finding{engine.Finding(ctx)}
	if !findings[0].OK {
		return findings
	}
	if _, err := offer(ctx, c); err != nil {
		return append(findings, provider.Finding{Name: "desktop", Detail: err.Error()})
	}
	return findings
}

// Open builds or pulls the image if the engine lacks it, and returns its Booter, which
// is an io.Closer.
func Open(ctx context.Context, c provider.Config) (provider.Booter, error) {
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	limits := c.Limits.OrDefault()
	b := &booter{engine: e, custom: c.Image != "", limits: limits, cores: c.Cores, session: desktop.SupervisedArgs(limits.Memory, desktop.SessionArgs(c.Watch, c.Live))}
	if err := b.prepare(ctx, c); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return b, nil
}

type booter struct {
	engine  *engine.Engine
	image   string
	custom  bool // set if the image is the user's own
	limits  provider.Limits
	cores   int    // 0 for all
	guest   string // the binary's path
	facts   map[string]string
	session []string // the guest's arguments
}

func (b *booter) prepare(ctx context.Context, c provider.Config) (err error) {
	wanted := c.Image
	if wanted == "" {
		if wanted, err = ownImage(ctx, b.engine, c); err != nil {
			return err
		}
	}
	image, err := b.engine.Pull(ctx, wanted, c.Progress)
	if err != nil {
		return err
	}
	b.image, b.facts = image.ID, map[string]string{"image": wanted, "image_id": image.ID}
	b.guest, err = host.GuestBinary(c, image.Architecture)
	return err
}

// Close closes the connection to the engine.
func (b *booter) Close() error { return b.engine.Close() }
