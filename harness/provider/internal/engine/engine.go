// Package engine wraps the Docker engine for the container and docker providers. Every
// container that it creates is labeled with its owner.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"

	"bench/harness/provider"
	"bench/harness/provider/internal/host"
)

// The labels of a container.
const (
	OwnerLabel    = "bench.owner"
	ProviderLabel = "bench.provider"
)

const (
	// callTimeout bounds a call that downloads nothing.
	callTimeout = 2 * time.Minute
	pullTimeout = 2 * time.Hour
)

// An Engine is a connection to a Docker engine that answers.
type Engine struct {
	*client.Client
	Address, Version, Arch string
}

// Finding is bench doctor's line on the engine.
func Finding(ctx context.Context) provider.Finding {
	e, err := Connect(ctx)
	if err != nil {
		return provider.Finding{Name: "Docker", Detail: err.Error()}
	}
	defer e.Close()
	return provider.Finding{Name: "Docker", OK: true, Detail: e.Version + " at " + e.Address}
}

// Find returns an image that the engine has, and whether it has it.
func (e *Engine) Find(ctx context.Context, name string) (image.InspectResponse, bool, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	found, err := e.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return found, false, nil
	} else if err != nil {
		return found, false, fmt.Errorf("the image %s: %w", name, err)
	}
	return found, true, nil
}

// Pull returns an image, which it downloads if the engine lacks it.
func (e *Engine) Pull(ctx context.Context, name string, progress io.Writer) (image.InspectResponse, error) {
	found, ok, err := e.Find(ctx, name)
	if ok || err != nil {
		return found, err
	}
	fmt.Fprintln(progress, "pulling the image", name)
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	stream, err := e.ImagePull(ctx, name, image.PullOptions{})
	if err == nil {
		err = Follow(stream, io.Discard)
	}
	if err != nil {
		return found, fmt.Errorf("the image %s cannot be pulled: %w; get it with docker pull or docker load, or name another with --image", name, err)
	}
	found, ok, err = e.Find(ctx, name)
	if err == nil && !ok {
		err = fmt.Errorf("the image %s was pulled, and then removed", name)
	}
	return found, err
}

// Follow reads the engine's progress messages for a pull, a build or an import to its end,
// copies a build's output to log, and returns the error that they report.
func Follow(stream io.ReadCloser, log io.Writer) error {
	defer stream.Close()
	for messages := json.NewDecoder(stream); ; {
		var m struct {
			Stream      string
			ErrorDetail struct{ Message string }
		}
		if err := messages.Decode(&m); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if m.ErrorDetail.Message != "" {
			return errors.New(m.ErrorDetail.Message)
		}
		fmt.Fprint(log, m.Stream)
	}
}

// Create makes a container for the named provider, and returns its name. It does not
// stop for ctx half way, which would leave an untracked container.
func (e *Engine) Create(ctx context.Context, kind string, c *container.Config, h *container.HostConfig) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	name := "bench-" + kind + "-" + strings.ToLower(rand.Text()[:10])
	c.Labels = map[string]string{OwnerLabel: host.Owner(), ProviderLabel: kind}
	if _, err := e.ContainerCreate(ctx, c, h, nil, nil, name); err != nil {
		return "", fmt.Errorf("creating a container: %w", err)
	}
	return name, nil
}

// Remove kills a container, and returns once it and its volumes are gone.
func (e *Engine) Remove(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	for {
		err := e.ContainerRemove(ctx, name, container.RemoveOptions{Force: true, RemoveVolumes: true})
		if err == nil || errdefs.IsNotFound(err) {
			return nil
		}
		if !errdefs.IsConflict(err) { // which means that it is removing itself
			return fmt.Errorf("removing the container %s: %w; run bench clean", name, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// Cleaner returns the [provider.Kind] Clean of the named provider: it removes that
// provider's containers whose owner is dead. With no engine, there are none.
func Cleaner(kind string) func(context.Context, provider.Config) ([]string, error) {
	return func(ctx context.Context, _ provider.Config) (removed []string, err error) {
		e, unreachable := Connect(ctx)
		if errors.As(unreachable, new(*provider.CheckError)) {
			return nil, unreachable
		} else if unreachable != nil {
			return nil, ctx.Err()
		}
		defer e.Close()
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		list, err := e.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", ProviderLabel+"="+kind))})
		for _, c := range list {
			if !host.Dead(c.Labels[OwnerLabel]) {
				continue
			}
			if failed := e.Remove(c.ID); failed != nil {
				err = errors.Join(err, failed)
			} else {
				removed = append(removed, "container "+cmp.Or(strings.TrimPrefix(strings.Join(c.Names, ","), "/"), c.ID))
			}
		}
		return removed, err
	}
}
