// Package pil holds images as Pillow does, and converts, resizes and measures them
// with the rounding of Pillow, scikit-image and imagehash.
package pil

import (
	"image"
	"image/color"
	"math"
)

// A Mode says what a pixel's bytes mean.
type Mode string

// The modes, by Pillow's names.
const (
	Bilevel Mode = "1" // stored as 0 or 255
	L       Mode = "L"
	LA      Mode = "LA"
	P       Mode = "P"
	RGB     Mode = "RGB"
	RGBA    Mode = "RGBA"
)

// Bands is the number of bytes in a pixel.
func (m Mode) Bands() int { return len(m) }

// HasAlpha reports whether the last band is alpha.
func (m Mode) HasAlpha() bool { return m == LA || m == RGBA }

// An Image is never changed once it is made.
type Image struct {
	Mode Mode
	Size image.Point
	// Pix holds the pixels row by row, without padding.
	Pix []uint8
	// Keyed is set if the file marks a color, or entries of its palette, as transparent.
	Keyed bool

	palette *[256]color.NRGBA
	key     *color.NRGBA // the transparent color, with an alpha of 255
}

// New returns a black image.
func New(mode Mode, size image.Point) *Image {
	return &Image{Mode: mode, Size: size, Pix: make([]uint8, size.X*size.Y*mode.Bands())}
}

// like returns a black image with m's mode and palette.
func (m *Image) like(size image.Point) *Image {
	out := New(m.Mode, size)
	out.Keyed, out.palette, out.key = m.Keyed, m.palette, m.key
	return out
}

// Len is the number of pixels.
func (m *Image) Len() int { return m.Size.X * m.Size.Y }

// Pixel returns the bytes of the i-th pixel.
func (m *Image) Pixel(i int) []uint8 {
	n := m.Mode.Bands()
	return m.Pix[i*n : (i+1)*n]
}

func (m *Image) color(i int) color.NRGBA {
	var c color.NRGBA
	switch p := m.Pixel(i); m.Mode {
	case P:
		return m.palette[p[0]]
	case RGBA:
		return color.NRGBA{p[0], p[1], p[2], p[3]}
	case LA:
		return color.NRGBA{p[0], p[0], p[0], p[1]}
	case RGB:
		c = color.NRGBA{p[0], p[1], p[2], 255}
	default:
		c = color.NRGBA{p[0], p[0], p[0], 255}
	}
	if m.key != nil && c == *m.key {
		c.A = 0
	}
	return c
}

func (m *Image) set(i int, c color.NRGBA) {
	p := m.Pixel(i)
	if len(p) >= 3 {
		p[0], p[1], p[2] = c.R, c.G, c.B
	} else {
		p[0] = uint8((19595*int(c.R) + 38470*int(c.G) + 7471*int(c.B) + 1<<15) >> 16)
	}
	if m.Mode.HasAlpha() {
		p[len(p)-1] = c.A
	} else if m.Mode == Bilevel {
		p[0] = p[0] / 128 * 255
	}
}

// Convert changes the mode to any but P. Alpha is dropped, not blended, and
// Bilevel is not dithered.
func (m *Image) Convert(mode Mode) *Image {
	if mode == m.Mode {
		return m
	}
	out := New(mode, m.Size)
	for i := range m.Len() {
		out.set(i, m.color(i))
	}
	return out
}

// Map applies f to every byte, alpha and palette indexes included, as Image.point does.
func (m *Image) Map(f func(uint8) uint8) *Image {
	out := m.like(m.Size)
	for i, v := range m.Pix {
		out.Pix[i] = f(v)
	}
	return out
}

// pick builds an image whose pixel (x, y) is m's pixel at from(x, y).
func (m *Image) pick(size image.Point, from func(x, y int) (int, int)) *Image {
	out := m.like(size)
	for i := range out.Len() {
		x, y := from(i%size.X, i/size.X)
		copy(out.Pixel(i), m.Pixel(y*m.Size.X+x))
	}
	return out
}

// Crop returns a part that lies within the image.
func (m *Image) Crop(r image.Rectangle) *Image {
	return m.pick(r.Size(), func(x, y int) (int, int) { return r.Min.X + x, r.Min.Y + y })
}

// Mirror swaps left and right.
func (m *Image) Mirror() *Image {
	return m.pick(m.Size, func(x, y int) (int, int) { return m.Size.X - 1 - x, y })
}

// Visible returns the bounds of the pixels that are not wholly transparent.
func (m *Image) Visible() (bounds image.Rectangle) {
	for i := range m.Len() {
		if x, y := i%m.Size.X, i/m.Size.X; m.color(i).A != 0 {
			bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	return bounds
}

// HSV returns the three bands of convert("HSV").
func (m *Image) HSV() (hue, saturation, value *Image) {
	hue, saturation, value = New(L, m.Size), New(L, m.Size), New(L, m.Size)
	for i := range m.Len() {
		c := m.color(i)
		top := max(c.R, c.G, c.B)
		spread := float32(top - min(c.R, c.G, c.B))
		value.Pix[i] = top
		if spread == 0 {
			continue
		}
		// The mix of single and double precision decides where values round.
		below := func(v uint8) float64 { return float64(float32(top-v) / spread) }
		sixths := 4 + below(c.G) - below(c.R)
		switch top {
		case c.R:
			sixths = below(c.B) - below(c.G)
		case c.G:
			sixths = 2 + below(c.R) - below(c.B)
		}
		turn := float32(math.Mod(float64(float32(sixths))/6+1, 1))
		hue.Pix[i] = uint8(float64(turn) * 255)
		saturation.Pix[i] = uint8(float64(spread/float32(top)) * 255)
	}
	return hue, saturation, value
}
