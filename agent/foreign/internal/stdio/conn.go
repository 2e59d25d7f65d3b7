package stdio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"bench/agent/supervise"
)

const (
	// maxLine is the longest message. A longer line is taken for a print.
	maxLine = 16 << 20
	// farewell is the time that an agent gets to exit by itself.
	farewell = 2 * time.Second
	maxTail  = 2000
)

// A conn is a running agent.
type conn struct {
	process  *supervise.Process
	stdin    io.WriteCloser
	prints   *prints
	messages chan []byte // closed when the agent has ended
}

func dial(argv []string, log io.Writer) (*conn, error) {
	c := &conn{prints: &prints{log: log}, messages: make(chan []byte)}
	output, stdout := io.Pipe()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, c.prints
	var err error
	if c.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if c.process, err = supervise.Start(cmd, supervise.Options{Grace: time.Second}); err != nil {
		return nil, fmt.Errorf("starting the agent: %w", err)
	}
	go func() {
		<-c.process.Ended()
		stdout.Close()
	}()
	go c.read(output)
	return c, nil
}

func (c *conn) read(output io.Reader) {
	defer close(c.messages)
	lines := bufio.NewReaderSize(output, maxLine)
	for {
		line, err := lines.ReadSlice('\n')
		printed, message := splitLine(line)
		_, _ = c.prints.Write(printed)
		if message != nil {
			c.messages <- bytes.Clone(message)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// ask sends a message and returns the answer, which must be of the type want.
func (c *conn) ask(ctx context.Context, message any, want string) (reply, error) {
	line, err := json.Marshal(message)
	if err != nil {
		return reply{}, err
	}
	// The write blocks if the agent is not reading, and fails only once it has
	// ended, which the closing of c.messages reports better.
	go func() { _, _ = c.stdin.Write(append(line, '\n')) }()
	select {
	case answer, alive := <-c.messages:
		if !alive {
			exit, _ := c.process.Stop() // it has no folder to remove
			return reply{}, fmt.Errorf("the agent ended (%s) with no answer%s", exit.Status, c.prints.last())
		}
		return parseReply(answer, want)
	case <-ctx.Done():
		return reply{}, ctx.Err()
	}
}

// close ends the agent and its children, and returns once all that they printed
// is in the log. If ctx is still live, the agent may first exit by itself.
func (c *conn) close(ctx context.Context) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		for range c.messages {
		}
	}()
	c.stdin.Close()
	select {
	case <-drained:
	case <-ctx.Done():
	case <-time.After(farewell):
	}
	_, _ = c.process.Stop()
	<-drained
}

// prints passes both of an agent's streams to the log, and keeps the end of them.
type prints struct {
	mu   sync.Mutex
	log  io.Writer
	tail []byte
}

// Write never fails, since that would block the agent.
func (p *prints) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, _ = p.log.Write(data)
	p.tail = append(p.tail, data[max(0, len(data)-maxTail):]...)
	p.tail = p.tail[max(0, len(p.tail)-maxTail):]
	return len(data), nil
}

// end returns the last lines printed.
func (p *prints) end() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := string(p.tail)
	if len(text) == maxTail { // half a line may hold half a key, which nothing would hide
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.TrimSpace(text)
}

// last words the last line printed as the end of an error.
func (p *prints) last() string {
	text := p.end()
	if text == "" {
		return ""
	}
	return "; it last printed: " + text[strings.LastIndexByte(text, '\n')+1:]
}
