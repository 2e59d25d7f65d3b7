// Package leaktest fails a package's tests if a goroutine outlives them.
// It is not a public package.
package leaktest

import (
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// patience replaces goleak's own wait of under a second, which is too short on a busy machine.
const patience = 20 * time.Second

// Main runs the tests from a TestMain. If they pass and a goroutine is left, it prints
// that goroutine's stack and exits with status 1.
func Main(m *testing.M) {
	if m.Run() != 0 {
		return // the test binary exits with that status
	}
	if err := find(patience); err != nil {
		fmt.Fprintln(os.Stderr, "leaktest:", err)
		os.Exit(1)
	}
}

// find waits up to limit for all other goroutines to end, and describes those that do not.
func find(limit time.Duration) error {
	for deadline := time.Now().Add(limit); ; {
		http.DefaultClient.CloseIdleConnections()
		err := goleak.Find()
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
