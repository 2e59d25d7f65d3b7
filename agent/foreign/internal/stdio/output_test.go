package stdio

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAMessageIsFoundAfterAnyOutput(t *testing.T) {
	tricky := rapid.OneOf(rapid.StringMatching(`[{}"\\\n a]{0,200}`), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	rapid.Check(t, func(t *rapid.T) {
		printed := tricky.Draw(t, "printed")
		message, err := json.Marshal(map[string]any{"actions": []any{map[string]string{"text": tricky.Draw(t, "text")}}, "bench": 1})
		require.NoError(t, err)
		var output bytes.Buffer
		messages := make(chan []byte, 1)
		s := &splitter{output: &output, messages: messages}
		all := []byte(printed + string(message) + "\r\n")
		at := rapid.IntRange(0, len(all)).Draw(t, "at")
		_, _ = s.Write(all[:at])
		_, _ = s.Write(all[at:])
		require.Len(t, messages, 1)
		assert.Equal(t, string(message)+"\r\n", string(<-messages))
		assert.Equal(t, printed, output.String())
	})
}

func TestTheLogIsNotCutInsideAKey(t *testing.T) {
	var log strings.Builder
	o := &outputLog{log: &log}
	for _, part := range []string{strings.Repeat(" ", maxLogged-5), "sk-marker-", "0123456789 lost\n", "the end\n"} {
		_, _ = o.Write([]byte(part))
	}
	assert.Equal(t, "sk-marker-0123456789\n[the agent's output is cut off after 4 MiB]", strings.TrimSpace(log.String()))
	o.close()
	assert.True(t, strings.HasSuffix(log.String(), "ending with]\nthe end\n"))
}
