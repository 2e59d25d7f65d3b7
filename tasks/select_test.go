package tasks

import (
	"archive/tar"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var smallOSWorld = map[string]string{
	"evaluation_examples/test_all.json":                    `{"os": ["cc33"], "chrome": ["ab22", "ab11"]}`,
	"evaluation_examples/examples/chrome/ab11.json":        with(`"id": "ab11"`),
	"evaluation_examples/examples/chrome/ab22.json":        with(`"id": "ab22"`),
	"evaluation_examples/examples/os/cc33.json":            with(`"id": "cc33"`),
	"evaluation_examples/examples_windows/excel/ab11.json": with(`"id": "ab11"`),
}

func names(list []*Task) (all []string) {
	for _, t := range list {
		all = append(all, t.Name)
	}
	return all
}

func TestSelect(t *testing.T) {
	l := &Library{OSWorld: t.TempDir()}
	for name, text := range smallOSWorld {
		write(t, filepath.Join(l.OSWorld, name), text)
	}
	own := write(t, filepath.Join(t.TempDir(), "mine.json"), plainTask)
	list := write(t, filepath.Join(t.TempDir(), "list.json"), "\ufeff"+`{"os": ["cc33"], "chrome": ["do-not-track"]}`)
	for selector, want := range map[string][]string{
		"chrome/do-not-track": {"chrome/do-not-track"},
		"chrome/ab1":          {"chrome/ab11"},
		"chrome":              {"chrome/ab11", "chrome/ab22"},
		"all":                 {"os/cc33", "chrome/ab22", "chrome/ab11"},
		"test_all.json":       {"os/cc33", "chrome/ab22", "chrome/ab11"},
		"windows":             {"windows/excel/ab11"},
		"windows/excel/a":     {"windows/excel/ab11"},
		own:                   {"local/buy"},
		filepath.Dir(own):     {"local/buy"},
		list:                  {"os/cc33", "chrome/do-not-track"},
	} {
		got, err := l.Select(t.Context(), selector, selector)
		require.NoError(t, err, selector)
		assert.Equal(t, want, names(got), selector)
	}
	for selector, want := range map[string]string{
		"chrome/ab":          "the start of 2 tasks",
		"chrome/do-not-trak": "the nearest are chrome/do-not-track",
		"chrme":              "the nearest are chrome",
		"os/cc34":            "the nearest are os/cc33",
		"absent.json":        "no such task file",
	} {
		_, err := l.Select(t.Context(), selector)
		assert.ErrorContains(t, err, want, selector)
	}
	_, err := l.Select(t.Context(), own, write(t, filepath.Join(t.TempDir(), "other.json"), with(`"instruction": "other"`)))
	assert.ErrorContains(t, err, "are both the task local/buy")
	_, err = (&Library{OSWorld: t.TempDir()}).Select(t.Context(), "all")
	assert.ErrorContains(t, err, "holds no evaluation_examples")
}

func TestOSWorldIsDownloadedOnceAndOnlyWhenNeeded(t *testing.T) {
	var asked []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.URL.Path)
		zipped := gzip.NewWriter(w)
		archive := tar.NewWriter(zipped)
		add := func(name, text string) {
			assert.NoError(t, archive.WriteHeader(&tar.Header{Name: "OSWorld-x/" + name, Size: int64(len(text))}))
			_, _ = archive.Write([]byte(text))
		}
		for name, text := range smallOSWorld {
			add(name, text)
		}
		add("evaluation_examples/../../../escaped.json", "{}")
		assert.NoError(t, archive.Close())
		assert.NoError(t, zipped.Close())
	}))
	defer server.Close()
	defer func(real string) { archiveURL = real }(archiveURL)
	archiveURL = server.URL + "/"

	l := &Library{CacheDir: t.TempDir()}
	_, err := l.Select(t.Context(), "builtin", "chrome/do-not-trak")
	require.ErrorContains(t, err, "no task matches")
	_, err = l.Select(t.Context(), "030eeff7")
	require.ErrorContains(t, err, "put its domain in front, as in chrome/030eeff7")
	_, err = l.Select(t.Context(), "chrme/030eeff7")
	require.ErrorContains(t, err, "domains are chrome")
	assert.Empty(t, asked)
	for range 2 {
		got, err := l.Select(t.Context(), "chrome/ab2")
		require.NoError(t, err)
		assert.Equal(t, []string{"chrome/ab22"}, names(got))
	}
	assert.Equal(t, []string{"/" + pinnedCommit}, asked)
	assert.Equal(t, pinnedCommit, l.Commit(t.Context()))
	assert.NoFileExists(t, filepath.Join(l.CacheDir, "escaped.json"))
}

func TestAllOfOSWorldLoads(t *testing.T) {
	l := &Library{OSWorld: "../../shared/osworld"}
	if _, err := os.Stat(l.OSWorld); err != nil {
		t.Skip("needs OSWorld's task files in ../shared/osworld")
	}
	for selector, want := range map[string]int{"all": 369, "windows": 49, "test_small.json": 39, "chrome": 46} {
		got, err := l.Select(t.Context(), selector)
		require.NoError(t, err)
		assert.Len(t, got, want, selector)
	}
}
