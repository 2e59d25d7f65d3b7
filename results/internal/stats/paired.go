package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Pair is one task's scores on two sides. Neither side is empty.
type Pair struct {
	Base, New []float64
	// Fixed says that nothing in the task is left to chance, so that one attempt
	// tells as much as many.
	Fixed bool
}

// Difference is the new mean minus the base's.
func (p Pair) Difference() float64 { return Mean(p.New) - Mean(p.Base) }

// weight is the sum of the reciprocals of the sides' sizes.
func (p Pair) weight() float64 { return 1/float64(len(p.Base)) + 1/float64(len(p.New)) }

// pooled is the variance of one attempt, if the two sides are alike.
func (p Pair) pooled() float64 { return stat.Variance(slices.Concat(p.Base, p.New), nil) }

// variance estimates that of Difference. A single attempt shows no spread of its
// own, so the sides are pooled, which takes a real change for noise: the safe error.
func (p Pair) variance() float64 {
	switch {
	case len(p.Base) > 1 && len(p.New) > 1:
		return stat.Variance(p.Base, nil)/float64(len(p.Base)) + stat.Variance(p.New, nil)/float64(len(p.New))
	case p.Fixed:
		return 0
	}
	return p.pooled() * p.weight()
}

// unseen is the square of how far a rate may be from 0 or 1 when all of so many
// trials came out the same: the width of Wilson's interval there.
func unseen(trials float64) float64 {
	width := z * z / (trials + z*z)
	return width * width
}

// Difference returns the mean of the tasks' differences, and an interval for what
// endless repeats of these same tasks would show. With no pair it spans -1 to 1.
//
// The variance within tasks sets its width. That is zero when every attempt
// agreed, however few there were, so each bound also allows for outcomes too rare
// to have been seen; at the extremes this gives Newcombe's interval.
func Difference(pairs []Pair) (float64, Interval) {
	if len(pairs) == 0 {
		return 0, Interval{-1, 1}
	}
	k := float64(len(pairs))
	var base, next, variance, baseInverses, nextInverses float64
	for _, p := range pairs {
		base += Mean(p.Base)
		next += Mean(p.New)
		variance += p.variance() / (k * k)
		if !p.Fixed {
			baseInverses += 1 / float64(len(p.Base))
			nextInverses += 1 / float64(len(p.New))
		}
	}
	base, next = base/k, next/k
	baseUnseen, nextUnseen := unseen(k*k/baseInverses), unseen(k*k/nextInverses)
	down := math.Sqrt(z*z*variance + nextUnseen*next + baseUnseen*(1-base))
	up := math.Sqrt(z*z*variance + nextUnseen*(1-next) + baseUnseen*base)
	d := next - base
	return roundOff(d), Interval{roundOff(max(-1, d-down)), roundOff(min(1, d+up))}
}

// roundOff drops the last bits, which depend on the order of a sum and must not
// decide which side of a threshold a figure is on.
func roundOff(x float64) float64 {
	x = math.Round(x*1e12) / 1e12
	if x != 0 {
		return x
	}
	return 0 // not -0
}

// MaxRepeats is the most that [Repeats] suggests.
const MaxRepeats = 1000

// Repeats estimates how many attempts a task, on each side, would resolve a
// difference of the given size four times in five. It is always more than the
// fewest that were made, or else 0: [MaxRepeats] would not do.
func Repeats(pairs []Pair, size float64) int {
	k := float64(len(pairs))
	var unit float64
	made := MaxRepeats
	for _, p := range pairs {
		unit += 2 * p.pooled() / (k * k)
		made = min(made, len(p.Base), len(p.New))
	}
	for r := made + 1; r <= MaxRepeats; r++ {
		variance := unit / float64(r)
		if math.Sqrt(z*z*variance+unseen(k*float64(r)))+zPower*math.Sqrt(variance) <= size {
			return r
		}
	}
	return 0
}
