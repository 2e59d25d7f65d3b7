package sheets

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/internal/officetest"
	"bench/osworld/evaluate/metric"
)

func TestSheetData(t *testing.T) {
	col := func(values ...any) metric.File { return book(t, column(append([]any{"a"}, values...)...)) }
	runRule(t, ruleJSON("sheet_data"),
		row{Name: "a cell", Result: col(1, 41), Expected: col(1, 41.5), Reason: "Sheet1!A3: want 41.5, got 41"},
		row{Name: "a row short", Result: col(1), Expected: col(1, 2), Reason: "Sheet1!A3: want 2, got nothing"},
		row{Name: "fifth decimal", Result: col(1.00004, 0.5), Expected: col(1, 0.5), Score: 1},
		row{Name: "half to even", Result: col(0.125), Expected: col(0.12), Options: rules(ruleJSON("sheet_data", `"precision":2`)), Score: 1},
		row{Name: "to tens", Result: col(15), Expected: col(24), Options: rules(ruleJSON("sheet_data", `"precision":-1`)), Score: 1},
		row{Name: "types differ", Result: col(3.00001), Expected: col(3), Reason: "column A", Warning: "rounded"},
		row{Name: "mixed is not rounded", Result: col("x", 3.00001), Expected: col("x", 3), Warning: "rounded"},
		row{Name: "text as numbers", Result: col("007", " +1e1 "), Expected: col(7, "10.0"), Score: 1, Warning: "looks like a number"},
		row{Name: "no number", Result: col("1_0"), Expected: col(10)},
		row{Name: "missing words", Result: col("N/A", raw(`t="e"><v>#DIV/0!</v>`), 1), Expected: col(nil, nil, 1), Score: 1, Warning: "empty cells"},
		row{Name: "boolean words", Result: col("TRUE", "false"), Expected: col(true, false), Score: 1, Warning: "boolean"},
		row{Name: "booleans are not ones", Result: col(true), Expected: col(1), Reason: "got one of booleans"},
		row{Name: "unless there is a gap", Result: col(nil, true), Expected: col(nil, 1), Score: 1},
		row{Name: "shared strings", Result: col(raw(`t="s"><v>1</v>`)), Expected: col("two"), Score: 1},
		row{Name: "dates", Result: col(inStyle(dateStyle, 45292)), Expected: col(raw(`t="d"><v>2024-01-01T00:00:00</v>`)), Score: 1},
		row{Name: "a date is no number", Result: col(45292), Expected: col(inStyle(dateStyle, 45292)), Reason: "want 2024-01-01 00:00:00, got 45292"},
		row{Name: "a time is no duration", Result: col(inStyle(dateStyle, 0.5)), Expected: col(inStyle(durationStyle, 0.5)), Reason: "want 12 hours, got 12:00:00"},
		row{Name: "1904", Result: edited(t, column("a", inStyle(dateStyle, 100)), "workbook.xml", "<sheets>", `<workbookPr date1904="1"/><sheets>`),
			Expected: col(inStyle(dateStyle, 1562)), Score: 1},
		row{Name: "repeated names", Result: book(t, data([]any{"a", "a", "a.1", nil, "b"})), Score: 1, Warning: "pandas",
			Expected: book(t, data([]any{"a", "a.2", "a.1", "Unnamed: 3", "b"}))},
		row{Name: "no references", Result: book(t, `<sheetData><row><c t="inlineStr"><is><t>a</t></is></c></row><row><c><v>1</v></c></row></sheetData>`), Expected: col(1), Score: 1},
		row{Name: "case", Result: col("X"), Expected: col("x"), Options: rules(ruleJSON("sheet_data", `"ignore_case":true`)), Warning: "ignore_case"},
	)
}

func TestWhoseFault(t *testing.T) {
	gold, junk := book(t, ""), metrictest.File(t, "a.xlsx", "junk")
	named := func(name string) metric.File { return edited(t, "", "workbook.xml", "Sheet1", name) }
	const byName = `{"type":"sheet_data","sheet_idx0":"RNSheet1","sheet_idx1":"ENSheet1"}`
	runRule(t, byName,
		row{Name: "no result", Expected: gold, Reason: "got none"},
		row{Name: "broken result", Result: junk, Expected: gold, Reason: "zip"},
		row{Name: "renamed", Result: named("Other"), Expected: gold, Reason: "want a sheet 'Sheet1', got ['Other']"},
		row{Name: "a name that is a path", Result: named("/../../x"), Expected: gold, Reason: "not a sheet's name"},
		row{Name: "names", Result: named("Other"), Expected: gold, Options: rules(ruleJSON("sheet_name")), Reason: "want ['Sheet1'], got ['Other']"},
		row{Name: "names and no gold", Result: gold, Options: rules(ruleJSON("sheet_name")), Reason: "has none", Warning: "fault of the task"},
		row{Name: "broken gold", Result: gold, Expected: junk, Err: "the expected file"},
		row{Name: "gold lacks the sheet", Result: gold, Expected: named("Other"), Err: "rule 1: the expected file: want a sheet"},
		row{Name: "no such rule", Result: gold, Expected: gold, Options: rules(byName, `{"type":"x"}`), Err: "rule type x"},
		row{Name: "never reached", Result: named("Other"), Expected: gold, Options: rules(byName, `{"type":"x"}`), Reason: "want a sheet", Warning: "rule type x"},
	)
}

