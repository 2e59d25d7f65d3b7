package thunderbird

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mt "bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
)

const filterFile = `version="9"
name="Deals"
action="Move to folder"
condition="AND (subject,contains,\"50% (off)\")"
name="Any"
condition="OR (from,is,ada)"
`

func TestProfileFiles(t *testing.T) {
	j, f := mt.JSON, func(text string) metric.File { return mt.File(t, "file", text) }
	dark := j(`{"expect":{"theme":{"method":"re","ref":"dark"}},"unexpect":{"sync":{"method":"eq","ref":false}}}`)
	theme := `user_pref("theme", "dark");` + "\n"
	mt.Run(t, Metrics, []mt.Row{
		{Name: "last line", Func: "check_thunderbird_prefs", Result: f(`user_pref("theme", "light");` + "\r\n" + theme), Expected: dark, Score: 1},
		{Name: "absent", Func: "check_thunderbird_prefs", Result: f(""), Expected: dark, Reason: "got nothing"},
		{Name: "unwanted", Func: "check_thunderbird_prefs", Result: f(theme + `user_pref("sync", 0);`), Expected: dark, Reason: "want not eq False"},
		{Name: "not JSON", Func: "check_thunderbird_prefs", Result: f(theme + `user_pref("x", "\x41");`), Expected: dark, Warning: "raises"},
		{
			Name: "quoted", Func: "check_thunderbird_filter", Result: f(filterFile),
			Expected: j(`{"expect":[{"name":"Deals","condition":["AND (subject,contains,\"50% (off)\")"]}]}`), Score: 1,
		},
		{
			Name: "or", Func: "check_thunderbird_filter", Result: f(filterFile),
			Expected: j(`{"expect":[{"condition":["AND (from,is,ada)"]}]}`), Warning: "match any",
		},
		{Name: "unwanted", Func: "check_thunderbird_filter", Result: f(filterFile), Expected: j(`{"unexpect":[{"action":"Move to folder"}]}`)},
		{Name: "any mail", Func: "check_thunderbird_folder", Result: []any{f("a")}, Expected: []any{f("b")}, Score: 1, Warning: "never compares"},
		{Name: "empty", Func: "check_thunderbird_folder", Result: f(""), Expected: f("b"), Warning: "never compares"},
		{
			Name: "repeats", Func: "check_thunderbird_folder", Result: f("FROM - FROM - a"),
			Expected: f("FROM - a"), Options: `{"remove_duplicate":false}`, Warning: "never",
		},
	})
}

func TestQuery(t *testing.T) {
	file := mt.File(t, "mail 100%.sqlite", "")
	db, err := sql.Open("sqlite", string(file))
	require.NoError(t, err)
	_, err = db.Exec("CREATE TABLE mail (folder, starred); INSERT INTO mail VALUES (1, 1), (2, 0)")
	require.NoError(t, err)
	require.NoError(t, db.Close())
	ask := func(statement string) any { return map[string]any{"sql": statement} }
	allStarred := func(folder string) any {
		return ask("SELECT (SELECT COUNT(*) FROM mail WHERE starred AND folder = " + folder + ") = (SELECT COUNT(*) FROM mail WHERE folder = " + folder + ");")
	}
	mt.Run(t, Metrics, []mt.Row{
		{Name: "starred", Func: "run_sqlite3", Result: file, Expected: allStarred("1"), Score: 1},
		{Name: "not starred", Func: "run_sqlite3", Result: file, Expected: allStarred("2")},
		{Name: "no mail", Func: "run_sqlite3", Result: file, Expected: allStarred("3"), Score: 1, Warning: "both 0"},
		{Name: "null", Func: "run_sqlite3", Result: file, Expected: ask("SELECT NULL, 1")},
		{Name: "read only", Func: "run_sqlite3", Result: file, Expected: ask("DELETE FROM mail RETURNING 1"), Reason: "readonly", Warning: "raises"},
		{Name: "not a database", Func: "run_sqlite3", Result: mt.File(t, "a", filterFile), Expected: allStarred("1"), Warning: "raises"},
	})
}

func FuzzFilters(f *testing.F) {
	f.Add(filterFile)
	f.Fuzz(func(t *testing.T, text string) {
		all, _ := parseFilters(text)
		for _, filter := range withLoneOrAsAnd(all) {
			assert.Contains(t, filter, "condition")
		}
	})
}

func FuzzPreferences(f *testing.F) {
	mt.Fuzz(f, Metrics["check_thunderbird_prefs"], mt.JSON(`{"expect":{"a":{"method":"re","ref":"b"}}}`), `user_pref("a", "b\n");`)
}
