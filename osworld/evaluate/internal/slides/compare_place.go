package slides

import (
	"errors"
	"fmt"
	"math"

	"bench/osworld/evaluate/internal/judge"
)

// The limits, in English Metric Units, and the texts by which OSWorld's options
// for single tasks know their shapes.
const (
	lowEnough    = 3_600_000
	rightEnough  = 4_320_000
	highEnough   = 1_980_000
	movedTitle   = "Product Comparison"
	resizedLabel = "Elaborate on what you want to discuss."
)

// A placeRule is what one option asks of the places of two shapes.
type placeRule func(c *comparison, got, want *shape) error

var placeRules = []struct {
	option string
	check  placeRule
}{
	{"examine_title_bottom_position", func(c *comparison, got, want *shape) error {
		if got.frame == nil || !want.says(got.frame.text()) {
			return c.near(got, want, left, top, width, height)
		} else if got.says(movedTitle) {
			return c.beyond(got, want, top, lowEnough, +1)
		}
		return nil
	}},
	{"examine_table_bottom_position", func(c *comparison, got, want *shape) error {
		if c.slide == 3 && got.kind == table && want.kind == table {
			return c.beyond(got, want, top, lowEnough, +1)
		}
		return c.near(got, want, left, top, width, height)
	}},
	{"examine_right_position", func(c *comparison, got, want *shape) error {
		if c.slide != 2 || got.frame != nil || want.frame != nil {
			return nil
		}
		err := c.beyond(got, want, left, rightEnough, +1)
		if d, ok := errors.AsType[*difference](err); ok && got.kind != picture {
			d.warning = "the shape is not a picture, but OSWorld wants every shape without text to move right"
		}
		return err
	}},
	{"examine_top_position", func(c *comparison, got, want *shape) error {
		if c.slide == 2 && got.kind == picture && want.kind == picture {
			return c.beyond(got, want, top, highEnough, -1)
		}
		return nil
	}},
	{"examine_shape_for_shift_size", func(c *comparison, got, want *shape) error {
		if got.says(resizedLabel) && want.says(resizedLabel) {
			return nil
		}
		return c.near(got, want, left, top, width, height)
	}},
	{"examine_image_size", func(c *comparison, got, want *shape) error {
		if got.kind == picture && want.kind == picture {
			return c.near(got, want, width, height)
		}
		return c.near(got, want, left, top, width, height)
	}},
	{"examine_modify_height", func(c *comparison, got, want *shape) error {
		if got.frame == nil && want.frame == nil || got.kind == freeform && want.kind == freeform {
			return c.near(got, want, height)
		}
		return c.near(got, want, left, top, width, height)
	}},
}

func (c *comparison) places(got, want *shape) error {
	ruled := false
	for _, rule := range placeRules {
		if !c.on[rule.option] {
			continue
		}
		ruled = true
		if err := rule.check(c, got, want); err != nil {
			return err
		}
	}
	// OSWorld measures before it looks at the option, so a missing measure raises either way.
	err := c.near(got, want, left, top, width, height)
	if _, differs := errors.AsType[*difference](err); !differs {
		return err
	}
	if examined := c.on["examine_shape"]; !examined || got.isBlank() && want.isBlank() {
		c.noteIgnored(examined && !ruled, "the place or size of a shape without text differs, which OSWorld does not compare")
		return nil
	}
	return err
}

// near wants the given measures to agree within the tolerance, a share of the larger.
func (c *comparison) near(got, want *shape, which ...int) error {
	for _, m := range which {
		a, b := got.box[m], want.box[m]
		if a == b {
			continue
		}
		if a != (length{0, true}) && b != (length{0, true}) {
			if err := measured(got, want, m); err != nil {
				return err
			}
			if math.Abs(a.emu-b.emu)/max(math.Abs(a.emu), math.Abs(b.emu)) <= c.tolerance {
				continue
			}
		}
		return c.differ(measures[m].name, b, a)
	}
	return nil
}

// beyond wants a measure to have moved from that of the expected shape, and as far
// as limit. The direction is +1 for larger and -1 for smaller.
func (c *comparison) beyond(got, want *shape, m int, limit, direction float64) error {
	if err := measured(got, want, m); err != nil {
		return err
	}
	a, b := got.box[m], want.box[m]
	if direction*(a.emu-b.emu) > 0 && direction*(a.emu-limit) >= 0 {
		return nil
	}
	return &difference{reason: fmt.Sprintf("%s, %s: want it moved from %s to %.0f or beyond, got %s", c.place(), measures[m].name, b, limit, a)}
}

func measured(got, want *shape, m int) error {
	_, _, err := judge.Both(func(s *shape) (float64, error) { return s.measure(m) }, got, want)
	return err
}
