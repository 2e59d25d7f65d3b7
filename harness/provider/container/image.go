package container

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/image"
	"github.com/gofrs/flock"

	"bench/harness/provider"
	"bench/harness/provider/desktop"
	"bench/harness/provider/internal/boot"
	"bench/harness/provider/internal/engine"
	"bench/harness/provider/internal/host"
)

// The variables that shape the image.
const (
	groupsVariable  = "BENCH_IMAGE_GROUPS"
	builderVariable = "BENCH_IMAGE_BUILDER"
)

const buildLimit = time.Hour

// desktopGroups are the groups of the package list that an image may have.
var desktopGroups = []string{"base", "office", "apps"}

// A builder makes the image of a recipe, and writes its output to log.
type builder func(ctx context.Context, e *engine.Engine, r recipe, log io.Writer) error

var builders = map[string]builder{"dockerfile": fromDockerfile, "mmdebstrap": fromPackages}

// A recipe says what goes into the image, and how.
type recipe struct {
	groups []string
	// builders are tried in turn.
	builders []string
}

func readRecipe() (recipe, error) {
	r := recipe{groups: strings.Fields(cmp.Or(os.Getenv(groupsVariable), "base office")), builders: []string{"dockerfile"}}
	if !slices.Contains(r.groups, "base") || slices.ContainsFunc(r.groups, func(g string) bool { return !slices.Contains(desktopGroups, g) }) {
		return r, fmt.Errorf("%s is %q, and takes base, optionally with office and apps", groupsVariable, strings.Join(r.groups, " "))
	}
	if chosen := os.Getenv(builderVariable); chosen != "" {
		if builders[chosen] == nil {
			return r, fmt.Errorf("%s is %q, and may be dockerfile or mmdebstrap", builderVariable, chosen)
		}
		r.builders = []string{chosen}
	} else if _, err := exec.LookPath("mmdebstrap"); err == nil {
		r.builders = append(r.builders, "mmdebstrap")
	}
	return r, nil
}

func (r recipe) packages() (names []string) {
	for _, p := range desktop.Packages(r.groups...) {
		names = append(names, p.Name)
	}
	return names
}

// finishScript is the script that ends either build.
func finishScript() []byte {
	script, _ := desktop.ImageFiles.ReadFile("image.sh") // it is embedded
	return script
}

// tag names the image by what is in it, so that a changed list gives a new one.
func (r recipe) tag() string {
	return fmt.Sprintf("bench-desktop:%.6x", sha256.Sum256(fmt.Append(finishScript(), r.packages())))
}

// ownImage returns the name of the desktop's image, which it builds if the engine
// lacks it. Of several processes, one builds and the others wait.
func ownImage(ctx context.Context, e *engine.Engine, c provider.Config) (string, error) {
	r, err := readRecipe()
	if err != nil {
		return "", err
	}
	if _, ok, err := e.Find(ctx, r.tag()); ok || err != nil {
		return r.tag(), err
	}
	fmt.Fprintf(c.Progress, "building the image %s from Debian's packages, which takes some minutes, once\n", r.tag())
	ctx, cancel := context.WithTimeout(ctx, buildLimit)
	defer cancel()
	lock := flock.New(host.CacheDir(c, "image.lock"))
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o755); err != nil {
		return "", err
	}
	if _, err := lock.TryLockContext(ctx, 500*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, ok, err := e.Find(ctx, r.tag()); ok || err != nil {
		return r.tag(), err
	}
	var failures error
	for _, builderName := range r.builders {
		var log boot.Log
		err := builders[builderName](ctx, e, r, &log)
		if err == nil || ctx.Err() != nil {
			return r.tag(), ctx.Err()
		}
		failures = errors.Join(failures, fmt.Errorf("by %s: %w; its log ends:\n%s", builderName, err, &log))
	}
	return "", fmt.Errorf("the image %s cannot be built (where no image can be pulled, install mmdebstrap; or name one with --image)\n%w", r.tag(), failures)
}

func fromDockerfile(ctx context.Context, e *engine.Engine, r recipe, log io.Writer) error {
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	if err := errors.Join(archive.AddFS(desktop.ImageFiles), archive.Close()); err != nil {
		return err
	}
	groups := strings.Join(r.groups, " ")
	reply, err := e.ImageBuild(ctx, &files, build.ImageBuildOptions{
		Tags: []string{r.tag()}, BuildArgs: map[string]*string{"PACKAGE_GROUPS": &groups}, Remove: true, ForceRemove: true,
	})
	if err != nil {
		return err
	}
	return engine.Follow(reply.Body, log)
}

// fromPackages pulls no image.
func fromPackages(ctx context.Context, e *engine.Engine, r recipe, log io.Writer) error {
	// The archive is whole before the engine sees any of it, so that a failed build
	// cannot leave half an image under the name.
	archive, err := os.CreateTemp("", "bench-image")
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := os.Remove(archive.Name()); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "mmdebstrap", "--variant=apt", "--format=tar", "--architectures="+e.Arch,
		"--include="+strings.Join(r.packages(), ","), "--dpkgopt=force-unsafe-io",
		"--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-exclude=/usr/share/locale/*",
		`--customize-hook=chroot "$1" sh -c "$FINISH"`, "bookworm", "-")
	cmd.Dir, cmd.Env = "/", append(os.Environ(), "FINISH="+string(finishScript()))
	cmd.Stdout, cmd.Stderr = archive, log
	// When it and its children get SIGINT, it unmounts and removes its folder.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Minute
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	if err := cmd.Run(); err != nil {
		return err
	}
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	stream, err := e.ImageImport(ctx, image.ImportSource{Source: archive, SourceName: "-"}, r.tag(), image.ImportOptions{})
	if err != nil {
		return err
	}
	return engine.Follow(stream, log)
}
