package compare

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/results"
	"bench/results/internal/sample"
	"bench/results/table"
)

func compared(t *testing.T, base, next []results.Row) *Comparison {
	t.Helper()
	c, err := Runs(&results.Run{Rows: base}, &results.Run{Rows: next})
	require.NoError(t, err)
	return c
}

func text(t *testing.T, page table.Page) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, page.Write(&out, table.Terminal))
	return out.String()
}

func TestTasksWeighTheSameWhateverTheirRepeats(t *testing.T) {
	c := compared(t, sample.Rows("old", "a PPPPPPPPP", "b F", "gone P", "broken P"), sample.Rows("new", "a PPPF", "b PP", "fresh P", "broken E"))
	assert.Equal(t, (-0.25+1)/2, c.Difference)

	data, err := json.Marshal(c)
	require.NoError(t, err)
	for _, want := range []string{`"won_tasks":["b"]`, `"lost_tasks":["a"]`, `"unpaired_tasks":["broken","fresh","gone"]`, `"conclusion":"unclear"`, `"repeats_needed":`} {
		assert.Contains(t, string(data), want)
	}
	page := text(t, c.Page())
	assert.Regexp(t, `^Cannot tell whether new is better or worse than old. About \d+ repeats a side`, page)
	assert.Regexp(t, `broken +│ 1/1 passed │ error: no machine`, page)
}

func TestConclusions(t *testing.T) {
	low, high := sample.Rows("low", many(10, "PFF")...), sample.Rows("high", many(10, "PPP")...)
	assert.Contains(t, text(t, compared(t, low, high).Page()), "Better: high scores 66.7 points higher than low.")
	assert.Contains(t, text(t, compared(t, high, low).Page()), "Worse: low scores 66.7 points lower than high.")
	assert.Contains(t, text(t, compared(t, high, sample.Rows("other", "x P")).Page()), "no task has a score in both")

	local := sample.Edit(sample.Rows("local", "a P"), func(r *results.Row) { r.Tier = "local" })
	assert.Equal(t, "same", compared(t, local, local).Conclusion())
}

func TestTheGateAndCompareGiveOneAdvice(t *testing.T) {
	advice := regexp.MustCompile(`(A drop of .* is not confirmed\. )?About \d+ repeats a side .*`)
	for tasks, want := range map[[2]string]string{
		{"a PP", "a FF"}:     "A drop of 100.0 points was seen, and is not confirmed. About 7 repeats a side (--repeat 7) would settle it.",
		{"a PFFF", "a PPFF"}: "would show a true difference of 25.0 points.",
		{"a PP", "a PP"}:     "would show a true difference of 5.0 points.",
	} {
		c := compared(t, sample.Rows("old", tasks[0]), sample.Rows("new", tasks[1]))
		g, err := c.Gate(Rules{Margin: DefaultMargin})
		require.NoError(t, err)
		assert.Contains(t, advice.FindString(g.Reason), want)
		assert.Equal(t, advice.FindString(g.Reason), advice.FindString(c.Page().Lines[0]))
	}
	fiveFlips := compared(t, sample.Rows("old", many(5, "P")...), sample.Rows("new", many(5, "F")...))
	assert.Regexp(t, `^Cannot tell .* The gate calls it regressed. The score fell`, fiveFlips.finding())
	amidGains := compared(t, sample.Rows("old", many(9, "PFFFF", "x PPPPP")...), sample.Rows("new", many(9, "PPPPF", "x FFFFF")...))
	assert.Regexp(t, `^Better: .* The gate calls it regressed. 1 task went from all passes to none: x`, amidGains.finding())
}

func TestWhyTasksWereLost(t *testing.T) {
	base := sample.Folder(t, results.Settings{}, sample.Rows("old", "a FP", "b HH", "c PP"), "")
	next := sample.Folder(t, results.Settings{}, sample.Rows("new", "a FF", "b FF", "c PP"), "")
	next.Rows[0].Outcome = "stuck"
	c, err := Runs(base, next)
	require.NoError(t, err)
	c.Trace(Traces{})
	assert.Equal(t, []OutcomeChange{{"stuck", false, 0, 1}, {"done", true, 3, 2}}, c.outcomeChanges())
	require.Len(t, c.Divergences, 2)
	assert.Equal(t, Divergence{"a", 2, Branch{2, "click Blue", new(0.8), "done"}, Branch{1, "click Red", new(0.8), "stuck"}}, c.Divergences[0])
	assert.Regexp(t, `(?s)a +│ +2 │ base │ click Blue .* new +│ click Red .*b +│ +- │ both │ the same moves`, text(t, c.Page()))

	c, err = Runs(&results.Run{Rows: base.Rows}, next)
	require.NoError(t, err)
	c.Trace(Traces{})
	assert.Empty(t, c.Divergences, "a record has no steps")
}

func TestALongMoveKeepsWhatDiffers(t *testing.T) {
	typed := "type field: " + strings.Repeat("é ", 100)
	assert.Regexp(t, `^type field: .*….* Monday$`, clipApart(typed+"Monday", typed+"Friday"))
}

func TestEveryDifferenceIsNamed(t *testing.T) {
	side := func(hash, image, screen, seed string, steps int, price float64) *results.Run {
		rows := sample.Edit(sample.Rows("r", "a P", "b E"), func(r *results.Row) {
			r.Limits.MaxSteps = steps
			r.Provenance = results.Provenance{TaskHash: "same", Screen: screen, Machine: map[string]string{"image": image}}
		})
		rows[0].Provenance.TaskHash, rows[1].Classifier = hash, "alias "+seed
		return &results.Run{Rows: rows, Settings: results.Settings{
			V: 1, Flags: map[string]string{"seed": seed, "max-steps": number(steps)}, Prices: map[string]results.Price{"m": {Input: price}},
		}}
	}
	base := side("h1", "img:1", "1920x1080", "1", 15, 1)
	assert.Equal(t, []Change{
		{"machine image", "img:1", "img:2"},
		{"max-steps", "15", "50"},
		{"screen", "1920x1080", "1280x720"},
		{"price of m", "$1 in, $0 cache read, $0 cache write, $0 out", "$2 in, $0 cache read, $0 cache write, $0 out"},
		{"seed", "1", "2"},
		{"task version of a", "h1", "h2"},
	}, Changes(base, side("h2", "img:2", "1280x720", "2", 50, 2)))
	assert.Empty(t, Changes(base, base))
}

func TestARecordDoesNotDifferFromItsRun(t *testing.T) {
	with := func(agent string) *results.Run {
		return &results.Run{Rows: sample.Edit(sample.Rows("r", "a P"), func(r *results.Row) { r.Agent = agent })}
	}
	assert.Empty(t, Changes(with("python:…/a.py:A"), with("python:/srv/one/a.py:A")))
	assert.Len(t, Changes(with("python:/srv/two/a.py:A"), with("python:/srv/one/a.py:A")), 1)
}
