package tally

import (
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/results"
	"bench/results/internal/jsonl"
	"bench/results/internal/sample"
	"bench/results/table"
)

func render(t *testing.T, v View, format table.Format, rows ...[]results.Row) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, v.Write(&out, Collect(slices.Concat(rows...)).Groups(), format))
	return out.String()
}

func TestCountsShowTheirDenominators(t *testing.T) {
	rows := sample.Rows("a", "web/a PPPF", "web/b HE", "os/c EE", "os/d SS", "os/e GG")
	sum := Sum(Collect(rows).Tasks(), 0)
	assert.InDelta(t, (0.75+0.5+0)/3, *sum.Score, 1e-12)
	assert.InDelta(t, (0.75+0.25+0+0)/4, *sum.Floor, 1e-12)
	text := render(t, View{By: []string{"run"}}, table.Markdown, rows)
	assert.Regexp(t, `\| +3/7 \| +3/12 \| +2/12 \| +2/7 \|`, text, "passed, errors, skips and gaps")
}

func TestOnlyScoredTasksAreCounted(t *testing.T) {
	assert.Equal(t, 2, Sum(Collect(sample.Rows("a", "a PS", "b F", "c SS", "d E")).Tasks(), 0).Tasks)
}

func TestByOutcome(t *testing.T) {
	rows := sample.Edit(sample.Rows("a", "a PFF", "b F", "c E"), func(r *results.Row) {
		r.Outcome = map[results.Status]string{results.Pass: "done", results.Fail: "low_confidence", results.Error: "crashed"}[r.Status]
	})
	view := View{By: []string{"outcome"}}
	assert.Regexp(t, `(?s)low_confidence \| +3/5 \| +0 \| +3 \| +4 \| a, b .*done +\| +1/5 \| +1 \| +0 .*error +\| +1/5 \| +0 \| +0 \| +- \| c `,
		render(t, view, table.Markdown, rows))
	assert.Regexp(t, `\noutcome,low_confidence,.*,m-1,,2,3,3,0,`, render(t, view, table.CSV, rows))
}

func TestRetriesCountOnceInScoresAndAllInCost(t *testing.T) {
	first := sample.Edit(sample.Rows("a", "web/a E"), func(r *results.Row) { r.CostUSD = new(0.5) })
	second := sample.Edit(sample.Rows("a", "web/a P"), func(r *results.Row) { r.Try = 2 })
	for _, rows := range [][]results.Row{slices.Concat(first, second), slices.Concat(second, first)} {
		sum := Sum(Collect(rows).Tasks(), 0)
		assert.Equal(t, []int{1, 1, 0, 1}, []int{sum.Episodes, sum.Passes, sum.Errors, sum.Retries})
		assert.InDelta(t, 0.51, *sum.CostUSD, 1e-12)
	}
}

func TestUnknownCostIsNotZero(t *testing.T) {
	rows := sample.Rows("a", "web/a PP", "web/b P")
	rows[1].CostUSD = nil
	text := render(t, View{By: []string{"run", "task"}}, table.Terminal, rows)
	assert.Equal(t, 3, strings.Count(text, "unknown"), "the run's mean and total, and one task")
	assert.Contains(t, text, "$0.0100", "the other task's is known")
}

func TestThreePassesInFive(t *testing.T) {
	rows := sample.Rows("a", "web/a PFPFP")
	assert.Regexp(t, `\| 2 \| +90.0% \| +30.0% \|`, render(t, View{K: 2}, table.Markdown, rows))
	assert.ErrorContains(t, View{K: 6}.Write(io.Discard, Collect(rows).Groups(), table.CSV), "k = 6 is refused")

	uneven := Collect(sample.Rows("a", "web/a PFPFP", "web/b PPE")).Tasks()
	assert.Equal(t, 2, Sum(uneven, 0).K)
	assert.Nil(t, Sum(uneven, 3).PassAtK, "no task is dropped to get a figure")
}

func TestGroups(t *testing.T) {
	rows := sample.Rows("a", "web/a PPPPEF")
	for i := range 4 {
		rows[i].Models = map[string]results.ModelUse{"m-1": {}, "m-2": {}}
	}
	rows[2].Provider, rows[3].Classifier = "qemu", "m-2"
	rows[4].Classifier, rows[5].Classifier = "m-latest", "m-latest" // neither had an answer

	var got []string
	for _, g := range Collect(rows).Groups() {
		got = append(got, fmt.Sprint(g, " ", Sum(g.Tasks, 0).Episodes))
	}
	assert.Equal(t, []string{"a (model, sandbox, loop, m-1) 4", "a (model, qemu, loop, m-1) 1", "a (model, sandbox, loop, m-2) 1"}, got)
}

func TestRowsWithOnlyTheFirstFields(t *testing.T) {
	rows := []results.Row{{V: 1, Run: "r", Task: "a", Attempt: 1, Status: results.Pass, Score: new(1.0)}}
	assert.Regexp(t, `\| a +\| 100.0% .* 0/1 \| +- \| +- \| unknown \|`, render(t, View{}, table.Markdown, rows))
}

