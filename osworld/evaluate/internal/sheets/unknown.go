package sheets

import (
	"errors"
	"slices"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
)

// unknownInRules names what is not implemented in the rules of compare_table,
// leaving out what OSWorld does not read either.
func unknownInRules(_ any, options map[string]any) (unknown []string) {
	rules, _ := options["rules"].([]any)
	for _, item := range rules {
		fields, _ := item.(map[string]any)
		name := py.Str(fields["type"])
		if _, ok := ruleTypes[name]; !ok {
			unknown = append(unknown, "rule type "+name)
		}
		for _, word := range unknownInRule(name, fields) {
			unknown = append(unknown, word+" in a rule of type "+name)
		}
	}
	return unknown
}

// unread names the keys and properties of a rule that OSWorld passes over.
func unread(kind ruleType, rule any) []string {
	fields, _ := rule.(map[string]any)
	words := slices.Concat(outside(fields, slices.Concat(kind.keys, kind.sheets, []string{"type"})),
		outside(fields["chart_props"], py.Keys(chartProps)), outside(fields["pivot_props"], pivotProps))
	parts, _ := fields["rules"].([]any)
	for _, part := range parts {
		words = append(words, outside(part, fuzzyKeys)...)
	}
	if fields["type"] == "check_cell" {
		words = append(words, outside(fields["props"], append(py.Keys(styleProps), "value"))...)
	}
	return words
}

func unknownInRule(name string, fields map[string]any) (unknown []string) {
	switch name {
	case "row_props":
		return outside(fields["props"], py.Keys(rowFields))
	case "col_props":
		return outside(fields["props"], py.Keys(columnFields))
	case "style":
		return outside(fields["props"], py.Keys(styleProps))
	case "zoom":
		return unknownMethod(fields)
	case "check_cell":
		return unknownMethods(fields["props"])
	case "data_validation":
		list, _ := py.Iter(fields["dv_props"])
		for _, tests := range list {
			unknown = slices.Concat(unknown, outside(tests, py.Keys(validationFields)), unknownMethods(tests))
		}
	case "sheet_fuzzy":
		list, _ := py.Iter(fields["rules"])
		for _, part := range list {
			kind, _ := py.Item(part, "type")
			unknown = append(unknown, outside([]any{kind}, py.Keys(fuzzyTests))...)
		}
	}
	return unknown
}

// outside returns the items of a list, or the keys of an object, that are not known.
func outside(container any, known []string) (unknown []string) {
	items, _ := py.Iter(container)
	for _, item := range items {
		if !slices.Contains(known, py.Str(item)) {
			unknown = append(unknown, py.Str(item))
		}
	}
	return unknown
}

// unknownMethods looks through an object that gives properties their value rules.
func unknownMethods(tests any) (unknown []string) {
	fields, _ := tests.(map[string]any)
	for _, key := range py.Keys(fields) {
		unknown = append(unknown, unknownMethod(fields[key])...)
	}
	return unknown
}

func unknownMethod(test any) []string {
	method, _ := judge.Get[string](test, "method")
	if _, err := py.MatchRule(nil, test); errors.Is(err, py.ErrRule) && method != rangeMethod {
		return []string{"method " + py.DescribeRule(test)}
	}
	return nil
}
