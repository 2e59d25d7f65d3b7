package main

import (
	"cmp"
	"io"
	"sync"
)

// A checkedWriter keeps the first failure to write, so that a command whose output
// was lost cannot exit with 0.
type checkedWriter struct {
	mu     sync.Mutex
	to     io.Writer
	failed error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	n, err := w.to.Write(p)
	w.failed = cmp.Or(w.failed, err)
	return n, err
}

func (w *checkedWriter) err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failed
}
