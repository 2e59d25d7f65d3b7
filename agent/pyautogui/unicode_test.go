package pyautogui

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
)

func TestTheRealLibraryOnX11GetsOnlyWhatItCanType(t *testing.T) {
	code, err := Linux.Code(agent.Action{Kind: agent.Type, Text: `a<日本 "é`})
	require.NoError(t, err)
	assert.Equal(t, `pyautogui.write("a"); pyautogui.hotkey("shift", ","); exec(`+Literal(spareKeyTyping)+
		`); _type("\u65e5\u672c"); pyautogui.write(" \""); _type("\u00e9")`, code)
}
