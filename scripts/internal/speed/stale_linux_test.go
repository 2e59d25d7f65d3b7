package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoSettledScreenIsStale(t *testing.T) {
	trial := newTrial(1, 2*len(delayed))
	clicks, err := trial.run(t.Context())
	require.NoError(t, err)
	require.Len(t, clicks, len(trial.buttons))
	settled := 0
	for _, v := range clicks {
		// On a loaded machine a wait may reach its cap, and the screen then says so.
		if !v.busy {
			settled++
			assert.Empty(t, v.staleness)
		}
	}
	assert.Positive(t, settled)
}
