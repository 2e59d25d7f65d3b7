package leaktest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFindNamesAGoroutineUntilItEnds(t *testing.T) {
	stop := make(chan struct{})
	go func() { <-stop }()
	assert.ErrorContains(t, find(0), "TestFindNamesAGoroutineUntilItEnds.func1")
	close(stop)
	assert.NoError(t, find(patience))
}
