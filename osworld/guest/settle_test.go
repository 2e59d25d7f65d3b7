package guest

import (
	"image"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"bench/osworld/internal/a11y"
	"bench/osworld/internal/wire"
)

func TestBoxesAreAwaitedInANewViewport(t *testing.T) {
	seen := func(pid, windowWidth, pageWidth int) reading {
		window := wire.Window{Active: true, Box: image.Rect(0, 0, windowWidth, 1080)}
		v := view{pid: pid, Observation: wire.Observation{Windows: []wire.Window{window}}}
		page := &a11y.Element{Role: "document-web", Box: &[4]int{0, 87, pageWidth, 993}}
		return reading{view: v, page: page, viewport: viewportOf(v, page)}
	}
	drawn, small := time.Now(), seen(7, 945, 937)
	due := func(last, now reading) time.Time {
		w := wait{pixelTracker: &pixelTracker{changed: drawn, lastViewport: last.viewport}, reading: now}
		return w.boxesDue(times{})
	}
	late := drawn.Add(boxLag)
	assert.Equal(t, late, due(reading{}, small), "the first page")
	assert.Equal(t, late, due(small, seen(8, 945, 937)), "the browser has restarted")
	assert.Equal(t, late, due(small, seen(7, 1920, 937)), "the window has grown, and the tree lags")
	assert.Equal(t, late, due(small, seen(7, 945, 600)), "a side panel has opened")
	assert.Zero(t, due(small, small))
	assert.Zero(t, due(small, reading{}), "no page shows")
}
