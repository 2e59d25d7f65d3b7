package widget

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"

	"bench/agent"
)

func TestSegmented(t *testing.T) {
	for _, c := range []struct {
		name, text       string
		width, maxLength int
		want             bool
	}{
		{"a code's first box", "482913", 40, 0, true},
		{"a card's first quarter", "4111111111111111", 150, 0, true},
		{"a count beside another field", "24", 120, 0, false},
		{"a wide field", "a long line of text", 300, 0, false},
		{"more than the field takes", "24", 300, 1, true},
		{"as much as the field takes", "4829", 40, 4, false},
	} {
		nodes := []agent.Node{
			{Parent: -1, Role: agent.RoleField, Box: image.Rect(0, 0, c.width, 40)},
			{Parent: -1, Role: agent.RoleField, Box: image.Rect(400, 0, 440, 40)},
		}
		assert.Equal(t, c.want, Segmented(nodes, 0, c.text, c.maxLength), c.name)
	}
}
