package report

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bench/results"
	"bench/results/internal/evidence"
	"bench/results/table"
	"bench/results/tally"
)

// data is what the page's script shows.
type data struct {
	Runs     []string   `json:"runs"`
	Episodes []*episode `json:"episodes"`
	// Pictures are data URLs. A screen that comes again is kept once.
	Pictures []string `json:"pictures"`
}

type episode struct {
	Run      int            `json:"run"`
	Task     string         `json:"task"`
	Attempt  int            `json:"attempt"`
	Status   results.Status `json:"status"`
	Facts    string         `json:"facts"`
	Reason   string         `json:"reason,omitempty"`
	Outcome  string         `json:"outcome,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`
	Goal     string         `json:"goal,omitempty"`
	// Note says why there are no steps.
	Note   string          `json:"note,omitempty"`
	Checks []results.Check `json:"checks,omitempty"`
	Steps  []step          `json:"steps,omitempty"`

	row results.Row
}

type step struct {
	Name string `json:"name"`
	// Picture counts from 1.
	Picture   int        `json:"picture,omitempty"`
	Size      [2]int     `json:"size"`
	Place     string     `json:"place,omitempty"`
	Notices   []string   `json:"notices,omitempty"`
	Items     []item     `json:"items,omitempty"`
	Chosen    *int       `json:"chosen,omitempty"`
	Summary   string     `json:"summary,omitempty"`
	Thought   string     `json:"thought,omitempty"`
	Actions   []action   `json:"actions,omitempty"`
	Questions []question `json:"questions,omitempty"`
	// Move is what was done and to what. Two episodes diverge where it differs.
	Move string `json:"move"`
	// Waits says that it did nothing else. How often that happens depends on timing.
	Waits bool `json:"waits,omitempty"`

	screenshot string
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

type question struct {
	ID string `json:"id"`
	// Used says that the step acted on the answer. The loop asks for the target
	// of every kind of move, and uses one.
	Used    bool     `json:"used,omitempty"`
	Options []option `json:"options"`
}

type option struct {
	Text string  `json:"text"`
	P    float64 `json:"p"`
}

// fill adds every episode, and as much of their evidence as fits the budget.
func (d *data) fill(ctx context.Context, runs []*results.Run, budget int) (warnings []string) {
	failed := map[string]bool{}
	for i, run := range runs {
		for _, row := range results.Final(run.Rows) {
			d.Episodes = append(d.Episodes, newEpisode(i, row))
			failed[row.Task] = failed[row.Task] || row.Status != results.Pass
		}
	}
	slices.SortStableFunc(d.Episodes, func(a, b *episode) int {
		return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Run, b.Run), cmp.Compare(a.Attempt, b.Attempt))
	})
	pictures, left := pictureSet{places: map[digest]int{}}, 0
	for _, e := range byInterest(d.Episodes, failed) {
		run := runs[e.Run]
		if run.Folder(e.row) == "" || ctx.Err() != nil {
			continue
		}
		if budget <= pictures.bytes {
			e.Note = "The steps are left out to keep this file small; a larger --max-size includes them."
			left++
			continue
		}
		found, err := evidence.Read(run, e.row)
		if err != nil {
			e.Note, warnings = "The steps could not be read.", append(warnings, err.Error())
			continue
		}
		e.Goal, e.Checks, e.Steps = found.Instruction, found.Checks, newSteps(found)
		pictures.add(found, e.Steps)
		text, _ := json.Marshal(e.Steps) // only for its size
		budget -= len(text)
	}
	d.Pictures = pictures.pictures
	if left > 0 {
		warnings = append(warnings, fmt.Sprintf("the steps of %s are left out to keep the report small; a larger --max-size includes them",
			tally.Count(left, "episode", "episodes")))
	}
	return warnings
}

// byInterest puts first one episode of each status, of each run, of each task that
// failed somewhere: a failure is most informative beside a pass.
func byInterest(episodes []*episode, failed map[string]bool) []*episode {
	type kind struct {
		run    int
		task   string
		status results.Status
	}
	seen, rank := map[kind]int{}, map[*episode]int{}
	for _, e := range episodes {
		k := kind{e.Run, e.Task, e.Status}
		rank[e] = 2 * seen[k]
		if !failed[e.Task] {
			rank[e]++
		}
		seen[k]++
	}
	return slices.SortedStableFunc(slices.Values(episodes), func(a, b *episode) int { return cmp.Compare(rank[a], rank[b]) })
}

