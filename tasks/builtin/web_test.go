package builtin_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate"
	"bench/osworld/machine"
	"bench/tasks"
)

// idealLog returns the requests that a task's rule asks for.
func idealLog(t *testing.T, task *tasks.Task) (log []machine.Request) {
	var expected struct {
		Rules struct {
			Include []struct {
				Method, Path string
				Form         map[string]string
			}
		}
	}
	require.NoError(t, json.Unmarshal(task.Evaluator.Checks[0].Expected.Config, &expected))
	for _, m := range expected.Rules.Include {
		if m.Path == "" {
			continue
		}
		form := url.Values{}
		for name, value := range m.Form {
			form.Set(name, value)
		}
		log = append(log, machine.Request{Method: m.Method, Path: m.Path, Form: form})
	}
	return log
}

// A near miss is one wrong log. This tries every log that is one mistake from right.
func TestWebTasksPassNoWrongOrExtraSubmission(t *testing.T) {
	web, err := new(tasks.Library).Select(t.Context(), "builtin/web")
	require.NoError(t, err)
	for _, task := range web {
		if task.Evaluator.Infeasible {
			continue
		}
		t.Run(task.ID, func(t *testing.T) {
			score := func(log ...machine.Request) float64 {
				rig := &machine.Rig{Dir: t.TempDir(), Requests: func() []machine.Request { return log }, Log: io.Discard}
				evidence, err := evaluate.Collect(t.Context(), rig, task, false)
				require.NoError(t, err)
				result, err := evaluate.Judge(t.Context(), task, evidence, rig.Dir)
				require.NoError(t, err)
				return result.Score
			}
			ideal := idealLog(t, task)
			with := func(r machine.Request) []machine.Request { return append(slices.Clone(ideal), r) }
			require.EqualValues(t, 1, score(ideal...))
			assert.Zero(t, score(with(machine.Request{Method: "POST", Path: "/other"})...), "an extra submission")
			for i, r := range ideal {
				without := slices.Delete(slices.Clone(ideal), i, i+1)
				assert.Zero(t, score(without...), "without %s", r.Path)
				if r.Method == "POST" {
					assert.Zero(t, score(with(r)...), "%s twice", r.Path)
				}
				for name := range r.Form {
					wrong := machine.Request{Method: r.Method, Path: r.Path, Form: maps.Clone(r.Form)}
					wrong.Form.Set(name, r.Form.Get(name)+"0")
					assert.Zero(t, score(append(without, wrong)...), "a wrong %s", name)
				}
			}
		})
	}
}
