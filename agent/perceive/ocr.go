package perceive

import (
	"bytes"
	"context"
	"hash/crc32"
	"image"
	"image/draw"
	"slices"

	"bench/agent"
)

const (
	// A picture smaller than this, in points, is an icon and is not read.
	minPictureWidth, minPictureHeight = 120, 40
	// uniformRange is the range of grays within which an area shows nothing.
	uniformRange = 12
	// bandMargin is the room, in pixels, that is read around a change.
	bandMargin = 24
	// maxBands bounds the separate reads of one region: each has a fixed cost. For that reason
	// bands within bandGap pixels are read as one.
	maxBands, bandGap = 3, 100
)

// Bars is the name of the root node that holds the system's own controls, beside an application's windows.
const Bars = "Top bar and dock"

func isBars(n *agent.Node) bool { return n.Parent < 0 && n.Name == Bars }

// InBars reports whether n, a node of s, is one of the system's own controls.
func InBars(s *agent.Screen, n *agent.Node) bool {
	return n.Parent >= 0 && n.Parent < len(s.Nodes) && (isBars(&s.Nodes[n.Parent]) || tree{nodes: s.Nodes}.above(n.Parent, isBars) >= 0)
}

// Treeless reports whether the application in front gave no tree. The system's bars come after its windows.
func Treeless(s *agent.Screen) bool { return len(s.Nodes) == 0 || isBars(&s.Nodes[0]) }

// An ocrResult is a region's image and text when it was last read, both in pixels.
type ocrResult struct {
	pixels *image.Gray
	lines  []agent.Line
}

// read adds to v the text that OCR finds. Where the tree explains the screen it
// does not even decode the screenshot.
func (p *Perceiver) read(ctx context.Context, v *View) error {
	if v.Screen.Picture == nil || v.Screen.Size.X <= 0 {
		return nil
	}
	if err := v.watchDrawings(); err != nil || p.OCR == nil {
		return err
	}
	if err := p.readChoices(ctx, v); err != nil {
		return err
	}
	drawn := v.unexplained()
	regions := drawn
	if p.Always {
		regions = []image.Rectangle{v.window()}
	}
	if len(regions) == 0 {
		return nil
	}
	img, err := v.Screen.Picture.Image()
	if err != nil {
		return err
	}
	points, pixels := v.Screen.Size.X, img.Bounds().Dx()
	ocrResults := map[image.Rectangle]ocrResult{}
	var lines []agent.Line
	for _, region := range regions {
		area := scale(region, pixels, points).Intersect(img.Bounds())
		if area.Empty() {
			continue
		}
		gray := image.NewGray(area)
		draw.Draw(gray, area, img, area.Min, draw.Src)
		if ocrResults[area], err = p.reread(ctx, p.ocrResults[area], gray); err != nil {
			return err
		}
		for _, box := range drawn {
			v.Drawing = digest(v.Drawing, gray, scale(box, pixels, points).Intersect(area))
		}
		for _, line := range ocrResults[area].lines {
			line.Box = scale(line.Box, points, pixels)
			lines = append(lines, line)
		}
		if p.Always {
			v.hideUnpainted(func(box image.Rectangle) bool { return isUniform(gray, scale(box, pixels, points)) })
		}
	}
	p.ocrResults = ocrResults
	v.merge(blocks(lines, p.Goal))
	return nil
}

// gray returns the pixels of a box of the screen.
func (v *View) gray(box image.Rectangle) (*image.Gray, error) {
	img, err := v.Screen.Picture.Image()
	if err != nil {
		return nil, err
	}
	gray := image.NewGray(scale(box, img.Bounds().Dx(), v.Screen.Size.X).Intersect(img.Bounds()))
	draw.Draw(gray, gray.Rect, img, gray.Rect.Min, draw.Src)
	return gray, nil
}

// watchDrawings adds the pixels of each drawing to the view's digest.
func (v *View) watchDrawings() error {
	for _, n := range v.tree.nodes {
		if n.Role != agent.RoleDrawing {
			continue
		}
		gray, err := v.gray(n.Box)
		if err != nil {
			return err
		}
		v.Drawing = digest(v.Drawing, gray, gray.Rect)
	}
	return nil
}

func scale(r image.Rectangle, times, over int) image.Rectangle {
	return image.Rectangle{Min: r.Min.Mul(times).Div(over), Max: r.Max.Mul(times).Div(over)}
}

// window returns the part of the screen that the application in front takes up.
func (v *View) window() image.Rectangle {
	display := image.Rectangle{Max: v.Screen.Size}
	if box := v.Screen.WindowBox.Intersect(display); !box.Empty() {
		return box
	}
	return display
}

