package stats

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// rate returns n scores, of which the first so many are passes.
func rate(passes, n int) []float64 {
	return append(slices.Repeat([]float64{1}, passes), make([]float64, n-passes)...)
}

func assertInterval(t *testing.T, want, got Interval) {
	t.Helper()
	assert.InDeltaSlice(t, want[:], got[:], 1e-4)
}

func TestWilsonSolvesItsDefiningEquation(t *testing.T) {
	assertInterval(t, Interval{0.2553, 0.3662}, Wilson(81.0/263, 263))
	assertInterval(t, Interval{0, 0.1611}, Wilson(0, 20))
	for _, bound := range Wilson(0.6, 5) {
		assert.InDelta(t, z*z*bound*(1-bound)/5, (0.6-bound)*(0.6-bound), 1e-12)
	}
}

func TestScore(t *testing.T) {
	score, _ := Score([][]float64{rate(9, 9), rate(0, 1)})
	assert.Equal(t, 0.5, score, "tasks weigh the same whatever their repeats")

	once := slices.Concat(slices.Repeat([][]float64{{1}}, 6), slices.Repeat([][]float64{{0}}, 4))
	_, interval := Score(once)
	assertInterval(t, Wilson(0.6, 10), interval)

	copies := slices.Concat(slices.Repeat([][]float64{rate(5, 5)}, 6), slices.Repeat([][]float64{rate(0, 5)}, 4))
	_, interval = Score(copies)
	assertInterval(t, Wilson(0.6, 10), interval) // repeats that only agree add nothing

	_, interval = Score(slices.Repeat([][]float64{rate(3, 5)}, 10))
	assertInterval(t, Wilson(0.6, 50), interval)

	_, interval = Score([][]float64{rate(3, 5)})
	assertInterval(t, Interval{0.2307, 0.8824}, interval)
}

func TestThreePassesInFive(t *testing.T) {
	some, all, err := PassAtK(5, 3, 2)
	require.NoError(t, err)
	assert.InDelta(t, 0.9, some, 1e-12)
	assert.InDelta(t, 0.3, all, 1e-12)
	_, _, err = PassAtK(5, 3, 6)
	assert.ErrorContains(t, err, "k = 6")
}

func TestMedian(t *testing.T) {
	assert.Equal(t, 2.5, Median([]float64{9, 1, 3, 2}))
	assert.Equal(t, 3.0, Median([]float64{9, 1, 3}))
}

func TestDifferenceWorkedExamples(t *testing.T) {
	for name, c := range map[string]struct {
		pairs []Pair
		d     float64
		want  Interval
	}{
		"none": {nil, 0, Interval{-1, 1}},
		// 3.8415/13.8415 = 0.2775 on each side, and √2 times that is 0.3925.
		"all to none": {[]Pair{{Base: rate(10, 10), New: rate(0, 10)}}, -1, Interval{-1, -0.6075}},
		"all passes":  {[]Pair{{Base: rate(10, 10), New: rate(10, 10)}}, 0, Interval{-0.2775, 0.2775}},
		// The variance is (0.2 + 0.3)/5/40 = 0.0025, and 200 trials leave 0.018845 unseen:
		// down is √(3.8415×0.0025 + 0.018845²×0.8), up the same with 1.2.
		"forty tasks": {slices.Repeat([]Pair{{Base: rate(4, 5), New: rate(3, 5)}}, 40), -0.2, Interval{-0.2994, -0.0999}},
		"fixed":       {[]Pair{{rate(1, 1), rate(0, 1), true}, {rate(1, 1), rate(1, 1), true}}, -0.5, Interval{-0.5, -0.5}},
	} {
		t.Run(name, func(t *testing.T) {
			d, interval := Difference(c.pairs)
			assert.InDelta(t, c.d, d, 1e-12)
			assertInterval(t, c.want, interval)
		})
	}
}

func TestDifferenceIntervalCovers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(p float64, n int) []float64 {
		passes := 0
		for range n {
			if random.Float64() < p {
				passes++
			}
		}
		return rate(passes, n)
	}
	for _, c := range []struct{ tasks, base, next int }{{40, 5, 5}, {40, 1, 1}, {10, 3, 3}, {20, 5, 1}, {3, 2, 2}, {1, 5, 5}} {
		for _, drop := range []float64{0, 0.05, 0.15} {
			covered := 0
			for range 1000 {
				pairs := make([]Pair, c.tasks)
				for i := range pairs {
					p := []float64{0.2, 0.5, 0.8, 0.95, 1}[random.IntN(5)]
					pairs[i] = Pair{Base: draw(p, c.base), New: draw(p-drop, c.next)}
				}
				if _, interval := Difference(pairs); interval[0] <= -drop && -drop <= interval[1] {
					covered++
				}
			}
			assert.GreaterOrEqual(t, covered, 950, "%+v, drop %v", c, drop)
		}
	}
}

