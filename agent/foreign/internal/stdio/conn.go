package stdio

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"time"

	"bench/agent/supervise"
)

// exitGrace is the time that an agent gets to exit by itself.
const exitGrace = 2 * time.Second

// A conn is a running agent.
type conn struct {
	process  *supervise.Process
	stdin    io.WriteCloser
	output   *outputLog
	messages chan []byte // closed when the agent has ended
	requests *monitor
}

func (a *Agent) start(log io.Writer) (*conn, error) {
	c := &conn{output: &outputLog{log: log}, messages: make(chan []byte), requests: &monitor{Limits: a.Limits, outages: &a.outages}}
	stdout := &splitter{output: c.output, messages: c.messages}
	cmd := exec.Command(a.Argv[0], a.Argv[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, c.output
	var err error
	if c.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if c.process, err = supervise.Start(cmd, supervise.Options{Grace: time.Second}); err != nil {
		return nil, fmt.Errorf("starting the agent: %w", err)
	}
	go func() {
		<-c.process.Ended()
		stdout.flush()
		close(c.messages)
	}()
	return c, nil
}

// ask sends a message and returns the answer, which must be of the type want. Its
// deadline is ctx's, or the monitor's while the agent waits for its model.
func (c *conn) ask(ctx context.Context, message any, want string) (reply, error) {
	line, err := json.Marshal(message)
	if err != nil {
		return reply{}, err
	}
	// The write blocks if the agent is not reading, and fails only once it has
	// ended, which the closing of c.messages reports better.
	go func() { _, _ = c.stdin.Write(append(line, '\n')) }()
	ticker := time.NewTicker(monitorTick)
	defer ticker.Stop()
	c.requests.resume(ctx)
	defer c.requests.pause()
	for err == nil {
		select {
		case answer, alive := <-c.messages:
			if !alive {
				exit, _ := c.process.Stop() // it has no folder to remove
				return reply{}, fmt.Errorf("the agent ended (%s) with no answer%s", exit.Status, c.output.lastLine())
			}
			r, parseErr := parseReply(answer, want)
			if parseErr != nil || r.Type == want {
				return r, parseErr
			}
			err = c.requests.observe(ctx, r.request)
		case <-ticker.C:
			err = c.requests.tick()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return reply{}, err
}

// close ends the agent and its children, and returns once their output is in the log.
// If mayFinish is set and ctx is live, the agent may first exit by itself.
func (c *conn) close(ctx context.Context, mayFinish bool) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		for range c.messages {
		}
	}()
	if mayFinish {
		c.stdin.Close()
		select {
		case <-drained:
		case <-ctx.Done():
		case <-time.After(exitGrace):
		}
	}
	_, _ = c.process.Stop()
	<-drained
	c.output.close()
}
