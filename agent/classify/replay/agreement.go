package replay

import (
	"cmp"
	"math"
	"slices"

	"bench/agent/classify"
	"bench/agent/loop"
)

// A Trial is one recorded decision, decided again.
type Trial struct {
	Task    string `json:"task"`
	Attempt int    `json:"attempt"`
	Step    int    `json:"step"`
	// Was is the recorded move, and Now the new one.
	Was        string   `json:"was"`
	Now        string   `json:"now"`
	Confidence float64  `json:"confidence"`
	Seconds    float64  `json:"seconds"`
	CostUSD    *float64 `json:"cost_usd"`
	// Error is set, and Now is not, where the classifier failed.
	Error string `json:"error,omitempty"`
}

// A Band is the trials within a range of confidence.
type Band struct {
	From           float64 `json:"from"`
	To             float64 `json:"to"`
	Decisions      int     `json:"decisions"`
	Agreed         int     `json:"agreed"`
	MeanConfidence float64 `json:"mean_confidence"`
}

// An Agreement sums up trials. Only Errors counts those that failed.
type Agreement struct {
	Decisions int     `json:"decisions"`
	Agreed    int     `json:"agreed"`
	Agreement float64 `json:"agreement"`
	Errors    int     `json:"errors"`
	Flipped   []Trial `json:"flipped"`
	// Calibration splits the trials into fifths of confidence. CalibrationError is
	// the gap between confidence and agreement, averaged over them by their size.
	Calibration      []Band  `json:"calibration"`
	CalibrationError float64 `json:"calibration_error"`
	// Gates has, for each threshold From, the trials that it would let through.
	Gates []Band `json:"gates"`
	// MinConfidence is the gate that lets through the most decisions that agree, less
	// those that do not. It is null where no gate does better than the loop's default.
	MinConfidence *float64 `json:"min_confidence"`
	MedianSeconds float64  `json:"median_seconds"`
	P95Seconds    float64  `json:"p95_seconds"`
	// CostUSD is null if the price is unknown.
	CostUSD *float64 `json:"cost_usd"`
}

// Summarize works out how far the trials agree with their record.
func Summarize(all []Trial) Agreement {
	trials := slices.DeleteFunc(slices.Clone(all), func(t Trial) bool { return t.Error != "" })
	a := Agreement{Decisions: len(trials), Errors: len(all) - len(trials), Flipped: []Trial{}, CostUSD: new(0.0)}
	if len(trials) == 0 {
		return a
	}
	var seconds []float64
	for _, t := range trials {
		seconds = append(seconds, t.Seconds)
		if t.Was != t.Now {
			a.Flipped = append(a.Flipped, t)
		}
		if t.CostUSD == nil {
			a.CostUSD = nil
		} else if a.CostUSD != nil {
			*a.CostUSD += *t.CostUSD
		}
	}
	a.Agreed = a.Decisions - len(a.Flipped)
	a.Agreement = float64(a.Agreed) / float64(a.Decisions)
	slices.Sort(seconds)
	rank := func(q float64) float64 { return seconds[int(math.Ceil(q*float64(len(seconds))))-1] }
	a.MedianSeconds, a.P95Seconds = rank(0.5), rank(0.95)
	for fifth := range 5 {
		b := band(trials, float64(fifth)/5, float64(fifth+1)/5)
		a.Calibration = append(a.Calibration, b)
		a.CalibrationError += math.Abs(b.MeanConfidence*float64(b.Decisions)-float64(b.Agreed)) / float64(a.Decisions)
	}
	for tenth := range 10 {
		a.Gates = append(a.Gates, letThrough(trials, float64(tenth)/10))
	}
	a.MinConfidence = recommend(trials, a.Gates)
	return a
}

// letThrough counts the trials that a gate would not stop. The loop applies no gate to
// a decision to stop.
func letThrough(trials []Trial, gate float64) Band {
	passed := slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool {
		return t.Confidence < gate && t.Now != classify.MoveDone && t.Now != classify.OptionNone
	})
	b := band(passed, 0, 1)
	b.From = gate
	return b
}

// recommend returns the best of the gates, or nil if the default is as good. Of equals
// it takes the nearest to the default.
func recommend(trials []Trial, gates []Band) *float64 {
	gain := func(b Band) int { return b.Agreed - (b.Decisions - b.Agreed) }
	distance := func(b Band) float64 { return math.Abs(b.From - loop.DefaultGate) }
	best := slices.MaxFunc(gates, func(a, b Band) int {
		return cmp.Or(cmp.Compare(gain(a), gain(b)), cmp.Compare(distance(b), distance(a)))
	})
	if gain(best) <= gain(letThrough(trials, loop.DefaultGate)) {
		return nil
	}
	return &best.From
}

// band counts the trials from one confidence up to, but short of, another; 1 itself
// is in the last.
func band(trials []Trial, from, to float64) Band {
	b := Band{From: from, To: to}
	for _, t := range trials {
		if t.Confidence >= from && (t.Confidence < to || to == 1) {
			b.Decisions++
			b.MeanConfidence += (t.Confidence - b.MeanConfidence) / float64(b.Decisions)
			if t.Was == t.Now {
				b.Agreed++
			}
		}
	}
	return b
}
