package evaluate

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent/clock"
	"bench/osworld/internal/rigtest"
	"bench/osworld/machine"
)

// slowFiles sends one byte of each file after every pause.
type slowFiles struct {
	*rigtest.Fake
	pauses map[string]time.Duration
}

func (s slowFiles) Download(ctx context.Context, path string, to io.Writer) error {
	for _, b := range []byte(s.Content[path]) {
		if err := clock.Sleep(ctx, s.pauses[path]); err != nil {
			return err
		}
		if _, err := to.Write([]byte{b}); err != nil {
			return err
		}
	}
	return nil
}

func (s slowFiles) Upload(ctx context.Context, _ string, _ io.Reader) error {
	<-ctx.Done()
	return ctx.Err()
}

// The times are those of synctest's clock, and pass at once.
func TestDeadlines(t *testing.T) {
	file := func(path string) string {
		return `{"type": "vm_file", "path": "` + path + `", "dest": "` + path[1:] + `"}`
	}
	const wantA = `{"type": "rule", "rules": {"expected": ["a"]}}`
	for name, c := range map[string]struct {
		evaluator, err string
		took           time.Duration
	}{
		"a frozen getter has one try": {
			`"func": "file_contains", "result": ` + file("/frozen") + `, "expected": ` + wantA,
			"getter vm_file: timed out after 1m15s", 75 * time.Second,
		},
		"a slow download goes on": {`"func": "file_contains", "result": ` + file("/slow") + `, "expected": ` + wantA, "", 4 * time.Minute},
		"a frozen getter after the deciding check": {
			`"conj": "or", "func": ["file_contains", "file_contains"], "result": [` + file("/quick") + `,` + file("/frozen") + `], "expected": [` + wantA + `,` + wantA + `]`,
			"", spareLimit,
		},
		"a frozen step": {
			`"func": "infeasible", "postconfig": [{"type": "download", "parameters": {"files": [{"url": "plan.go", "path": "/a"}]}}]`,
			"step 1 (download): sending /a to the machine: timed out after 1m15s", 75 * time.Second,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &rigtest.Fake{Content: map[string]string{"/quick": "a", "/slow": "aaaa", "/frozen": "a"}}
				rig := rigtest.New(t, m)
				rig.Machine.Files = slowFiles{m, map[string]time.Duration{"/slow": time.Minute, "/frozen": time.Hour}}
				began := time.Now()
				result, err := standard().score(t, rig.Rig, task(t, `{`+c.evaluator+`}`), false)
				assert.Equal(t, c.took, time.Since(began))
				if c.err != "" {
					assert.ErrorContains(t, err, c.err)
					return
				}
				require.NoError(t, err)
				assert.Equal(t, 1.0, result.Score)
			})
		})
	}
}

// fullFiles refuses every upload, as the guest server does on a full disk.
type fullFiles struct{ *rigtest.Fake }

func (fullFiles) Upload(context.Context, string, io.Reader) error {
	return &machine.Rejected{Reason: "no space left on device"}
}

func TestWhatTheAgentBrokeIsScored(t *testing.T) {
	// answering answers the commands that contain part, and refuses to start a script.
	answering := func(part, output string) func(machine.Command) (machine.Output, error) {
		return func(c machine.Command) (machine.Output, error) {
			switch {
			case strings.HasPrefix(c.Line, "/home/user/"):
				return machine.Output{}, &machine.Rejected{Reason: "no such file or directory"}
			case strings.Contains(c.Line, part):
				return machine.Output{Stdout: output}, nil
			}
			return machine.Output{}, nil
		}
	}
	const (
		garbage = "not what Chrome wrote"
		history = `"func": "check_history_deleted", "result": {"type": "history", "dest": "h"}, "expected": {"type": "rule", "rules": {"type": "keywords", "keywords": ["a"]}}`
		suite   = `"func": "check_python_file_by_test_suite", "result": {"type": "vm_file", "path": "/a.py", "dest": "a.py"}, "expected": {"type": "cloud_file", "path": "plan.go", "dest": "s.py"}`
		upload  = `"postconfig": [{"type": "download", "parameters": {"files": [{"url": "plan.go", "path": "/a"}]}}],`
		script  = `"postconfig": [{"type": "execute", "parameters": {"command": "/home/user/check.sh"}}],`
	)
	size, cut := strconv.Itoa(len(garbage)), errors.New("unexpected EOF")
	for name, c := range map[string]struct {
		evaluator string
		machine   rigtest.Fake
		reason    string
	}{
		"rubbish in the preferences": {tracking, rigtest.Fake{Content: map[string]string{preferences: garbage}, Answer: answering("wc -c", size)}, "not a JSON object"},
		"rubbish in the history": {history, rigtest.Fake{
			Content: map[string]string{"~/.config/google-chrome/Default/History": garbage}, Answer: answering("wc -c", size),
		}, "not a database"},
		"Chrome's folder is gone":      {tracking, rigtest.Fake{Answer: answering("command -v", "/usr/bin/google-chrome")}, "has no profile"},
		"no room for a file":           {upload + tracking, rigtest.Fake{}, "no space left"},
		"no room for a test suite":     {suite, rigtest.Fake{}, "no space left"},
		"a script is gone":             {script + tracking, rigtest.Fake{Answer: answering("", "")}, "check.sh"},
		"a getter fails, with no room": {tracking, rigtest.Fake{Faults: []error{cut, cut, cut}, Answer: answering("df ", "full\n")}, "unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				rig := rigtest.New(t, &c.machine)
				rig.Machine.Files = fullFiles{&c.machine}
				result, err := standard().score(t, rig.Rig, task(t, `{`+c.evaluator+`}`), false)
				require.NoError(t, err)
				assert.Zero(t, result.Score)
				assert.Contains(t, result.Reason, c.reason)
				require.Len(t, result.Warnings, 1)
				assert.Contains(t, result.Warnings[0], "scored as the agent's doing")
			})
		})
	}
}
