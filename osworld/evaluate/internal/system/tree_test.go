package system

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mt "bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
)

const tree = `<desktop-frame xmlns:a="https://accessibility.ubuntu.example.org/ns/attributes"><application name="Mail">
<label name="To"/><section a:class="pill"><label name="a|b">abcd<b/>tail</label></section></application></desktop-frame>`

func TestTree(t *testing.T) {
	j := mt.JSON
	mt.Run(t, Metrics, []mt.Row{
		{
			Name: "sibling", Func: "check_accessibility_tree", Result: tree,
			Expected: j(`[{"selectors":["label[name=To]~[attr|class=\"pill\"]>label[name*=\"a|b\"]"]}]`), Score: 1,
		},
		{Name: "either", Func: "check_accessibility_tree", Result: tree, Expected: j(`[{"selectors":["menu","desktop-frame"]}]`), Score: 1},
		{Name: "no namespace", Func: "check_accessibility_tree", Result: tree, Expected: j(`[{"selectors":["[class=pill]"]}]`), Reason: "got none"},
		{
			Name: "other system", Func: "check_accessibility_tree", Result: tree,
			Expected: j(`[{"selectors":["[attr|class]"]}]`), Options: `{"osname":"windows"}`,
		},
		{
			Name: "from the root", Func: "check_accessibility_tree", Result: tree,
			Expected: j(`[{"xpath":"application/*[@attr:class='pill']"},{"xpath":"/desktop-frame"}]`), Score: 1,
		},
		{Name: "exact", Func: "check_accessibility_tree", Result: tree, Expected: j(`[{"xpath":"//label","text":"abcd","exact":true}]`), Score: 1},
		{Name: "inexact", Func: "check_accessibility_tree", Result: tree, Expected: j(`[{"xpath":"//label","text":"abcx","exact":true}]`)},
		{
			Name: "fuzzy", Func: "check_accessibility_tree", Result: tree,
			Expected: j(`[{"xpath":"//label","text":"abcx","exact":false}]`), Score: 0.75, Reason: "got 'abcd'",
		},
		{Name: "bad query", Func: "check_accessibility_tree", Result: tree, Expected: j(`[{"xpath":"//["}]`), Err: "//["},
		{Name: "no tree", Func: "check_accessibility_tree", Expected: j(`[]`), Warning: "raises"},
	})
}

func FuzzTree(f *testing.F) {
	rules := mt.JSON(`[{"selectors":["[attr|class] > label"]},{"xpath":"//label","text":"abcx","exact":false}]`)
	f.Add(tree)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := checkTree(metric.Input{Result: text, Expected: rules})
		require.NoError(t, err)
		assert.InDelta(t, 0.5, v.Score, 0.5)
	})
}
