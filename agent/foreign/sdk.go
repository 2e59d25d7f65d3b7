//go:build !nosdk

package foreign

import (
	"bench/agent/backends"
	"bench/agent/foreign/internal/anthropictool"
	"bench/agent/foreign/internal/chatagent"
	"bench/agent/foreign/internal/openaitool"
)

var (
	anthropicAgent = vendorModel(backends.Anthropic, anthropictool.New)
	openAIAgent    = vendorModel(backends.OpenAI, openaitool.New)
	chatAgent      = vendorModel(backends.OpenAI, chatagent.New)
)
