package report

import (
	"cmp"
	"strconv"

	"bench/results"
	"bench/results/decision"
	"bench/results/internal/evidence"
	"bench/results/table"
)

// shownOptions is how many of a question's likeliest options a step shows.
const shownOptions = 5

// An episode is what the page shows of an episode's folder.
type episode struct {
	Goal   string          `json:"goal,omitempty"`
	Checks []results.Check `json:"checks,omitempty"`
	Gate   *float64        `json:"gate"`
	Steps  []step          `json:"steps"`
	// Calls has the model calls of each step. A report has them in Packed instead, as gzipped JSON.
	Calls  [][]results.Call `json:"calls,omitempty"`
	Packed []byte           `json:"packed,omitempty"`
	// Note says why there are no steps.
	Note string `json:"note,omitempty"`
}

type step struct {
	Name string `json:"name"`
	// Picture is the name of a file of the episode, or in a report, a key of its pictures.
	Picture string   `json:"picture,omitempty"`
	Size    [2]int   `json:"size"`
	Place   string   `json:"place,omitempty"`
	Notices []string `json:"notices,omitempty"`
	Items   []item   `json:"items,omitempty"`
	Chosen  *int     `json:"chosen,omitempty"`
	Summary string   `json:"summary,omitempty"`
	Thought string   `json:"thought,omitempty"`
	Actions []action `json:"actions,omitempty"`

	Confidence *float64            `json:"confidence,omitempty"`
	Gated      bool                `json:"gated,omitempty"`
	History    []string            `json:"history,omitempty"`
	Questions  []decision.Question `json:"questions,omitempty"`
	// Move and Waits are the Key and Waits of its [decision.Move].
	Move  string `json:"move,omitempty"`
	Waits bool   `json:"waits,omitempty"`
}

type item struct {
	Index int    `json:"i"`
	Text  string `json:"text"`
	Box   [4]int `json:"box"`
}

type action struct {
	Text  string `json:"text"`
	Error string `json:"error,omitempty"`
}

func readEpisode(r *results.Run, row results.Row, targetOf decision.TargetFunc) (*episode, error) {
	found, err := evidence.Read(r, row)
	if err != nil {
		return nil, err
	}
	e := &episode{Goal: found.Instruction, Checks: found.Checks, Gate: decision.Gate(r, row)}
	for _, from := range found.Trajectory {
		e.Steps, e.Calls = append(e.Steps, newStep(from, e.Gate, targetOf)), append(e.Calls, from.Calls)
	}
	if final, err := evidence.Open(r, row, evidence.FinalShot); err == nil {
		final.Close()
		e.Steps = append(e.Steps, step{Name: "end", Picture: evidence.FinalShot})
	}
	return e, nil
}

func newStep(from results.Step, gate *float64, targetOf decision.TargetFunc) step {
	move := decision.MoveOf(from)
	s := step{
		Name: strconv.Itoa(from.N), Picture: from.Screenshot, Size: from.Size,
		Place: join(" · ", cmp.Or(from.Window, from.App), table.Clip(from.URL, 200)), Notices: from.Notices,
		Chosen: from.Chosen, Summary: from.Summary, Thought: table.Clip(from.Thought, 4000),
		Confidence: from.Confidence, Gated: decision.Gated(from, gate), Move: move.Key, Waits: move.Waits,
	}
	if from.N == 0 {
		s.Name, s.Move, s.Waits = "start", "", false
	}
	for _, it := range from.Items {
		if it.Box != [4]int{} {
			s.Items = append(s.Items, item{it.Index, table.Clip(join(" ", it.Role, it.Text), 80), it.Box})
		}
	}
	for _, a := range from.Actions {
		s.Actions = append(s.Actions, action{table.Clip(cmp.Or(a.Code, a.Text), 1000), a.Error})
	}
	deciding := decision.Deciding(from)
	for i := max(deciding, 0); i < len(from.Calls); i++ {
		call, _ := decision.Read(from.Calls[i], targetOf) // another call has no questions
		if i == deciding {
			s.History = call.History
		}
		for _, q := range call.Questions {
			q.Options = q.Top(shownOptions)
			s.Questions = append(s.Questions, q)
		}
	}
	return s
}
