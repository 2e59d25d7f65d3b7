package agent

import (
	"context"
	"encoding/json"
	"image"
	"io"
	"time"
)

// A Journal records an episode and holds its budgets, for every agent alike.
// It records screens and actions itself, through the Desktop.
type Journal interface {
	// Begin starts a step, before its observation. It returns a [*Halt] when the
	// steps are used up, and [ErrCostLimit] when the cost budget is.
	Begin() error
	// Note adds to the record of the current step. A field that is set replaces
	// what was noted before.
	Note(Note)
	// Call records a model call, and must follow each one at once. It returns
	// [ErrCostLimit] if the budget is spent; the agent must then make no further call.
	Call(Call) error
	// Warn puts a warning on the episode's row.
	Warn(text string)
	// Log is the episode's log.
	Log() io.Writer
}

// A Note is the agent's description of a step.
type Note struct {
	// Summary says in one line what was decided.
	Summary string
	// Thought is the agent's reasoning or raw response.
	Thought string
	// Items are what the agent chose among, and Chosen the index of its choice.
	Items  []Item
	Chosen *int
	// Confidence is the figure that a gate was applied to.
	Confidence *float64
}

// An Item is something on the screen that a classifier can pick.
type Item struct {
	Index int    `json:"index"`
	Text  string `json:"text"`
	Role  Role   `json:"role,omitempty"`
	// Box is empty for an item that is off the screen.
	Box image.Rectangle `json:"box"`
	// Source is "tree", "ocr" or "tree+ocr".
	Source string `json:"source,omitempty"`
	Value  string `json:"value,omitempty"`
	State  State  `json:"state,omitempty"`
	// Row holds the other texts in the item's row, from left to right.
	Row []string `json:"row,omitempty"`
	// Facts are what code worked out about it, in words: its date, what covers it.
	Facts []string `json:"facts,omitempty"`
	// Ref is its node, if it has one.
	Ref Ref `json:"-"`
}

// A Call is one request to a classifier or a language model.
type Call struct {
	// Purpose is [Decide] for the question that picks the step's action; else a
	// word of the agent's own, such as "check", "write" or "review".
	Purpose string
	// Model is the version that answered, not the alias that was asked for.
	Model string
	Usage Usage
	// Latency includes retries.
	Latency time.Duration
	// Request and Reply are kept in the record. Neither may hold a key.
	Request, Reply json.RawMessage
}

// Decide is the [Call.Purpose] of the question that picks an action.
const Decide = "decide"

// Usage is what a call consumed.
type Usage struct {
	Input      int // tokens, less the cached ones
	CacheRead  int
	CacheWrite int
	Output     int
	// CostUSD is the price, where the service itself states one.
	CostUSD *float64
}

type traceKey struct{}

// WithTrace returns a context under which a Desktop calls sent with the code, if
// any, that it sends for an action.
func WithTrace(ctx context.Context, sent func(code string)) context.Context {
	return context.WithValue(ctx, traceKey{}, sent)
}

// Trace is called by a Desktop with the code that it sends for an action.
func Trace(ctx context.Context, code string) {
	if sent, ok := ctx.Value(traceKey{}).(func(string)); ok {
		sent(code)
	}
}