func TestOnlyErrorsOrSkipsGiveNoScore(t *testing.T) {
	assert.Nil(t, Sum(Collect(sample.Rows("a", "web/a E")).Tasks(), 0).Score)
	assert.NotContains(t, render(t, View{}, table.Terminal, sample.Rows("a", "web/a S", "web/b E")), "NaN")
}

func TestLatestAndTrend(t *testing.T) {
	old := sample.Edit(sample.Rows("a", "web/a F"), func(r *results.Row) {
		r.Run, r.Provenance = "20260101T000000Z-a", results.Provenance{GitCommit: "0123456789abcdef", GitDirty: true}
	})
	rows := slices.Concat(sample.Rows("a", "web/a P"), old)
	assert.Contains(t, render(t, View{By: []string{"task"}}, table.Markdown, rows), "By task: 20260101T000000Z-a", "runs that share a label")
	assert.NotContains(t, render(t, View{Latest: true, By: []string{"run"}}, table.Markdown, rows), "2026-01-01")
	assert.Regexp(t, `(?s)### Trend.*2026-01-01 00:00 \| 01234567\+.* 0.0%.*2026-12-25.*100.0%`, render(t, View{Latest: true}, table.Markdown, rows))
}

func TestCSVIsOneTableAndAFormulaStaysText(t *testing.T) {
	lines, err := csv.NewReader(strings.NewReader(render(t, View{}, table.CSV, sample.Rows("a", `=HYPERLINK("x") PF`)))).ReadAll()
	require.NoError(t, err)
	require.Len(t, lines, 4)
	assert.Equal(t, []string{"task", `'=HYPERLINK("x")`}, lines[3][:2])
	assert.Equal(t, "0.5", lines[1][slices.Index(lines[0], "score")])
}

func TestWarnings(t *testing.T) {
	rows := sample.Rows("a", "web/a P")
	run := &results.Run{File: "f", Settings: results.Settings{Tasks: []string{"web/a", "web/b"}, Repeat: 1}}
	assert.Equal(t, []string{
		"f: 1 row has the run, task, attempt and try of an earlier one; only the last counts",
		"f is unfinished: 1 of 2 episodes have a row",
	}, Collect(slices.Concat(rows, rows)).Warnings(run))
	run.Settings.Shard = "1/2"
	assert.Contains(t, Collect(rows).Warnings(run)[0], "only shard 1/2")
}

func TestPercentKeepsTheEndsExact(t *testing.T) {
	assert.Equal(t, "99.9%", Percent(new(0.99999)))
	assert.Equal(t, "0.1%", Percent(new(0.00001)))
}

// BenchmarkTables prints every table of 100,000 rows with every field, read from a file.
func BenchmarkTables(b *testing.B) {
	for _, tasks := range []int{400, 20000} {
		file := filepath.Join(b.TempDir(), results.RowsFile)
		writeRows(b, file, tasks, 100000/tasks)
		b.Run(fmt.Sprintf("tasks=%d", tasks), func(b *testing.B) {
			for b.Loop() {
				groups, _, err := Load([]string{file})
				require.NoError(b, err)
				require.NoError(b, View{}.Write(io.Discard, groups, table.Terminal))
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
		})
	}
}

func writeRows(b *testing.B, file string, tasks, attempts int) {
	f, err := os.Create(file)
	require.NoError(b, err)
	defer f.Close()
	for task := range tasks {
		rows := sample.Rows("nightly", fmt.Sprintf("domain%d/%036d %s", task%10, task, strings.Repeat("PPFHE", attempts/5)))
		data, err := jsonl.Marshal(sample.Edit(rows, func(r *results.Row) {
			r.Reason, r.Outcome, r.Dir, r.Started = strings.Repeat("expected a, found b. ", 4), "done", r.Task+"/attempt-1", time.Now()
			r.Phases = map[string]float64{"start": 0.21, "setup": 1.53, "agent": 4.12, "agent.act": 0.3, "agent.observe": 2.5, "agent.decide": 1.3, "score": 0.4}
			r.Models = map[string]results.ModelUse{"m-1": {Calls: 6, Input: 30000, Output: 400, Seconds: 1.3, CostUSD: new(0.0013)}}
			r.Limits = results.Limits{MaxSteps: 50, TimeoutSeconds: 600, Policy: "off", OCR: "auto"}
			r.Provenance = results.Provenance{
				TaskHash: strings.Repeat("a", 16), GitCommit: strings.Repeat("b", 40), Bench: "0.1.0", Screen: "1920x1080",
				Machine: map[string]string{"chromium": "156.0.1234.56-1", "os": "Debian 12"},
			}
		}))
		require.NoError(b, err)
		_, err = f.Write(data)
		require.NoError(b, err)
	}
}
