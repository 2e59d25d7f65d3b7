package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPullGoesOnPastAMissingFile(t *testing.T) {
	t.Setenv("BENCH_CACHE", t.TempDir())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "absent") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, "content")
	}))
	defer server.Close()
	task := filepath.Join(t.TempDir(), "task.json")
	require.NoError(t, os.WriteFile(task, fmt.Appendf(nil, `{"instruction": "Wait", "evaluator": {"func": "infeasible"},
		"config": [{"type": "download", "parameters": {"files": [{"url": "%[1]s/a-absent", "path": "a"},
		{"url": "%[1]s/b", "path": "b"}, {"url": "%[1]s/c-absent", "path": "c"}]}}]}`, server.URL), 0o644))
	var stdout, stderr strings.Builder
	assert.Equal(t, exitUnfinished, execute(t.Context(), []string{"tasks", "pull", "--files", task}, nil, &stdout, &stderr))
	assert.Contains(t, stdout.String(), "1 file in ")
	assert.Regexp(t, `(?s)2 files could not be downloaded.*a-absent.*404.*c-absent.*404`, stderr.String())
}
