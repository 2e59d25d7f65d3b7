// Package thunderbird has the metrics on the files of a Thunderbird profile.
package thunderbird

import (
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/metric"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"check_thunderbird_filter": judge.Positional(filters),
	"check_thunderbird_folder": judge.Reading(judge.Plain(folders), "ignore_status", "ignore_keys", "remove_deleted", "remove_duplicate"),
	"check_thunderbird_prefs":  judge.Positional(preferences),
	"run_sqlite3":              judge.Only(metric.Metric{Score: query}),
}
