package harness

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/tasks"
)

func TestAFlawedTaskWarnsOnlyInTheVersionThatWasJudged(t *testing.T) {
	task := &tasks.Task{Name: "chrome/99146c54-4f37-4ab8-9327-5f3291665e1e"}
	warnings := knownFlaws(task)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "passes with no action")
	task.Hash = "another"
	assert.Empty(t, knownFlaws(task))
}
