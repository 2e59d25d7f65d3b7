// Package sample makes rows and run folders for tests.
package sample

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bench/results"
	"bench/results/internal/evidence"
	"bench/results/output"
)

// Rows returns the rows of a run in the model tier. A task is its name and then a
// letter an attempt, as "web/a PPF": Pass, Half, Fail, Gap, Error or Skip.
func Rows(label string, tasks ...string) []results.Row {
	var rows []results.Row
	for _, task := range tasks {
		cut := strings.LastIndexByte(task, ' ')
		for i, letter := range task[cut+1:] {
			row := results.Row{
				V: results.Version, Run: "20261225T101500Z-" + label, Task: task[:cut], Attempt: i + 1, Try: 1,
				Tier: "model", Provider: "sandbox", Agent: "loop", Classifier: "m-1", Steps: 4, Seconds: 2, CostUSD: new(0.01),
				Status: map[rune]results.Status{'P': results.Pass, 'H': results.Partial, 'F': results.Fail, 'G': results.Gap, 'E': results.Error, 'S': results.Skip}[letter],
				Score:  map[rune]*float64{'P': new(1.0), 'H': new(0.5), 'F': new(0.0), 'G': new(0.0)}[letter],
			}
			if row.Score == nil {
				row.Reason, row.Steps, row.CostUSD = "no machine", 0, new(0.0)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// Edit changes every row, and returns them.
func Edit(rows []results.Row, edit func(*results.Row)) []results.Row {
	for i := range rows {
		edit(&rows[i])
	}
	return rows
}

// Folder writes a run folder and opens it. Each scored episode clicks Menu, and
// then Blue if it passes or else Red. The text is in every field that a page could fill.
func Folder(t testing.TB, settings results.Settings, rows []results.Row, text string) *results.Run {
	t.Helper()
	dir := t.TempDir()
	for i := range rows {
		if row := &rows[i]; row.Score != nil {
			row.Dir, row.Outcome = fmt.Sprintf("%s/attempt-%d", output.Name(row.Task), row.Attempt), "done"
			writeEpisode(t, filepath.Join(dir, row.Dir), row.Status == results.Pass, text)
		}
	}
	require.NoError(t, output.WriteRun(dir, settings, rows))
	run, err := results.Open(dir)
	require.NoError(t, err)
	return run
}

// Screen returns the PNG that [Folder] gives step n; its last screen is number 3.
func Screen(t testing.TB, n int) []byte {
	picture := image.NewGray(image.Rect(0, 0, 200, 100))
	picture.Pix[n] = 255
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, picture))
	return file.Bytes()
}

func writeEpisode(t testing.TB, dir string, pass bool, text string) {
	items := []results.Item{
		{Index: 0, Text: "Menu " + text, Box: [4]int{0, 0, 50, 20}},
		{Index: 1, Text: "Blue", Box: [4]int{100, 50, 150, 75}},
		{Index: 2, Text: "Red", Box: [4]int{100, 75, 150, 100}},
	}
	steps := make([]results.Step, 3)
	for n := range steps {
		steps[n] = results.Step{V: results.Version, N: n, Screenshot: fmt.Sprintf("step-%03d.png", n), Size: [2]int{200, 100}, Window: text}
		require.NoError(t, output.WriteFile(filepath.Join(dir, steps[n].Screenshot), Screen(t, n)))
	}
	for i, chosen := range []int{0, map[bool]int{true: 1, false: 2}[pass]} {
		step := &steps[i+1]
		step.Items, step.Chosen, step.Summary, step.Thought = items, &chosen, "click "+items[chosen].Text, text
		step.Confidence = new(0.8)
		step.Actions = []results.Action{{Text: "click", Action: json.RawMessage(`{"kind":"click","count":1}`), Code: fmt.Sprintf("pyautogui.click(%d, 1)", chosen), Effect: "applied"}}
		step.Calls = []results.Call{{
			Purpose: "decide", Model: "m-1", Input: 100, Output: 7, CostUSD: new(0.005),
			Request: json.RawMessage(`{"state":{"history":["open the shop"]},"questions":{"item":{"criteria":{"1":"the blue one","2":"the red one"}}}}`),
			Reply:   fmt.Appendf(nil, `{"answers":{"item":{"choice":"%d","probabilities":{"%[1]d":0.87,"9":0.13}}}}`, chosen),
		}}
	}
	require.NoError(t, output.WriteLines(filepath.Join(dir, results.StepsFile), steps))
	require.NoError(t, output.WriteFile(filepath.Join(dir, evidence.FinalShot), Screen(t, 3)))
	require.NoError(t, output.WriteJSON(filepath.Join(dir, results.TaskFile), map[string]string{"instruction": "Buy the blue mug. " + text}))
	require.NoError(t, output.WriteJSON(filepath.Join(dir, results.ChecksFile), []results.Check{{Func: "exact_match", Reason: "expected Blue " + text}}))
}
