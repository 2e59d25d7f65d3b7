package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"bench/harness/session"
)

const (
	maxMessage = 16 << 20
	// writeLimit is how long a client may take to read an answer.
	writeLimit = 5 * time.Minute
	// seatWait lets a client in whose predecessor has left, and has yet to be missed.
	seatWait = 2 * time.Second
	// farewellWait is how long a client gets to hear why it is turned out.
	farewellWait = 2 * time.Second
	closeWait    = 500 * time.Millisecond
)

var errLeft = errors.New("the client left before the episode was done")

// A client is one WebSocket.
type client struct {
	conn *websocket.Conn
	// life ends when the socket or the server does.
	life     context.Context
	messages chan []byte
	// hangUp ends the connection at once.
	hangUp context.CancelFunc
}

func (s *server) socket(w http.ResponseWriter, r *http.Request) {
	s.open.RLock()
	defer s.open.RUnlock()
	if s.life.Err() != nil {
		return // the Host may be closed
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	conn.SetReadLimit(maxMessage)
	life, end := context.WithCancelCause(s.life)
	connected, hangUp := context.WithCancel(context.Background())
	c := &client{conn: conn, life: life, messages: make(chan []byte, 8), hangUp: hangUp}
	var reader sync.WaitGroup
	reader.Go(func() { end(c.read(connected)) })
	defer reader.Wait()
	defer end(nil)
	defer hangUp()

	select {
	case s.seats <- struct{}{}:
	case <-time.After(seatWait):
		full := failure(codeFull, fmt.Sprintf("the server is full: all of its %d sessions are taken; try again later, or give it more --jobs", cap(s.seats)))
		full.Data["active_sessions"], full.Data["max_sessions"] = cap(s.seats), cap(s.seats)
		c.turnOut(full, websocket.StatusTryAgainLater, "the server is full")
		return
	}
	// The next client need not wait while the machine of one that has dropped is ending.
	leave := sync.OnceFunc(func() { <-s.seats })
	context.AfterFunc(life, leave)
	current := s.host.NewSession(life)
	cause := s.converse(c, current)
	leave()
	if err := current.Close(cause); err != nil {
		fmt.Fprintln(s.Log, "warning:", err)
	}
	if errors.Is(cause, errLeft) {
		c.close(websocket.StatusNormalClosure, "")
	} else {
		c.turnOut(failure(codeSession, cause.Error()), websocket.StatusGoingAway, cause.Error())
	}
}

// read goes on while a request is being served, to answer pings and to notice that the client has left.
func (c *client) read(connected context.Context) error {
	for {
		_, message, err := c.conn.Read(connected)
		if err != nil {
			return errLeft
		}
		select {
		case c.messages <- message:
		case <-c.life.Done():
		}
	}
}

// converse answers requests, and returns why the session has ended.
func (s *server) converse(c *client, current *session.Session) error {
	idle := time.NewTimer(s.Idle)
	defer idle.Stop()
	for {
		select {
		case <-c.life.Done():
			return context.Cause(c.life)
		case <-idle.C:
			return fmt.Errorf("the client sent nothing for %v; --idle-timeout sets the limit", s.Idle)
		case <-current.TimeUp():
			current.Expire()
		case message := <-c.messages:
			reply := answer(current, message)
			if reply == nil || c.write(reply, writeLimit) != nil {
				return cmp.Or(context.Cause(c.life), errLeft)
			}
			idle.Reset(s.Idle)
		}
	}
}

func (c *client) write(reply any, limit time.Duration) error {
	data, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.life, limit)
	defer cancel()
	return c.conn.Write(ctx, websocket.MessageText, data)
}

// turnOut says why the session ends, and closes the socket. OpenEnv's client reads only after
// it has sent, and cannot send on a closed socket, so it is given a moment.
func (c *client) turnOut(why errorMessage, status websocket.StatusCode, reason string) {
	if c.life.Err() == nil && c.write(why, farewellWait) == nil {
		select {
		case <-c.messages:
		case <-c.life.Done():
		case <-time.After(farewellWait):
		}
	}
	c.close(status, reason)
}

// close does not wait long for the client to agree, since one that is idle reads nothing.
func (c *client) close(status websocket.StatusCode, reason string) {
	defer time.AfterFunc(closeWait, c.hangUp).Stop()
	_ = c.conn.Close(status, reason) // the client may have gone
}
