package runner

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"regexp"
	"sync"

	"bench/agent/safety"
	"bench/results/secret"
)

// A redactor holds, by name, the values that are never written down.
type redactor map[string]string

func environmentKeys() redactor { return secret.Environment() }

func (r redactor) with(more map[string]string) redactor {
	all := maps.Clone(r)
	maps.Copy(all, more)
	return all
}

func (r redactor) text(s string) string { return safety.Mask(s, r) }

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`)

// json redacts the strings of a JSON text, and leaves its keys and order alone.
func (r redactor) json(data []byte) []byte {
	if len(r) == 0 {
		return data
	}
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		var s string
		if json.Unmarshal(quoted, &s) != nil || r.text(s) == s {
			return quoted
		}
		quoted, _ = json.Marshal(r.text(s))
		return quoted
	})
}

// maxLog bounds an episode's log, which an agent can write to without end.
const maxLog = 32 << 20

// An episodeLog redacts whole lines, so a key cannot slip through in two halves.
type episodeLog struct {
	mu      sync.Mutex
	file    io.WriteCloser
	secrets redactor
	pending []byte
	size    int
}

func (l *episodeLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size > maxLog {
		return len(p), nil
	}
	if l.size += len(p); l.size > maxLog {
		l.pending = []byte("[the log is cut off here]\n")
		return len(p), nil
	}
	l.pending = append(l.pending, p...)
	if !bytes.Contains(p, []byte("\n")) {
		return len(p), nil
	}
	return len(p), l.flush(bytes.LastIndexByte(l.pending, '\n') + 1)
}

func (l *episodeLog) flush(n int) error {
	_, err := io.WriteString(l.file, l.secrets.text(string(l.pending[:n])))
	l.pending = l.pending[n:]
	return err
}

func (l *episodeLog) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.file.Close()
	return l.flush(len(l.pending))
}
