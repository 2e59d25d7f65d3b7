package media

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A pairing matches frame i of one recording with frame j of the other.
type pairing struct{ i, j int }

// align is Salvador and Chan's FastDTW with a radius of 1: it aligns halved
// recordings, and then searches only near that path. Neither may be empty.
func align(a, b [][]float64) (path []pairing, distance float64) {
	// Row i of the search covers the columns from first[i] to last[i].
	first, last := make([]int, len(a)), slices.Repeat([]int{len(b) - 1}, len(a))
	if min(len(a), len(b)) >= 3 {
		coarse, _ := align(halved(a), halved(b))
		first, last = last, first
		for _, p := range coarse {
			for i := max(2*p.i-2, 0); i < min(2*p.i+4, len(a)); i++ {
				first[i], last[i] = max(min(first[i], 2*p.j-2), 0), min(max(last[i], 2*p.j+3), len(b)-1)
			}
		}
	}
	totals := make([][]float64, len(a))
	total := func(p pairing) float64 {
		if p == (pairing{-1, -1}) {
			return 0
		} else if p.i < 0 || p.j < first[p.i] || p.j > last[p.i] {
			return math.Inf(1)
		}
		return totals[p.i][p.j-first[p.i]]
	}
	before := func(p pairing) pairing {
		best := pairing{p.i - 1, p.j}
		for _, other := range []pairing{{p.i, p.j - 1}, {p.i - 1, p.j - 1}} {
			if total(other) < total(best) {
				best = other
			}
		}
		return best
	}
	for i := range a {
		for j := first[i]; j <= last[i]; j++ {
			totals[i] = append(totals[i], total(before(pairing{i, j}))+cosineDistance(a[i], b[j]))
		}
	}
	end := pairing{len(a) - 1, len(b) - 1}
	for p := end; p.i >= 0 && p.j >= 0; p = before(p) {
		path = append(path, p)
	}
	return path, total(end)
}

func halved(frames [][]float64) [][]float64 {
	half := make([][]float64, len(frames)/2)
	for i := range half {
		half[i] = floats.AddTo(make([]float64, len(frames[0])), frames[2*i], frames[2*i+1]) // a cosine ignores the scale
	}
	return half
}

func cosineDistance(a, b []float64) float64 {
	return max(0, 1-floats.Dot(a, b)/math.Sqrt(floats.Dot(a, a)*floats.Dot(b, b)))
}
