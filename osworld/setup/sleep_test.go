package setup_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/internal/rigtest"
	"bench/osworld/machine"
	"bench/osworld/setup"
)

// endless is a sleep that outlasts its test, unless it is cut short.
const endless = `{"type": "sleep", "parameters": {"seconds": 3000}}`

func TestASleepEndsOnlyWhenItsPurposeIsSeen(t *testing.T) {
	rig := rigtest.New(t, sandboxtest.Start(t))
	rig.ShortSleeps = true
	const (
		saved = "/home/user/saved.txt"
		key   = `{"type": "execute", "parameters": {"command": ["python", "-c", "import pyautogui; pyautogui.press('shift')"]}}`
	)
	shell := func(kind, line string) string {
		return fmt.Sprintf(`{"type": %q, "parameters": {"command": %q, "shell": true}}`, kind, line)
	}
	run := func(limit time.Duration, steps string) error {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		return setup.Run(ctx, rig.Rig, rigtest.Steps(t, "["+steps+"]"), saved)
	}
	ends := func(steps string) { require.NoError(t, run(3*time.Minute, steps+","+endless), steps) }
	goesOn := func(steps string) {
		const length = 1500 * time.Millisecond
		began := time.Now()
		require.NoError(t, run(3*time.Minute, steps+`, {"type": "sleep", "parameters": {"seconds": 1.5}}`))
		assert.GreaterOrEqual(t, time.Since(began), length, steps)
	}
	content := func() string {
		out, err := rig.Machine.Commands.Exec(t.Context(), machine.Command{Args: []string{"cat", saved}})
		require.NoError(t, err)
		return out.Stdout
	}

	ends(shell("launch", "gnome-terminal"))
	goesOn(shell("launch", "sleep 600"))
	goesOn(shell("execute", "echo old >"+saved) + "," + key)

	// The writer goes on once the key has been sent, and rests with its file open.
	ends(shell("launch", "until [ -e /tmp/go ]; do sleep 0.5; done; sleep 1; { echo one; sleep 1; echo two; } >"+saved) + "," +
		`{"type": "execute", "parameters": {"command": ["python", "-c", "import pyautogui; pyautogui.press('shift'); open('/tmp/go', 'w')"]}}`)
	assert.Equal(t, "one\ntwo\n", content())

	rig.ShortSleeps = false
	goesOn(`{"type": "activate_window", "parameters": {"window_name": "Terminal"}}`)
}

func TestALastSleepIsLeftOutOnlyIfItCannotChangeWhatIsRead(t *testing.T) {
	const chrome, preferences = "google-chrome --remote-debugging-port=1337", "~/.config/google-chrome/Default/Preferences"
	for _, c := range []struct {
		command string
		seconds int
		read    []string
		own     bool
		left    int
	}{
		{command: chrome, seconds: 3, read: []string{preferences}, left: 1},
		{command: chrome, seconds: 3, read: []string{preferences}, own: true, left: 2},
		{command: chrome, seconds: 12, read: []string{preferences}, left: 2},
		{command: chrome, seconds: 3, left: 2},
		{command: chrome, seconds: 3, read: []string{preferences, "Default/Cookies"}, left: 2},
		{command: chrome, seconds: 3, read: []string{preferences, "Downloads/page.pdf"}, left: 2},
		{command: chrome + " & cp old " + preferences, seconds: 3, read: []string{preferences}, left: 2},
	} {
		rig := &machine.Rig{ShortSleeps: !c.own, Machine: machine.Abilities{Sleeper: struct{ machine.Sleeper }{}}}
		steps := rigtest.Steps(t, fmt.Sprintf(`[{"type": "launch", "parameters": {"command": %q, "shell": true}},
			{"type": "sleep", "parameters": {"seconds": %d}}]`, c.command, c.seconds))
		assert.Len(t, setup.WithoutLastSleep(rig, steps, c.read), c.left, "%+v", c)
	}
}
