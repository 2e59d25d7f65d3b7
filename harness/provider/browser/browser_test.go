package browser_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/agent/devtools"
	"bench/harness/provider"
	"bench/harness/provider/browser"
	"bench/harness/provider/browser/browsertest"
	"bench/osworld/machine"
	"bench/osworld/setup"
	"bench/tasks"
)

// ownTemp gives the test's browsers a folder of their own, with a name short enough
// for them to use.
func ownTemp(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "b") //nolint:usetesting // t.TempDir is too long
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	t.Setenv("TMPDIR", dir)
	return dir
}

// leftIn lists the files in dir, and the processes that name it.
func leftIn(t *testing.T, dir string) []string {
	left, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	out, err := exec.Command("ps", "-A", "-ww", "-o", "args=").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		if strings.Contains(line, dir+"/") {
			left = append(left, line)
		}
	}
	return left
}

func requireNothingLeft(t *testing.T, dir string) {
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.Empty(c, leftIn(t, dir)) }, 30*time.Second, 100*time.Millisecond)
}

func TestMachine(t *testing.T) {
	dir := ownTemp(t)
	m := browsertest.Start(t, provider.Config{})
	assert.Regexp(t, `^\d+\.`, m.Describe().Facts["chrome"])
	assert.Nil(t, m.Abilities().Commands)
	assert.Nil(t, m.Abilities().Files)

	var rejected *machine.Rejected
	_, err := m.Abilities().Ports.Dial(t.Context(), machine.ServerPort)
	assert.ErrorAs(t, err, &rejected)
	assert.ErrorContains(t, m.Abilities().Site.OpenBrowser(t.Context(), tasks.SiteOrigin), "did not load", "no site is served")

	// A tab that setup opens is the one in front.
	conn, err := devtools.Endpoint{Port: machine.DevToolsPort, Dial: m.Abilities().Ports.Dial}.Connect(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	_, err = conn.NewTab(t.Context(), "data:text/html,<title>Second</title>")
	require.NoError(t, err)
	s, err := m.Desktop().Observe(t.Context(), agent.Tree)
	require.NoError(t, err)
	assert.Equal(t, "Second", s.Window)

	removed, err := browser.Kind.Clean(t.Context(), provider.Config{})
	require.NoError(t, err)
	assert.Empty(t, removed, "a live browser's folder")
	assert.NotEmpty(t, leftIn(t, dir))

	require.NoError(t, m.Close())
	requireNothingLeft(t, dir)
	_, err = m.Desktop().Observe(t.Context(), agent.Tree)
	assert.Error(t, err)
}

// Setup navigates each new tab while the Desktop is still preparing it.
func TestSetupOpensAndClosesTabs(t *testing.T) {
	m := browsertest.Start(t, provider.Config{})
	site := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<!doctype html><title>%s</title>", html.EscapeString(r.URL.Path))
	})
	require.NoError(t, m.Abilities().Site.ServeSite(t.Context(), site))
	_, err := m.Desktop().Observe(t.Context(), 0) // as the harness does before setup
	require.NoError(t, err)

	step := func(kind, key, paths string) tasks.Step {
		var urls []string
		for path := range strings.FieldsSeq(paths) {
			urls = append(urls, tasks.SiteOrigin+path)
		}
		parameters, err := json.Marshal(map[string][]string{key: urls})
		require.NoError(t, err)
		return tasks.Step{Type: kind, Parameters: parameters}
	}
	rig := &machine.Rig{Machine: m.Abilities(), Pace: machine.Fast, Log: io.Discard, Warn: func(text string) { t.Error(text) }}
	require.NoError(t, setup.Run(t.Context(), rig, []tasks.Step{
		step("chrome_open_tabs", "urls_to_open", "/a /b /c /d /e /f"),
		step("chrome_close_tabs", "urls_to_close", "/b /f"),
	}))
	s, err := m.Desktop().Observe(t.Context(), agent.Tree)
	require.NoError(t, err)
	assert.Equal(t, "/e", s.Window)
	assert.Empty(t, s.Notices)

	require.NoError(t, m.Abilities().Site.OpenBrowser(t.Context(), tasks.SiteOrigin+"/start"))
	s, err = m.Desktop().Observe(t.Context(), agent.Tree)
	require.NoError(t, err)
	assert.Equal(t, "/start", s.Window)
	assert.Equal(t, []string{"/a", "/c", "/d", "/e"}, s.Apps, "the start page replaces none of setup's tabs")
	assert.Empty(t, s.Notices)
}

func TestNothingIsLeftAfterKill(t *testing.T) {
	const held = "BENCH_TEST_HOLD_BROWSER"
	if os.Getenv(held) != "" {
		browsertest.Start(t, provider.Config{})
		fmt.Println("up")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	if _, err := browser.Kind.Offer(t.Context(), provider.Config{}); err != nil {
		t.Skip(err)
	}
	dir := ownTemp(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), held+"=1")
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	require.Equal(t, "up\n", line)
	require.NotEmpty(t, leftIn(t, dir))

	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
	requireNothingLeft(t, dir)
}

func TestFailedStartShowsTheBrowsersOutput(t *testing.T) {
	fake := filepath.Join(t.TempDir(), "chrome")
	require.NoError(t, os.WriteFile(fake, []byte("#!/bin/sh\necho \"libnss3 is missing; key=$SOME_API_KEY.\" >&2\n"), 0o755))
	dir := ownTemp(t)
	t.Setenv("BENCH_CHROME", fake)
	t.Setenv("SOME_API_KEY", "marker")

	findings := browser.Kind.Doctor(t.Context(), provider.Config{})
	require.Len(t, findings, 2)
	assert.False(t, findings[1].OK)
	assert.Contains(t, findings[1].Detail, "libnss3 is missing; key=.")
	requireNothingLeft(t, dir)
}

// Chrome 136 and later ignore the debugging port when the profile is in its default folder.
func TestEachLaunchHasAProfileOfItsOwn(t *testing.T) {
	fake := filepath.Join(t.TempDir(), "chrome")
	require.NoError(t, os.WriteFile(fake, []byte("#!/bin/sh\nprintf '%s\\n' \"$@\" | grep user-data-dir >>\"$0.log\"\n"), 0o755))
	dir := ownTemp(t)
	t.Setenv("BENCH_CHROME", fake)
	for range 2 {
		browser.Kind.Doctor(t.Context(), provider.Config{})
	}
	log, err := os.ReadFile(fake + ".log")
	require.NoError(t, err)
	profiles := strings.Fields(string(log))
	require.Len(t, profiles, 2)
	assert.NotEqual(t, profiles[0], profiles[1])
	assert.Contains(t, profiles[0], "--user-data-dir="+dir+"/")
}

func TestCleanRemovesADeadFolder(t *testing.T) {
	dead := filepath.Join(ownTemp(t), "bench-browser-1")
	require.NoError(t, os.MkdirAll(filepath.Join(dead, "profile"), 0o700))
	removed, err := browser.Kind.Clean(t.Context(), provider.Config{})
	require.NoError(t, err)
	assert.Equal(t, []string{dead}, removed)
	assert.NoDirExists(t, dead)
}
