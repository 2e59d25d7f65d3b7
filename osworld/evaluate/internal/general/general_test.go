package general

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mt "bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

func TestValues(t *testing.T) {
	j := mt.JSON
	mt.Run(t, Metrics, []mt.Row{
		{Name: "true is one", Func: "exact_match", Result: true, Expected: j(`{"expected":1}`), Score: 1},
		{Name: "newline counts", Func: "exact_match", Result: "a\n", Expected: j(`{"expected":"a"}`), Reason: `want 'a', got 'a\n'`},
		{Name: "no rule", Func: "exact_match", Result: "a", Expected: j(`{}`), Err: `rule "expected": missing`},
		{Name: "stray option", Func: "exact_match", Result: "a", Expected: j(`{"expected":"a"}`), Options: `{"loose":true}`, Err: "option loose"},
		{Name: "member", Func: "match_in_list", Result: "b", Expected: j(`{"expected":["a","b"]}`), Score: 1},
		{Name: "substring", Func: "is_in_list", Result: "abc", Expected: j(`{"expected":"b"}`), Score: 1},
		{Name: "nothing", Func: "is_in_list", Expected: j(`{"expected":"b"}`), Warning: "raises"},
		{Name: "excluded", Func: "check_include_exclude", Result: "a b", Expected: j(`{"include":["a"],"exclude":["b"]}`), Reason: "want no 'b'"},
		{Name: "longer number", Func: "check_include_exclude", Result: "1540", Expected: j(`{"include":["54"]}`), Score: 1, Warning: "longer number"},
		{Name: "printed", Func: "literal_match", Result: j(`["A",1.0]`), Expected: j(`["a","1.0"]`), Score: 1, Options: `{"type":"list","ignore_case":true}`},
		{Name: "case counts", Func: "literal_match", Result: "A", Expected: "a"},
		{Name: "python text", Func: "check_direct_json_object", Result: " {'a': 1, 'b': 2}\n", Expected: j(`{"expected":{"a":1.0}}`), Score: 1},
		{Name: "apostrophe", Func: "check_direct_json_object", Result: `{"a": "it's"}`, Expected: j(`{"expected":{"a":"it's"}}`), Warning: "raises"},
		{
			Name: "order", Func: "check_direct_json_object", Result: j(`{"a":[1,2]}`),
			Expected: j(`{"expected":{"a":[2,1]},"ignore_list_order":true}`), Warning: "order",
		},
		{
			Name: "choices", Func: "check_direct_json_object", Result: j(`{"a":"xyz","b":"q"}`),
			Expected: j(`{"expected":{"a":"y","b":["p","q"]},"expect_in_result":true}`), Score: 1,
		},
	})
}

func TestFiles(t *testing.T) {
	j, f := mt.JSON, func(text string) metric.File { return mt.File(t, "a.txt", text) }
	logins := f("url,password\n\"imap://a\",hunter2\n")
	mt.Run(t, Metrics, []mt.Row{
		{Name: "newlines", Func: "compare_text_file", Result: f("a\r\nb"), Expected: f("a\nb"), Score: 1},
		{Name: "differs", Func: "compare_text_file", Result: f("a\nc"), Expected: f("a\nb"), Reason: "line 2: want 'b', got 'c'"},
		{
			Name: "loosely", Func: "compare_text_file", Result: f(" A\u00a0\tb\n"),
			Expected: f("a b"), Score: 1, Options: `{"ignore_blanks":true,"ignore_case":true}`,
		},
		{Name: "missing", Func: "compare_text_file", Expected: f("a"), Reason: "got none"},
		{Name: "latin", Func: "compare_text_file", Result: f("\xe9"), Expected: f("é"), Warning: "raises"},
		{Name: "no gold", Func: "compare_text_file", Result: f("a"), Err: "the expected file"},
		{Name: "text is no path", Func: "compare_text_file", Result: string(logins), Expected: logins, Warning: "raises"},
		{Name: "half", Func: "diff_text_file", Result: f("a\nb\n"), Expected: f("a\nc"), Score: 0.5},
		{Name: "itself", Func: "diff_text_file", Result: logins, Expected: logins, Score: 1, Warning: "with itself"},
		{Name: "layout", Func: "compare_python_pure_text", Result: f("#!/bin/python\nif a:\n\n\tb  \n"), Expected: f("if a:\n    b"), Score: 1},
		{Name: "comment", Func: "compare_python_pure_text", Result: f("a\n#!b"), Expected: f("a")},
		{Name: "close", Func: "compare_result_files", Result: f("24.99999"), Expected: f("25\n"), Score: 1},
		{Name: "inside", Func: "compare_result_files", Result: f("1250"), Expected: f("25"), Score: 1, Warning: "longer number"},
		{Name: "words", Func: "compare_result_files", Result: f("yes!"), Expected: f("yes")},
		{Name: "lines", Func: "check_list", Result: f("a.eml\nb\n"), Expected: j(`{"expect":["\\.eml$"],"unexpect":["^c"]}`), Score: 1},
		{Name: "unwanted", Func: "check_list", Result: f("a\nc\n"), Expected: j(`{"unexpect":["^c"]}`), Reason: "want no line"},
		{Name: "bad pattern", Func: "check_list", Result: f(""), Expected: j(`{"expect":["("]}`), Err: "bad regular expression"},
		{Name: "times", Func: "check_line_number", Result: f("23:59:60\n24:00:00\n"), Expected: j(`{"expected":"1"}`), Score: 1},
		{Name: "bare words", Func: "file_contains", Result: f("Ping Upload"), Expected: j(`{"expected":["Ping","Upload"]}`), Score: 1, Warning: "nothing else"},
		{Name: "lacking", Func: "file_contains", Result: f("Ping"), Expected: j(`{"expected":["Upload"]}`)},
		{Name: "unwanted", Func: "check_csv", Result: logins, Expected: j(`{"unexpect":[{"url":"imap://a"}]}`)},
		{Name: "no password in the reason", Func: "check_csv", Result: logins, Expected: j(`{"expect":[{"url":"b"}]}`), Reason: "got [{'url': 'imap://a'}]"},
		{Name: "path", Func: "check_json", Result: f(`{"a":[1,2]}`), Expected: j(`{"expect":[{"key":["a",1],"method":"gt","ref":1}]}`), Score: 1},
		{Name: "absent", Func: "check_json", Result: f(`{}`), Expected: j(`{"unexpect":[{"key":["a"],"method":"eq","ref":null}]}`)},
		{Name: "wrong type", Func: "check_json", Result: f(`{"a":1}`), Expected: j(`{"unexpect":[{"key":["a"],"method":"re","ref":"x"}]}`)},
		{
			Name: "yaml", Func: "check_json", Result: f("a: yes"),
			Expected: j(`{"expect":[{"key":["a"],"method":"eq","ref":true}]}`), Score: 1, Options: `{"is_yaml":true}`,
		},
	})
}

