package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEnvironmentHoldsOnlyCredentials(t *testing.T) {
	keys := map[string]string{
		"OPENAI_API_KEY":        "plain-looking-value",
		"OPENAI_API_KEY_2":      "second-plain-value",
		"HF_TOKEN":              "abcdefgh",
		"SERVICE_KEY":           "a81f03c9d2",
		"SIGNING_KEY":           "qwhfkzpxmvnrtylbs",
		"AWS_SECRET_ACCESS_KEY": "/Jalr9UtnFEMI/K7MDENG/bPxRfiCYzq81Lm0pQa",
		"AUTH_TOKEN":            "Bearer 9f8e7d6c5b4a",
		"DEPLOY_KEY":            "-----BEGIN KEY-----\nb3BlbnNzaC1rZXk\n-----END KEY-----",
	}
	others := map[string]string{
		"CACHE_KEY":      "blue mug",
		"GAME_TOKEN":     "the red top hat",
		"SORT_KEY":       "quantity",
		"ITEM_KEY":       "blue-coffee-mug-large",
		"DAY_KEY":        "2026-12-25",
		"SSH_KEY":        "/home/me/.ssh/id_ed25519",
		"TLS_SECRET":     "~/certs/server1.pem",
		"UNSET_API_KEY":  "none",
		"MONKEY":         "a81f03c9d2",
		"KEY_REPEAT_GAP": "a81f03c9d2",
	}
	for _, variables := range []map[string]string{keys, others} {
		for name, value := range variables {
			t.Setenv(name, value+"\r\n")
		}
	}
	found := Environment()
	for name, value := range keys {
		assert.Equal(t, value, found[name], name)
	}
	for name := range others {
		assert.Empty(t, found[name], name)
	}
}
