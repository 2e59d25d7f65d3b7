package pdfdoc

import (
	"math"
	"math/cmplx"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A point is x + iy.
type point = complex128

// A matrix is PDF's [a b c d e f].
type matrix struct{ x, y, origin point }

var identity = matrix{x: 1, y: 1i}

// matrixOf gives the identity for anything but six numbers.
func matrixOf(n []float64) matrix {
	if len(n) != 6 {
		return identity
	}
	return matrix{complex(n[0], n[1]), complex(n[2], n[3]), complex(n[4], n[5])}
}

func (m matrix) vector(p point) point { return complex(real(p), 0)*m.x + complex(imag(p), 0)*m.y }

func (m matrix) apply(p point) point { return m.vector(p) + m.origin }

// then is m followed by n.
func (m matrix) then(n matrix) matrix {
	return matrix{n.vector(m.x), n.vector(m.y), n.apply(m.origin)}
}

// moved is m after a shift in its own space.
func (m matrix) moved(by point) matrix { return matrix{m.x, m.y, m.apply(by)} }

// A box is a rectangle by its lower left and upper right corners.
type box struct{ low, high point }

func boxOf(n []float64) (b box, ok bool) {
	if len(n) != 4 {
		return box{}, false
	}
	return box{complex(min(n[0], n[2]), min(n[1], n[3])), complex(max(n[0], n[2]), max(n[1], n[3]))}, true
}

// holds reports whether p is in the box, or within margin of it.
func (b box) holds(p point, margin float64) bool {
	return min(real(p-b.low), imag(p-b.low), real(b.high-p), imag(b.high-p)) >= -margin
}

// The distances, in font sizes, by which MuPDF joins glyphs.
const (
	overprint = 0.1  // the same character this close is printed twice for boldness
	wordGap   = 0.15 // a wider gap is a space
	lineGap   = 0.8  // a wider gap, or step off the baseline, starts a line
)

// A layout joins a page's glyphs into lines, in the order in which they are drawn.
type layout struct {
	text strings.Builder
	// The open line, if last is not 0.
	pen, direction point
	last           rune
}

// add takes a glyph whose em square m places on the page.
func (l *layout) add(text string, m matrix, width float64) {
	first, _ := utf8.DecodeRuneInString(text)
	size := math.Sqrt(math.Abs(imag(cmplx.Conj(m.x) * m.y)))
	direction, end := m.x/complex(cmplx.Abs(m.x), 0), m.apply(complex(width, 0))
	step := (m.origin - l.pen) / l.direction / complex(size, 0)
	switch {
	case l.last != 0 && unicode.Is(unicode.Mn, first):
		l.text.WriteString(text)
		return
	case l.last == 0 || real(direction/l.direction) < 0.999:
		l.endLine()
	case first == l.last && cmplx.Abs(end-l.pen) < overprint*size:
		return
	case math.Abs(imag(step)) >= lineGap || math.Abs(real(step)) >= lineGap:
		l.endLine()
	case real(step) >= wordGap && takesSpace(l.last):
		l.text.WriteByte(' ')
	}
	l.text.WriteString(text)
	l.pen, l.direction = end, direction
	l.last, _ = utf8.DecodeLastRuneInString(text)
}

// takesSpace reports whether r is of a script that separates words with spaces.
func takesSpace(r rune) bool { return r != ' ' && (r < 0x700 || 0x2000 <= r && r <= 0x20cf) }

func (l *layout) endLine() {
	if l.last != 0 {
		l.text.WriteByte('\n')
	}
	l.last = 0
}
