package sheets

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// readLines reads a file as UTF-8, or else as Latin-1.
func readLines(path string) ([]string, error) {
	data, err := bounded.ReadPlain(path)
	if err != nil {
		return nil, err
	}
	if utf8.Valid(data) {
		return py.SplitLines(string(bytes.TrimPrefix(data, []byte("\ufeff")))), nil
	}
	text, err := charmap.ISO8859_1.NewDecoder().String(string(data))
	return py.SplitLines(text), err
}

// sameLines compares lines as text, once they are stripped or lowered as asked.
func sameLines(got, want []string, strip, lower bool) metric.Verdict {
	prepare := func(line string) string {
		if strip {
			line = py.Strip(line)
		}
		if lower {
			line = py.Lower(line)
		}
		return line
	}
	for i := range min(len(got), len(want)) {
		if prepare(got[i]) != prepare(want[i]) {
			return metric.Fail("line %d: want %s, got %s", i+1, py.Brief(want[i]), py.Brief(got[i]))
		}
	}
	if len(got) != len(want) {
		return metric.Fail("want %d lines, got %d", len(want), len(got))
	}
	return metric.Pass("all %d lines are the same", len(got))
}

// compareCSV passes a file that has the lines of any of the expected ones.
func compareCSV(in metric.Input) (metric.Verdict, error) {
	got, err := judge.Read(in.Result, readLines)
	if err != nil {
		return metric.Fail("%v", err), nil
	}
	options := judge.RulesOf(in.Options).Default("strict", true)
	files, ok := in.Expected.([]any)
	if !ok {
		files = []any{in.Expected}
	}
	verdict := judge.TaskFault("no expected file can be read")
	for _, file := range files {
		want, err := judge.Gold(file, readLines)
		if errors.Is(err, judge.ErrNoFile) {
			return metric.Verdict{}, err
		} else if err != nil {
			continue
		}
		if v := sameLines(got, want, !options.Flag("strict"), options.Flag("ignore_case")); v.Score == 1 {
			return v, nil
		} else if len(verdict.Warnings) > 0 {
			verdict = v
		}
	}
	return verdict, nil
}

// printed reads the CSV file that LibreOffice exported for the sheet, beside its
// workbook, less its blank last lines.
func (t target) printed() ([]string, error) {
	path := strings.TrimSuffix(t.book.Path, filepath.Ext(t.book.Path)) + "-" + t.name + ".csv"
	lines, err := readLines(path)
	if err != nil {
		return nil, fmt.Errorf("%s as CSV: %w", t, err)
	}
	for len(lines) > 0 && py.Strip(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines, nil
}

func sheetPrint(r rule, a, b target) (metric.Verdict, error) {
	got, err := a.printed()
	if err != nil {
		return metric.Fail("%v", err), nil
	}
	want, err := b.printed()
	if err != nil && r.Flag("ignore_case") {
		return metric.Verdict{}, b.Blame(err)
	} else if err != nil {
		return metric.Fail("%v", b.Blame(err)), nil
	}
	v := sameLines(got, want, true, r.Flag("ignore_case"))
	v.Reason = fmt.Sprintf("%s as CSV: %s", a, v.Reason)
	if v.Score == 0 || a.Sheet == nil || b.Sheet == nil {
		return v, nil
	}
	for x, y := range cellPairs(a.Sheet, b.Sheet) {
		_, gotText := x.Value.(string)
		_, wantText := y.Value.(string)
		otherFormat := x.Value != nil && a.Style(x).NumberFormat != b.Style(y).NumberFormat
		if gotText == wantText && (py.Lower(py.Str(x.Value)) != py.Lower(py.Str(y.Value)) || !gotText && otherFormat) {
			return v.Warn("%s has another value or number format than expected, but OSWorld reads only the CSV file", a.cell(x.Ref)), nil
		}
	}
	return v, nil
}
