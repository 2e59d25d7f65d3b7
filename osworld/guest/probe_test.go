package guest

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"

	"bench/osworld/guest/internal/atspi"
	"bench/osworld/internal/a11y"
	"bench/osworld/internal/wire"
)

func TestOnlyALonePageWithoutFramesIsProbed(t *testing.T) {
	front := &atspi.App{}
	page := func(children ...*a11y.Element) *a11y.Element {
		return &a11y.Element{Role: "document-web", Index: 3, Box: &[4]int{0, 87, 800, 600}, Children: children}
	}
	target := func(app string, pages ...*a11y.Element) probeTarget {
		window := &a11y.Element{Role: "frame", Index: 1, Children: pages}
		return probeTargetOf(view{front: front, Observation: wire.Observation{App: &a11y.Element{Name: app, Children: []*a11y.Element{window}}}})
	}
	assert.Equal(t, probeTarget{front, []int{1, 3}, image.Pt(1, 88)}, target("Google Chrome", page(&a11y.Element{Role: "link"})))
	assert.Zero(t, target("Google Chrome", page(&a11y.Element{Role: "internal-frame"})))
	assert.Zero(t, target("Google Chrome", page(), page()))
	assert.Zero(t, target("Google Chrome"))
	assert.Zero(t, target("Thunderbird", page()))
}
