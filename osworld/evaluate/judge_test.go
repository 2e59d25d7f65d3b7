package evaluate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/metric"
	"bench/osworld/internal/rigtest"
	"bench/osworld/machine"
	"bench/tasks"
)

// task loads a task that has the given evaluator.
func task(t *testing.T, evaluator string) *tasks.Task {
	t.Helper()
	path := filepath.Join(t.TempDir(), "task.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"id": "task", "instruction": "Do it.", "evaluator": `+evaluator+`}`), 0o600))
	loaded, err := tasks.Load(path)
	require.NoError(t, err)
	return loaded
}

// score collects evidence, and judges it as it is read back from JSON.
func (l library) score(t *testing.T, r *machine.Rig, task *tasks.Task, gaveUp bool) (Result, error) {
	t.Helper()
	evidence, err := l.collect(t.Context(), r, task, gaveUp)
	if err != nil {
		return Result{}, err
	}
	return l.judge(t.Context(), task, throughJSON(t, evidence), r.Dir)
}

// giving returns a task whose metrics give the verdicts, and a library that has them.
func giving(best bool, verdicts ...metric.Verdict) (*tasks.Task, library) {
	t := &tasks.Task{Evaluator: tasks.Evaluator{Any: best}}
	l := library{getters: standard().getters, metrics: metric.Set{}}
	for i, verdict := range verdicts {
		name := fmt.Sprint("m", i)
		l.metrics[name] = metric.Metric{Score: func(context.Context, metric.Input) (metric.Verdict, error) { return verdict, nil }}
		t.Evaluator.Checks = append(t.Evaluator.Checks, tasks.Check{
			Func: name, Result: tasks.Getter{Type: "rule", Config: json.RawMessage(`{"rules": 1}`)},
		})
	}
	return t, l
}

func TestScoringRule(t *testing.T) {
	for name, c := range map[string]struct {
		best   bool
		scores []float64
		want   float64
		ran    int
		warned bool
	}{
		"one fraction":               {scores: []float64{0.42}, want: 0.42, ran: 1},
		"and is the mean":            {scores: []float64{1, 0.5}, want: 0.75, ran: 2},
		"and stops at a 0":           {scores: []float64{1, 0, 1}, want: 0, ran: 2},
		"or is the highest":          {best: true, scores: []float64{0, 0.6, 0.3}, want: 0.6, ran: 3},
		"or stops at a 1":            {best: true, scores: []float64{0, 1, 0}, want: 1, ran: 2},
		"a negative score becomes 0": {scores: []float64{-0.2}, want: 0, ran: 1, warned: true},
		"but first joins the mean":   {scores: []float64{-0.5, 1}, want: 0.25, ran: 2},
		"round-off above 1":          {scores: []float64{1 + 1e-15}, want: 1, ran: 1},
	} {
		t.Run(name, func(t *testing.T) {
			var verdicts []metric.Verdict
			for _, score := range c.scores {
				verdicts = append(verdicts, metric.Scored(score, "scored %v", score))
			}
			task, l := giving(c.best, verdicts...)
			rig := rigtest.New(t, nil)
			result, err := l.score(t, rig.Rig, task, false)
			require.NoError(t, err)
			assert.Equal(t, c.want, result.Score)
			assert.Len(t, result.Checks, c.ran)
			assert.Contains(t, result.Reason, "scored")
			assert.Equal(t, c.warned, len(result.Warnings) > 0)
		})
	}
}

func TestWhatIsNotAScoreIsAnError(t *testing.T) {
	for want, verdict := range map[string]metric.Verdict{
		"nothing": {}, "NaN": metric.Scored(math.NaN(), "x"), "1.5": metric.Scored(1.5, "x"), "-Inf": metric.Scored(math.Inf(-1), "x"),
	} {
		task, l := giving(false, verdict)
		_, err := l.score(t, rigtest.New(t, nil).Rig, task, false)
		assert.ErrorContains(t, err, "metric m0 gave "+want)
	}
}

const (
	preferences = "~/.config/google-chrome/Default/Preferences"
	restart     = `"postconfig": [{"type": "launch", "parameters": {"command": ["pkill", "chrome"]}}]`
	tracking    = `"func": "exact_match", "result": {"type": "enable_do_not_track"}, "expected": {"type": "rule", "rules": {"expected": "true"}}`
)

func solved() *rigtest.Fake {
	return &rigtest.Fake{Content: map[string]string{preferences: `{"enable_do_not_track": true}`}}
}

func TestGivingUp(t *testing.T) {
	for _, c := range []struct {
		evaluator string
		gaveUp    bool
		want      float64
	}{
		{`{"func": "infeasible"}`, true, 1},
		{`{"func": "infeasible"}`, false, 0},
		{`{` + tracking + `}`, true, 0},
		{`{` + tracking + `}`, false, 1},
	} {
		result, err := standard().score(t, rigtest.New(t, solved()).Rig, task(t, c.evaluator), c.gaveUp)
		require.NoError(t, err)
		assert.Equal(t, c.want, result.Score, "%+v", c)
		assert.NotEmpty(t, result.Reason)
	}
}

func TestATransientFailureIsRetriedWithoutPostconfig(t *testing.T) {
	m := solved()
	m.Faults = []error{errors.New("connection reset")}
	result, err := standard().score(t, rigtest.New(t, m).Rig, task(t, `{`+restart+`,`+tracking+`}`), false)
	require.NoError(t, err)
	assert.Equal(t, 1.0, result.Score)
	assert.Equal(t, []string{"launch"}, m.Calls)
}

func TestTheRigsFailureIsNeverAScore(t *testing.T) {
	dead := errors.New("connection refused")
	for want, m := range map[string]*rigtest.Fake{
		"connection refused": {Faults: []error{dead, dead, dead}},
		"not a JSON object":  {Content: map[string]string{preferences: "<html>"}},
		"Chrome never ran":   {},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			_, err := standard().score(t, rigtest.New(t, m).Rig, task(t, `{`+tracking+`}`), false)
			assert.ErrorContains(t, err, want)
			assert.ErrorContains(t, err, "getter enable_do_not_track")
		})
	}
}

