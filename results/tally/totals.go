package tally

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"bench/results"
	"bench/results/internal/stats"
)

// A Cost is a sum of money, of which a part may be unknown.
type Cost struct {
	usd              float64
	priced, unpriced int // tries
}

func costOf(row results.Row) Cost {
	switch {
	case row.CostUSD != nil:
		return Cost{usd: *row.CostUSD, priced: 1}
	case row.Score == nil && row.Steps == 0 && len(row.Models) == 0:
		return Cost{} // it never reached a model
	}
	return Cost{unpriced: 1}
}

func (c *Cost) add(d Cost) {
	c.usd, c.priced, c.unpriced = c.usd+d.usd, c.priced+d.priced, c.unpriced+d.unpriced
}

// Totals are the figures of some tasks. One that the rows do not give is nil.
type Totals struct {
	// Tasks counts those that have a score, and Episodes the attempts at all.
	Tasks, Episodes                              int
	Scored, Passes, Gaps, Errors, Skips, Retries int
	// Score is over the scored episodes, with tasks weighted equally.
	Score    *float64
	Interval stats.Interval
	// Floor is the score with each error as 0. Skips are in neither.
	Floor *float64
	// K is the k of PassAtK (some attempt of k passes) and PassAllK (all do).
	K                 int
	PassAtK, PassAllK *float64
	// Steps and Seconds are medians over the scored episodes.
	Steps, Seconds *float64
	// CostUSD is for all tries. It is nil if any one's is unknown.
	CostUSD *float64
}

// Sum computes the figures of the tasks. A k of 0 stands for the largest that
// every scored task has the attempts for.
func Sum(tasks []*Task, k int) Totals {
	t := Totals{K: k}
	var scores [][]float64
	var floors, steps, seconds []float64
	var cost Cost
	fewest := math.MaxInt
	for _, task := range tasks {
		n := len(task.Scores)
		t.Episodes += task.Attempts()
		t.Scored += n
		t.Passes += task.Passes
		t.Gaps += task.Gaps
		t.Errors += task.Errors
		t.Skips += task.Skips
		t.Retries += task.Retries
		steps, seconds = append(steps, task.steps...), append(seconds, task.seconds...)
		cost.add(task.cost)
		if n+task.Errors > 0 {
			floors = append(floors, stats.Mean(task.Scores)*float64(n)/float64(n+task.Errors))
		}
		if n > 0 {
			scores, fewest = append(scores, task.Scores), min(fewest, n)
		}
	}
	t.Tasks = len(scores)
	if len(floors) > 0 {
		t.Floor = new(stats.Mean(floors))
	}
	if len(scores) > 0 {
		score, interval := stats.Score(scores)
		t.Score, t.Interval = &score, interval
		if k == 0 {
			t.K = fewest
		}
		t.PassAtK, t.PassAllK = passAtK(tasks, t.K)
	}
	if len(steps) > 0 {
		t.Steps, t.Seconds = new(stats.Median(steps)), new(stats.Median(seconds))
	}
	if cost.priced > 0 && cost.unpriced == 0 {
		t.CostUSD = new(cost.usd)
	}
	return t
}

// passAtK averages over the scored tasks. Leaving out those with too few attempts
// would silently change the set of tasks, so then there is no figure.
func passAtK(tasks []*Task, k int) (some, all *float64) {
	var somes, alls []float64
	for _, task := range tasks {
		if len(task.Scores) == 0 {
			continue
		}
		some, all, err := stats.PassAtK(len(task.Scores), task.Passes, k)
		if err != nil {
			return nil, nil
		}
		somes, alls = append(somes, some), append(alls, all)
	}
	return new(stats.Mean(somes)), new(stats.Mean(alls))
}

// EpisodeCost is the mean cost of an episode that was not skipped.
func (t Totals) EpisodeCost() *float64 {
	if t.CostUSD == nil || t.Episodes == t.Skips {
		return nil
	}
	return new(*t.CostUSD / float64(t.Episodes-t.Skips))
}

// Range formats the interval.
func (t Totals) Range() string {
	if t.Score == nil {
		return "-"
	}
	return fmt.Sprintf("%.1f–%.1f", 100*t.Interval[0], 100*t.Interval[1])
}

// Percent formats a rate. Only a rate of 1 is 100%, and only one of 0 is 0%.
func Percent(rate *float64) string {
	switch {
	case rate == nil:
		return "-"
	case *rate > 0 && *rate < 1:
		return fmt.Sprintf("%.1f%%", min(99.9, max(0.1, *rate*100)))
	}
	return fmt.Sprintf("%.1f%%", *rate*100)
}

// Dollars formats a cost. One that is unknown is never shown as 0.
func Dollars(usd *float64) string {
	switch {
	case usd == nil:
		return "unknown"
	case *usd == 0:
		return "$0"
	case *usd < 0.0001:
		return "<$0.0001"
	case *usd < 1:
		return fmt.Sprintf("$%.4f", *usd)
	}
	return fmt.Sprintf("$%.2f", *usd)
}

// Figure formats a number to one decimal place at most, with its unit.
func Figure(x *float64, unit string) string {
	if x == nil {
		return "-"
	}
	return strconv.FormatFloat(math.Round(*x*10)/10, 'f', -1, 64) + unit
}

// Share formats a count with its denominator.
func Share(n, of int) string { return strconv.Itoa(n) + "/" + strconv.Itoa(of) }

// FirstFew lists the first few names, and counts the rest.
func FirstFew(names []string) string {
	const few = 3
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}

// Count formats a number with its singular or plural noun.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}
