package convert

import (
	"encoding/json"
	"fmt"
	"io"

	"bench/results"
	"bench/results/decision"
	"bench/results/internal/evidence"
)

// A decisionLine is a request to a classifier, its reply, and how its episode ended.
type decisionLine struct {
	Run     string `json:"run"`
	Task    string `json:"task"`
	Attempt int    `json:"attempt"`
	Step    int    `json:"step"`
	Purpose string `json:"purpose"`
	Model   string `json:"model,omitempty"`

	Request json.RawMessage `json:"request"`
	Reply   json.RawMessage `json:"reply"`
	// Used holds the choice in each question whose answer the loop read.
	Used map[string]string `json:"used"`
	// Move, Confidence and Gated are set for the request that decided the step.
	Move       string   `json:"move,omitempty"`
	Confidence *float64 `json:"confidence,omitempty"`
	Gated      bool     `json:"gated,omitempty"`

	Status  results.Status `json:"status"`
	Score   float64        `json:"score"`
	Outcome string         `json:"outcome,omitempty"`
}

// ExportDecisions writes a JSON line for each answered request to a classifier in the
// scored episodes among rows, and returns their number.
func ExportDecisions(w io.Writer, run *results.Run, rows []results.Row, targetOf decision.TargetFunc) (n int, err error) {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	for _, row := range rows {
		if row.Score == nil {
			continue
		}
		for step, err := range evidence.Steps(run, row) {
			if err != nil {
				return n, err
			}
			for _, line := range decisionLines(run, row, step, targetOf) {
				if err := enc.Encode(line); err != nil {
					return n, err
				}
				n++
			}
		}
	}
	if n == 0 {
		return 0, fmt.Errorf("%s holds no decisions of a scored episode; give the folder of a run of the loop", run.File)
	}
	return n, nil
}

func decisionLines(run *results.Run, row results.Row, step results.Step, targetOf decision.TargetFunc) []decisionLine {
	var lines []decisionLine
	for i, recorded := range step.Calls {
		call, ok := decision.Read(recorded, targetOf)
		if !ok {
			continue
		}
		line := decisionLine{
			Run: row.Run, Task: row.Task, Attempt: row.Attempt, Step: step.N, Purpose: call.Purpose, Model: call.Model,
			Request: call.Request, Reply: call.Reply, Used: map[string]string{},
			Status: row.Status, Score: *row.Score, Outcome: row.Outcome,
		}
		for _, q := range call.Questions {
			if q.Used {
				line.Used[q.ID] = q.Top(0)[0].Key
			}
		}
		if i == decision.Deciding(step) {
			line.Move, line.Confidence, line.Gated = step.Summary, step.Confidence, decision.Gated(step, decision.Gate(run, row))
		}
		lines = append(lines, line)
	}
	return lines
}