// hugeSheet claims every row and column that a sheet can have.
const hugeSheet = `<dimension ref="A1:XFD1048576"/><sheetData><row r="1"><c r="A1"><v>1</v></c></row><row r="1048576" hidden="1"><c r="XFD1048576" s="2"/></row></sheetData>` +
	`<mergeCells><mergeCell ref="B2:XFD1048575"/></mergeCells>` +
	`<conditionalFormatting sqref="A1:XFD1048576"><cfRule type="expression" dxfId="0"><formula>A1=1</formula></cfRule></conditionalFormatting>`

func TestAClaimedSizeCostsNothing(t *testing.T) {
	file := book(t, hugeSheet)
	in := metric.Input{Result: file, Expected: file, Options: allRules}
	allocations := testing.AllocsPerRun(1, func() {
		v, err := compareTable(t.Context(), in)
		require.NoError(t, err)
		require.Equal(t, 1.0, v.Score, v.Reason)
	})
	assert.Less(t, allocations, 20_000.0)
	runRule(t, ruleJSON("style"),
		row{Name: "a vast link", Result: book(t, `<hyperlinks><hyperlink ref="A1:XFD1048576" location="x"/></hyperlinks>`), Expected: file, Reason: "limit"},
		row{Name: "a vast range", Result: book(t, strings.Replace(hugeSheet, "A1=1", "MAX($A$1:$XFD$1048576)", 1)), Expected: file, Reason: "limit", Warning: "raises"})
}

func TestFuzzy(t *testing.T) {
	pair := func(name string, got, want any, rule string, score float64, warning string) row {
		return row{Name: name, Result: book(t, column(got)), Expected: book(t, column(want)), Score: score, Warning: warning,
			Options: rules(ruleJSON("sheet_fuzzy", `"rules":[{"range":["A1:A2"],`+rule+`}]`))}
	}
	const exact = `"type":"exact_match"`
	runRule(t, "",
		pair("a number prints as a float", 2024, "2024.0", exact, 1, ""),
		pair("case", "A", "a", exact, 0, ""),
		pair("prepared", "+ (1) Rd.", "1road", exact+`,"normalization":[["Rd","Road"]],"trim_leadings":"+ ","trim_trailings":".","ignore_chars":" ()","ignore_case":true`, 1, ""),
		pair("includes", "abc", "b", `"type":"includes"`, 1, ""),
		pair("included by", "abc", "b", `"type":"included_by"`, 0, ""),
		pair("at the threshold", "abcd", "abcx", `"type":"fuzzy_match","threshold":75`, 1, ""),
		pair("under the default", "abcd", "abcx", `"type":"fuzzy_match"`, 0, ""),
		pair("booleans", true, false, exact, 1, "None"),
		pair("inside a word", "St", "Street", exact+`,"normalization":[["St","Street"]]`, 0, "inside"),
		pair("kept spaces", raw(`t="inlineStr"><is><t xml:space="preserve">a </t></is>`), "a", exact, 0, "dictionary"),
		pair("never calculated", raw(`><f>1</f><v/>`), 1, exact, 0, "raises"),
	)
}

func TestCSV(t *testing.T) {
	csv := func(text string) metric.File { return metrictest.File(t, "a.csv", text) }
	gold := csv("é,b\n1,2\n")
	metrictest.Run(t, Metrics, []row{
		{Name: "BOM and CRLF", Func: "compare_csv", Result: csv("\ufeffé,b\r\n1,2"), Expected: gold, Score: 1},
		{Name: "Latin-1", Func: "compare_csv", Result: csv("\xe9,b\n1,2"), Expected: []any{csv("x"), gold}, Score: 1},
		{Name: "space", Func: "compare_csv", Result: csv("é,b\n1,2 "), Expected: gold, Reason: "line 2: want '1,2', got '1,2 '"},
		{Name: "lenient", Func: "compare_csv", Result: csv("É,B\n1,2 "), Expected: gold, Options: `{"strict":false,"ignore_case":true}`, Score: 1},
	})
	printed := func(value any, text string) metric.File {
		file := book(t, column(value))
		require.NoError(t, os.WriteFile(strings.TrimSuffix(string(file), ".xlsx")+"-Sheet1.csv", []byte(text), 0o600))
		return file
	}
	runRule(t, ruleJSON("sheet_print"),
		row{Name: "same", Result: printed(1, " 1.0\n\n"), Expected: printed(1, "1.0"), Score: 1},
		row{Name: "other", Result: printed(1, "1"), Expected: printed(1, "1.0"), Reason: "Sheet1 as CSV: line 1"},
		row{Name: "stale", Result: printed(2, "1"), Expected: printed(1, "1"), Score: 1, Warning: "only the CSV"},
		row{Name: "not exported", Result: book(t, ""), Expected: printed(1, "1"), Reason: "as CSV"})
}