func TestPermutationWorkedExamples(t *testing.T) {
	lost, won := Pair{Base: rate(1, 1), New: rate(0, 1)}, Pair{Base: rate(0, 1), New: rate(1, 1)}
	for name, c := range map[string]struct {
		pairs         []Pair
		worse, better float64
	}{
		"nothing varies":      {[]Pair{{Base: rate(3, 3), New: rate(3, 3)}}, 1, 1},
		"Fisher's tea":        {[]Pair{{Base: rate(3, 4), New: rate(1, 4)}}, 17.0 / 70, 69.0 / 70},
		"five to none":        {[]Pair{{Base: rate(5, 5), New: rate(0, 5)}}, 1.0 / 252, 1},
		"sign test, 8 and 2":  {slices.Concat(slices.Repeat([]Pair{lost}, 8), []Pair{won, won}), 56.0 / 1024, 1013.0 / 1024},
		"partial scores":      {[]Pair{{Base: []float64{0.9, 0.5}, New: []float64{0.6, 0.1}}}, 2.0 / 6, 5.0 / 6},
		"too close to tell":   {[]Pair{{Base: []float64{0.0002}, New: []float64{0.0001}}}, 1, 1},
		"unequal repeats tie": {[]Pair{lost, {Base: rate(0, 3), New: rate(1, 1)}}, 4.0 / 8, 5.0 / 8},
	} {
		worse, better := Permutation(c.pairs)
		assert.InDelta(t, c.worse, worse, 1e-9, name)
		assert.InDelta(t, c.better, better, 1e-9, name)
	}
}

// deals lists the sum of the differences for every way to deal the scores.
func deals(pairs []Pair) []float64 {
	if len(pairs) == 0 {
		return []float64{0}
	}
	var sums []float64
	all, rest := slices.Concat(pairs[0].Base, pairs[0].New), deals(pairs[1:])
	for mask := range uint(1) << len(all) {
		if bits.OnesCount(mask) != len(pairs[0].New) {
			continue
		}
		var sides [2][]float64
		for i, score := range all {
			sides[mask>>i&1] = append(sides[mask>>i&1], score)
		}
		for _, sum := range rest {
			sums = append(sums, sum+Mean(sides[1])-Mean(sides[0]))
		}
	}
	return sums
}

func TestPermutationAgreesWithFullEnumeration(t *testing.T) {
	side := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0.5, 1}), 1, 2)
	rapid.Check(t, func(t *rapid.T) {
		pairs := make([]Pair, rapid.IntRange(1, 4).Draw(t, "tasks"))
		var seen, low float64
		for i := range pairs {
			pairs[i] = Pair{Base: side.Draw(t, "base"), New: side.Draw(t, "new")}
			seen += pairs[i].Difference()
		}
		all := deals(pairs)
		for _, sum := range all {
			if sum <= seen+1e-9 {
				low++
			}
		}
		worse, _ := Permutation(pairs)
		assert.InDelta(t, low/float64(len(all)), worse, 1e-9)
	})
}

func TestLargeSamplesUseTheNormalCurve(t *testing.T) {
	even := Pair{Base: rate(3, 5), New: rate(3, 5)}
	pairs := append(slices.Repeat([]Pair{even}, 370), slices.Repeat([]Pair{{Base: rate(3, 5), New: rate(2, 5)}}, 30)...)
	exact, _ := Permutation(pairs)
	approximate, _ := Permutation(append(pairs, even))
	assert.InDelta(t, exact, approximate, 0.001)

	var wide Pair
	for i := range 100 {
		wide.Base, wide.New = append(wide.Base, float64(i)/99), append(wide.New, float64(i)/99)
	}
	worse, _ := Permutation([]Pair{wide})
	assert.InDelta(t, 0.5, worse, 0.1)
}

func TestRepeats(t *testing.T) {
	pairs := slices.Repeat([]Pair{{Base: rate(3, 5), New: rate(2, 5)}}, 40)
	// The textbook (1.96 + 0.84)² × 2 × 0.2778 / 40 / 0.05² is 43.6.
	assert.Equal(t, 44, Repeats(pairs, 0.05))
	assert.Equal(t, 6, Repeats(pairs, 0.9), "always more than were made")
	assert.Zero(t, Repeats(pairs, 0.001))
}
