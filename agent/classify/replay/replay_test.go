package replay

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bench/agent"
	"bench/agent/classify/solution"
	"bench/agent/desktoptest"
	"bench/agent/loop"
	"bench/results"
	"bench/tasks"
)

func form(extra ...*desktoptest.Widget) *desktoptest.Sim {
	w := desktoptest.NewWidget
	return &desktoptest.Sim{App: "Shop", Widgets: append(extra,
		w(agent.RoleField, "Name").With(agent.Editable),
		w(agent.RoleField, "Size", w(agent.RoleOption, "Small"), w(agent.RoleOption, "Large")).With(agent.HasOptions),
		w(agent.RoleButton, "Save"))}
}

func record(t *testing.T) (steps []results.Step, sim *desktoptest.Sim) {
	script := solution.New([]tasks.Move{
		{Type: new("Ada"), Into: &tasks.Target{Name: "Name"}},
		{Select: new("Large"), Into: &tasks.Target{Name: "Size"}},
		{Click: &tasks.Target{Name: "Save"}},
	})
	sim, journal := form(), &desktoptest.SimJournal{}
	_, err := loop.New(loop.Config{Classifier: script, Writer: script}).Run(t.Context(), agent.Goal{Text: "Order"}, sim, journal)
	require.NoError(t, err)
	for _, c := range journal.Calls {
		if c.Purpose == agent.Decide {
			steps = append(steps, results.Step{N: len(steps) + 1})
		}
		step := &steps[len(steps)-1]
		step.Calls = append(step.Calls, results.Call{Purpose: c.Purpose, Request: c.Request, Reply: c.Reply})
	}
	return steps, sim
}

func play(t *testing.T, tape *Recording, sim *desktoptest.Sim) agent.Outcome {
	outcome, err := loop.New(loop.Config{Classifier: tape, Writer: tape}).Run(t.Context(), agent.Goal{Text: "Order"}, sim, &desktoptest.SimJournal{})
	require.NoError(t, err)
	return outcome
}

func TestARecordingRepeatsAnEpisodeThoughTheItemsAreRenumbered(t *testing.T) {
	steps, original := record(t)
	tape, err := New(steps)
	require.NoError(t, err)
	sim := form(desktoptest.NewWidget(agent.RoleButton, "A new banner"))
	assert.Equal(t, agent.Done, play(t, tape, sim).Stop)
	assert.NoError(t, tape.Err())
	require.Len(t, sim.Actions, 3)
	for i, a := range sim.Actions {
		assert.Equal(t, original.Actions[i].String(), a.String())
	}
}

func TestARecordingSaysWhereTheScreenDivergesFromTheRecord(t *testing.T) {
	steps, _ := record(t)
	tape, err := New(steps)
	require.NoError(t, err)
	tape.patience = 0
	sim := form()
	sim.Widgets[2].Name = "Discard"
	assert.Equal(t, agent.NothingHelps, play(t, tape, sim).Stop)
	assert.ErrorContains(t, tape.Err(), `step 3 was click [2] button "Save"`)
}

func TestSummarizeAWorkedExample(t *testing.T) {
	cent := new(0.01)
	a := Summarize([]Trial{
		{Was: "a", Now: "a", Confidence: 1, Seconds: 1, CostUSD: cent},
		{Was: "a", Now: "a", Confidence: 0.8, Seconds: 2, CostUSD: cent},
		{Was: "a", Now: "b", Confidence: 0.9, Seconds: 3, CostUSD: cent},
		{Was: "a", Now: "b", Confidence: 0.1, Seconds: 9, CostUSD: cent},
		{Was: "a", Error: "busy"},
	})
	assert.Equal(t, []int{4, 2, 1, 2}, []int{a.Decisions, a.Agreed, a.Errors, len(a.Flipped)})
	assert.InDelta(t, (0.7+0.1)/4, a.CalibrationError, 1e-9)
	assert.Equal(t, []int{3, 2}, []int{a.Gates[4].Decisions, a.Gates[4].Agreed})
	assert.Equal(t, []float64{2, 9}, []float64{a.MedianSeconds, a.P95Seconds})
	assert.InDelta(t, 0.04, *a.CostUSD, 1e-9)
}

func TestRecommendedGate(t *testing.T) {
	right := func(confidence float64) Trial { return Trial{Was: "a", Now: "a", Confidence: confidence} }
	wrong := func(confidence float64) Trial { return Trial{Was: "a", Now: "b", Confidence: confidence} }
	for name, c := range map[string]struct {
		trials []Trial
		want   *float64
	}{
		"right but unsure":  {[]Trial{right(0.25), right(0.3), wrong(0.05)}, new(0.2)},
		"wrong and sure":    {[]Trial{right(0.9), wrong(0.65), wrong(0.5)}, new(0.7)},
		"always certain":    {[]Trial{right(1), wrong(1)}, nil},
		"done is not gated": {[]Trial{{Was: "done", Now: "done", Confidence: 0.1}}, nil},
	} {
		assert.Equal(t, c.want, Summarize(c.trials).MinConfidence, name)
	}
}

func TestEveryTrialIsInOneBand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var trials []Trial
		for _, percent := range rapid.SliceOfN(rapid.IntRange(0, 100), 1, 50).Draw(t, "confidences") {
			trials = append(trials, Trial{Confidence: float64(percent) / 100})
		}
		a, banded := Summarize(trials), 0
		for _, b := range a.Calibration {
			banded += b.Decisions
		}
		assert.Equal(t, len(trials), banded)
		assert.Nil(t, a.CostUSD, "an unknown price is not 0")
	})
}
