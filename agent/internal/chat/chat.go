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

// Instructions returns the system prompt, with the schema spelt out for an
// endpoint that ignores it as a parameter.
func (p Prompt) Instructions() string {
	schema, _ := json.Marshal(p.Schema()) // a schema is plain data
	return fmt.Sprintf("%s\n\nAnswer with one JSON object and nothing else. Its schema: %s", p.System, schema)
}

// A Completion is a model's answer.
type Completion struct {
	Text string
	// Tokens spell Text, where the service gives log-probabilities.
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

// A Rung is an optional part of a request, and the words by which an endpoint's
// refusal of it is known.
type Rung struct {
	Name  string
	Signs []string
}

// A Ladder steps down from the parts of a request that an endpoint refuses, and
// remembers them. Its zero value is ready.
type Ladder struct {
	mu      sync.Mutex
	refused map[string]bool
}

// Descend calls send, and again with one more rung left out each time that the
// endpoint finds fault: the one that it names, or else the first. What was left
// out is remembered only once a request has succeeded without it.
// The prompt's picture is the last rung.
func (l *Ladder) Descend(ctx context.Context, e *service.Endpoint, p Prompt, rungs []Rung,
	send func(p Prompt, without map[string]bool) (Completion, error)) (Completion, error) {
	if p.PNG != nil {
		rungs = append(rungs, picture)
	}
	// An SDK drops a reply if the turn has ended by then, and with it the reply's cost.
	defer clock.StartWait(ctx).Charge()
	without := map[string]bool{}
	l.mu.Lock()
	maps.Copy(without, l.refused)
	l.mu.Unlock()
	for {
		if without[picture.Name] {
			p.PNG = nil
		}
		c, err := send(p, without)
		if err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			maps.Copy(without, l.refused)
			l.refused = without
			return c, nil
		}
		rungs = slices.DeleteFunc(rungs, func(r Rung) bool { return without[r.Name] })
		status, ok := errors.AsType[*service.StatusError](err)
		if !ok || !status.BadRequest() || errors.Is(err, classify.ErrTooLarge) || len(rungs) == 0 {
			return c, e.Fail(ctx, err)
		}
		body := strings.ToLower(status.Body)
		named := slices.IndexFunc(rungs, func(r Rung) bool {
			return slices.ContainsFunc(r.Signs, func(sign string) bool { return strings.Contains(body, sign) })
		})
		without[rungs[max(0, named)].Name] = true
	}
}

// picture is the rung for a model that reads only text.
var picture = Rung{"picture", []string{"image", "vision", "multimodal"}}
