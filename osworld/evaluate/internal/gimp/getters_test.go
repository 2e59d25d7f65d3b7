package gimp

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/evaluate/internal/gettertest"
	"bench/osworld/internal/rigtest"
)

func TestTheFileThatGIMPWritesOnQuitting(t *testing.T) {
	b := gettertest.New(t, sandboxtest.Start(t, "gimp"), Getters)
	const session = `"file_name": "sessionrc", "dest": "sessionrc"`
	assert.Nil(t, b.Get(t, "gimp_config_file", session))

	b.Step(t, "launch", `"command": ["gimp", "--no-splash", "--no-fonts", "--no-data"]`)
	quitting := false
	rigtest.Await(t, "GIMP to quit", func() bool {
		screen, err := b.Desktop.Observe(t.Context(), 0)
		require.NoError(t, err)
		if screen.Window == "GNU Image Manipulation Program" {
			_, err = b.Desktop.Do(t.Context(), agent.Action{Kind: agent.Key, Keys: []string{"ctrl", "q"}})
			require.NoError(t, err)
			quitting = true
		}
		return quitting && b.Get(t, "gimp_config_file", session) != nil
	})
	assert.Contains(t, b.Text(t, "gimp_config_file", session), "(hide-docks no)")
}