func TestFaultsOfTheTaskThatOSWorldScoresZero(t *testing.T) {
	const blamed = "fault of the task"
	j, file, latin := mt.JSON, mt.File(t, "a.txt", `{"a":"b"}`), mt.File(t, "a.txt", "\xe9")
	mt.Run(t, Metrics, []mt.Row{
		{Name: "no such method", Func: "check_json", Result: file, Expected: j(`{"expect":[{"key":["a"],"method":"in","ref":"b"}]}`), Warning: blamed},
		{Name: "bad pattern", Func: "check_json", Result: file, Expected: j(`{"unexpect":[{"key":["a"],"method":"re","ref":"("}]}`), Warning: blamed},
		{Name: "no rule", Func: "check_direct_json_object", Result: j(`{}`), Expected: j(`{}`), Reason: "missing", Warning: blamed},
		{Name: "no number", Func: "check_line_number", Result: file, Expected: j(`{"expected":"many"}`), Warning: blamed},
		{Name: "no text", Func: "file_contains", Result: file, Expected: j(`{"expected":[1]}`), Warning: blamed},
		{Name: "no limit", Func: "compare_time_in_speedtest_results", Result: file, Warning: blamed},
		{Name: "broken gold", Func: "compare_python_pure_text", Result: file, Expected: latin, Warning: blamed},
		{Name: "no gold", Func: "compare_result_files", Result: file, Warning: blamed},
		{Name: "broken gold", Func: "compare_result_files", Result: file, Expected: latin, Err: "not UTF-8"},
	})
}

func TestSpeedTestTime(t *testing.T) {
	in := metric.Input{Result: mt.File(t, "a.csv", "ip,date,x\n1,5/1/2024 10:30,x\n"), Expected: "60"}
	for hour, want := range map[int]float64{9: 0, 10: 1, 11: 0} {
		in.Now = time.Date(2030, 1, 1, hour, 30, 0, 0, time.UTC)
		v, err := recentSpeedTest(in)
		require.NoError(t, err)
		assert.Equal(t, want, v.Score, v.Reason)
	}
}

func TestYAMLAsPyYAML(t *testing.T) {
	v, err := parseYAML("b: &b {x: 1, y: 1}\nc: {<<: *b, y: 2, y: 3}\nd: [off, 010, 1e3, 1.5, 1:30, '1', ~, \"\t\"]")
	require.NoError(t, err)
	assert.Equal(t, `{'b': {'x': 1, 'y': 1}, 'c': {'x': 1, 'y': 3}, 'd': [False, 8, '1e3', 1.5, 90, '1', None, '\t']}`, py.Repr(v))
	v, err = parseYAML("a: &a [2024-02-29, 2024-1-2 3:04:05.6 +1, '=']\nb: *a\nc: 2024-13-45 10:00:00 sharp")
	require.NoError(t, err)
	assert.Equal(t, "2024-13-45 10:00:00 sharp", v.(map[string]any)["c"])
	for _, text := range []string{
		"", "~", "a: 1\n---\nb: 2", "a:\tb", "a: !!python/name:os.system x", "a: &a [*a, *a]", "[a]: b",
		"a: 2024-02-30", "a: 2024-01-01 25:00:00", "a: =", "a: [<<]", "a: &x 1\nb: &x 2", "a: {<<: 1}", "a: !!foo b",
	} {
		_, err := parseYAML(text)
		assert.Error(t, err, text)
	}
}

func FuzzYAML(f *testing.F) {
	f.Add("a: &a [1:30, 0x_, .inf]\nb: {<<: [*a]}")
	f.Fuzz(func(t *testing.T, text string) {
		v, err := parseYAML(text)
		assert.NotEqual(t, v == nil, err == nil)
	})
}
