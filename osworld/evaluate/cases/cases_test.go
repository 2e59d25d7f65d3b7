package cases_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/cases"
	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
)

func TestRead(t *testing.T) {
	path := string(metrictest.File(t, "cases.jsonl", "\ufeff\r\n"+`{"name":"a","func":"f","result":[{"$file":"x.png"},1],"options":null}`+"\r\n\r\n"))
	list, err := cases.Read(path)
	require.NoError(t, err)
	require.Len(t, list, 1)
	assert.Equal(t, []any{metric.File(filepath.Join(filepath.Dir(path), "x.png")), int64(1)}, list[0].Result)

	for text, want := range map[string]string{
		"":                        "holds no cases",
		"\n[]":                    `:2: no "name"`,
		`{"name":"a"}`:            `:1: no "func"`,
		`{"name":"a","func":"f"}`: `:1: no "result"`,
		`{"name":"a","func":"f","result":1,"options":[]}`: `"options" is not an object`,
	} {
		_, err := cases.Read(string(metrictest.File(t, "cases.jsonl", text)))
		assert.ErrorContains(t, err, want)
	}
}
