// Package docker runs OSWorld's disk in OSWorld's container, which boots it under
// QEMU. Each episode has a container, and so a boot, of its own.
//
// It is not a public package.
package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"bench/harness/provider"
	"bench/harness/provider/booted"
	"bench/harness/provider/internal/engine"
	"bench/harness/provider/internal/vm"
)

const (
	name          = "docker"
	officialImage = "happysixd/osworld-docker"
)

// Kind is --provider docker.
var Kind = provider.Kind{Offer: offer, Open: booted.Opener(Open), Doctor: doctor, Clean: engine.Cleaner(name)}

func offer(ctx context.Context, c provider.Config) (provider.Offer, error) {
	if _, err := vm.ChooseAccel(c); err != nil {
		return provider.Offer{}, err
	}
	e, err := connect(ctx)
	if err != nil {
		return provider.Offer{}, err
	}
	defer e.Close()
	return vm.Offer(c)
}

func doctor(ctx context.Context, c provider.Config) []provider.Finding {
	accel, err := vm.ChooseAccel(c)
	return []provider.Finding{vm.Finding("accelerator", string(accel), err), engine.Finding(ctx), vm.DiskFinding(c)}
}

// connect requires an engine on this computer, since it mounts the disk from here and
// publishes the ports on its own loopback.
func connect(ctx context.Context) (*engine.Engine, error) {
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, local := range []string{"unix://", "tcp://localhost:", "tcp://127.0.0.1:", "tcp://[::1]:"} {
		if strings.HasPrefix(e.Address, local) {
			return e, nil
		}
	}
	e.Close()
	return nil, fmt.Errorf("the Docker engine at %s is on another computer, and has neither the disk nor this loopback; "+
		"run the provider there, with --host ssh://user@host", e.Address)
}

// Open gets the image and the disk, and returns their Booter.
func Open(ctx context.Context, c provider.Config) (provider.Booter, error) {
	accel, err := vm.ChooseAccel(c)
	if err != nil {
		return nil, err
	}
	e, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	// The image comes first, as the smaller download and the likelier to fail.
	wanted := cmp.Or(c.Image, officialImage)
	image, err := e.Pull(ctx, wanted, c.Progress)
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	disk, err := vm.FindDisk(ctx, c)
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	disk.Facts["image"], disk.Facts["image_id"], disk.Facts["accel"] = wanted, image.ID, string(accel)
	return &booter{engine: e, image: image.ID, disk: disk, accel: accel, config: c}, nil
}

type booter struct {
	engine *engine.Engine
	image  string
	disk   vm.Disk
	accel  vm.Accel
	config provider.Config
}

// Close disconnects from the engine.
func (b *booter) Close() error { return b.engine.Close() }
