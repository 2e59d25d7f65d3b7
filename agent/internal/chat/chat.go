// Package chat is what the writer and the chat classifier need of a language
// model. Each vendor's SDK is behind it in a package of its own, since those are
// slow to compile.
package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"bench/agent"
	"bench/agent/classify"
	"bench/agent/clock"
	"bench/agent/internal/service"
	"bench/agent/perceive"
)

// A Model completes prompts, and is safe for concurrent use.
type Model interface {
	// Complete returns an [*agent.ServiceError] for a failure of the service.
	Complete(ctx context.Context, p Prompt) (Completion, error)
}

// A Prompt asks for one JSON object.
type Prompt struct {
	System, User string
	PNG          []byte
	// Fields are the object's members, all required, each with its JSON Schema.
	Fields classify.Object
	// MaxTokens bounds the answer, not counting any reasoning.
	MaxTokens int
	// Think allows a little reasoning, and Logprobs asks for [Completion.Tokens].
	Think, Logprobs bool
}

// ThinkingTokens is the allowance for a model that reasons, or cannot be told not to.
const ThinkingTokens = 3000

// Schema returns the JSON Schema of the answer.
func (p Prompt) Schema() map[string]any {
	var names []string
	for _, f := range p.Fields {
		names = append(names, f.Key)
	}
	return map[string]any{"type": "object", "properties": p.Fields, "required": names, "additionalProperties": false}
}

// Instructions returns the system prompt, with the schema spelled out for an
// endpoint that ignores it as a parameter.
func (p Prompt) Instructions() string {
	schema, _ := json.Marshal(p.Schema()) // a schema is plain data
	return fmt.Sprintf("%s\n\nAnswer with one JSON object and nothing else. Its schema: %s", p.System, schema)
}

// A Completion is a model's answer.
type Completion struct {
	Text string
	// Tokens make up Text, where the service gives log-probabilities.
	Tokens []Token
	Model  string
	Usage  agent.Usage
}

// A Token is a piece of a completion, with the probabilities of the pieces that
// might have stood in its place, itself among them.
type Token struct {
	Text         string
	Alternatives map[string]float64
}

// FirstObject returns the first JSON object in a model's text, after any
// reasoning, and where in the text it starts.
func FirstObject(text string) (object json.RawMessage, start int, err error) {
	const endOfThought = "</think>"
	if i := strings.Index(text, endOfThought); i >= 0 && !strings.HasPrefix(strings.TrimSpace(text), "{") {
		start = i + len(endOfThought)
	}
	for ; start < len(text); start++ {
		if text[start] == '{' && json.NewDecoder(strings.NewReader(text[start:])).Decode(&object) == nil {
			return object, start, nil
		}
	}
	return nil, 0, fmt.Errorf("the reply holds no JSON object: %q", perceive.Clip(text, 200))
}

// A Feature is an optional part of a request, with the words that identify an
// endpoint's rejection of it.
type Feature struct {
	Name     string
	Keywords []string
}

// A Fallback leaves out the features that an endpoint rejects, and remembers them.
// Its zero value is ready.
type Fallback struct {
	mu      sync.Mutex
	refused map[string]bool
}

// Send calls send, and again with one more feature left out each time that the
// endpoint rejects the request: the one that it names, or else the first. What was left
// out is remembered only once a request has succeeded without it.
// The prompt's picture is the last feature.
func (f *Fallback) Send(ctx context.Context, e *service.Endpoint, p Prompt, features []Feature,
	send func(p Prompt, without map[string]bool) (Completion, error)) (Completion, error) {
	if p.PNG != nil {
		features = append(features, pictureFeature)
	}
	// An SDK drops a reply if the turn has ended by then, and with it the reply's cost.
	defer clock.StartWait(ctx).Charge()
	without := map[string]bool{}
	f.mu.Lock()
	maps.Copy(without, f.refused)
	f.mu.Unlock()
	for {
		if without[pictureFeature.Name] {
			p.PNG = nil
		}
		c, err := send(p, without)
		if err == nil {
			f.mu.Lock()
			defer f.mu.Unlock()
			maps.Copy(without, f.refused)
			f.refused = without
			return c, nil
		}
		features = slices.DeleteFunc(features, func(x Feature) bool { return without[x.Name] })
		status, ok := errors.AsType[*service.StatusError](err)
		if !ok || !status.BadRequest() || errors.Is(err, classify.ErrTooLarge) || len(features) == 0 {
			return c, e.Fail(ctx, err)
		}
		body := strings.ToLower(status.Body)
		named := slices.IndexFunc(features, func(x Feature) bool {
			return slices.ContainsFunc(x.Keywords, func(keyword string) bool { return strings.Contains(body, keyword) })
		})
		without[features[max(0, named)].Name] = true
	}
}

// pictureFeature is the feature for a model that reads only text.
var pictureFeature = Feature{"picture", []string{"image", "vision", "multimodal"}}
