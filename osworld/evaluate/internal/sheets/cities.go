package sheets

import (
	"errors"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"bench/osworld/evaluate/internal/frame"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/internal/xlsx"
	"bench/osworld/evaluate/metric"
)

// cityCells is C2:C22.
var cityCells = xlsx.Range{From: xlsx.Ref{Row: 2, Col: 3}, To: xlsx.Ref{Row: 22, Col: 3}}

var plainWords = regexp.MustCompile(`[a-z0-9]+`)

// plainName drops accents, case and punctuation.
func plainName(v any) string {
	if v == nil {
		return ""
	}
	bare := strings.Map(func(r rune) rune {
		if norm.NFKD.PropertiesString(string(r)).CCC() != 0 {
			return -1
		}
		return r
	}, norm.NFKD.String(py.Str(v)))
	return strings.Join(plainWords.FindAllString(py.Lower(bare), -1), " ")
}

// mentions reports whether the text holds one of the names, and whether as whole words.
func mentions(text any, names []any) (found, whole bool) {
	plain := " " + plainName(text) + " "
	for _, name := range names {
		if name := plainName(name); name != "" {
			found, whole = found || strings.Contains(plain, name), whole || strings.Contains(plain, " "+name+" ")
		}
	}
	return found, whole
}

// conferenceCities wants each cell to mention its city, or one of that city's names.
func conferenceCities(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	cities := rules.List("expected")
	if rules.Err != nil {
		return metric.Verdict{}, rules.Err
	}
	book, err := judge.Read(in.Result, xlsx.Open)
	if err != nil {
		return judge.Crash(err), nil
	}
	sheet := book.Active()
	if sheet == nil {
		return judge.Crash(errors.New("the workbook has no active sheet")), nil
	} else if len(cities) < cityCells.Size() {
		return metric.Fail("the task lists %d cities for %d cells", len(cities), cityCells.Size()), nil
	}
	v := metric.Pass("all %d cities are in order", cityCells.Size())
	for ref := range cityCells.Refs() {
		city := cities[ref.Row-cityCells.From.Row]
		names, ok := city.([]any)
		if !ok {
			names = []any{city}
		}
		cell, place := sheet.At(ref), target{name: sheet.Name}.cell(ref)
		found, whole := mentions(sheet.Content(cell), names)
		if !found {
			v = metric.Fail("%s: want %s, got %s", place, py.Brief(city), frame.Show(sheet.Content(cell)))
		}
		if shown, _ := mentions(cell.Value, names); cell.Formula != "" && shown != found {
			v = v.Warn("%s shows %s, but OSWorld reads its formula", place, frame.Show(cell.Value))
		} else if found && !whole {
			v = v.Warn("%s: %s passes for %s, as OSWorld takes part of a word", place, frame.Show(sheet.Content(cell)), py.Brief(city))
		}
		if !found {
			break
		}
	}
	return v, nil
}
