package results

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const bare = `{"v":1,"run":"20261225T101500Z-nightly","task":"chrome/a","attempt":1,"status":"pass","score":1}`

func write(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func TestOpenReadsFilesAsPeopleSaveThem(t *testing.T) {
	dir := t.TempDir()
	file := write(t, filepath.Join(dir, RowsFile), "\ufeff"+bare+"\r\n\r\n"+strings.Replace(bare, `"attempt":1`, `"attempt":2,"new":[1]`, 1))
	for _, name := range []string{dir, file} {
		run, err := Open(name)
		require.NoError(t, err)
		assert.Equal(t, dir, run.Dir)
		assert.Len(t, run.Rows, 2)
		assert.Empty(t, run.Warnings)
	}
}

func TestRowCutAtAnyByteIsLeftOut(t *testing.T) {
	second := strings.Replace(bare, `"score":1`, `"score":1.0,"cost_usd":null,"reason":"é \u65e5 \"x\""`, 1)
	file := filepath.Join(t.TempDir(), "cut.jsonl")
	for n := 1; n < len(second); n++ {
		for _, padding := range []string{"", "\x00\x00"} {
			run, err := Open(write(t, file, bare+"\n"+second[:n]+padding))
			require.NoError(t, err, second[:n])
			assert.Len(t, run.Rows, 1)
			assert.Equal(t, []string{file + ":2: the last row was cut short, and is left out"}, run.Warnings)
		}
	}
}

func TestBadLinesNameTheirPlace(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(bare, from, to, 1) }
	for line, want := range map[string]string{
		bare[:30] + "\n" + bare:            "not valid JSON",
		"hello":                            "not valid JSON",
		"[1]":                              "expected a JSON object",
		`{"v":2,"task":{"id":1}}`:          "format version 2 is newer",
		`{"schema":1,"task":"a"}`:          "bench import",
		edit(`"pass"`, `"won"`):            `unknown status "won"`,
		edit(`"score":1`, `"score":null`):  `needs a "score"`,
		edit(`"score":1`, `"score":1.5`):   "outside 0 to 1",
		edit(`"score":1`, `"score":0`):     "contradicts",
		edit(`"score":1`, `"score":"1"`):   `score" cannot be string`,
		edit(`"attempt":1`, `"attempt":0`): `"attempt" must be`,
		edit(`"chrome/a"`, `""`):           `no "task"`,
	} {
		file := write(t, filepath.Join(t.TempDir(), "bad.jsonl"), bare+"\n"+line)
		_, err := Open(file)
		assert.ErrorContains(t, err, file+":2: ")
		assert.ErrorContains(t, err, want)
	}
}

func TestOpenFolders(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "new", SettingsFile), `{"v":1,"run":"r","repeat":3}`)
	run, err := Open(filepath.Join(dir, "new"))
	require.NoError(t, err, "a run whose first episode has not ended")
	assert.Equal(t, 3, run.Settings.Repeat)

	inner := filepath.Dir(write(t, filepath.Join(dir, "old", RowsFile), bare))
	_, err = Open(dir)
	assert.ErrorContains(t, err, "such as "+inner)

	write(t, filepath.Join(inner, SettingsFile), `{"v":7}`)
	_, err = Open(inner)
	assert.ErrorContains(t, err, "settings.json: format version 7")
}

func TestOpenLabelTakesTheNewestRecord(t *testing.T) {
	repo := t.TempDir()
	write(t, filepath.Join(repo, ".git"), "")
	write(t, filepath.Join(repo, "results/records/b.jsonl"), bare)
	write(t, filepath.Join(repo, "results/records/a.jsonl"), strings.Replace(bare, "20261225", "20261226", 1))
	write(t, filepath.Join(repo, "sub/nightly/unrelated"), "")
	t.Chdir(filepath.Join(repo, "sub"))

	for name, want := range map[string]string{"nightly": "a.jsonl", "20261225T101500Z-nightly": "b.jsonl", "nightly~0": "a.jsonl", "nightly~1": "b.jsonl", "nightly~": "b.jsonl"} {
		run, err := Open(name)
		require.NoError(t, err)
		assert.Equal(t, want, filepath.Base(run.File))
	}
	_, err := Open("weekly")
	assert.ErrorContains(t, err, `has ["nightly"]`)
	_, err = Open("nightly~2")
	assert.ErrorContains(t, err, "the oldest record of nightly is nightly~1")
}

func TestFinalKeepsTheLastTry(t *testing.T) {
	rows := []Row{
		{Run: "r", Task: "a", Attempt: 1, Status: Error},
		{Run: "r", Task: "a", Attempt: 2, Try: 2, Status: Fail},
		{Run: "r", Task: "a", Attempt: 2, Try: 1, Status: Error},
		{Run: "r", Task: "a", Attempt: 1, Try: 2, Status: Pass},
		{Run: "s", Task: "a", Attempt: 1, Status: Skip},
	}
	assert.Equal(t, []Row{rows[3], rows[1], rows[4]}, Final(rows))
}

func TestSteps(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "run/e", StepsFile), `{"v":1,"n":0}`+"\n"+`{"v":1,"n":1,"summary":"click"}`+"\n"+`{"v":1,"n`)
	write(t, filepath.Join(dir, "outside", StepsFile), `{"v":1,"n":0}`)
	run := Run{Dir: filepath.Join(dir, "run")}

	steps, err := run.Steps(Row{Dir: "e"})
	require.NoError(t, err)
	assert.Equal(t, []Step{{V: 1}, {V: 1, N: 1, Summary: "click"}}, steps)
	for _, none := range []string{"", "absent", "../outside"} {
		steps, err = run.Steps(Row{Dir: none})
		require.NoError(t, err)
		assert.Empty(t, steps)
	}
}
