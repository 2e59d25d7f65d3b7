package record

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/results"
	"bench/results/internal/sample"
	"bench/results/tally"
)

func inRepository(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir(".git", 0o755))
}

func add(t *testing.T, rows []results.Row) string {
	file, _, err := Add(&results.Run{Rows: rows}, "")
	require.NoError(t, err)
	return file
}

func readme(t *testing.T) *Readme {
	files, err := Files()
	require.NoError(t, err)
	groups, _, err := tally.Load(files)
	require.NoError(t, err)
	r, err := NewReadme(groups)
	require.NoError(t, err)
	return r
}

func TestRecordHasNoSecretOrLocalPath(t *testing.T) {
	inRepository(t)
	t.Setenv("TYPESAFE_API_KEY", "quoted\"secret")
	settings := results.Settings{V: 1, Flags: map[string]string{"agent": "python:/home/ada/a.py:A"}, Prices: map[string]results.Price{"m-1": {Input: 0.042}}}
	run := sample.Folder(t, settings, sample.Rows("nightly", "web/a PE"), "")
	run.Rows[0].Answer = "what the screen said"
	run.Rows[1].Warnings = []string{"401 for quoted\"secret in " + run.File}

	file, _, err := Add(run, "")
	require.NoError(t, err)
	assert.Equal(t, filepath.FromSlash("results/records/20261225T101500Z-nightly.jsonl"), file)
	back, err := results.Open("nightly")
	require.NoError(t, err)
	assert.Equal(t, []string{"401 for [hidden] in …/rows.jsonl"}, back.Rows[1].Warnings)
	assert.Equal(t, "python:…/a.py:A", back.Settings.Flags["agent"])
	assert.Equal(t, settings.Prices, back.Settings.Prices, "the prices used stay with the run")
	assert.Empty(t, back.Rows[0].Answer+back.Rows[0].Dir)
}

func TestTaskNamesAreKept(t *testing.T) {
	inRepository(t)
	t.Setenv("VM_PASSWORD", "password")
	back, err := results.Open(add(t, sample.Rows("a", "chrome/password-manager P")))
	require.NoError(t, err)
	assert.Equal(t, "chrome/password-manager", back.Rows[0].Task)
}

func TestRecordIsNeverEdited(t *testing.T) {
	inRepository(t)
	add(t, sample.Rows("a", "web/a P"))
	_, added, err := Add(&results.Run{Rows: sample.Rows("a", "web/a P")}, "")
	require.NoError(t, err)
	assert.False(t, added)

	changed := &results.Run{Rows: sample.Rows("a", "web/a F")}
	_, _, err = Add(changed, "")
	assert.ErrorContains(t, err, "never edited")
	_, _, err = Add(changed, "main")
	require.NoError(t, err)
	for label, want := range map[string]results.Status{"a": results.Pass, "main": results.Fail} {
		back, err := results.Open(label)
		require.NoError(t, err)
		assert.Equal(t, want, back.Rows[0].Status)
	}
}

func TestRunIDCannotNameAnotherFolder(t *testing.T) {
	inRepository(t)
	file := add(t, sample.Edit(sample.Rows("a", "web/a P"), func(r *results.Row) { r.Run = "../../x" }))
	assert.Equal(t, filepath.Join("results", "records"), filepath.Dir(file))
}

func TestReadme(t *testing.T) {
	inRepository(t)
	require.NoError(t, readme(t).Check(), "nothing is recorded")
	add(t, sample.Rows("a", "web/a P"))
	require.ErrorContains(t, readme(t).Check(), "stale")
	changed, err := readme(t).Update()
	require.NoError(t, err)
	assert.True(t, changed)

	path := readme(t).Path
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), "\n", "\r\n")), 0o644))
	require.NoError(t, readme(t).Check(), "as git checks it out on Windows")

	add(t, sample.Rows("b", "web/a F"))
	require.ErrorContains(t, readme(t).Check(), "stale")

	require.NoError(t, os.WriteFile(path, []byte("# Mine"), 0o644))
	_, err = readme(t).Update()
	require.ErrorContains(t, err, "not written by bench")
	text, err = os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "# Mine", string(text))
}

func TestTheFrontPageStaysShortAndLinksEveryRecord(t *testing.T) {
	inRepository(t)
	var last string
	for day := range 24 {
		last = add(t, sample.Edit(sample.Rows("", "web/a PF", "web/b S"), func(r *results.Row) {
			r.Run, r.Label = fmt.Sprintf("202612%02dT000000Z-r", day+1), fmt.Sprintf("<b>[%d]", day%12)
		}))
	}
	_, err := readme(t).Update()
	require.NoError(t, err)
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join("results", name))
		require.NoError(t, err)
		return string(text)
	}
	assert.Less(t, strings.Count(read("README.md"), "\n"), 25)
	assert.Contains(t, read("README.md"), `| [\<b\>\[11\]](pages/20261224T000000Z-r.md) | The loop with the classifier m-1 | sandbox | **50.0%** | `)
	links := regexp.MustCompile(`\]\((2026.*?\.md)\)`).FindAllStringSubmatch(read("pages/README.md"), -1)
	require.Len(t, links, 24)
	for _, link := range links {
		assert.Contains(t, read("pages/"+link[1]), "| web/a ")
	}
	var svg struct {
		Lines []struct {
			Points string `xml:"points,attr"`
		} `xml:"g>polyline"`
	}
	require.NoError(t, xml.Unmarshal([]byte(read("trend.svg")), &svg))
	require.Len(t, svg.Lines, len(seriesColors))
	assert.Equal(t, "608,109 322,109", svg.Lines[0].Points, "a label's two records, at 50%")

	require.NoError(t, os.WriteFile("results/trend.svg", []byte(mark), 0o644))
	require.ErrorContains(t, readme(t).Check(), "trend.svg is stale")

	require.NoError(t, os.WriteFile("results/pages/notes.md", []byte("mine"), 0o644))
	require.NoError(t, os.Remove(last))
	_, err = readme(t).Update()
	require.NoError(t, err)
	assert.NoFileExists(t, "results/pages/20261224T000000Z-r.md")
	assert.FileExists(t, "results/pages/notes.md")
	assert.NoError(t, readme(t).Check())
}
