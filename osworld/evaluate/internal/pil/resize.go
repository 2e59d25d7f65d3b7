package pil

import (
	"image"
	"math"
)

// A Filter is a resampling kernel.
type Filter struct {
	support float64
	at      func(distance float64) float64
}

// The filters. Bicubic is Pillow's default.
var (
	Lanczos = Filter{3, func(x float64) float64 { return sinc(x) * sinc(x/3) }}
	Bicubic = Filter{2, func(x float64) float64 {
		if x < 1 {
			return (1.5*x-2.5)*x*x + 1
		}
		return -0.5 * (((x-5)*x+8)*x - 4)
	}}
)

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}

// Resize is Image.resize. Whatever the filter, P and Bilevel take the nearest
// pixel; and colors are premultiplied, so those under transparency turn black.
func (m *Image) Resize(size image.Point, f Filter) *Image {
	switch {
	case size == m.Size:
		return m
	case m.Mode == P || m.Mode == Bilevel:
		columns, rows := nearest(m.Size.X, size.X), nearest(m.Size.Y, size.Y)
		return m.pick(size, func(x, y int) (int, int) { return columns[x], rows[y] })
	case m.Mode.HasAlpha():
		return m.byAlpha(premultiply).resample(size, f).byAlpha(unpremultiply)
	}
	return m.resample(size, f)
}

func nearest(from, to int) []int {
	step, places := float64(from)/float64(to), make([]int, to)
	at := step / 2
	for i := range places {
		places[i], at = min(int(at), from-1), at+step
	}
	return places
}

func premultiply(v, alpha int) int {
	product := v*alpha + 128
	return (product + product>>8) >> 8
}

func unpremultiply(v, alpha int) int {
	if alpha == 0 {
		return v
	}
	return min(255*v/alpha, 255)
}

func (m *Image) byAlpha(f func(v, alpha int) int) *Image {
	out, last := m.like(m.Size), m.Mode.Bands()-1
	for i := range m.Len() {
		from, to := m.Pixel(i), out.Pixel(i)
		for band, v := range from {
			to[band] = uint8(f(int(v), int(from[last])))
		}
		to[last] = from[last]
	}
	return out
}

// resample works across and then down, rounding to bytes after each pass. Like
// Pillow, it turns the order round for a very tall image, to bound its memory.
func (m *Image) resample(size image.Point, f Filter) *Image {
	if m.Size.Y > 100*m.Size.X && size.Y < m.Size.Y {
		return m.down(size.Y, f).across(size.X, f)
	}
	return m.across(size.X, f).down(size.Y, f)
}

func (m *Image) across(width int, f Filter) *Image {
	return m.pass(image.Pt(width, m.Size.Y), m.Size.X, width, m.Mode.Bands(), f)
}

func (m *Image) down(height int, f Filter) *Image {
	return m.pass(image.Pt(m.Size.X, height), m.Size.Y, height, m.Size.X*m.Mode.Bands(), f)
}

// fixedPoint is the number of fractional bits in a weight.
const fixedPoint = 22

// pass resamples one axis from one length to another. Neighbors along that axis
// are stride bytes apart.
func (m *Image) pass(size image.Point, from, to, stride int, f Filter) *Image {
	if from == to {
		return m
	}
	out := m.like(size)
	for place := range to {
		first, weights := f.weights(place, from, to)
		for line := range len(m.Pix) / (from * stride) {
			source, target := m.Pix[(line*from+first)*stride:], out.Pix[(line*to+place)*stride:][:stride]
			for i := range target {
				sum := 1 << (fixedPoint - 1)
				for k, w := range weights {
					sum += w * int(source[k*stride+i])
				}
				target[i] = uint8(min(max(sum>>fixedPoint, 0), 255))
			}
		}
	}
	return out
}

// weights returns the first source place that counts towards a target place, and
// the weights from there on.
func (f Filter) weights(place, from, to int) (first int, weights []int) {
	scale := float64(from) / float64(to)
	center, stretch := (float64(place)+0.5)*scale, max(scale, 1)
	first = max(int(center-f.support*stretch+0.5), 0)
	raw, total := make([]float64, min(int(center+f.support*stretch+0.5), from)-first), 0.0
	for k := range raw {
		if distance := math.Abs(float64(first+k)-center+0.5) / stretch; distance < f.support {
			raw[k] = f.at(distance)
		}
		total += raw[k]
	}
	for _, w := range raw {
		weights = append(weights, int(math.Round(w/total*(1<<fixedPoint))))
	}
	return first, weights
}
