package harness_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent/backends"
	"bench/agent/classify"
	"bench/agent/classify/baseline"
	"bench/agent/classify/systemone/systemonetest"
	"bench/agent/perceive/tesseract"
	"bench/harness"
	"bench/results"
	"bench/tasks"
)

const serviceKey = "ts-marker-0123456789"

// pageTask is a task on one page, which must send the one given order.
func pageTask(t *testing.T, instruction, page, order string) *tasks.Task {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "site"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "site", "index.html"), []byte("<!doctype html><title>Page</title>"+page), 0o644))
	return taskIn(t, dir, fmt.Sprintf(`{"instruction": %q, "bench": {"site": "site"},
		"evaluator": {"func": "requests_match", "result": {"type": "fixture_requests"}, "expected": {"type": "rule", "rules":
		{"include": [{"method": "POST", "count": 1}, {"method": "POST", "form": {"order": %q}}]}}}}`, instruction, order))
}

func taskIn(t *testing.T, dir, text string) *tasks.Task {
	t.Helper()
	file := filepath.Join(dir, "task.json")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
	task, err := tasks.Load(file)
	require.NoError(t, err)
	return task
}

// table is a form with a row for each pair of texts, and the same button in each.
func table(button string, rows ...[2]string) string {
	page := `<form method=post action=/order><table>`
	for _, r := range rows {
		page += fmt.Sprintf(`<tr><td>%s<td>%s<td><button name=order value=%[1]q>%[3]s</button>`, r[0], r[1], button)
	}
	return page + `</table></form>`
}

// A patient classifier is asked nothing until a text has shown, so that no test
// depends on how soon a loaded machine draws the page.
type patient struct {
	classify.Classifier
	text  string
	until time.Time
	seen  bool
}

func awaiting(text string, c classify.Classifier) func() classify.Classifier {
	return func() classify.Classifier {
		return &patient{Classifier: c, text: text, until: time.Now().Add(time.Minute)}
	}
}

func (p *patient) Ask(ctx context.Context, r classify.Request) (classify.Reply, error) {
	p.seen = p.seen || strings.Contains(fmt.Sprint(r.Items), p.text)
	if !p.seen && time.Now().Before(p.until) {
		return classify.Reply{}, classify.ErrNotYet
	}
	return p.Classifier.Ask(ctx, r)
}

func inSandbox(t *testing.T, o harness.Options) (harness.Result, error) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the sandbox needs Linux")
	}
	o.Provider, o.Out = "sandbox", filepath.Join(t.TempDir(), "run")
	return harness.Run(t.Context(), o)
}

// solveByOverlap plays a task with the baseline, and returns the items that it chose.
func solveByOverlap(t *testing.T, task *tasks.Task, sign string) (chosen []results.Item) {
	t.Helper()
	result, err := inSandbox(t, harness.Options{Tasks: []*tasks.Task{task}, NewClassifier: awaiting(sign, baseline.New())})
	require.NoError(t, err)
	run, err := results.Open(result.Dir)
	require.NoError(t, err)
	steps, err := run.Steps(result.Rows[0])
	require.NoError(t, err)
	for _, s := range steps {
		t.Log(s.Summary)
		if s.Chosen != nil {
			chosen = append(chosen, s.Items[*s.Chosen])
		}
	}
	require.Equal(t, results.Pass, result.Rows[0].Status, result.Rows[0].Reason)
	return chosen
}

func TestACanvasIsSolvedThroughOCR(t *testing.T) {
	if err := tesseract.Check(); err != nil {
		t.Skip(err)
	}
	const page = `<canvas width=700 height=200></canvas><form method=post action=/order><input type=hidden name=order></form>
	<script>
	const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d"), fruit = ["Apples", "Lemons", "Cherries"];
	pen.font = "18px sans-serif";
	fruit.forEach((name, i) => {
		pen.fillStyle = "#1450c8"; pen.fillRect(20 + 200 * i, 60, 160, 50);
		pen.fillStyle = "white"; pen.fillText(name, 60 + 200 * i, 92);
	});
	canvas.onclick = e => {
		document.forms[0].order.value = e.offsetY > 60 && e.offsetY < 110 && fruit[Math.floor(e.offsetX / 200)];
		document.forms[0].submit();
	};
	</script>`
	chosen := solveByOverlap(t, pageTask(t, "Get lemons.", page, "Lemons"), "Lemons")
	assert.Equal(t, "ocr", chosen[0].Source)
}

func TestIdenticalButtonsAreToldApartByTheirRows(t *testing.T) {
	page := table("Buy", [2]string{"Red mug", "$4"}, [2]string{"Blue mug", "$5"}, [2]string{"Green mug", "$6"})
	chosen := solveByOverlap(t, pageTask(t, "Buy the blue mug.", page, "Blue mug"), "Green mug")
	assert.Equal(t, []string{"Blue mug", "$5"}, chosen[0].Row)
}

