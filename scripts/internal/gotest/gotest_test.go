package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFollowShowsFailuresAndClosingLines(t *testing.T) {
	dir := t.TempDir()
	const header = "package p\nimport \"testing\"\n"
	for name, text := range map[string]string{
		"go.mod": "module m\n",
		"good/a_test.go": header + `func TestQuiet(t *testing.T) { t.Log("chatter") }
			func TestSkip(t *testing.T) { t.Skip("gimp is not installed") }`,
		"bad/a_test.go": header + `var runs int
			func TestOnce(t *testing.T) { if runs++; runs == 1 { t.Error("only the first time") } }`,
		"broken/a_test.go": header + `func TestX(t *testing.T) { nothing() }`,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	events, err := exec.CommandContext(t.Context(), "go", "test", "-C", dir, "-json", "-vet=off", "-count=2", "./...").Output()
	require.Error(t, err)

	var out strings.Builder
	s, err := follow(bytes.NewReader(events), &out)
	require.NoError(t, err)
	for _, want := range []string{"ok  \tm/good\t", "FAIL\tm/bad\t", "only the first time", "undefined: nothing"} {
		assert.Contains(t, out.String(), want)
	}
	assert.NotContains(t, out.String(), "chatter")
	assert.Equal(t, []int{3, 1, 2}, []int{s.passed, s.failed, len(s.skips)})

	out.Reset()
	assert.Equal(t, 2, reportSkips(&out, s.skips, machine{system: "linux"}))
	assert.Regexp(t, `unexplained skip: m/good TestSkip\n.*gimp is not installed`, out.String())
}

func TestASkipIsCheckedAgainstTheMachine(t *testing.T) {
	complete := machine{system: "linux", docker: true, shared: true}
	for message, lacking := range map[string]machine{
		"no Docker engine answers at unix:///run/docker.sock": {system: "linux", shared: true},
		"needs OSWorld's task files in ../shared/osworld":     {system: "linux", docker: true},
		"the sandbox needs Linux":                             {system: "darwin", docker: true, shared: true},
	} {
		skips := []skip{{"TestX", "    x_test.go:1: " + message + "\n"}}
		assert.Zero(t, reportSkips(io.Discard, skips, lacking), message)
		assert.Equal(t, 1, reportSkips(io.Discard, skips, complete), message)
	}
	assert.Zero(t, reportSkips(io.Discard, []skip{{"TestX", "    x_test.go:1: slow: run scripts/test --vm\n"}}, complete))
}
