// Package systemone is the classifier for TypeSafe's System One API and for any
// server that speaks it.
//
// It is not a public package.
package systemone

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"bench/agent/classify"
	"bench/agent/internal/service"
)

// New returns a classifier that is safe for concurrent use.
func New(e *service.Endpoint) classify.Classifier { return client{e} }

type client struct{ *service.Endpoint }

func (c client) Ask(ctx context.Context, r classify.Request) (classify.Reply, error) {
	reply, err := c.post(ctx, r)
	if err != nil {
		return reply, c.Fail(ctx, err)
	}
	return reply, nil
}

func (c client) post(ctx context.Context, r classify.Request) (reply classify.Reply, err error) {
	r.Model = c.Model
	body, err := json.Marshal(r)
	if err != nil {
		return reply, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"/v1/systemone", bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	if c.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.Key)
	}
	resp, err := c.Do(req)
	if err != nil {
		return reply, err
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return reply, fmt.Errorf("the reply is malformed: %w", err)
	}
	reply.Model = cmp.Or(reply.Model, c.Model)
	return reply, reply.Check(r)
}