func newEpisode(run int, row results.Row) *episode {
	e := &episode{Run: run, Task: row.Task, Attempt: row.Attempt, Status: row.Status, Reason: row.Reason, Warnings: row.Warnings, row: row}
	e.Outcome = join(": ", row.Outcome, row.OutcomeDetail, row.Answer)
	if row.Score != nil {
		e.Facts = "score " + strconv.FormatFloat(*row.Score, 'g', 3, 64)
	}
	if row.Seconds > 0 {
		e.Facts = join(" · ", e.Facts, tally.Count(row.Steps, "step", "steps"), tally.Figure(&row.Seconds, " s"), "cost "+tally.Dollars(row.CostUSD))
	}
	if row.Try > 1 {
		e.Facts = join(" · ", e.Facts, fmt.Sprintf("try %d", row.Try))
	}
	return e
}

func join(separator string, parts ...string) (text string) {
	for _, part := range parts {
		if text != "" && part != "" {
			text += separator
		}
		text += part
	}
	return text
}

func newSteps(e *evidence.Episode) []step {
	var steps []step
	for _, from := range e.Trajectory {
		s := step{
			Name: strconv.Itoa(from.N), Size: from.Size, Place: join(" · ", cmp.Or(from.Window, from.App), table.Clip(from.URL, 200)),
			Notices: from.Notices, Chosen: from.Chosen, Summary: from.Summary, Thought: table.Clip(from.Thought, 4000), screenshot: from.Screenshot,
		}
		if from.N == 0 {
			s.Name = "start"
		}
		for _, it := range from.Items {
			if it.Box != [4]int{} {
				s.Items = append(s.Items, item{it.Index, table.Clip(join(" ", it.Role, it.Text), 80), it.Box})
			}
			if from.Chosen != nil && it.Index == *from.Chosen {
				s.Move = join(" ", it.Role, it.Text, fmt.Sprint(it.Row))
			}
		}
		for _, a := range from.Actions {
			s.Actions = append(s.Actions, action{table.Clip(cmp.Or(a.Code, a.Text), 1000), a.Error})
			s.Move = join("; ", s.Move, a.Text)
		}
		s.Waits = s.Move == "wait"
		for _, call := range from.Calls {
			s.Questions = append(s.Questions, questions(from, call)...)
		}
		steps = append(steps, s)
	}
	if len(steps) > 0 && e.File(evidence.FinalShot) != nil {
		steps = append(steps, step{Name: "end", Size: steps[len(steps)-1].Size, screenshot: evidence.FinalShot})
	}
	return steps
}

// questions returns the likeliest answers of a call in System One's format, the
// question of what kind of move to make first. Other calls have none.
func questions(step results.Step, call results.Call) []question {
	var request struct {
		Questions map[string]struct{ Criteria map[string]any }
	}
	var reply struct {
		Answers map[string]struct {
			Choice        string
			Probabilities map[string]float64
			Noul          *float64
		}
	}
	// What does not fit is left empty.
	_ = json.Unmarshal(call.Request, &request)
	_ = json.Unmarshal(call.Reply, &reply)
	var all []question
	for _, id := range slices.Sorted(maps.Keys(reply.Answers)) {
		answer, q := reply.Answers[id], question{ID: id}
		q.Used = id == "kind" || len(reply.Answers) == 1 || actedOn(step, answer.Choice)
		chances := answer.Probabilities
		if answer.Noul != nil {
			chances = map[string]float64{"yes": *answer.Noul}
		} else if len(chances) == 0 {
			chances = map[string]float64{answer.Choice: 1}
		}
		keys := slices.SortedFunc(maps.Keys(chances), func(a, b string) int { return cmp.Or(cmp.Compare(chances[b], chances[a]), cmp.Compare(a, b)) })
		for i, key := range keys[:min(len(keys), 4)] {
			if i > 0 && chances[key] < 0.005 {
				break
			}
			text := key
			if _, err := strconv.Atoi(key); err == nil { // a number alone says nothing
				description, _ := request.Questions[id].Criteria[key].(string)
				text = join(" ", key, table.Clip(description, 80))
			}
			q.Options = append(q.Options, option{text, chances[key]})
		}
		if id == "kind" {
			all = slices.Insert(all, 0, q)
		} else {
			all = append(all, q)
		}
	}
	return all
}

// actedOn reports whether a choice is the step's item, or else a word of its summary.
func actedOn(step results.Step, choice string) bool {
	if step.Chosen != nil {
		return choice == strconv.Itoa(*step.Chosen)
	}
	return slices.Contains(strings.Fields(strings.ReplaceAll(step.Summary, `"`, " ")), choice)
}
