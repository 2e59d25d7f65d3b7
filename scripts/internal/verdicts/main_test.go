package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheVerdictsAreThoseOfTheRecords(t *testing.T) {
	t.Chdir("../../..")
	verdicts, err := fromRecords()
	require.NoError(t, err)
	stored, err := os.ReadFile(verdictsFile)
	require.NoError(t, err)
	assert.Equal(t, string(encode(verdicts)), string(stored), "run scripts/verdicts")
}
