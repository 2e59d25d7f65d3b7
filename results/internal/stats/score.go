// Package stats holds the statistics behind the tables, the comparison and the
// gate. It is pure: no files and no randomness, so the same scores always give
// the same verdict. Scores run from 0 to 1, and intervals are at 95%.
package stats

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// The standard normal's quantiles at 97.5% and 80%.
const (
	z      = 1.959963984540054
	zPower = 0.8416212335729143
)

// An Interval is a lower and an upper bound.
type Interval [2]float64

// Mean returns the mean of xs, or 0 for none.
func Mean(xs []float64) float64 {
	if len(xs) == 0 {
		return 0
	}
	return stat.Mean(xs, nil)
}

// Median returns the median of xs, or 0 for none.
func Median(xs []float64) float64 {
	if len(xs) == 0 {
		return 0
	}
	xs = slices.Sorted(slices.Values(xs))
	return (xs[(len(xs)-1)/2] + xs[len(xs)/2]) / 2
}

// Wilson returns Wilson's interval for a rate p seen in n trials.
func Wilson(p, n float64) Interval {
	center := (p + z*z/(2*n)) / (1 + z*z/n)
	half := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n)) / (1 + z*z/n)
	return Interval{max(0, min(p, center-half)), min(1, max(p, center+half))}
}

// Score returns the mean over tasks of each task's mean, so that tasks weigh the
// same whatever their repeats. There must be a task, and each must have a score.
//
// Attempts at one task are alike, so they are not as many independent trials. The
// interval is Wilson's, for the number of trials that would give the standard
// error seen between tasks: at least one a task, and at most one an attempt.
func Score(tasks [][]float64) (float64, Interval) {
	means := make([]float64, len(tasks))
	var inverses float64
	for i, scores := range tasks {
		means[i] = Mean(scores)
		inverses += 1 / float64(len(scores))
	}
	p, k := Mean(means), float64(len(tasks))
	trials := k * k / inverses
	switch {
	case k == 1:
	case p == 0 || p == 1:
		trials = k
	default:
		trials = max(k, min(trials, p*(1-p)*k/stat.Variance(means, nil)))
	}
	return p, Wilson(p, trials)
}

// PassAtK returns the chances that, of k attempts drawn without replacement from
// those made, at least one passes (pass@k) and that all do (pass^k). Both are
// unbiased estimates, and there is none for more attempts than were made.
func PassAtK(attempts, passes, k int) (some, all float64, err error) {
	if k < 1 || k > attempts {
		return 0, 0, fmt.Errorf("k = %d cannot be estimated from %d scored attempts", k, attempts)
	}
	none, all := 1.0, 1.0
	for i := range k {
		none *= float64(max(0, attempts-passes-i)) / float64(attempts-i)
		all *= float64(max(0, passes-i)) / float64(attempts-i)
	}
	return 1 - none, all, nil
}
