//go:build !nosdk

package backends

import (
	"bench/agent/classify"
	"bench/agent/classify/logprob"
	"bench/agent/internal/chat/anthropic"
	"bench/agent/internal/chat/openai"
	"bench/agent/internal/service"
)

var (
	openAIClassifier = hostedClassifier(OpenAI, func(e *service.Endpoint) classify.Classifier { return logprob.New(openai.New(e)) })
	anthropicWriter  = hostedWriter(Anthropic, anthropic.New)
	openAIWriter     = hostedWriter(OpenAI, openai.New)
)
