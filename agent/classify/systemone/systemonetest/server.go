// Package systemonetest is a System One server for tests. It fails the test on
// any request that breaks the API's contract.
//
// It is not a public package.
package systemonetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"bench/agent"
	"bench/agent/classify"
)

// Model is the version that answers, whichever is asked for.
const Model = "jev-1.13.0"

// Config sets up a [Server].
type Config struct {
	// Classifier makes the choices.
	Classifier classify.Classifier
	// Key is the one that the server accepts. If it is empty, none may be sent.
	Key string
	// MaxTokens, if set, is the size from which a request is refused.
	MaxTokens int
	// Faults answer the first requests, one each. A nil one lets its request through.
	Faults []http.HandlerFunc
}

// A Server listens on loopback until its test ends.
type Server struct {
	URL string

	config Config
	t      testing.TB
	mu     sync.Mutex
	bodies []string
	billed int
}

// Start starts a Server.
func Start(t testing.TB, c Config) *Server {
	s := &Server{config: c, t: t}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Bodies returns the body of every request so far.
func (s *Server) Bodies() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies)
}

// Billed returns the input tokens of the requests that were answered.
func (s *Server) Billed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.billed
}

// Respond is a fault that answers with a status and a body, and allows a retry at once.
func Respond(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After-Ms", "1")
		w.Header().Set("X-Typesafe-Request-Id", "req_test")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // the client may have gone
	}
}

// Hang is a fault that never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if body, err := io.ReadAll(r.Body); err == nil {
		s.handler(r, body)(w, r)
	}
}

func (s *Server) handler(r *http.Request, body []byte) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, tokens := len(s.bodies), 275+len(body)/4
	s.bodies = append(s.bodies, string(body))
	request, err := check(r, body)
	switch auth := r.Header.Get("Authorization"); {
	case err != nil:
		s.t.Errorf("request %d breaks the System One contract: %v", n+1, err)
		return Respond(http.StatusUnprocessableEntity, `{"detail":[{"loc":["body"],"msg":"invalid","type":"value_error"}]}`)
	case auth != "Bearer "+s.config.Key && auth+s.config.Key != "":
		// It repeats what it was sent, as some services do.
		return Respond(http.StatusUnauthorized, fmt.Sprintf(`{"detail":{"error_type":"authentication_error","message":%q}}`, "not valid: "+auth))
	case n < len(s.config.Faults) && s.config.Faults[n] != nil:
		return s.config.Faults[n]
	case s.config.MaxTokens > 0 && tokens > s.config.MaxTokens:
		return Respond(http.StatusBadRequest, `{"detail":{"error_type":"max_tokens_exceeded"}}`)
	}
	reply, askErr := s.config.Classifier.Ask(r.Context(), request)
	reply.Model, reply.Usage = Model, agent.Usage{Input: tokens, Output: 20}
	data, err := json.Marshal(reply)
	if err := errors.Join(askErr, err); err != nil {
		s.t.Errorf("answering request %d: %v", n+1, err)
	}
	s.billed += tokens
	return Respond(http.StatusOK, string(data))
}

// check holds a request to the contract. It decodes the body by itself first, so
// that a mistake shared by the client's encoder and decoder would show.
func check(r *http.Request, body []byte) (request classify.Request, err error) {
	var wire struct {
		Model     string
		State     any
		Questions map[string]struct {
			Type         string
			Instructions any
			Criteria     map[string]any
		}
	}
	dec := json.NewDecoder(bytes.NewReader(body))
	dec.DisallowUnknownFields()
	switch err := dec.Decode(&wire); {
	case r.Method != http.MethodPost || r.URL.Path != "/v1/systemone":
		return request, fmt.Errorf("there is no route %s %s", r.Method, r.URL.Path)
	case r.Header.Get("Content-Type") != "application/json" || r.Header.Get("Accept") != "application/json":
		return request, errors.New("the headers Content-Type and Accept must be application/json")
	case err != nil:
		return request, err
	case wire.Model == "" || wire.State == nil || len(wire.Questions) == 0:
		return request, errors.New("model, state and questions are required")
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return request, err
	}
	for _, q := range request.Questions {
		switch w := wire.Questions[q.ID]; {
		case w.Instructions == nil || w.Instructions == "":
			return request, fmt.Errorf("%q has no instructions", q.ID)
		case len(w.Criteria) != len(q.Options):
			return request, fmt.Errorf("%q has an option twice", q.ID)
		case w.Type == "choice" && (len(w.Criteria) < 1 || len(w.Criteria) > 255):
			return request, fmt.Errorf("%q has %d options", q.ID, len(w.Criteria))
		case w.Type != "choice" && w.Type != "noul":
			return request, fmt.Errorf("%q has the type %q", q.ID, w.Type)
		}
	}
	return request, nil
}
