package thunderbird

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

var (
	filterFields = []string{"name", "enabled", "type", "action", "actionValue", "condition"}
	// A quoted term runs to the last quote that a bracket follows.
	condition = py.MustCompile(`\b(?:AND|OR) \([\w ]+,[\w ']+,(?:".+"|[^)]+)\)|\bALL\b`)
)

func filters(in metric.Input) (metric.Verdict, error) {
	text, err := judge.Read(in.Result, bounded.ReadText)
	if err != nil {
		return judge.Unusable(err), nil
	}
	all, err := parseFilters(text)
	if err != nil {
		return judge.Crash(err), nil
	}
	v, err := judge.Records(in.Expected, all)
	if alike, _ := judge.Records(in.Expected, withLoneOrAsAnd(all)); alike.Score > v.Score {
		v = v.Warn(`with one condition, "match any" does what "match all" does, but OSWorld scores it 0`)
	}
	return v, err
}

// parseFilters reads msgFilterRules.dat. Of several actions, a filter keeps the last.
func parseFilters(text string) ([]map[string]any, error) {
	var all []map[string]any
	var filter map[string]any
	for line := range strings.Lines(text) {
		key, quoted, found := strings.Cut(line, "=")
		if !found || !slices.Contains(filterFields, key) {
			continue
		}
		if key == "name" {
			filter = map[string]any{}
		} else if filter == nil {
			return nil, errors.New("want a filter's name first, got its " + key)
		}
		// OSWorld cuts off a quote and a newline, whether or not they are there.
		value, runes := "", []rune(quoted)
		if len(runes) > 3 {
			value = strings.ReplaceAll(strings.ReplaceAll(string(runes[1:len(runes)-2]), `\"`, `"`), `\\`, `\`)
		}
		filter[key] = value
		if key != "condition" {
			continue
		}
		matches, err := condition.FindAll(value)
		if err != nil {
			return nil, err
		}
		terms := make([]any, len(matches))
		for i, m := range matches {
			terms[i] = m[0]
		}
		filter[key], all = terms, append(all, filter)
	}
	return all, nil
}

func withLoneOrAsAnd(all []map[string]any) []map[string]any {
	var alike []map[string]any
	for _, filter := range all {
		filter = maps.Clone(filter)
		if terms, _ := filter["condition"].([]any); len(terms) == 1 {
			if term, ok := strings.CutPrefix(py.Str(terms[0]), "OR "); ok {
				filter["condition"] = []any{"AND " + term}
			}
		}
		alike = append(alike, filter)
	}
	return alike
}
