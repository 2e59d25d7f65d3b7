package container

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider"
	"bench/harness/provider/desktop"
	"bench/harness/provider/internal/engine"
	"bench/harness/provider/internal/host"
	"bench/harness/provider/internal/providertest"
)

// ownedBy counts an owner's containers, running or not.
func ownedBy(t *testing.T, e *engine.Engine, owner string) int {
	list, err := e.ContainerList(t.Context(), container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", engine.OwnerLabel+"="+owner))})
	assert.NoError(t, err)
	return len(list)
}

func TestContract(t *testing.T) {
	e := providertest.Docker(t)
	providertest.Run(t, providertest.Open(t, Kind, provider.Config{}))
	assert.Zero(t, ownedBy(t, e, host.Owner()))
}

func TestALiveContainerReachesAnAllowedLoopbackAddress(t *testing.T) {
	providertest.Docker(t)
	providertest.BrowseLoopback(t, providertest.Start(t, providertest.Open(t, Kind, providertest.LiveConfig)))
}

func TestAContainerFromAMac(t *testing.T) {
	providertest.Docker(t)
	providertest.Open(t, Kind, provider.Config{}) // builds the image under the real cache's lock
	c := provider.Config{CacheDir: providertest.PretendMac(t, "cross-built"), Watch: true}
	m := providertest.Start(t, providertest.Open(t, Kind, c))

	assert.Equal(t, "cross-built", providertest.Sh(t, m, "tail -c 11 /opt/bench/guest"))
	assert.Empty(t, providertest.Sh(t, m, "tail -n +2 /proc/net/route"), "it has no way out")
	providertest.WantVNC(t, m)
	r, err := readRecipe()
	require.NoError(t, err)
	assert.Equal(t, r.tag(), m.Describe().Facts["image"])
	assert.Empty(t, providertest.Sh(t, m, "for p in "+strings.Join(debianPrograms, " ")+"; do command -v $p >/dev/null || echo $p; done"))
}

func TestAKilledBenchLeavesNoContainer(t *testing.T) {
	e := providertest.Docker(t)
	owner, kill := providertest.InSubprocess(t, func() string {
		providertest.Start(t, providertest.Open(t, Kind, provider.Config{}))
		return host.Owner()
	})
	require.Equal(t, 1, ownedBy(t, e, owner))
	kill()
	assert.Eventually(t, func() bool { return ownedBy(t, e, owner) == 0 }, 2*time.Minute, 100*time.Millisecond)
}

func TestCanceledStartLeavesNothing(t *testing.T) {
	e := providertest.Docker(t)
	p := providertest.Open(t, Kind, provider.Config{})
	for _, after := range []time.Duration{time.Millisecond, 100 * time.Millisecond, 400 * time.Millisecond} {
		ctx, cancel := context.WithTimeout(t.Context(), after)
		if m, err := p.Start(ctx, nil); err == nil {
			require.NoError(t, m.Close())
		}
		cancel()
		assert.Zero(t, ownedBy(t, e, host.Owner()), after)
	}
}

func TestAGuestThatExitsShowsItsLog(t *testing.T) {
	e := providertest.Docker(t)
	// Given the guest's arguments, it complains and exits.
	p := providertest.Open(t, Kind, provider.Config{GuestBinary: "/bin/cat"})
	_, err := p.Start(t.Context(), nil)
	require.ErrorContains(t, err, "its log ends:\n    /opt/bench/guest: ")
	assert.NotErrorIs(t, err, context.DeadlineExceeded)
	assert.Zero(t, ownedBy(t, e, host.Owner()))
}

func TestAnImageThatCannotBePulled(t *testing.T) {
	providertest.Docker(t)
	registry := httptest.NewServer(http.NotFoundHandler())
	defer registry.Close()
	image := registry.Listener.Addr().String() + "/absent"
	_, err := Kind.Open(t.Context(), provider.Config{Image: image, Progress: io.Discard})
	assert.ErrorContains(t, err, "the image "+image+" cannot be pulled")
}

func TestAFailedBuildLeavesNoImage(t *testing.T) {
	e := providertest.Docker(t)
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "mmdebstrap"), []byte("#!/bin/sh\necho half; echo 'E: no mirror' >&2; exit 1\n"), 0o755))
	t.Setenv("PATH", bin)
	t.Setenv(groupsVariable, "base apps")
	r, err := readRecipe()
	require.NoError(t, err)
	if _, built, _ := e.Find(t.Context(), r.tag()); built {
		t.Skip("the engine has this image already")
	}
	_, err = Kind.Open(t.Context(), provider.Config{CacheDir: t.TempDir(), Progress: io.Discard})
	assert.ErrorContains(t, err, r.tag()+" cannot be built")
	assert.ErrorContains(t, err, "E: no mirror")
	_, built, err := e.Find(t.Context(), r.tag())
	require.NoError(t, err)
	assert.False(t, built)
}

func TestRecipe(t *testing.T) {
	base, office := recipe{groups: []string{"base"}}, recipe{groups: []string{"base", "office"}}
	assert.NotEqual(t, base.tag(), office.tag())
	assert.Empty(t, base.lacks("google-chrome")+base.lacks("socat")+base.lacks("tar")+office.lacks("soffice"))
	assert.Contains(t, base.lacks("soffice"), "BENCH_IMAGE_GROUPS='base office'")
	assert.Contains(t, base.lacks("emacs"), "--image")

	t.Setenv(groupsVariable, "base ofice")
	_, err := readRecipe()
	assert.ErrorContains(t, err, `"base ofice"`)
}

func TestMonitor(t *testing.T) {
	providertest.Docker(t)
	providertest.Monitor(t, Kind)
}

func TestAUsersImageKeepsItsHomeFolder(t *testing.T) {
	e := providertest.Docker(t)
	base, err := ownImage(t.Context(), e, provider.Config{Progress: t.Output()})
	require.NoError(t, err)
	// Each container of this image starts with a file in its home folder.
	built, err := e.Create(t.Context(), name, &container.Config{Image: base, User: desktop.UID, Cmd: []string{"touch", desktop.Home + "/mine"}}, &container.HostConfig{NetworkMode: "none"})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Remove(built)) })
	exited, failed := e.ContainerWait(t.Context(), built, container.WaitConditionNextExit)
	require.NoError(t, e.ContainerStart(t.Context(), built, container.StartOptions{}))
	select {
	case <-exited:
	case err := <-failed:
		require.NoError(t, err)
	}
	own, err := e.ContainerCommit(t.Context(), built, container.CommitOptions{})
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := e.ImageRemove(context.Background(), own.ID, image.RemoveOptions{})
		assert.NoError(t, err)
	})

	m := providertest.Start(t, providertest.Open(t, Kind, provider.Config{Image: own.ID}))
	assert.Equal(t, "user", providertest.Sh(t, m, "stat -c %U ~/mine"))
}
