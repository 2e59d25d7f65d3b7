// Package sheets has the getters and metrics on workbooks and on CSV files saved from them.
package sheets

import (
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/metric"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"compare_conference_city_in_order": judge.Positional(conferenceCities),
	"compare_csv":                      judge.Reading(judge.Plain(compareCSV), "strict", "ignore_case"),
	"compare_table":                    judge.Refusing(judge.Reading(metric.Metric{Score: compareTable}, "rules"), unknownInRules),
}
