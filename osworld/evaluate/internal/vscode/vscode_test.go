package vscode

import (
	"testing"

	mt "bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
)

func TestSettings(t *testing.T) {
	j, f := mt.JSON, func(text string) metric.File { return mt.File(t, "settings.json", text) }
	wrap, key := j(`{"expected":{"wrap":{"at":50}}}`), j(`{"expected":{"key":"ctrl+j"}}`)
	project, theme := j(`{"expected":"project"}`), j(`{"expected":"{\"a\": {\"b\": 1}}\n"}`)
	mt.Run(t, Metrics, []mt.Row{
		{Name: "among others", Func: "check_json_settings", Result: f(`{"x":1,"wrap":{"at":50.0}}`), Expected: wrap, Score: 1},
		{Name: "other value", Func: "check_json_settings", Result: f(`{"wrap":1}`), Expected: wrap, Reason: "'wrap': want {'at': 50}, got 1"},
		{Name: "comment", Func: "check_json_settings", Result: f("{// note\n\"wrap\":{\"at\":50},}"), Expected: wrap, Warning: "comments"},
		{Name: "one more inside", Func: "check_json_settings", Result: f(`{"wrap":{"at":50,"x":1}}`), Expected: wrap, Warning: "no others"},
		{Name: "one comment", Func: "check_json_keybindings", Result: f("//\n[{\"key\":\"ctrl+j\"}]"), Expected: key, Score: 1},
		{Name: "two comments", Func: "check_json_keybindings", Result: f("//\n//\n[{\"key\":\"ctrl+j\"}]"), Expected: key, Warning: "comments"},
		{Name: "other key", Func: "check_json_keybindings", Result: f(`[{"key":"ctrl+k"}]`), Expected: key},
		{Name: "folder", Func: "compare_config", Result: f("/home/user/project\n"), Expected: project, Score: 1},
		{Name: "other folder", Func: "compare_config", Result: f("/home/user/projects"), Expected: project, Score: 1, Warning: "any text"},
		{Name: "no text", Func: "compare_config", Result: f("{}"), Expected: j(`{}`), Warning: "fault of the task"},
		{Name: "subset", Func: "compare_config", Result: f(`{"a":{"b":1,"c":2}}`), Expected: theme, Score: 1},
		{Name: "strict", Func: "compare_config", Result: f(`{"a":{"b":1,"c":2}}`), Expected: theme, Options: `{"containment_ok":false}`},
		{Name: "listed", Func: "is_extension_installed", Result: "a.b\n", Expected: j(`{"type":"contain","expected":"a.b"}`), Score: 1},
		{Name: "unwanted", Func: "is_extension_installed", Result: "a.b\n", Expected: j(`{"type":"not_contain","expected":"a.b"}`)},
		{Name: "never on the host", Func: "check_python_file_by_test_suite", Result: f(""), Expected: f(""), Err: "only inside a machine"},
	})
}

func FuzzSettings(f *testing.F) {
	mt.Fuzz(f, Metrics["check_json_settings"], mt.JSON(`{"expected":{"a":[1]}}`), "\ufeff{/* \" */\"a\": [1,], // b\n}")
}
