package getter

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/antchfx/xmlquery"
)

// TreeLimit is how long a getter may take that reads the accessibility tree. OSWorld's
// server walks a large tree slowly.
const TreeLimit = 130 * time.Second

// ParseTree parses a desktop's accessibility XML. A server writes that, not the
// agent, so a tree that does not parse means that the rig failed.
func ParseTree(text string) (*xmlquery.Node, error) {
	if len(text) > MaxText {
		return nil, Zerof("the accessibility tree is larger than the limit of %d MiB", MaxText>>20)
	}
	root, err := xmlquery.Parse(strings.NewReader(text))
	if err == nil && xmlquery.FindOne(root, "/desktop-frame|/desktop") == nil {
		err = errors.New("the root element is not a desktop")
	}
	if err != nil {
		return nil, fmt.Errorf("the machine's accessibility tree cannot be read: %w", err)
	}
	return root, nil
}