func TestTheNextEventIsKnownByItsDate(t *testing.T) {
	in := func(days int) string { return time.Now().AddDate(0, 0, days).Format("2 January 2006") }
	page := table("Book", [2]string{"Folk", in(-3)}, [2]string{"Opera", in(40)}, [2]string{"Jazz", in(9)}, [2]string{"Ballet", in(12)})
	chosen := solveByOverlap(t, pageTask(t, "Book the next event.", page, "Jazz"), "Ballet")
	assert.Contains(t, chosen[0].Facts[0], "the next to come")
}

func serve(t *testing.T, faults ...http.HandlerFunc) *systemonetest.Server {
	s := systemonetest.Start(t, systemonetest.Config{Classifier: baseline.New(), Key: serviceKey, Faults: faults})
	t.Setenv("TYPESAFE_BASE_URL", s.URL)
	t.Setenv("TYPESAFE_API_KEY", serviceKey)
	return s
}

func TestASystemOneEpisodePassesAtTheRightCost(t *testing.T) {
	s := serve(t, systemonetest.Respond(429, ""), nil, systemonetest.Respond(529, ""))
	t.Setenv("BENCH_MODEL_TIMEOUT", "1m")
	page := table("Buy", [2]string{"Red mug", "$4"}, [2]string{"Blue mug", "$5"})
	systemOne, err := backends.Classifier("systemone", backends.Options{})
	require.NoError(t, err)
	result, err := inSandbox(t, harness.Options{
		Tasks: []*tasks.Task{pageTask(t, "Buy the blue mug.", page, "Blue mug")}, NewClassifier: awaiting("Blue mug", systemOne(0)),
	})
	require.NoError(t, err)
	row := result.Rows[0]
	require.Equal(t, results.Pass, row.Status, row.Reason)
	assert.Equal(t, "model", row.Tier)
	assert.Equal(t, systemonetest.Model, row.Classifier)
	use := row.Models[systemonetest.Model]
	assert.Equal(t, len(s.Bodies())-2, use.Calls)
	assert.Equal(t, s.Billed(), use.Input)
	assert.InEpsilon(t, float64(s.Billed())*0.042/1e6, *row.CostUSD, 1e-6)
	assert.NotContains(t, strings.Join(s.Bodies(), ""), serviceKey)
	assertKeyIsNotIn(t, result.Dir)
}

func assertKeyIsNotIn(t *testing.T, dir string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		assert.False(t, strings.Contains(string(data), serviceKey), path)
		return err
	}))
}

// lostTask scores 0 whatever is done, and starts no application.
func lostTask(t *testing.T) []*tasks.Task {
	return []*tasks.Task{taskIn(t, t.TempDir(), `{"instruction": "Anything", "evaluator": {"func": "exact_match",
		"result": {"type": "vm_command_line", "command": ["true"]}, "expected": {"type": "rule", "rules": {"expected": "never"}}}}`)}
}

func TestAFailureOfTheServiceIsNeverTheAgentsZero(t *testing.T) {
	const unoffered = `{"model": "jev-1.13.0", "answers": {"kind": {"type": "choice", "choice": "fly"}}, "usage": {"input_tokens": 1000}}`
	for name, c := range map[string]struct {
		fault         http.HandlerFunc
		timeout, want string
		cost          float64
	}{
		"rate limit": {systemonetest.Respond(429, ""), "1m", "status 429", 0},
		"overload":   {systemonetest.Respond(529, ""), "1m", "status 529", 0},
		"time-out":   {systemonetest.Hang, "50ms", "no answer within 50ms", 0},
		"malformed":  {systemonetest.Respond(200, "<html>"), "1m", "the reply is malformed", 0},
		"unoffered":  {systemonetest.Respond(200, unoffered), "1m", `"fly", which was not offered`, 0.000042},
	} {
		t.Run(name, func(t *testing.T) {
			serve(t, slices.Repeat([]http.HandlerFunc{c.fault}, 20)...)
			t.Setenv("BENCH_MODEL_TIMEOUT", c.timeout)
			t.Setenv("BENCH_MODEL_PATIENCE", "1s")
			result, err := inSandbox(t, harness.Options{Tasks: lostTask(t), Classifier: "systemone"})
			require.NoError(t, err)
			row := result.Rows[0]
			assert.Equal(t, results.Error, row.Status)
			assert.Nil(t, row.Score)
			assert.Contains(t, row.Reason, c.want)
			assert.InDelta(t, c.cost, *row.CostUSD, 1e-12)
		})
	}
}

func TestARefusedKeyStopsTheRunAtOnce(t *testing.T) {
	s := serve(t)
	t.Setenv("TYPESAFE_API_KEY", serviceKey+"-stale")
	t.Setenv("BENCH_MODEL_TIMEOUT", "1m")
	result, err := inSandbox(t, harness.Options{Tasks: lostTask(t), Classifier: "systemone", Repeat: 5})
	assert.ErrorContains(t, err, "check TYPESAFE_API_KEY")
	assert.Len(t, s.Bodies(), 1)
	assertKeyIsNotIn(t, result.Dir)
}
