// Package general has the getters and metrics that belong to no application: on
// rules, files, text, lists, JSON and YAML.
package general

import (
	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/metric"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"check_csv":                         judge.Positional(csvRecords),
	"check_direct_json_object":          judge.ZeroIfTaskFails(judge.Positional(directObject)),
	"check_include_exclude":             judge.Positional(includeExclude),
	"check_json":                        judge.ZeroIfTaskFails(judge.Catching(judge.Only(judge.Plain(documentValues), "is_yaml"))),
	"check_line_number":                 judge.ZeroIfTaskFails(judge.Positional(timedLines)),
	"check_list":                        judge.Positional(linePatterns),
	"compare_python_pure_text":          judge.ZeroIfTaskFails(judge.Catching(judge.Positional(judge.Files(bounded.ReadText, sameCode)))),
	"compare_result_files":              judge.ZeroIfTaskFails(judge.Positional(judge.Files(bounded.ReadText, sameAnswer)), judge.ErrNoFile),
	"compare_text_file":                 judge.Reading(judge.Plain(judge.Files(bounded.ReadText, sameText)), "ignore_blanks", "ignore_case"),
	"compare_time_in_speedtest_results": judge.ZeroIfTaskFails(judge.Positional(recentSpeedTest)),
	"diff_text_file":                    judge.Positional(judge.Files(bounded.ReadText, similarLines)),
	"exact_match":                       judge.Positional(exactMatch),
	"file_contains":                     judge.ZeroIfTaskFails(judge.Positional(fileContains)),
	"is_in_list":                        judge.Positional(isInList),
	"literal_match":                     judge.Reading(judge.Plain(literalMatch), "type", "ignore_case"),
	"match_in_list":                     judge.Positional(matchInList),
}
