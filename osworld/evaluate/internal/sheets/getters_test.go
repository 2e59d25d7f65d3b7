package sheets

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"bench/agent"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/evaluate/internal/gettertest"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/internal/rigtest"
)

const lastRowOf = `"file_type": "xlsx", "file_content": "last_row", "path": `

func TestAWorkbookThatCalcIsSaving(t *testing.T) {
	b := gettertest.New(t, sandboxtest.Start(t, "localc"), Getters)
	b.Shell(t, `printf 'Name,Papers\nAda,3\n' > people.csv && soffice --headless --convert-to xlsx people.csv`)
	b.Step(t, "open", `"path": "/home/user/people.xlsx"`)
	b.Step(t, "activate_window", `"window_name": "people.xlsx - LibreOffice Calc", "strict": true`)
	require.Empty(t, b.Warnings)
	for _, action := range []agent.Action{{Kind: agent.Key, Keys: []string{"down"}, Count: 2}, {Kind: agent.Type, Text: "Grace\t147\n"}} {
		_, err := b.Desktop.Observe(t.Context(), 0)
		require.NoError(t, err)
		_, err = b.Desktop.Do(t.Context(), action)
		require.NoError(t, err)
	}
	rigtest.Await(t, "the new row to be saved", func() bool {
		b.Step(t, "execute", `"command": ["python", "-c", "import pyautogui; pyautogui.hotkey('ctrl', 's')"]`)
		row, _ := b.Try(t, "content_from_vm_file", lastRowOf+`"/home/user/people.xlsx"`)
		return py.Equal(row, []any{"Grace", "147"})
	})

	assert.Contains(t, b.Zero(t, "content_from_vm_file", lastRowOf+`"/home/user/people.csv"`), "is broken")
	assert.Nil(t, b.Get(t, "content_from_vm_file", lastRowOf+`"/home/user/none.xlsx"`))
}

// The wanted rows are what pandas prints for sheets of these cells.
func TestLastRow(t *testing.T) {
	day := time.Date(2024, time.March, 5, 0, 0, 0, 0, time.UTC)
	for want, rows := range map[string][][]any{
		"y,7":                   {{"x", 1}, {"y", "007"}},
		"y,2.0":                 {{"x"}, {"y", 2}},
		"3.0,4.0":               {{1, 2.5}, {3, 4}},
		"nan,007,nan":           {{"x", "y", 1}, {"NA", "007"}},
		"1,2":                   {{1, 2}},
		"True,2,0.5":            {{true, 2, 0.5}},
		"y,1":                   {{"x", 5}, {"y", true}},
		"x,2024-03-05 00:00:00": {{"x", day}},
		"y,NaT":                 {{"x", day}, {"y"}},
	} {
		book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "a.xlsx")
		for i, row := range append([][]any{{"a", "b"}}, rows...) {
			require.NoError(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
		}
		require.NoError(t, book.SaveAs(path))
		got, err := lastRow(path)
		require.NoError(t, err)
		assert.Equal(t, py.List(strings.Split(want, ",")), got)
	}
}
