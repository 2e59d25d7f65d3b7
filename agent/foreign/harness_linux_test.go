package foreign_test

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness"
	"bench/harness/provider"
	"bench/harness/provider/catalog"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks"
)

// run runs a task, and returns its row and all the text in the run folder.
func run(t *testing.T, task string, o harness.Options) (results.Row, string) {
	t.Helper()
	var err error
	o.Tasks, err = new(tasks.Library).Select(t.Context(), task)
	require.NoError(t, err)
	o.Out = filepath.Join(t.TempDir(), "run")
	result, err := harness.Run(catalog.WithSubstitute(t.Context(), "desk", fakeKind), o)
	require.NoError(t, err)
	row := result.Rows[0]
	var record strings.Builder
	for _, dir := range []string{result.Dir, filepath.Join(result.Dir, row.Dir)} {
		files, _ := filepath.Glob(filepath.Join(dir, "*.json*"))
		for _, file := range append(files, filepath.Join(dir, results.LogFile)) {
			text, _ := os.ReadFile(file)
			record.Write(text)
		}
	}
	return row, record.String()
}

// magenta returns the middle of what is magenta in a picture.
func magenta(picture image.Image) (image.Point, bool) {
	var box image.Rectangle
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, g, b, _ := picture.At(x, y).RGBA(); r > 0xf000 && g < 0x1000 && b > 0xf000 {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box.Min.Add(box.Max).Div(2), !box.Empty()
}

// The stand-in knows only its picture, so the click lands only if both scalings are right.
func TestAVendorsModelSolvesATaskOnALargerScreen(t *testing.T) {
	for spec, moves := range map[string][2]string{
		claude: {uses(`wait "duration":1`), uses(`left_click "coordinate":[%d,%d]`, `type "text":"DONE <é>"`, `key "text":"Return"`, "screenshot")},
		gpt:    {batch("wait"), batch(`click "button":"left","x":%d,"y":%d`, `type "text":"DONE <é>"`, `keypress "keys":["ENTER"]`)},
	} {
		vendor, _, _ := strings.Cut(spec, ":")
		t.Run(vendor, func(t *testing.T) {
			sent := false
			newStandIn(t, vendor, func(_ int, screen image.Image) (string, string) {
				assert.Equal(t, image.Pt(1280, 720), screen.Bounds().Size())
				if sent {
					return "", ""
				}
				var at image.Point
				if at, sent = magenta(screen); !sent {
					return moves[0], ""
				}
				return fmt.Sprintf(moves[1], at.X, at.Y), ""
			})
			row, record := run(t, "testdata/corner.json", harness.Options{
				Agent: spec, Provider: "sandbox", Prices: []string{"gpt-stand-in=3,15,0.3,3.75"},
			})
			assert.Equal(t, results.Pass, row.Status, row.Reason)
			assert.Equal(t, "1920x1080", row.Provenance.Screen)
			assert.Equal(t, spec, row.Agent)
			require.NotNil(t, row.CostUSD)
			assert.InDelta(t, 0.0015*float64(row.Steps), *row.CostUSD, 1e-9)
			assert.NotContains(t, record, vendorKey)
		})
	}
}

// A fakeProvider provides a fakeDesktop as each machine.
type fakeProvider struct{}

func (fakeProvider) Start(context.Context, *tasks.Task) (provider.Machine, error) {
	return fakeProvider{}, nil
}
func (fakeProvider) Desktop() agent.Desktop         { return newFakeDesktop(80, 60, 1) }
func (fakeProvider) Abilities() machine.Abilities   { return machine.Abilities{} }
func (fakeProvider) Describe() provider.Description { return provider.Description{} }
func (fakeProvider) Close() error                   { return nil }

var fakeKind = provider.Kind{
	Offer: func(context.Context, provider.Config) (provider.Offer, error) {
		return provider.Offer{Desktop: true}, nil
	},
	Open: func(context.Context, provider.Config) (provider.Provider, error) { return fakeProvider{}, nil },
}

func TestTheRowSaysHowAnAgentEnded(t *testing.T) {
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	const key = "marker-0123456789"
	for _, c := range []struct {
		agent   string
		args    []string
		timeout time.Duration
		outcome string
		steps   int
		status  results.Status
	}{
		{agents + "Scripted", []string{`steps=[["DONE"]]`}, 0, "done", 1, results.Fail},
		{agents + "Scripted", []string{`steps=[["FAIL"]]`}, 0, "infeasible", 1, results.Pass},
		{agents + "Scripted", []string{`steps=[[], ["WAIT", "WAIT"], ["DONE"]]`}, 0, "step_limit", 2, results.Fail},
		{"exec:sleep 300", nil, time.Second, "time_limit", 0, results.Fail},
		{`exec:sh -c 'read -r l; echo "{\"bench\":1,\"type\":\"ready\"}"; echo "$l"; exit 3'`, []string{"api_key=" + key}, 0, "crashed", 1, results.Fail},
	} {
		t.Run(c.outcome, func(t *testing.T) {
			o := harness.Options{Agent: c.agent, AgentArgs: c.args, Provider: "desk", MaxSteps: 2, Timeout: c.timeout}
			if strings.HasPrefix(c.agent, agents) {
				o.Python = python(t)
			}
			row, record := run(t, "testdata/impossible.json", o)
			assert.Equal(t, c.status, row.Status, row.Reason)
			assert.InDelta(t, cmp.Or(c.timeout, 30*time.Minute).Seconds(), row.Limits.TimeoutSeconds, 0)
			assert.Equal(t, c.outcome, row.Outcome)
			assert.Equal(t, c.steps, row.Steps)
			assert.NotContains(t, record, key)
		})
	}
}

func TestTheManualsExamples(t *testing.T) {
	manual, err := os.ReadFile("../../docs/other-agents.md")
	require.NoError(t, err)
	for _, file := range []string{"testdata/mug.py", "testdata/keys.sh", "../../harness/example_agent_test.go"} {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		if _, code, isGo := strings.Cut(string(text), "\n)\n\n"); isGo {
			text = []byte(code)
		}
		assert.Contains(t, string(manual), string(text))
	}
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	for _, o := range []harness.Options{{Agent: "exec:sh testdata/keys.sh 8"}, {Agent: "python:testdata/mug.py:Shopper", Python: python(t)}} {
		o.Provider = "browser"
		row, _ := run(t, "web/buy-blue-mug", o)
		assert.Equal(t, results.Pass, row.Status, row.Reason)
		assert.Nil(t, row.CostUSD, "it is unknown")
	}
}
