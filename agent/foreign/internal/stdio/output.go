package stdio

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
)

const (
	// maxLine is the longest message. A longer line is treated as plain output.
	maxLine = 16 << 20
	// maxLogged bounds an agent's output in the log, to leave room for bench's own lines.
	maxLogged = 4 << 20
	maxTail   = 2000
)

// marker is the key that every message has.
var marker = []byte(`"bench"`)

// A splitter separates the messages on an agent's standard output from the rest.
type splitter struct {
	output   io.Writer
	messages chan<- []byte
	partial  []byte // a line that has not ended yet
}

// Write blocks until each complete message has been received.
func (s *splitter) Write(data []byte) (int, error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	if end > 0 {
		s.partial = append(s.partial, data[:end]...)
		s.flush()
	}
	s.partial = append(s.partial, data[end:]...)
	if len(s.partial) > maxLine { // the second half may hold the start of a message
		_, _ = s.output.Write(s.partial[:maxLine/2])
		s.partial = append(s.partial[:0], s.partial[maxLine/2:]...)
	}
	return len(data), nil
}

func (s *splitter) flush() {
	lines := s.partial
	s.partial = s.partial[:0]
	if !bytes.Contains(lines, marker) {
		_, _ = s.output.Write(lines)
		return
	}
	for line := range bytes.Lines(lines) {
		printed, message := splitLine(line)
		_, _ = s.output.Write(printed)
		if message != nil {
			s.messages <- bytes.Clone(message)
		}
	}
}

// splitLine splits a line into plain output and the message, if any, that ends it.
// Output with no newline shares its line with the next message.
func splitLine(line []byte) (printed, message []byte) {
	start := lastObject(line)
	var head struct{ Bench, Type any }
	if start < 0 || json.Unmarshal(line[start:], &head) != nil {
		return line, nil
	}
	// An agent may print what it was sent.
	if head.Bench == nil || head.Type == "hello" || head.Type == "observation" {
		return line, nil
	}
	return line[:start], line[start:]
}

// lastObject returns the index of the brace that matches the line's last one, or -1.
// It reads backward, since anything may come before that brace.
func lastObject(line []byte) int {
	line = bytes.TrimRight(line, " \t\r\n")
	depth, inString := 0, false
	for i := len(line) - 1; i >= 0; i-- {
		switch {
		case line[i] == '"':
			backslashes := i - len(bytes.TrimRight(line[:i], `\`))
			if backslashes%2 == 0 {
				inString = !inString
			}
		case inString:
		case line[i] == '}':
			depth++
		case line[i] == '{' && depth == 1:
			return i
		case line[i] == '{':
			depth--
		}
		if depth == 0 {
			break
		}
	}
	return -1
}

// An outputLog copies the start of an agent's output to the log, and keeps its end.
type outputLog struct {
	mu   sync.Mutex
	log  io.Writer
	size int
	tail []byte
	// cut is set once the log has had all that it gets.
	cut bool
}

// Write never fails, since that would block the agent.
func (o *outputLog) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.cut {
		o.copy(data)
	}
	o.size += len(data)
	o.tail = append(o.tail, data[max(0, len(data)-maxTail):]...)
	o.tail = o.tail[max(0, len(o.tail)-maxTail):]
	return len(data), nil
}

// copy cuts the output after maxLogged bytes, at a space or newline if one is near:
// the log could not recognize half a key.
func (o *outputLog) copy(data []byte) {
	const longestKey = 4096
	if room := max(0, maxLogged-o.size); len(data) > room {
		end := min(len(data), maxLogged+longestKey-o.size)
		if space := bytes.IndexAny(data[room:end], " \n"); space >= 0 {
			end = room + space
		}
		o.cut = end < len(data)
		data = data[:end]
	}
	_, _ = o.log.Write(data)
	if o.cut {
		fmt.Fprintf(o.log, "\n[the agent's output is cut off after %d MiB]\n", maxLogged>>20)
	}
}

// close adds the last lines to a log that was cut off. No Write may follow.
func (o *outputLog) close() {
	if o.cut {
		fmt.Fprintf(o.log, "[the agent printed %d bytes, ending with]\n%s\n", o.size, o.end())
	}
}

// end returns the last lines printed.
func (o *outputLog) end() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	text := string(o.tail)
	if len(text) == maxTail { // half a line may hold half a key, which nothing would hide
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD")
}

// lastLine formats the last line printed as the end of an error.
func (o *outputLog) lastLine() string {
	text := o.end()
	if text == "" {
		return ""
	}
	return "; it last printed: " + text[strings.LastIndexByte(text, '\n')+1:]
}
