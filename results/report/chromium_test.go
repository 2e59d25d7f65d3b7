package report

import (
	"bytes"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent/devtools"
)

const markup = `</script><img id=injected src=x onerror="document.title='ran'"><!--`

// chromium starts a browser, with a blank tab in front.
func chromium(t testing.TB) browser {
	var program string
	for _, name := range []string{"chromium", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			program = path
		}
	}
	if program == "" {
		t.Skip("Chromium is not installed")
	}
	profile := t.TempDir()
	args := strings.Fields(`--headless --remote-debugging-port=0 --window-size=1300,900 --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --disable-quic --disable-gpu`)
	if os.Getuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	cmd := exec.Command(program, append(args, "--user-data-dir="+profile)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Wait also waits for the children, which hold this pipe, to stop writing the profile.
	cmd.Stderr, cmd.WaitDelay = new(bytes.Buffer), 10*time.Second
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	var conn *devtools.Conn
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		line, _, whole := strings.Cut(string(text), "\n")
		if port, err := strconv.Atoi(line); err == nil && whole {
			conn, _ = devtools.Endpoint{Port: port, Dial: func(ctx context.Context, _ int) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+line)
			}}.Connect(t.Context())
		}
		return conn != nil
	}, 2*time.Minute, 50*time.Millisecond)
	t.Cleanup(func() { conn.Close() })
	id, err := conn.NewTab(t.Context(), "about:blank")
	require.NoError(t, err)
	tab, err := conn.Attach(t.Context(), id)
	require.NoError(t, err)
	require.NoError(t, conn.ActivateTab(t.Context(), id))
	return browser{tab, t, cmd.Process.Pid}
}

type browser struct {
	devtools.Session
	t testing.TB
	// group is the process group of the browser's processes.
	group int
}

func (b browser) open(url string) { require.NoError(b.t, b.Navigate(b.t.Context(), url)) }

// shows waits until the expression, as text, holds want.
func (b browser) shows(expression, want string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		var got string
		require.NoError(c, b.Evaluate(b.t.Context(), &got, "() => String("+expression+")"))
		assert.Contains(c, got, want)
	}, 2*time.Minute, 20*time.Millisecond, expression)
}

// reads waits until the visible text of an element holds want.
func (b browser) reads(selector, want string) {
	b.t.Helper()
	b.shows("document.querySelector("+strconv.Quote(selector)+").innerText", want)
}

func (b browser) do(function string, args ...any) {
	b.t.Helper()
	require.NoError(b.t, b.Evaluate(b.t.Context(), nil, function, args...))
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.shows("document.querySelector("+strconv.Quote(selector)+").checkVisibility()", "true")
	b.do(`(selector) => document.querySelector(selector).click()`, selector)
}

func (b browser) press(key string) {
	b.t.Helper()
	b.do(`(key) => document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}))`, key)
}

func (b browser) search(text string) {
	b.t.Helper()
	b.do(`(value) => Object.assign(document.querySelector("#search"), {value}).dispatchEvent(new Event("input"))`, text)
}

// inert checks that the markup has made no element, and run no script.
func (b browser) inert() {
	b.t.Helper()
	b.shows(`[document.querySelectorAll("#injected").length, document.title === "ran"]`, "0,false")
}
