package decision

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent/classify"
	"bench/agent/loop"
	"bench/results"
)

func TestOnlyTheKindAndItsTargetAreUsed(t *testing.T) {
	call, ok := Read(results.Call{
		Request: []byte(`{"state":{"history":["click A"]},"questions":{"field":{"criteria":{"3":"field Name","4":null}}}}`),
		Reply: []byte(`{"answers":{"chord":{"choice":"tab"},"item":{"choice":"3"},"kind":{"choice":"type"},
			"field":{"choice":"3","probabilities":{"3":0.001,"4":0.999}}}}`),
	}, classify.TargetQuestion)
	require.True(t, ok)
	var order []any
	for _, q := range call.Questions {
		order = append(order, q.ID, q.Used)
	}
	assert.Equal(t, []any{"kind", true, "field", true, "chord", false, "item", false}, order)
	assert.Equal(t, []string{"click A"}, call.History)
	assert.Equal(t, []Option{{Key: "4", P: new(0.999)}, {Key: "3", Description: "field Name", P: new(0.001), Chosen: true}}, call.Questions[1].Top(1))
	assert.Nil(t, call.Questions[0].Options[0].P, "a choice with no probabilities is not shown as certain")

	_, ok = Read(results.Call{Reply: []byte(`"plain text"`)}, classify.TargetQuestion)
	assert.False(t, ok)
}

func TestGated(t *testing.T) {
	run, row := &results.Run{}, results.Row{Agent: "loop"}
	assert.Equal(t, loop.DefaultGate, *Gate(run, row), "the default is the gate that settings.json leaves out")
	assert.Nil(t, Gate(run, results.Row{Agent: "noop"}))

	unsure := results.Step{Confidence: new(0.3), Summary: "click A", Actions: []results.Action{{Text: "wait"}}}
	assert.True(t, Gated(unsure, Gate(run, row)))
	assert.False(t, Gated(results.Step{Confidence: new(0.3), Summary: classify.MoveDone}, Gate(run, row)))
	run.Settings.Flags = map[string]string{"min-confidence": "0"}
	assert.False(t, Gated(unsure, Gate(run, row)))
}

func TestMoves(t *testing.T) {
	items := []results.Item{{Index: 0, Text: "Buy"}, {Index: 1, Text: "Buy"}}
	click := func(chosen int, actions ...results.Action) Move {
		return MoveOf(results.Step{Items: items, Chosen: &chosen, Summary: "click Buy", Actions: actions})
	}
	here, there := results.Action{Text: "click at (1,1)"}, results.Action{Text: "click at (1,9)"}
	assert.Equal(t, click(0, here), click(0, results.Action{Text: "wait"}, there), "the same target, after a scroll")
	assert.NotEqual(t, click(0, here).Key, click(1, here).Key, "its twin")
	assert.Equal(t, "click Buy (not made)", click(0).Text)
	assert.NotEqual(t, MoveOf(results.Step{Actions: []results.Action{here}}), MoveOf(results.Step{Actions: []results.Action{there}}))
	assert.True(t, MoveOf(results.Step{Actions: []results.Action{{Text: "wait for 2s"}}}).Waits)
}
