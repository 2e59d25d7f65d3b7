package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"bench/harness/provider"
	"bench/harness/provider/internal/boot"
	"bench/harness/provider/internal/link"
	"bench/harness/provider/remote/internal/login"
)

const (
	// installLimit is enough to upload bench over a slow line.
	installLimit = 20 * time.Minute
	// callLimit bounds a request that neither downloads nor boots anything.
	callLimit = 2 * time.Minute
	// closeLimit bounds the server's cleanup.
	closeLimit = 2 * time.Minute
)

// errLost marks a failure that a lost connection caused.
var errLost = errors.New("the SSH connection was lost")

var errNoAnswer = fmt.Errorf("the host did not answer within %s: %w", callLimit, context.DeadlineExceeded)

// A connection is an SSH session with one server process.
type connection struct {
	client   *login.Client
	link     *link.Link
	log      boot.Log      // the server's standard error
	exited   chan struct{} // closed once the server or the SSH session has ended
	progress io.Writer
}

// connect logs in, and starts the server. ctx bounds only that.
func connect(ctx context.Context, route *login.Route, c provider.Config) (*connection, error) {
	client, err := route.Dial(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, installLimit, fmt.Errorf("bench was not running on the host after %s", installLimit))
	defer cancel()
	defer context.AfterFunc(ctx, client.Close)()
	conn := &connection{client: client, exited: make(chan struct{}), progress: c.Progress}
	digest, err := install(client, route.Name, c)
	if err == nil {
		err = conn.start(digest)
	}
	if err == nil {
		hello, cancel := context.WithTimeoutCause(ctx, callLimit, errNoAnswer)
		_, err = conn.call(hello, request{Op: opHello, Env: environment()})
		cancel()
	}
	if err != nil {
		defer client.Close()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if _, _, gone := client.SendRequest("keepalive@openssh.com", true, nil); gone != nil {
			return nil, errLost
		}
		return nil, err
	}
	go conn.heartbeat()
	return conn, nil
}

// environment returns the only variables that are sent.
func environment() map[string]string {
	env := map[string]string{}
	for _, name := range []string{"BENCH_ACCEL", "BENCH_IMAGE_GROUPS", "BENCH_IMAGE_BUILDER", "HF_ENDPOINT"} {
		// An address with an @ holds a password.
		if value := os.Getenv(name); value != "" && !strings.Contains(value, "@") {
			env[name] = value
		}
	}
	return env
}

func (c *connection) start(digest string) error {
	defer time.AfterFunc(callLimit, c.client.Close).Stop()
	session, err := c.client.NewSession()
	if err != nil {
		return err
	}
	session.Stderr = &c.log
	in, errIn := session.StdinPipe()
	out, errOut := session.StdoutPipe()
	if err := errors.Join(errIn, errOut, session.Start(command(startScript, digest))); err != nil {
		return err
	}
	go func() {
		_ = session.Wait() // the log says more than the status
		close(c.exited)
	}()
	reader := bufio.NewReader(out)
	for line := ""; line != greeting+"\n"; {
		if line, err = reader.ReadString('\n'); err != nil {
			<-c.exited
			return fmt.Errorf("bench did not start there; a --guest-binary has to be of this version, and the cache has to allow programs. Its output:\n%s", &c.log)
		}
	}
	c.link, err = link.Host(join(reader, in))
	return err
}

// heartbeat keeps the server from timing out, and disconnects from one that has hung.
func (c *connection) heartbeat() {
	for {
		select {
		case <-c.exited:
			c.client.Close()
			return
		case <-time.After(heartbeatInterval):
		}
		ctx, cancel := context.WithTimeout(context.Background(), callLimit)
		_, err := c.call(ctx, request{Op: opHello})
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			c.client.Close()
		}
	}
}

func (c *connection) lost() bool {
	select {
	case <-c.link.Done():
		return true
	default:
		return false
	}
}

// call makes a request that has nothing after its answer.
func (c *connection) call(ctx context.Context, req request) (reply, error) {
	x, r, err := c.begin(ctx, req)
	if err == nil {
		x.Close()
	}
	return r, err
}

// begin makes a request and returns its first answer. Unless it fails, the exchange is
// the caller's to close.
func (c *connection) begin(ctx context.Context, req request) (*exchange, reply, error) {
	conn, err := c.link.Open(ctx)
	if err != nil {
		return nil, reply{}, c.broken(ctx)
	}
	x := newExchange(conn)
	stop := context.AfterFunc(ctx, func() { x.Close() })
	var r reply
	if x.send(req) != nil {
		err = c.broken(ctx)
	} else {
		r, err = c.await(ctx, x)
	}
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		x.Close()
		return nil, r, err
	}
	return x, r, nil
}

// await shows the progress of a request until its answer comes.
func (c *connection) await(ctx context.Context, x *exchange) (reply, error) {
	for {
		var r reply
		switch err := x.receive(&r); {
		case err != nil:
			return r, c.broken(ctx)
		case r.Err != "":
			return r, errors.New(r.Err)
		case r.Progress == nil:
			return r, nil
		}
		_, _ = c.progress.Write(r.Progress)
	}
}

// broken returns the error of a failed exchange. Unless ctx caused the failure, it also
// closes the link.
func (c *connection) broken(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.link.Close()
	if said := c.log.String(); said != new(boot.Log).String() {
		return fmt.Errorf("%w; the host's last output:\n%s", errLost, said)
	}
	return errLost
}

// release ends what an exchange holds, and waits until it has been closed. Without a
// connection there is nothing to report: the server cleans up by itself.
func (c *connection) release(x *exchange) error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), closeLimit, fmt.Errorf("the host did not clean up within %s", closeLimit))
	defer cancel()
	context.AfterFunc(ctx, func() { x.Close() })
	_ = x.CloseWrite() // if it fails, so does await
	if _, err := c.await(ctx, x); !errors.Is(err, errLost) {
		return err
	}
	return nil
}

// close gives the server time to clean up.
func (c *connection) close() {
	c.link.Close()
	select {
	case <-c.exited:
	case <-time.After(closeLimit):
	}
	c.client.Close()
}
