package pil

import (
	"image"
	"math"
	"math/bits"
	"slices"
)

// Mean is the mean of all bytes.
func (m *Image) Mean() float64 {
	sum := 0
	for _, v := range m.Pix {
		sum += int(v)
	}
	return float64(sum) / float64(len(m.Pix))
}

// Deviation is numpy's std of the image's array, in which Bilevel is 0 or 1. Images
// with the same bytes in any order give the same value.
func (m *Image) Deviation() float64 {
	var counts [256]float64
	for _, v := range m.Pix {
		counts[v]++
	}
	mean, sum := m.Mean(), 0.0
	for v, count := range counts {
		sum += count * (float64(v) - mean) * (float64(v) - mean)
	}
	if m.Mode == Bilevel {
		sum /= 255 * 255
	}
	return math.Sqrt(sum / float64(len(m.Pix)))
}

// MSE is the mean squared difference, on a scale of 0 to 1, of two images of one
// mode and size.
func MSE(a, b *Image) float64 {
	sum := 0
	for i, v := range a.Pix {
		d := int(v) - int(b.Pix[i])
		sum += d * d
	}
	return float64(sum) / float64(len(a.Pix)) / (255 * 255)
}

// Window is the side of scikit-image's default window for [SSIM].
const Window = 7

// moments are the sums over a window that SSIM needs. They are integers, so that
// equal images score exactly 1.
type moments struct{ a, b, squares, product int }

func (s *moments) add(o moments, sign int) {
	s.a += sign * o.a
	s.b += sign * o.b
	s.squares += sign * o.squares
	s.product += sign * o.product
}

// similarity compares a window of n pixels.
func (s moments) similarity(n int) float64 {
	const c1, c2 = 0.01 * 255 * 0.01 * 255, 0.03 * 255 * 0.03 * 255
	cross, own := 2*s.a*s.b, s.a*s.a+s.b*s.b
	means, spreads := float64(n*n), float64(n*(n-1))
	return (float64(cross)/means + c1) / (float64(own)/means + c1) *
		((float64(2*n*s.product-cross)/spreads + c2) / (float64(n*s.squares-own)/spreads + c2))
}

// SSIM is scikit-image's structural_similarity, averaged over the bands, of two
// images of one mode and size. The window is odd, above 1, and fits in them.
func SSIM(a, b *Image, window int) float64 {
	bands, width := a.Mode.Bands(), a.Size.X
	total, count := 0.0, 0
	for band := range bands {
		at := func(x, y int) moments {
			i := (y*width+x)*bands + band
			p, q := int(a.Pix[i]), int(b.Pix[i])
			return moments{p, q, p*p + q*q, p * q}
		}
		columns := make([]moments, width)
		for y := range a.Size.Y {
			var sum moments
			for x := range width {
				if columns[x].add(at(x, y), 1); y >= window {
					columns[x].add(at(x, y-window), -1)
				}
				if sum.add(columns[x], 1); x >= window {
					sum.add(columns[x-window], -1)
				}
				if x >= window-1 && y >= window-1 {
					total, count = total+sum.similarity(window*window), count+1
				}
			}
		}
	}
	return total / float64(count)
}

// A Hash is imagehash's phash.
type Hash uint64

// Distance counts the bits in which two hashes differ.
func (h Hash) Distance(other Hash) int { return bits.OnesCount64(uint64(h ^ other)) }

// Hash marks which of the image's lowest frequencies are above their median.
func (m *Image) Hash() (h Hash) {
	const side, low = 32, 8
	small := m.Convert(L).Resize(image.Pt(side, side), Lanczos)
	var waves [low][side]float64
	for k := range low * side {
		waves[k/side][k%side] = math.Cos(math.Pi * float64(k/side) * (float64(k%side) + 0.5) / side)
	}
	levels := make([]float64, low*low)
	for k := range levels {
		for i, v := range small.Pix {
			levels[k] += float64(v) * waves[k/low][i/side] * waves[k%low][i%side]
		}
		levels[k] = math.Round(levels[k] * 1e6) // a frequency that is absent must be exactly 0
	}
	sorted := slices.Sorted(slices.Values(levels))
	median := (sorted[len(sorted)/2-1] + sorted[len(sorted)/2]) / 2
	for _, level := range levels {
		if h <<= 1; level > median {
			h |= 1
		}
	}
	return h
}