func TestADeletedProfileIsTheAgentsDoing(t *testing.T) {
	m := &rigtest.Fake{Content: map[string]string{"~/.config/google-chrome/Local State": "{}"}}
	result, err := standard().score(t, rigtest.New(t, m).Rig, task(t, `{`+tracking+`}`), false)
	require.NoError(t, err)
	assert.Zero(t, result.Score)
	assert.Contains(t, result.Reason, "Preferences does not exist")
}

func TestWaitingForLateWrites(t *testing.T) {
	const (
		bookmarks = `"func": "exact_match", "result": {"type": "bookmarks"}, "expected": {"type": "rule", "rules": {"expected": 1}}`
		document  = `"func": "exact_match", "result": {"type": "vm_file", "path": "/a.odt", "dest": "a"}, "expected": {"type": "rule", "rules": {"expected": 1}}`
		cookies   = `"func": "exact_match", "result": {"type": "cookie_data", "dest": "c"}, "expected": {"type": "rule", "rules": {"expected": 1}}`
		history   = `"func": "exact_match", "result": {"type": "history", "dest": "h"}, "expected": {"type": "rule", "rules": {"expected": 1}}`
		command   = `"func": "exact_match", "result": {"type": "vm_command_line", "command": "cat /p/Preferences | wc -l", "shell": true}, "expected": {"type": "rule", "rules": {"expected": 1}}`
		profile   = "flush ~/.config/google-chrome/Default/"
		kill      = `"postconfig": [{"type": "execute", "parameters": {"command": "pkill -9 chrome", "shell": true}}]`
		save      = `"postconfig": [{"type": "execute", "parameters": {"command": ["python", "-c", "import pyautogui; pyautogui.hotkey('ctrl', 's')"]}}]`
	)
	for name, c := range map[string]struct {
		evaluator string
		pace      machine.Pace
		want      []string
	}{
		"preferences":                  {tracking, machine.Fast, []string{"flush " + preferences}},
		"not when Chrome quits":        {restart + "," + tracking, machine.Fast, []string{"launch"}},
		"but when it is killed":        {kill + "," + tracking, machine.Fast, []string{"flush " + preferences, "exec"}},
		"bookmarks before Chrome ends": {restart + "," + bookmarks, machine.Fast, []string{"flush ~/.config/google-chrome/Default/Bookmarks", "launch"}},
		"a document after Ctrl+S":      {save + "," + document, machine.Fast, []string{"flush /a.odt", "exec", "observe", "flush /a.odt"}},
		"cookies before Chrome ends":   {restart + "," + cookies, machine.Fast, []string{profile + "Cookies", "launch"}},
		"cookies at the official pace": {restart + "," + cookies, machine.Official, []string{profile + "Cookies", "launch"}},
		"Ctrl+S at the official pace":  {save + "," + document, machine.Official, []string{"exec", "observe", "flush /a.odt"}},
		"history before Chrome ends":   {restart + "," + history, machine.Fast, []string{profile + "History", "launch"}},
		"a file that a command reads":  {command, machine.Fast, []string{"flush /p/Preferences", "exec"}},
		"not at the official pace":     {tracking, machine.Official, nil},
	} {
		t.Run(name, func(t *testing.T) {
			m := solved()
			rig := rigtest.New(t, m)
			rig.Pace = c.pace
			_, err := standard().score(t, rig.Rig, task(t, `{`+c.evaluator+`}`), false)
			require.NoError(t, err)
			assert.Equal(t, c.want, m.Calls)
		})
	}
}
