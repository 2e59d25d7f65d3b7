//go:build nosdk

package backends

import (
	"errors"

	"bench/agent/probe"
	"bench/agent/writer"
)

// ErrNoSDK is the error of a model whose vendor's SDK is not in this build. The SDKs are
// slow to compile.
var ErrNoSDK = errors.New("this bench was built with -tags nosdk, which leaves out the vendors' SDKs; build it without that")

var (
	openAIClassifier builder[factory]       = noSDK
	anthropicWriter  builder[writer.Writer] = noSDK
	openAIWriter     builder[writer.Writer] = noSDK
)

func noSDK[T any](string, Options) (none T, _ *probe.Model, _ error) { return none, nil, ErrNoSDK }
