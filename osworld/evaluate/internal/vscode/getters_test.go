package vscode

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"bench/agent"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/evaluate/internal/gettertest"
	"bench/osworld/internal/rigtest"
)

// Debian has no VS Code, so a terminal of its name writes down the keys that it gets.
func TestWithAStandIn(t *testing.T) {
	b := gettertest.New(t, sandboxtest.Start(t, "gnome-terminal"), Getters)
	const keys = `"vscode_extension_command": "It's a command", "path": "/home/user/answer", "dest": "answer"`
	assert.Nil(t, b.Get(t, "vscode_config", keys))
	assert.Equal(t, []string{"VS Code has no window", "/home/user/answer does not exist"}, b.State.Notes)

	b.Shell(t, `d=.config/Code/User/workspaceStorage/1; mkdir -p $d && echo folder > $d/workspace.json`)
	assert.Equal(t, "folder\n", b.Text(t, "vscode_config", keys))
	assert.Len(t, b.State.Doubts, 1)

	b.Step(t, "launch", `"command": ["gnome-terminal", "--title", "Visual Studio Code", "--", "sh", "-c", "echo ready; head -1 > typed; mv typed answer"]`)
	rigtest.Await(t, "the stand-in", func() bool {
		screen, err := b.Desktop.Observe(t.Context(), agent.Terminal)
		return err == nil && screen.Terminal != ""
	})
	assert.Equal(t, "\x10It's a command\n", b.Text(t, "vscode_config", keys)) // Ctrl+P is 0x10
}
