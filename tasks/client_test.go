package tasks

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATaskReadsTheSameWithoutItsFile(t *testing.T) {
	const osworld = "../../shared/osworld"
	if _, err := os.Stat(osworld); err != nil {
		t.Skip("needs ../shared, which has OSWorld's task files")
	}
	library := &Library{OSWorld: osworld}
	all, err := library.Select(t.Context(), "builtin", "all", "windows")
	require.NoError(t, err)
	for _, task := range all {
		stored, err := Parse(task.Name, task.Raw)
		require.NoError(t, err)
		assert.Equal(t, []any{task.Name, task.Source, task.Evaluator}, []any{stored.Name, stored.Source, stored.Evaluator})
		sent, err := Parse("", task.Raw)
		require.NoError(t, err, task.Name)
		assert.Equal(t, "local/"+task.ID, sent.Name)
		assert.Equal(t, task.Source == Builtin, sent.Source == File, task.Name)
	}
	found, err := library.Find(t.Context(), "chrome/030eeff7")
	require.NoError(t, err)
	assert.Equal(t, OSWorld, found.Source)
	_, err = library.Find(t.Context(), "chrome")
	assert.ErrorContains(t, err, "name one")
}
