package getter

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/internal/place"
	"bench/osworld/internal/rigtest"
)

func TestAFileOverTheLimitScoresZero(t *testing.T) {
	m := &rigtest.Fake{Content: map[string]string{"~/.config/vlc/vlcrc": strings.Repeat("a", MaxText+1)}}
	s := &State{Rig: rigtest.New(t, m).Rig, Progress: func() {}}
	_, _, err := s.Read(t.Context(), place.VLC, "vlcrc")
	assert.True(t, IsZero(err))
	assert.ErrorContains(t, err, "limit of 64 MiB")
}

func TestAFailedCopyLeavesNothing(t *testing.T) {
	s := &State{Rig: rigtest.New(t, nil).Rig, Store: NewStore(nil), Progress: func() {}}
	for dest, want := range map[string]string{"a": "unexpected EOF", "../a": "inside the episode's folder"} {
		_, err := s.Save("/a", dest, func(w io.Writer) error {
			_, _ = io.WriteString(w, "half")
			return io.ErrUnexpectedEOF
		})
		assert.ErrorContains(t, err, want)
	}
	left, err := os.ReadDir(s.Dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestMalformedXMLIsNoTree(t *testing.T) {
	for _, text := range []string{"", "<html/>", "<desktop-frame>"} {
		_, err := ParseTree(text)
		assert.ErrorContains(t, err, "cannot be read", text)
	}
}
