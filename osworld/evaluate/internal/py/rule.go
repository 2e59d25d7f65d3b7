package py

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// ErrRule marks an error that is the fault of a rule, and not of the value tested.
var ErrRule = errors.New("bad rule")

// MatchRule tests a value against one of OSWorld's {"method", "ref"} rules: eq,
// ne, lt, le, gt, ge, re[.FLAG...], approx:TOLERANCE, range.[te][te], str_list_eq
// and str_set_eq. An error that is not [ErrRule] means that Python raises on a
// value of this type.
func MatchRule(value, rule any) (bool, error) {
	fields, _ := rule.(map[string]any)
	method, _ := fields["method"].(string)
	ref, hasRef := fields["ref"]
	if !hasRef {
		return false, fmt.Errorf(`%w: %s has no "ref"`, ErrRule, Brief(rule))
	}
	switch {
	case strings.HasPrefix(method, "re"):
		return matchPattern(value, ref, strings.Split(method, ".")[1:])
	case method == "eq" || method == "ne":
		return Equal(value, ref) == (method == "eq"), nil
	case method == "lt" || method == "le":
		return ordered(value, ref, method[1])
	case method == "gt" || method == "ge":
		return ordered(ref, value, method[1])
	case strings.HasPrefix(method, "approx:"):
		tolerance, err := Float(strings.Split(method, ":")[1])
		want, isNumber := Number(ref)
		if err != nil || !isNumber {
			return false, fmt.Errorf("%w: %s needs two numbers", ErrRule, Brief(rule))
		}
		got, err := Float(value)
		return err == nil && math.Abs(got-want) <= tolerance, nil
	case strings.HasPrefix(method, "range."):
		ends, _ := ref.([]any)
		if len(ends) < 2 || len(method) < 8 || strings.Trim(method[6:8], "te") != "" {
			return false, fmt.Errorf("%w: %s is not a range", ErrRule, Brief(rule))
		}
		if above, err := ordered(ends[0], value, method[6]); !above {
			return false, err
		}
		return ordered(value, ends[1], method[7])
	case method == "str_list_eq" || method == "str_set_eq":
		return matchParts(value, ref, method == "str_set_eq")
	}
	return false, fmt.Errorf("%w: no method %q", ErrRule, method)
}

// DescribeRule formats a rule for a reason: "eq 'Blue'".
func DescribeRule(rule any) string {
	fields, _ := rule.(map[string]any)
	return Str(fields["method"]) + " " + Brief(fields["ref"])
}

// ordered is a < b where kind is 't', and a <= b where it is 'e'.
func ordered(a, b any, kind byte) (bool, error) {
	less, err := Less(a, b)
	return err == nil && (less || kind == 'e' && Equal(a, b)), err
}

func matchPattern(value, ref any, flags []string) (bool, error) {
	re, err := Compile(Str(ref), flags...)
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrRule, err)
	}
	text, ok := value.(string)
	if !ok {
		return false, fmt.Errorf("want text, got %s", Brief(value))
	}
	m, err := re.Search(text)
	return m != nil, err
}

func matchParts(value, ref any, anyOrder bool) (bool, error) {
	want, err := Iter(ref)
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrRule, err)
	}
	text, ok := value.(string)
	if !ok {
		return false, fmt.Errorf("want text, got %s", Brief(value))
	}
	got := List(strings.Split(strings.Trim(text, `"'`), ","))
	return Equal(got, want) || anyOrder && SameSet(got, want), nil
}
