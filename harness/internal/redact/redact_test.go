package redact

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKeysOfJSONAreRedactedOnlyOnRequest(t *testing.T) {
	secrets, data := Secrets{"pin": `a"b`}, []byte(`{"a\"b": ["x a\"b", "y"]}`)
	assert.Equal(t, `{"a\"b": ["x ${pin}", "y"]}`, string(secrets.JSON(data)))
	assert.Equal(t, `{"${pin}": ["x ${pin}", "y"]}`, string(secrets.JSONAndKeys(data)))
}