func TestCities(t *testing.T) {
	with := func(last any) metric.File {
		rows := [][]any{nil}
		for range 20 {
			rows = append(rows, []any{nil, nil, "MONTRÉAL, Canada"})
		}
		return book(t, data(append(rows, []any{nil, nil, last})...))
	}
	const name = "compare_conference_city_in_order"
	cities := map[string]any{"expected": append(slices.Repeat([]any{"Montreal"}, 20), []any{"Los Angeles", "LA"})}
	metrictest.Run(t, Metrics, []row{
		{Name: "right", Func: name, Result: with("Los-Angeles"), Expected: cities, Score: 1},
		{Name: "wrong", Func: name, Result: with("Rome"), Expected: cities, Reason: "Sheet1!C22"},
		{Name: "part of a word", Func: name, Result: with("Atlanta"), Expected: cities, Score: 1, Warning: "part of a word"},
		{Name: "formula", Func: name, Result: with(raw(`t="str"><f>B1</f><v>LA</v>`)), Expected: cities, Warning: "formula"},
	})
}

var allRules = metrictest.JSON(rules(ruleJSON("sheet_name"), ruleJSON("sheet_data"), ruleJSON("style", `"props":["bgcolor","merge","hyperlink"]`),
	ruleJSON("row_props", `"props":["hidden"]`), ruleJSON("col_props", `"props":["width"]`), ruleJSON("freeze"), ruleJSON("filter"),
	ruleJSON("sparkline"), ruleJSON("chart"), ruleJSON("pivot_table"), ruleJSON("sheet_fuzzy", `"rules":[{"range":["A1:B9"],"type":"exact_match"}]`))).(map[string]any)

// ledger has six columns, a frozen header, and a condition on the largest of its second column.
func ledger(rows int) string {
	values := [][]any{{"Name", "Amount", "Day", "Count", "Shared", "Note"}}
	for i := range rows {
		values = append(values, []any{fmt.Sprint("Item ", i), float64(i) + 0.25, inStyle(dateStyle, 45000+i), i, raw(`t="s"><v>0</v>`), "text"})
	}
	return `<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>` + data(values...) +
		fmt.Sprintf(`<conditionalFormatting sqref="B2:B%d"><cfRule type="expression" priority="1" dxfId="0"><formula>B2=MAX($B$2:$B$%[1]d)</formula></cfRule></conditionalFormatting>`, rows+1)
}

func TestSavedByLibreOffice(t *testing.T) {
	gold := book(t, ledger(3))
	saved := officetest.Resave(t, gold, "xlsx")
	runRule(t, ruleJSON("sheet_data"),
		row{Name: "same", Result: saved, Expected: gold, Score: 1,
			Options: rules(ruleJSON("sheet_name"), ruleJSON("sheet_data"), ruleJSON("style", `"props":["bgcolor"]`))},
		row{Name: "other", Result: saved, Expected: book(t, ledger(4)), Reason: "Sheet1!A5: want 'Item 3', got nothing"})
}

func FuzzSheet(f *testing.F) {
	gold := book(f, ledger(2))
	officetest.Seed(f, ledger(2))
	officetest.Seed(f, hugeSheet)
	f.Fuzz(func(t *testing.T, sheet string) {
		result := book(t, sheet)
		for _, rule := range allRules["rules"].([]any) {
			officetest.Survives(t, Metrics["compare_table"], metric.Input{Result: result, Expected: gold, Options: map[string]any{"rules": []any{rule}}})
		}
	})
}

func BenchmarkWorkbook(b *testing.B) {
	for _, c := range [][2]string{{"500 rows", ledger(500)}, {"5000 rows", ledger(5000)}, {"a million empty rows", hugeSheet}} {
		b.Run(c[0], func(b *testing.B) {
			file := book(b, c[1])
			officetest.Benchmark(b, Metrics["compare_table"], metric.Input{Result: file, Expected: file, Options: allRules})
		})
	}
}
