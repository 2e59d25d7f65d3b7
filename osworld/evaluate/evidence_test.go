package evaluate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/metric"
	"bench/osworld/internal/rigtest"
	"bench/osworld/machine"
	"bench/tasks"
)

func randomText(r *rand.Rand) (text string) {
	pieces := []string{"a", "$", floatKey, fileKey, bytesKey, objectKey, "\xff", "\xe2\x82", "\uFFFD", "é", "<", "\x00", `"`, "\u2028"}
	for range r.IntN(3) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

func randomValue(r *rand.Rand, depth int) any {
	switch r.IntN(6 + 3*min(depth, 1)) {
	case 0:
		return []any{nil, true, false, int64(1), int64(math.MinInt64)}[r.IntN(5)]
	case 1:
		return int64(r.Uint64())
	case 2:
		return []float64{1, math.Copysign(0, -1), math.NaN(), math.Inf(-1), 1e21}[r.IntN(5)]
	case 3:
		return math.Float64frombits(r.Uint64())
	case 4:
		return randomText(r)
	case 5:
		return metric.File("media/a.png")
	case 6:
		list := []any{}
		for range r.IntN(4) {
			list = append(list, randomValue(r, depth-1))
		}
		return list
	}
	object := map[string]any{}
	for range r.IntN(4) {
		object[randomText(r)] = randomValue(r, depth-1)
	}
	return object
}

// spelled prints v with the type of every part, so that 1 and 1.0 differ and NaN equals itself.
func spelled(v any) any {
	switch v := v.(type) {
	case []any:
		list := []any{}
		for _, item := range v {
			list = append(list, spelled(item))
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for key, item := range v {
			object[key] = spelled(item)
		}
		return object
	}
	return fmt.Sprintf("%T %#v", v, v)
}

func throughJSON[T any](t *testing.T, v T) (back T) {
	t.Helper()
	data, err := json.Marshal(v)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &back), "%s", data)
	return back
}

func TestValuesSurviveJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		v := randomValue(r, 4)
		require.Equal(t, spelled(v), spelled(throughJSON(t, value{v}).data))
	}
}

func TestMalformedValuesAreRefused(t *testing.T) {
	for _, text := range []string{`1.5`, `{"$float": 1}`, `{"$bytes": [256]}`, `{"$object": ["a"]}`, `{"$object": [1, 2]}`, `{"$new": 1}`} {
		assert.Error(t, json.Unmarshal([]byte(text), new(value)), text)
	}
}

// collected returns the evidence for a task as it is read back from JSON.
func collected(t *testing.T, rig *rigtest.Rig, task *tasks.Task) *Evidence {
	t.Helper()
	e, err := Collect(t.Context(), rig.Rig, task, false)
	require.NoError(t, err)
	back := throughJSON(t, e)
	assert.Equal(t, e.Readings, back.Readings)
	assert.Equal(t, e.Requests, back.Requests)
	assert.True(t, e.Clock.Now.Equal(back.Clock.Now))
	return back
}

func judged(t *testing.T, task *tasks.Task, e *Evidence, dir string) Result {
	t.Helper()
	result, err := Judge(t.Context(), task, e, dir)
	require.NoError(t, err)
	return result
}

// echoing answers each command with its own text, and fails on "fail".
func echoing() *rigtest.Fake {
	return &rigtest.Fake{Answer: func(c machine.Command) (machine.Output, error) {
		if c.Line == "fail" {
			return machine.Output{}, errors.New("connection reset")
		}
		return machine.Output{Stdout: c.Line}, nil
	}}
}

// twoCommands is a task that compares the outputs of two commands with two texts.
func twoCommands(t *testing.T, conj, first, wantFirst, second, wantSecond string) *tasks.Task {
	return task(t, fmt.Sprintf(`{"conj": %q, "func": ["exact_match", "exact_match"],
		"result": [{"type": "vm_command_line", "command": %q}, {"type": "vm_command_line", "command": %q}],
		"expected": [{"type": "rule", "rules": {"expected": %q}}, {"type": "rule", "rules": {"expected": %q}}]}`,
		conj, first, second, wantFirst, wantSecond))
}

func TestACorrectedTaskIsJudgedFromOldEvidence(t *testing.T) {
	rig := rigtest.New(t, echoing())
	played := twoCommands(t, "and", "a", "typo", "b", "b")
	e := collected(t, rig, played)
	assert.Zero(t, judged(t, played, e, rig.Dir).Score)
	assert.Equal(t, 1.0, judged(t, twoCommands(t, "and", "a", "a", "b", "b"), e, rig.Dir).Score)

	respelled := task(t, `{"func": "exact_match", "result": { "command":"b",  "type": "vm_command_line"}, "expected": {"type": "rule", "rules": {"expected": "b"}}}`)
	assert.Equal(t, 1.0, judged(t, respelled, e, rig.Dir).Score)

	_, err := Judge(t.Context(), twoCommands(t, "and", "a", "a", "c", "c"), e, rig.Dir)
	var absent *NotCollectedError
	require.ErrorAs(t, err, &absent)
	assert.Contains(t, absent.What, `"command":"c"`)

	e.Version++
	_, err = Judge(t.Context(), played, e, rig.Dir)
	assert.ErrorContains(t, err, "version 2")
}

