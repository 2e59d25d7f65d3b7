package media

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// textFrames holds the values of a file's text frames, by frame id.
type textFrames map[string][]string

// values returns what the file has for one of the names in tagFrames.
func (f textFrames) values(name string) []string {
	for _, id := range tagFrames[name] {
		if len(f[id]) > 0 {
			return f[id]
		}
	}
	return nil
}

// parseID3 reads a file's tags as mutagen does: version 2 at its start, with
// version 1 at its end filling the gaps.
func parseID3(data []byte) (textFrames, error) {
	frames := textFrames{}
	hasV2 := len(data) >= headerSize && bytes.HasPrefix(data, []byte("ID3"))
	if hasV2 {
		if err := frames.addV2(data); err != nil {
			return nil, err
		}
	}
	if hasV1 := frames.addV1(data); !hasV1 && !hasV2 {
		return nil, errors.New("want an ID3 tag, got none")
	}
	return frames, nil
}

const headerSize = 10

// integer reads a big-endian number of which each byte holds this many bits.
func integer(field []byte, bits int) (n int) {
	for _, b := range field {
		n = n<<bits | int(b)&(1<<bits-1)
	}
	return n
}

func resynchronize(data []byte) []byte { return bytes.ReplaceAll(data, []byte{0xff, 0}, []byte{0xff}) }

func (f textFrames) addV2(data []byte) error {
	version, unsynchronised, extended := data[3], data[5]&0x80 != 0, data[5]&0x40 != 0
	size := integer(data[6:headerSize], 7)
	if version < 2 || version > 4 || headerSize+size > len(data) {
		return fmt.Errorf("want a whole ID3 tag of version 2.2 to 2.4, got part of one of version 2.%d", version)
	}
	body := data[headerSize : headerSize+size]
	if unsynchronised && version < 4 {
		body = resynchronize(body)
	}
	idSize, frameHeader, sizeBits := 4, headerSize, 8
	switch version {
	case 2:
		idSize, frameHeader = 3, 6
	case 4:
		sizeBits = 7
	}
	if extended && len(body) >= 4 {
		skip := integer(body[:4], sizeBits)
		if version == 3 {
			skip += 4 // here the size leaves itself out
		}
		body = body[min(skip, len(body)):]
	}
	for len(body) >= frameHeader && body[0] != 0 {
		end := min(frameHeader+integer(body[idSize:2*idSize], sizeBits), len(body))
		content := body[frameHeader:end]
		if version == 4 {
			content = unwrap(content, body[9], unsynchronised)
		}
		if body[0] == 'T' && len(content) > 1 {
			f.add(string(body[:idSize]), decodeValues(content, version))
		}
		body = body[end:]
	}
	return nil
}

// unwrap undoes what the flags of a frame of version 2.4 say was done to it.
func unwrap(content []byte, flags byte, unsynchronised bool) []byte {
	if hasLength := flags&1 != 0; hasLength {
		content = content[min(4, len(content)):]
	}
	if unsynchronised || flags&2 != 0 {
		content = resynchronize(content)
	}
	return content
}

// add merges a repeated frame with the first.
func (f textFrames) add(id string, values []string) {
	const most = 100
	earlier := f[id]
	for _, value := range values {
		if len(f[id]) < most && !slices.Contains(earlier, value) {
			f[id] = append(f[id], value)
		}
	}
}

var textEncodings = []encoding.Encoding{
	charmap.ISO8859_1,
	unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	unicode.UTF8,
}

// decodeValues splits a text frame at its nulls. Before version 2.4, several at
// the end are padding.
func decodeValues(content []byte, version byte) []string {
	if int(content[0]) >= len(textEncodings) {
		return nil
	}
	text, _ := textEncodings[content[0]].NewDecoder().String(string(content[1:]))
	text = strings.TrimSuffix(text, "\x00")
	if version < 4 {
		text = strings.TrimRight(text, "\x00")
	}
	return strings.Split(strings.ReplaceAll(text, "\x00\ufeff", "\x00"), "\x00")
}

func (f textFrames) addV1(data []byte) bool {
	const size, noGenre = 128, 255
	if len(data) < size || !bytes.HasPrefix(data[len(data)-size:], []byte("TAG")) {
		return false
	}
	tag := data[len(data)-size:]
	fields := map[string][]byte{"title": tag[3:33], "artist": tag[33:63], "album": tag[63:93], "date": tag[93:97]}
	if track := tag[126]; tag[125] == 0 && track != 0 {
		fields["tracknumber"] = fmt.Append(nil, track)
	}
	if genre := tag[127]; genre != noGenre {
		fields["genre"] = fmt.Append(nil, genre)
	}
	for name, field := range fields {
		field, _, _ = bytes.Cut(field, []byte{0})
		text, _ := charmap.ISO8859_1.NewDecoder().Bytes(bytes.Trim(field, " \t\n\v\f\r"))
		if len(text) > 0 && f.values(name) == nil {
			f[tagFrames[name][0]] = []string{string(text)}
		}
	}
	return true
}
