package gimp

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"maps"
	"math"
	"os"
	"slices"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/pil"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// nearby is the share of a side within which a place counts as an edge or the middle.
const nearby = 0.05

func pictureSize(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected).Default("width", nil).Default("height", nil)
	actual, whole, err := measure(in.Result, rules.Flag("ignore_transparent"))
	if err != nil {
		return judge.Unusable(err), nil
	}
	fits := func(want any, side int) bool { return want == nil || py.Equal(want, side) }
	width, height := rules.Value("width"), rules.Value("height")
	v := judge.If(fits(width, actual.X) && fits(height, actual.Y),
		"want a width of %s and a height of %s, got %s", anySide(width), anySide(height), size(actual))
	if v.Score == 1 && !whole {
		v = v.Warn("the picture is damaged, and OSWorld reads only its header")
	}
	return v, rules.Err
}

// measure returns the size of a picture, or of its visible part, and whether its
// pixels can be read. Only the visible part needs them.
func measure(file any, ignoreTransparent bool) (sides image.Point, whole bool, err error) {
	got, err := judge.Read(file, pil.Open)
	if err == nil {
		if got.Keyed || got.Mode.HasAlpha() && ignoreTransparent {
			return got.Visible().Size(), true, nil
		}
		return got.Size, true, nil
	}
	data, _ := judge.Read(file, bounded.ReadFile)
	header, ok := pil.ParseHeader(data)
	if !ok || header.Keyed || header.Alpha && ignoreTransparent || errors.Is(err, bounded.ErrLimit) {
		return sides, false, err
	}
	return header.Size, false, nil
}

func anySide(side any) string {
	if side == nil {
		return "any"
	}
	return py.Brief(side)
}

func fileSize(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	limit := rules.Number("max_size")
	info, err := judge.Read(in.Result, os.Stat)
	if err != nil {
		return judge.Unusable(err), rules.Err
	}
	v := judge.If(float64(info.Size()) < limit, "want fewer than %.0f bytes, got %d", limit, info.Size())
	if v.Score == 1 {
		if _, err := judge.Read(in.Result, pil.Open); err != nil {
			v = v.Warn("the file is not a picture, and OSWorld looks only at its size")
		}
	}
	return v, rules.Err
}

func textAtLeft(_ metric.Input, got *pil.Image) (metric.Verdict, error) {
	leftmost, dark := got.Size.X, 0
	for i, level := range got.Convert(pil.L).Pix {
		if level < 128 {
			leftmost, dark = min(leftmost, i%got.Size.X), dark+1
		}
	}
	edge := nearby * float64(got.Size.X)
	if dark == 0 {
		return metric.Fail("want a dark pixel left of x=%.1f, got none at all", edge), nil
	}
	v := judge.If(float64(leftmost) < edge, "want a dark pixel left of x=%.1f, got the first at x=%d", edge, leftmost)
	if v.Score == 1 && dark > got.Len()/2 {
		v = v.Warn("most of the picture is dark, and OSWorld takes any dark pixel for text")
	}
	return v, nil
}

// A patch is all the pixels of one color.
type patch struct {
	color             uint32
	count, sumX, sumY int
}

// patches returns a picture's colors, the rarest first.
func patches(m *pil.Image) []patch {
	byColor := map[uint32]patch{}
	for i := range m.Len() {
		var color uint32
		for _, v := range m.Pixel(i) {
			color = color<<8 | uint32(v)
		}
		p := byColor[color]
		byColor[color] = patch{color, p.count + 1, p.sumX + i%m.Size.X, p.sumY + i/m.Size.X}
	}
	return slices.SortedFunc(maps.Values(byColor), func(a, b patch) int {
		return cmp.Or(cmp.Compare(a.count, b.count), cmp.Compare(a.color, b.color))
	})
}

// triangleCentered takes the second rarest color for the triangle.
func triangleCentered(_ metric.Input, got *pil.Image) (metric.Verdict, error) {
	all := patches(got)
	if got.Mode.Bands() == 1 || len(all) < 2 {
		return judge.Crash(fmt.Errorf("want an RGB picture of several colours, got mode %s with %d", got.Mode, len(all))), nil
	}
	p, width, height := all[1], float64(got.Size.X), float64(got.Size.Y)
	x, y := float64(p.sumX)/float64(p.count), float64(p.sumY)/float64(p.count)
	v := judge.If(math.Abs(x-width/2) < nearby*width && math.Abs(y-height/2) < nearby*height,
		"want the triangle near %v,%v, got %.1f,%.1f", width/2, height/2, x, y)
	if len(all) != 3 {
		v = v.Warn("OSWorld takes the second rarest colour for the triangle, which among %d colours is the background or a speck", len(all))
	}
	if p.count == all[0].count || len(all) > 2 && p.count == all[2].count {
		v = v.Warn("several colours are equally rare, and OSWorld's choice among them may differ from ours")
	}
	return v, nil
}

// greenBackground wants green wherever the original is not black. OSWorld swaps
// rows and columns, so it leaves the arrays unless the pictures are square.
func greenBackground(_ metric.Input, got, original *pil.Image) (metric.Verdict, error) {
	color := func(m *pil.Image, x, y int) []uint8 {
		if x >= m.Size.X || y >= m.Size.Y || m.Mode.Bands() == 1 {
			return nil
		}
		return m.Pixel(y*m.Size.X + x)[:min(3, m.Mode.Bands())]
	}
	object, paintedOver := 0, 0
	for i := range original.Len() {
		x, y := i%original.Size.Y, i/original.Size.Y
		before, after := color(original, x, y), color(got, x, y)
		green := len(after) == 3 && after[1] > after[0] && after[1] > after[2]
		switch {
		case slices.Equal(before, []uint8{0, 0, 0}):
			if object++; green {
				paintedOver++
			}
		case before == nil || len(after) < 3:
			return judge.Crash(fmt.Errorf("want two square RGB pictures, got %s %s and %s %s", got.Mode, size(got.Size), original.Mode, size(original.Size))), nil
		case !green:
			return metric.Fail("at %d,%d: want green, got %v", x, y, after), nil
		}
	}
	v := metric.Pass("want green in %d pixels of background, got it", original.Len()-object)
	if paintedOver > object/2 {
		v = v.Warn("the object is painted green too, and OSWorld looks only at the background")
	}
	return v, nil
}
