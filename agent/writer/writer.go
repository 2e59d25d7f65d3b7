// Package writer is the contract between the step loop and the language model
// that supplies what cannot be picked from a menu: free text, and a review.
//
// To supply your own, implement [Writer] and set it as the Writer of a loop.Config.
package writer

import (
	"context"

	"bench/agent"
	"bench/agent/classify"
)

// A Writer writes text and reviews an episode. Episodes that share one call it
// concurrently.
type Writer interface {
	// Write answers r. A failure of the service behind it is an
	// [*agent.ServiceError].
	Write(ctx context.Context, r Request) (Reply, error)
}

// A Purpose is what a [Request] wants, with the fields of [Reply] that answer it.
type Purpose string

// The purposes.
const (
	Text   Purpose = "write"  // what to type: OK, Text, Reason, Submit, Question
	URL    Purpose = "url"    // what to open: OK, Text, Reason
	Keys   Purpose = "keys"   // a chord such as "ctrl+shift+t": OK, Text, Reason
	Review Purpose = "review" // Achieved, Infeasible, Answer, Focus, Question
)

// A Request is one question to a [Writer].
type Request struct {
	Purpose Purpose `json:"purpose"`
	// Packet is all that the writer is told in words: the goal, the history, the
	// screen's text. [classify.StateGoal] and the constants beside it name its keys.
	Packet classify.Object `json:"packet"`
	// Picture is the screen, for a review. It may be nil.
	Picture *agent.Picture `json:"-"`
}

// A Reply is a [Writer]'s answer.
type Reply struct {
	// OK is false when the writer declines, and Reason then says why.
	OK     bool   `json:"ok,omitempty"`
	Text   string `json:"text,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Submit asks for Enter after the text.
	Submit bool `json:"submit,omitempty"`

	// Achieved and Infeasible are a review's verdict. With neither, the loop goes on
	// if there is a Focus, and else stops.
	Achieved   bool `json:"achieved,omitempty"`
	Infeasible bool `json:"infeasible,omitempty"`
	// Answer is for the user, and Focus is the next move for the classifier.
	Answer string `json:"answer,omitempty"`
	Focus  string `json:"focus,omitempty"`
	// Question asks the user for a fact that nobody gave.
	Question string `json:"question,omitempty"`

	// Model is the version that answered. With Usage it gives the call's cost.
	Model string      `json:"-"`
	Usage agent.Usage `json:"-"`
}
