package general

import (
	"strings"
	"time"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// matchingLines returns the lines, each with its newline, in which re is found.
func matchingLines(text string, re *py.Regexp) ([]string, error) {
	var found []string
	for line := range strings.Lines(text) {
		if m, err := re.Search(line); err != nil {
			return nil, err
		} else if m != nil {
			found = append(found, line)
		}
	}
	return found, nil
}

func linePatterns(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected).Default("expect", []any{}).Default("unexpect", []any{})
	expect, unexpect := rules.Patterns("expect"), rules.Patterns("unexpect")
	text, err := judge.Read(in.Result, bounded.ReadText)
	if rules.Err != nil || err != nil {
		return judge.Unusable(err), rules.Err
	}
	for _, re := range expect {
		if found, err := matchingLines(text, re); len(found) == 0 {
			return metric.Fail("want a line matching %s, got %s", py.Brief(re.String()), py.Brief(text)), err
		}
	}
	for _, re := range unexpect {
		if found, err := matchingLines(text, re); err != nil {
			return metric.Verdict{}, err
		} else if len(found) > 0 {
			return metric.Fail("want no line matching %s, got %s", py.Brief(re.String()), py.Brief(found[0])), nil
		}
	}
	return metric.Pass("want lines for %d patterns and none for %d others, got that", len(expect), len(unexpect)), nil
}

var clockTime = py.MustCompile(`([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)`)

func timedLines(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want, err := py.Int(rules.Value("expected"))
	rules.Check("expected", err)
	text, err := judge.Read(in.Result, bounded.ReadText)
	if rules.Err != nil || err != nil {
		return metric.Fail("%v", err), rules.Err
	}
	found, err := matchingLines(text, clockTime)
	return judge.If(int64(len(found)) == want, "want %d lines with a time of day, got %d", want, len(found)), err
}

func fileContains(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	parts := rules.Texts("expected")
	text, err := judge.Read(in.Result, bounded.ReadText)
	if rules.Err != nil || err != nil {
		return metric.Fail("%v", err), rules.Err
	}
	rest := text
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return metric.Fail("want %s in the file, got %s", py.Brief(part), py.Brief(text)), nil
		}
		rest = strings.ReplaceAll(rest, part, "")
	}
	v := metric.Pass("want %s in the file, got %s", py.Brief(parts), py.Brief(text))
	if len(parts) > 1 && strings.Trim(rest, " \t\n,;:") == "" {
		v = v.Warn("the file holds the wanted words and nothing else, and OSWorld looks no further")
	}
	return v, nil
}

func csvRecords(in metric.Input) (metric.Verdict, error) {
	text, err := judge.Read(in.Result, bounded.ReadText)
	if err != nil {
		return judge.Unusable(err), nil
	}
	rows := py.ParseCSV(text)
	// Only the columns that a rule names are kept: the others may hold passwords.
	named, columns := py.Repr(in.Expected), map[string]int{}
	var records []map[string]any
	for i, row := range rows {
		if i == 0 {
			for column, name := range row {
				if strings.Contains(named, py.Repr(name)+":") {
					columns[name] = column
				}
			}
			continue
		} else if len(row) == 0 {
			continue
		}
		record := map[string]any{}
		for name, column := range columns {
			record[name] = nil
			if column < len(row) {
				record[name] = row[column]
			}
		}
		records = append(records, record)
	}
	return judge.Records(in.Expected, records)
}

// recentSpeedTest compares the time of day in an export's first row with the host's.
func recentSpeedTest(in metric.Input) (metric.Verdict, error) {
	limit, err := py.Int(in.Expected)
	if err != nil {
		return metric.Verdict{}, err
	}
	text, err := judge.Read(in.Result, bounded.ReadText)
	if err != nil {
		return metric.Fail("%v", err), nil
	}
	row, _ := judge.Get[string](py.List(py.Lines(text)), 1)
	date, _ := judge.Get[string](py.List(strings.Split(row, ",")), 1)
	at, err := time.Parse("15:4", date[max(0, len(date)-5):])
	if err != nil || strings.HasPrefix(date[max(0, len(date)-5):], " ") {
		return metric.Fail("want a time at the end of the second row's second field, got %s", py.Brief(date)), nil
	}
	now := in.Now
	apart := int64((at.Hour()-now.Hour())*60 + at.Minute() - now.Minute())
	v := judge.If(max(apart, -apart) < limit, "want a time less than %d minutes from %s, got %s", limit, now.Format("15:04"), at.Format("15:04"))
	return v.Warn("OSWorld compares with the time of day on the host, whatever the machine's date and time zone"), nil
}
