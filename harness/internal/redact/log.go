package redact

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"sync"
)

// maxLog bounds a log, which an agent can write to without end.
const maxLog = 32 << 20

// A Log is a file that is redacted by whole lines, so that a key cannot slip
// through in two halves.
type Log struct {
	mu      sync.Mutex
	file    io.WriteCloser
	secrets Secrets
	pending []byte
	size    int
	failed  error
}

// CreateLog creates the file at path.
func CreateLog(path string, secrets Secrets) (*Log, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return &Log{file: file, secrets: secrets}, nil
}

// Discard returns a Log that keeps nothing, and is not to be closed.
func Discard() *Log { return &Log{size: maxLog + 1} }

// Write never fails, so that a full disk does not pass for a fault of the program
// whose output this is. Close reports the failure.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size > maxLog {
		return len(p), nil
	}
	l.size += len(p)
	if l.size > maxLog {
		l.pending = []byte("[the log is cut off here]\n")
		return len(p), nil
	}
	l.pending = append(l.pending, p...)
	if bytes.Contains(p, []byte("\n")) {
		l.flush(bytes.LastIndexByte(l.pending, '\n') + 1)
	}
	return len(p), nil
}

func (l *Log) flush(n int) {
	_, err := io.WriteString(l.file, l.secrets.Text(string(l.pending[:n])))
	l.pending, l.failed = l.pending[n:], cmp.Or(l.failed, err)
}

// Close returns the first failure to write, if there was one.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush(len(l.pending))
	return errors.Join(l.failed, l.file.Close())
}
