package backends

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTypeSafesKeyLeavesThisComputerOnlyForTypeSafe(t *testing.T) {
	o := Options{Getenv: func(name string) string { return map[string]string{"TYPESAFE_API_KEY": "key"}[name] }}
	for url, want := range map[string]string{
		"https://api.typesafe.ai": "key", "http://127.0.0.1:8080": "key", "http://localhost:8080": "key", "http://[::1]:8080": "key",
		"https://gateway.example": "", "http://192.0.2.1": "", "http://localhost.example": "", "http://127.0.0.1.example": "",
	} {
		e, err := typeSafe.Endpoint("systemone:m@"+url, o)
		require.NoError(t, err)
		assert.Equal(t, want, e.Key, url)
	}
}
