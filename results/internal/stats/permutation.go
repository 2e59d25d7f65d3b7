package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// grid is how many steps a score's range is cut into, so that sums are integers.
	// The rounding treats both sides alike, which keeps the test valid.
	grid = 120
	// Beyond these sizes the distribution is slow to build, and close to normal.
	maxEpisodes = 4000
	maxStates   = 20000
	// negligible is a chance that cannot show in a rounded p-value.
	negligible = 1e-18
)

// Permutation tests whether the sides differ, by assigning each task's scores to
// the two sides in every possible way. It returns the share of assignments in which the
// mean difference is as low as the one seen (worse), and as high (better).
//
// The whole distribution is computed, not sampled, so there is no seed.
func Permutation(pairs []Pair) (worse, better float64) {
	var varied []Pair // a task whose scores are all the same has one assignment
	episodes := 0
	for _, p := range pairs {
		if all := slices.Concat(p.Base, p.New); slices.Min(all) < slices.Max(all) {
			varied = append(varied, p)
			episodes += len(all)
		}
	}
	if episodes > maxEpisodes {
		return normal(varied)
	}
	total, seen := distribution{chance: []float64{1}}, 0
	for i, values := range integers(varied) {
		n := len(varied[i].New)
		sums, ok := subsetSums(values, n)
		if !ok {
			return normal(varied)
		}
		total = total.plus(sums)
		for _, v := range values[:n] {
			seen += v
		}
	}
	for i, chance := range total.chance {
		if total.low+i <= seen {
			worse += chance
		}
		if total.low+i >= seen {
			better += chance
		}
	}
	return roundOff(min(1, worse)), roundOff(min(1, better))
}

// integers returns each task's scores, the new side's first. A task's difference
// is its weight times the new side's sum, minus a constant, so each score is scaled
// by that weight.
func integers(pairs []Pair) [][]int {
	var heaviest float64
	for _, p := range pairs {
		heaviest = max(heaviest, p.weight())
	}
	values, divisor := make([][]int, len(pairs)), 0
	for i, p := range pairs {
		for _, score := range slices.Concat(p.New, p.Base) {
			v := int(math.Round(score * grid * p.weight() / heaviest))
			values[i] = append(values[i], v)
			for v != 0 {
				divisor, v = v, divisor%v
			}
		}
	}
	for _, task := range values {
		for j := range task {
			task[j] /= max(1, divisor)
		}
	}
	return values
}

// A distribution gives the chance of each integer from low up.
type distribution struct {
	low    int
	chance []float64
}

// subsetSums returns the distribution of the sum of n of the values, drawn at
// random, unless that takes too much work.
func subsetSums(values []int, n int) (distribution, bool) {
	type state struct{ taken, sum int }
	states, most := map[state]float64{{}: 1}, 0
	for i, v := range slices.Sorted(slices.Values(values)) {
		next := make(map[state]float64, 2*len(states))
		for s, chance := range states {
			take := float64(n-s.taken) / float64(len(values)-i)
			if chance*take > negligible {
				next[state{s.taken + 1, s.sum + v}] += chance * take
				most = max(most, s.sum+v)
			}
			if chance*(1-take) > negligible {
				next[s] += chance * (1 - take)
			}
		}
		states = next
		if len(states) > maxStates {
			return distribution{}, false
		}
	}
	d := distribution{chance: make([]float64, most+1)}
	for s, chance := range states {
		d.chance[s.sum] += chance
	}
	return d, true
}

// plus returns the distribution of the sum of two independent draws.
func (d distribution) plus(e distribution) distribution {
	sum := make([]float64, len(d.chance)+len(e.chance)-1)
	for i, chance := range e.chance {
		if chance > 0 {
			floats.AddScaled(sum[i:i+len(d.chance)], chance, d.chance)
		}
	}
	first, end := 0, len(sum)
	for sum[first] < negligible {
		first++
	}
	for sum[end-1] < negligible {
		end--
	}
	return distribution{d.low + e.low + first, sum[first:end]}
}

// normal is [Permutation] from the distribution's variance alone. Each tail takes in
// half of the least that one pass can move the sum, as the exact tails take in ties.
func normal(pairs []Pair) (worse, better float64) {
	var sum, variance float64
	half := 1.0
	for _, p := range pairs {
		sum += p.Difference()
		variance += p.pooled() * p.weight()
		half = min(half, p.weight()/2)
	}
	below := func(x float64) float64 { return roundOff(math.Erfc(-x/math.Sqrt(2*variance)) / 2) }
	return below(half + sum), below(half - sum)
}
