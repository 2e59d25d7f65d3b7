package session

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"bench/agent"
	"bench/osworld/machine"
)

// maxGuestReply keeps a reply, in base 64, within what OpenEnv's client reads.
const maxGuestReply = 64 << 20

// A GuestRequest is an HTTP request for the machine's guest server.
type GuestRequest struct {
	Method      string `json:"method"`
	Path        string `json:"path"`
	ContentType string `json:"content_type"`
	Body        string `json:"body"`
}

// A GuestReply is the guest server's answer.
type GuestReply struct {
	Status int    `json:"status"`
	Body   []byte `json:"body"`
}

// Guest serves what OSWorld's agents ask of env.controller. It is not counted as a step, and
// its failure leaves the episode under way. It is refused where code would be, and for a task
// with secrets, since it passes by the policy and the masking.
func (s *Session) Guest(r GuestRequest) (GuestReply, error) {
	e := s.current
	switch {
	case e == nil:
		return GuestReply{}, errNoEpisode
	case !slices.Contains(e.screen.Can, agent.Code) || len(e.goal.Secrets) > 0:
		return GuestReply{}, invalid("the guest server can be reached only on a whole desktop, with no safety policy and no secret")
	case !strings.HasPrefix(r.Path, "/"):
		return GuestReply{}, invalid(`"path" must start with /`)
	}
	request, err := http.NewRequestWithContext(e.turn, r.Method, "http://localhost"+r.Path, strings.NewReader(r.Body))
	if err != nil {
		return GuestReply{}, &InvalidError{err}
	}
	request.Header.Set("Content-Type", r.ContentType)
	fmt.Fprintf(s.env.Journal().Log(), "the client sent the guest server %s %s %.2000s\n", r.Method, r.Path, r.Body)
	// The Transport may dial after the request has ended, when the Env is no longer to be used.
	conn, err := s.env.Dial(e.turn, machine.ServerPort)
	if err != nil {
		return GuestReply{}, err
	}
	defer conn.Close()
	transport := http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return GuestReply{}, fmt.Errorf("the guest server did not answer: %w", err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, reply.Body, maxGuestReply))
	return GuestReply{reply.StatusCode, body}, err
}
