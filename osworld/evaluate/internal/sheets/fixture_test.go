package sheets

import (
	"fmt"
	"strings"
	"testing"

	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/internal/officetest"
	"bench/osworld/evaluate/internal/xlsx"
	"bench/osworld/evaluate/metric"
)

type row = metrictest.Row

const spreadsheetML = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"` + officetest.Namespaces

// The styles of every test's workbook. Conditional style 0 is a red fill.
const (
	dateStyle = 1 + iota
	redStyle
	boldStyle
	themeStyle
	otherThemeStyle
	durationStyle

	styleSheet = `<styleSheet` + spreadsheetML + `><fonts><font><color rgb="FF000000"/></font><font><b/><u/><sz val="14"/><name val="Serif"/></font></fonts><fills>` +
		`<fill><patternFill/></fill><fill><patternFill patternType="solid"><fgColor rgb="FFFF0000"/></patternFill></fill>` +
		`<fill><patternFill><fgColor theme="4"/></patternFill></fill><fill><patternFill><fgColor theme="5"/></patternFill></fill></fills>` +
		`<cellXfs><xf/><xf numFmtId="14"/><xf fillId="1" applyFill="1"/><xf fontId="1"/><xf fillId="2"/><xf fillId="3"/><xf numFmtId="46"/></cellXfs>` +
		`<dxfs><dxf><fill><patternFill><bgColor rgb="FFFF0000"/></patternFill></fill></dxf></dxfs></styleSheet>`
)

// raw is what follows a cell's reference in its XML.
type raw string

func inStyle(style int, n any) raw { return raw(fmt.Sprintf(`s="%d"><v>%v</v>`, style, n)) }

// data is the XML of rows of values, from A1. Nil leaves a cell out.
func data(rows ...[]any) string {
	var text strings.Builder
	for i, values := range rows {
		fmt.Fprintf(&text, `<row r="%d">`, i+1)
		for j, v := range values {
			switch v := v.(type) {
			case nil:
				continue
			case string:
				values[j] = raw(`t="inlineStr"><is><t>` + v + `</t></is>`)
			case bool:
				values[j] = raw(`t="b"><v>` + map[bool]string{true: "1", false: "0"}[v] + `</v>`)
			case int, float64:
				values[j] = inStyle(0, v)
			}
			fmt.Fprintf(&text, `<c r="%s" %s</c>`, xlsx.Ref{Row: i + 1, Col: j + 1}, values[j])
		}
		text.WriteString(`</row>`)
	}
	return `<sheetData>` + text.String() + `</sheetData>`
}

func column(values ...any) string {
	var rows [][]any
	for _, v := range values {
		rows = append(rows, []any{v})
	}
	return data(rows...)
}

// bookParts is a workbook with one sheet, Sheet1, and the shared strings "one" and "two".
func bookParts(sheet string) officetest.Parts {
	parts := officetest.Parts{
		"xl/workbook.xml": `<workbook` + spreadsheetML + `><sheets><sheet name="Sheet1" sheetId="1" r:id="r1"/></sheets>` +
			`<pivotCaches><pivotCache cacheId="1" r:id="r4"/></pivotCaches></workbook>`,
		"xl/worksheets/sheet1.xml": `<worksheet` + spreadsheetML + `>` + sheet + `</worksheet>`,
		"xl/styles.xml":            styleSheet,
		"xl/sharedStrings.xml":     `<sst` + spreadsheetML + `><si><t>one</t></si><si><r><t>tw</t></r><r><t>o</t></r></si></sst>`,
		"xl/cache.xml": `<pivotCacheDefinition` + spreadsheetML + `><cacheSource type="worksheet"><worksheetSource ref="A1:C9" sheet="Sheet1"/>` +
			`</cacheSource></pivotCacheDefinition>`,
	}
	parts.Main("xl/workbook.xml", "spreadsheetml.sheet")
	parts.Relate("xl/workbook.xml", "worksheet worksheets/sheet1.xml", "styles styles.xml", "sharedStrings sharedStrings.xml", "pivotCacheDefinition cache.xml")
	return parts
}

func book(t testing.TB, sheet string) metric.File { return bookParts(sheet).File(t, "a.xlsx") }

// edited is book with a replacement in one part.
func edited(t testing.TB, sheet, part, old, replacement string) metric.File {
	parts := bookParts(sheet)
	parts["xl/"+part] = strings.Replace(parts["xl/"+part], old, replacement, 1)
	return parts.File(t, "a.xlsx")
}

// ruleJSON is a rule about the first sheets. Each of more is a `"key":value`.
func ruleJSON(kind string, more ...string) string {
	fields := append([]string{`"type":"` + kind + `"`}, more...)
	for i, key := range ruleTypes[kind].sheets {
		fields = append(fields, `"`+key+`":`+[]string{`0`, `"EI0"`}[i])
	}
	return `{` + strings.Join(fields, ",") + `}`
}

func rules(list ...string) string { return `{"rules":[` + strings.Join(list, ",") + `]}` }

// runRule runs rows of compare_table, with the rule for those that have no options of their own.
func runRule(t *testing.T, rule string, rows ...row) {
	for i := range rows {
		rows[i].Func = "compare_table"
		if rows[i].Options == "" {
			rows[i].Options = rules(rule)
		}
	}
	metrictest.Run(t, Metrics, rows)
}