// unexplained returns the areas of which the tree says nothing: a whole window or dialog,
// an empty document, or a canvas or picture that has no name or fills the view.
func (v *View) unexplained() []image.Rectangle {
	window := v.window()
	explains := func(e *entry) bool {
		return v.tree.nodes[e.node].Role != agent.RoleDrawing && v.tree.above(e.node, isBars) < 0
	}
	if !slices.ContainsFunc(v.entries, explains) {
		return []image.Rectangle{window}
	}
	var regions []image.Rectangle
	for i, n := range v.tree.nodes {
		// A browser has windows with nothing in them, such as the shadows of its bubbles.
		isWindow := v.tree.parent(i) < 0 && v.Screen.URL == ""
		picture := n.Role == agent.RoleImage || takesClicks(&n)
		if !picture && n.Role != agent.RoleDocument && !isWindow || n.Is(agent.Offscreen|agent.Loading) {
			continue
		}
		box := n.Box.Intersect(window)
		if isWindow {
			box = n.Box
		}
		described := picture && n.Name != "" && 3*area(box) < area(window)
		if isIconSized(box) || described || slices.ContainsFunc(regions, box.In) ||
			v.tree.above(i, func(n *agent.Node) bool { return IsControl(n.Role) }) >= 0 ||
			slices.ContainsFunc(v.within(i), func(e *entry) bool { return e.node != i && !e.offscreen() }) {
			continue
		}
		regions = append(regions, box)
	}
	return regions
}

// takesClicks reports whether n is a button only because its page listens to it, as a canvas may be.
func takesClicks(n *agent.Node) bool { return n.Role == agent.RoleButton && n.Is(agent.Clickable) }

func isIconSized(box image.Rectangle) bool {
	return box.Dx() < minPictureWidth || box.Dy() < minPictureHeight
}

func area(r image.Rectangle) int { return r.Dx() * r.Dy() }

// reread brings a region's text up to date, by reading only the bands that changed.
func (p *Perceiver) reread(ctx context.Context, old ocrResult, now *image.Gray) (ocrResult, error) {
	lines := slices.Clone(old.lines)
	for _, band := range old.changedBands(now) {
		lines = slices.DeleteFunc(lines, func(l agent.Line) bool { return l.Box.Overlaps(band) })
		if isUniform(now, band) {
			continue
		}
		found, err := p.OCR.Read(ctx, now.SubImage(band))
		if err != nil {
			return ocrResult{}, err
		}
		lines = append(lines, found...)
	}
	return ocrResult{now, lines}, nil
}

// changedBands returns strips of the full width that hold every change and cut no known line.
func (r ocrResult) changedBands(now *image.Gray) []image.Rectangle {
	whole := now.Rect
	if r.pixels == nil {
		return []image.Rectangle{whole}
	}
	strip := func(top, bottom int) image.Rectangle {
		return image.Rect(whole.Min.X, top, whole.Max.X, bottom).Intersect(whole)
	}
	var bands []image.Rectangle
	for y := whole.Min.Y; y < whole.Max.Y; y++ {
		if bytes.Equal(row(now, whole, y), row(r.pixels, whole, y)) {
			continue
		}
		band := strip(y-bandMargin, y+bandMargin)
		for before := (image.Rectangle{}); band != before; {
			before = band
			for _, l := range r.lines {
				if l.Box.Overlaps(band) {
					band = band.Union(strip(l.Box.Min.Y-2, l.Box.Max.Y+2))
				}
			}
		}
		for len(bands) > 0 && (band.Min.Y-bands[len(bands)-1].Max.Y < bandGap || len(bands) == maxBands) {
			band, bands = band.Union(bands[len(bands)-1]), bands[:len(bands)-1]
		}
		bands = append(bands, band)
	}
	return bands
}

func row(img *image.Gray, box image.Rectangle, y int) []byte {
	return img.Pix[img.PixOffset(box.Min.X, y):][:box.Dx()]
}

// digest adds a box within img to a checksum.
func digest(sum uint32, img *image.Gray, box image.Rectangle) uint32 {
	for y := box.Min.Y; y < box.Max.Y; y++ {
		sum = crc32.Update(sum, crc32.IEEETable, row(img, box, y))
	}
	return sum
}

// isUniform reports whether a box within img is all of one shade.
func isUniform(img *image.Gray, box image.Rectangle) bool {
	if box.Empty() || !box.In(img.Rect) {
		return false
	}
	darkest, lightest := byte(255), byte(0)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		grays := row(img, box, y)
		darkest, lightest = min(darkest, slices.Min(grays)), max(lightest, slices.Max(grays))
		if lightest-darkest > uniformRange {
			return false
		}
	}
	return true
}
