package officexml

import (
	"encoding/hex"
	"fmt"

	"bench/osworld/evaluate/internal/py"
)

// An RGB is a color's red, green and blue.
type RGB [3]byte

// ParseRGB reads six hexadecimal digits.
func ParseRGB(text string) (RGB, error) {
	channels, err := hex.DecodeString(text)
	if err != nil || len(channels) != len(RGB{}) {
		return RGB{}, fmt.Errorf("%s is not a colour", py.Brief(text))
	}
	return RGB(channels), nil
}

func (c RGB) String() string { return fmt.Sprintf("%X", c[:]) }