func TestAGetterAfterTheDecidingCheckCannotFail(t *testing.T) {
	for conj, c := range map[string]struct {
		wantFirst string
		score     float64
	}{"and": {"other", 0}, "or": {"a", 1}} {
		m := echoing()
		rig := rigtest.New(t, m)
		played := twoCommands(t, conj, "a", c.wantFirst, "fail", "b")
		result := judged(t, played, collected(t, rig, played), rig.Dir)
		assert.Equal(t, c.score, result.Score)
		assert.Empty(t, result.Warnings)
		assert.Len(t, m.Commands, 2, "the later getter has one try")
	}
}

func TestAGettersFailureIsReportedByJudge(t *testing.T) {
	t.Parallel()
	rig := rigtest.New(t, echoing())
	played := twoCommands(t, "and", "a", "a", "fail", "b")
	result, err := Judge(t.Context(), played, collected(t, rig, played), rig.Dir)
	assert.EqualError(t, err, "getter vm_command_line: connection reset")
	assert.Len(t, result.Checks, 1)
}

func TestFilesAreJudgedAsTheirChecksSawThem(t *testing.T) {
	gold := filepath.Join(t.TempDir(), "gold.txt")
	require.NoError(t, os.WriteFile(gold, []byte("right"), 0o600))
	rig := rigtest.New(t, &rigtest.Fake{Content: map[string]string{"/a": "right", "/b": "wrong"}})
	rig.Fetch = func(context.Context, string) (string, error) { return gold, nil }
	const expected = `{"type": "cloud_file", "path": "https://example.invalid/gold.txt", "dest": "gold.txt"}`
	played := task(t, `{"func": ["compare_text_file", "compare_text_file", "compare_text_file"],
		"result": [{"type": "vm_file", "path": "/a", "dest": "same"}, {"type": "vm_file", "path": "/a", "dest": "same"}, {"type": "vm_file", "path": "/b", "dest": "same"}],
		"expected": [`+expected+`,`+expected+`,`+expected+`]}`)
	e := collected(t, rig, played)

	moved := filepath.Join(t.TempDir(), "moved")
	require.NoError(t, os.Rename(rig.Dir, moved))
	var scores []float64
	for _, check := range judged(t, played, e, moved).Checks {
		scores = append(scores, check.Score)
	}
	assert.Equal(t, []float64{1, 1, 0}, scores)
	kept, err := filepath.Glob(filepath.Join(moved, "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{moved + "/same", moved + "/same.2"}, kept, "neither the gold file nor a repeat is kept")

	require.NoError(t, os.Remove(kept[0]))
	_, err = Judge(t.Context(), played, e, moved)
	assert.ErrorAs(t, err, new(*NotCollectedError))

	e.Readings[0].Files["same"] = "../gold.txt"
	_, err = Judge(t.Context(), played, e, moved)
	assert.ErrorContains(t, err, "inside the episode's folder")
}

func TestDatesAndRequestsComeFromTheEvidence(t *testing.T) {
	rig := rigtest.New(t, &rigtest.Fake{Answer: func(machine.Command) (machine.Output, error) {
		return machine.Output{Stdout: "2031-02-28T23:00:00\n"}, nil
	}})
	rig.Requests = func() []machine.Request { return []machine.Request{{Method: "POST", Path: "/buy\xff"}} }
	dated := func(zone string) *tasks.Task {
		return task(t, `{"func": "check_direct_json_object", "result": {"type": "rule", "rules": {"time": "2031-03-01"}},
			"expected": {"type": "rule_relativeTime", "rules": {`+zone+`"relativeTime": {"from": "tomorrow"}, "expected": {"time": "{Year}-{Month0D}-{Day0D}"}}}}`)
	}
	e := collected(t, rig, dated(""))
	assert.Equal(t, 1.0, judged(t, dated(""), e, rig.Dir).Score)

	e.Clock.Now = time.Date(2031, time.February, 27, 20, 0, 0, 0, time.UTC)
	assert.Equal(t, 1.0, judged(t, dated(`"timezone": "Asia/Tokyo", `), e, rig.Dir).Score)
	assert.Zero(t, judged(t, dated(`"timezone": "UTC", `), e, rig.Dir).Score)

	posted := task(t, `{"func": "requests_match", "result": {"type": "fixture_requests"}, "expected": {"type": "rule", "rules": {"include": [{"method": "POST", "count": 1}]}}}`)
	assert.Equal(t, 1.0, judged(t, posted, e, rig.Dir).Score)
}

func TestATestSuiteRunsOnlyWhileCollecting(t *testing.T) {
	m := &rigtest.Fake{Content: map[string]string{"/main.py": "x = 1"}, Answer: func(machine.Command) (machine.Output, error) {
		return machine.Output{Stdout: `{"score": 0.5}`}, nil
	}}
	rig := rigtest.New(t, m)
	played := task(t, `{"func": "check_python_file_by_test_suite", "result": {"type": "vm_file", "path": "/main.py", "dest": "main.py"},
		"expected": {"type": "cloud_file", "path": "plan.go", "dest": "suite.py"}}`)
	e := collected(t, rig, played)
	assert.Equal(t, 0.5, judged(t, played, e, rig.Dir).Score)
	require.Len(t, m.Commands, 1)
	folder := filepath.Dir(m.Commands[0].Args[1])
	assert.Equal(t, "x = 1", m.Content[folder+"/main.py"])
}
