package rfb

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// A recording is a server that says its part, whatever it is told.
type recording struct {
	net.Conn
	*bytes.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.Reader.Read(p) }
func (recording) Write(p []byte) (int, error)  { return len(p), nil }
func (recording) Close() error                 { return nil }

func (recording) SetReadDeadline(time.Time) error { return nil }

func pack(fields ...any) (data []byte) {
	for _, field := range fields {
		data, _ = binary.Append(data, binary.BigEndian, field)
	}
	return data
}

func says(parts ...[]byte) net.Conn {
	return recording{Reader: bytes.NewReader(slices.Concat(parts...))}
}

// oldServer speaks version 3.3 with no password, and has a screen of 2x2.
var oldServer = pack([]byte("RFB 003.003\n"), uint32(securityNone), [2]uint16{2, 2}, [16]byte{}, uint32(1), byte('x'))

func rectangle(y, width, height uint16, encoding int32, data ...any) []byte {
	return append(pack([2]byte{update}, [5]uint16{1, 0, y, width, height}, encoding), pack(data...)...)
}

func TestAFrameIsWholeWhateverComesBetween(t *testing.T) {
	c, err := Open(t.Context(), says(oldServer,
		[]byte{bell}, pack([4]byte{serverText}, uint32(2), []byte("hi")), rectangle(0, 1, 1, encodingCursor, [5]byte{}),
		rectangle(0, 2, 1, encodingRaw, [8]byte{1, 2, 3}), rectangle(1, 2, 1, encodingRaw, [8]byte{4, 5, 6}),
		rectangle(0, 3, 3, encodingSize)), "")
	require.NoError(t, err)
	frame, err := c.Frame(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []byte{1, 2, 3, 255, 0, 0, 0, 255, 4, 5, 6, 255, 0, 0, 0, 255}, frame.Pix)
	_, err = c.Frame(t.Context())
	assert.ErrorIs(t, err, ErrResized)
}

// An answering server says nothing more until it is written to.
type answering struct {
	recording
	answers [][]byte
}

func (a *answering) Read(p []byte) (int, error) {
	if a.Len() == 0 {
		return 0, os.ErrDeadlineExceeded
	}
	return a.Reader.Read(p)
}

func (a *answering) Write(p []byte) (int, error) {
	if len(a.answers) > 0 {
		a.Reset(a.answers[0])
		a.answers = a.answers[1:]
	}
	return len(p), nil
}

func TestARequestThatBringsOnlyThePointerIsMadeAgain(t *testing.T) {
	server := &answering{recording: recording{Reader: bytes.NewReader(oldServer)}}
	c, err := Open(t.Context(), server, "")
	require.NoError(t, err)
	server.answers = [][]byte{rectangle(0, 1, 1, encodingCursor, [5]byte{}), rectangle(0, 2, 2, encodingRaw, [16]byte{7})}
	frame, err := c.Frame(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 7, frame.Pix[0])
}

func TestRefusalsAreExplained(t *testing.T) {
	const greeting = "RFB 003.008\n"
	for said, want := range map[string]string{
		"SSH-2.0-OpenSSH\n":                   "not a VNC server",
		greeting + "\x00\x00\x00\x00\x04busy": `turned the connection away: "busy"`,
		greeting + "\x02\x13\x1e":             "only the security types [19 30]",
		greeting:                              "the connection was dropped",
	} {
		_, err := Open(t.Context(), says([]byte(said)), "")
		assert.ErrorContains(t, err, want)
	}
}

func TestAnyTilesGiveAFrameOrAnError(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var tiles bytes.Buffer
		w := zlib.NewWriter(&tiles)
		_, _ = w.Write(rapid.SliceOf(rapid.OneOf(rapid.Byte(), rapid.ByteRange(127, 132))).Draw(r, "tiles"))
		require.NoError(r, w.Flush())
		height := rapid.Uint16Range(0, 3).Draw(r, "height")
		c, err := Open(t.Context(), says(oldServer, rectangle(0, 2, height, encodingZRLE, uint32(tiles.Len()), tiles.Bytes())), "")
		require.NoError(r, err)
		if frame, err := c.Frame(t.Context()); err == nil {
			assert.EqualValues(r, 2, height)
			assert.True(r, frame.Opaque(), "every pixel was painted")
		}
	})
}
