//go:build nosdk

package foreign

import (
	"bench/agent"
	"bench/agent/backends"
)

var anthropicAgent, openAIAgent, chatAgent builder = noSDK, noSDK, noSDK

func noSDK(*Agent, request) (agent.Agent, error) { return nil, backends.ErrNoSDK }
