package system

import (
	"testing"

	mt "bench/osworld/evaluate/internal/metrictest"
)

func TestMetrics(t *testing.T) {
	j := mt.JSON
	two := j(`{"expected":["a","b"]}`)
	mt.Run(t, Metrics, []mt.Row{
		{Name: "any order", Func: "check_gnome_favorite_apps", Result: "['b', 'a']\n", Expected: two, Score: 1},
		{Name: "repeated", Func: "check_gnome_favorite_apps", Result: "['b', 'a', 'a']", Expected: two},
		{Name: "code is not run", Func: "check_gnome_favorite_apps", Result: "['a'] + ['b']", Expected: two, Warning: "raises"},
		{Name: "moved", Func: "check_moved_jpgs", Result: j(`{"children":[{"name":"b"},{"name":"a"}]}`), Expected: two, Score: 1},
		{Name: "no folder", Func: "check_moved_jpgs", Result: j(`{"error":"gone"}`), Expected: two, Warning: "raises"},
		{Name: "all", Func: "is_in_vm_clickboard", Result: two, Expected: "ab", Score: 1},
		{Name: "one", Func: "is_in_vm_clickboard", Result: two, Expected: "a"},
		{Name: "utc", Func: "is_utc_0", Result: "\n\n\n Time zone: UTC (UTC, +0000)\n", Score: 1},
		{Name: "east", Func: "is_utc_0", Result: "\n\n\n Time zone: CET (CET, +0100)\n", Reason: "+0100"},
		{Name: "silent", Func: "is_utc_0", Result: "", Warning: "raises"},
	})
}
