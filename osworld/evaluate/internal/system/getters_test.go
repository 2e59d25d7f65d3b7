package system

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/evaluate/internal/general"
	"bench/osworld/evaluate/internal/gettertest"
	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
	"bench/osworld/internal/rigtest"
)

func TestOnADesktop(t *testing.T) {
	b := gettertest.New(t, sandboxtest.Start(t, "gnome-terminal"), Getters, general.Getters)
	b.Shell(t, `mkdir -p d/empty && printf one > d/a && printf two > b`)

	t.Run("files", func(t *testing.T) {
		assert.Equal(t, "one", b.Text(t, "vm_file", `"path": "~/d/a", "dest": "a"`))
		const several = `"multi": "true", "path": ["/home/user/b", "/home/user/none", "/home/user/d/a"], "dest": ["b", "none", "beside"]`
		assert.Equal(t, []any{metric.File(b.Dir + "/b"), nil}, b.Get(t, "vm_file", several+`, "gives": [1, 0]`))
		assert.Equal(t, []string{"/home/user/none does not exist"}, b.State.Notes)
		assert.FileExists(t, b.Dir+"/beside")
		assert.Nil(t, b.Get(t, "vm_file", `"path": "/home/user/d", "dest": "folder"`))
		assert.Regexp(t, `/t_\d{8}_\d{6}\.csv$`, b.Get(t, "vm_file", `"path": "~/b", "dest": "t.csv", "time_suffix": true`))
		assert.Contains(t, b.Text(t, "cloud_file", `"path": "system.go", "dest": "gold"`), "package system")
	})
	t.Run("folders", func(t *testing.T) {
		assert.Equal(t, metrictest.JSON(`{"type": "directory", "name": "empty", "children": []}`), b.Get(t, "list_directory", `"path": "/home/user/d/empty"`))
		assert.Equal(t, "/none is not a folder", b.Zero(t, "list_directory", `"path": "/none"`))
	})
	t.Run("commands", func(t *testing.T) {
		const both = `"command": "echo out; echo err >&2; exit 3", "shell": "true"`
		assert.Equal(t, "out\n", b.Get(t, "vm_command_line", both))
		assert.Equal(t, "err\n", b.Get(t, "vm_command_error", both))
		assert.Equal(t, "a  b\n", b.Get(t, "vm_command_line", `"command": "echo 'a  b'"`))
		assert.Empty(t, b.Get(t, "vm_command_line", `"command": ["cat", "none"]`))
		assert.Equal(t, []string{`"cat none" exited with 1: "cat: none: No such file or directory"`}, b.State.Notes)
		assert.Contains(t, b.Zero(t, "vm_command_line", `"command": ["printf", "\\377"]`), "UTF-8")
		_, err := b.Try(t, "vm_command_line", `"command": "absent-program | wc -l", "shell": true`)
		assert.ErrorContains(t, err, "which the machine lacks")

		b.Step(t, "execute", `"command": ["ls", "d"], "stdout": "ls.out"`)
		assert.Equal(t, "a\nempty\n", b.Text(t, "cache_file", `"path": "ls.out"`))
		_, err = b.Try(t, "cache_file", `"path": "other.out"`)
		assert.ErrorContains(t, err, "no step has written")
	})
	t.Run("wallpaper", func(t *testing.T) {
		b.Step(t, "change_wallpaper", `"path": "/home/user/b"`)
		assert.Equal(t, "two", b.Text(t, "vm_wallpaper", `"dest": "wallpaper"`))
	})
	t.Run("windows", func(t *testing.T) {
		assert.Equal(t, size(1920, 1080), b.Get(t, "vm_screen_size", ""))
		assert.Nil(t, b.Get(t, "vm_terminal_output", ""))
		assert.Contains(t, b.Zero(t, "vm_window_size", `"app_class_name": "gnome-terminal"`), "no window")

		b.Step(t, "launch", `"command": ["gnome-terminal", "--title", "Sums"]`)
		rigtest.Await(t, "a prompt", func() bool { return b.Get(t, "vm_terminal_output", "") != nil })
		_, err := b.Desktop.Do(t.Context(), agent.Action{Kind: agent.Type, Text: "echo $((6 * 9))", Submit: true})
		require.NoError(t, err)
		rigtest.Await(t, "the sum", func() bool {
			text, _ := b.Get(t, "vm_terminal_output", "").(string)
			return strings.Contains(text, "\n54\n")
		})
		assert.Contains(t, b.Get(t, "accessibility_tree", ""), `name="gnome-terminal-server"`)
		assert.Contains(t, b.Get(t, "vm_window_size", `"app_class_name": "gnome-terminal"`), "width")

		b.Step(t, "close_window", `"window_name": "gnome-terminal", "by_class": true`)
		assert.Empty(t, b.Warnings)
		rigtest.Await(t, "the terminal to close", func() bool { return b.Get(t, "vm_terminal_output", "") == nil })
		b.Step(t, "activate_window", `"window_name": "Sums", "strict": true`)
		assert.Len(t, b.Warnings, 1)
	})
	t.Run("the machine's date", func(t *testing.T) {
		const year = `"rules": {"relativeTime": {"from": "this month"}, "expected": {"time": "{Year}-{Month0D}-{Day0D}"}}`
		b.Started = time.Now().Add(-48 * time.Hour)
		rule, _ := b.Get(t, "rule_relativeTime", year).(map[string]any)
		date, err := time.Parse(time.DateOnly, rule["expected"].(map[string]any)["time"].(string))
		require.NoError(t, err)
		assert.WithinDuration(t, time.Now(), date, 48*time.Hour)
		assert.Len(t, b.Warnings, 1)
	})
}
