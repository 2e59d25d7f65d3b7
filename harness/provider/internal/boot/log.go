package boot

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

const (
	tailBytes = 8 << 10
	tailLines = 20
)

// cursorMoves matches the escape sequences that firmware writes to a console.
var cursorMoves = regexp.MustCompile(`\x1b\[[0-9;=?]*[A-Za-z]`)

// A Log keeps the end of a machine's log, to show when the machine fails. It is
// safe for concurrent use.
type Log struct {
	mu   sync.Mutex
	data []byte
}

// Write implements io.Writer.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.data = append(l.data, p...)
	l.data = l.data[max(0, len(l.data)-tailBytes):]
	return len(p), nil
}

// String returns the last lines, indented, without the control characters by
// which a machine could drive the user's terminal.
func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return -1
		}
		return r
	}, cursorMoves.ReplaceAllString(string(l.data), ""))
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	if len(lines) == 0 {
		return "    (nothing)"
	}
	return "    " + strings.Join(lines[max(0, len(lines)-tailLines):], "\n    ")
}
