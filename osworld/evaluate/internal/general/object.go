package general

import (
	"fmt"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// unavailable is what a getter puts in place of an expected value that it could not find.
const unavailable = "__EVALUATION_FAILED__"

// directObject compares some keys of an object, which may come as the text that
// Python prints for it.
func directObject(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Object("expected")
	if rules.Err != nil {
		return metric.Verdict{}, rules.Err
	}
	result := in.Result
	if text, ok := result.(string); ok {
		var err error
		if result, err = py.ParseJSON([]byte(strings.ReplaceAll(py.Strip(text), "'", `"`))); err != nil {
			return judge.Crash(fmt.Errorf("want JSON once quotes are swapped, got %s: %w", py.Brief(text), err)), nil
		}
	}
	got, isObject := result.(map[string]any)
	if result == nil || !isObject && len(want) > 0 {
		return judge.Want(false, want, result), nil
	}
	for _, key := range py.Keys(want) {
		if want[key] == unavailable {
			return metric.Fail("%s: the expected value could not be found", py.Brief(key)).
				Warn("OSWorld scores 0 when its own look-up of the answer fails"), nil
		}
		matches := py.Equal
		if rules.Flag("expect_in_result") {
			matches = holdsOneOf
		} else if py.Truth(want["ignore_list_order"]) {
			matches = samePermuted
		}
		if !matches(want[key], got[key]) {
			v := metric.Fail("%s: want %s, got %s", py.Brief(key), py.Brief(want[key]), py.Brief(got[key]))
			if rules.Flag("ignore_list_order") && samePermuted(want[key], got[key]) {
				v = v.Warn("the task asks to ignore the order of lists, but OSWorld does not see that option")
			}
			return v, nil
		}
	}
	return judge.Want(true, want, got), nil
}

// holdsOneOf takes a wanted string as a part of got, and a wanted list as choices.
func holdsOneOf(want, got any) bool {
	switch want := want.(type) {
	case string:
		found, _ := py.In(want, got)
		return found
	case []any:
		if text, ok := got.(string); ok {
			got = []any{text}
		}
		list, _ := got.([]any)
		return slices.ContainsFunc(want, func(choice any) bool {
			found, _ := py.In(choice, list)
			return found
		})
	}
	return false
}

// samePermuted reports whether two values have the same items in any order.
func samePermuted(a, b any) bool {
	x, errX := py.Iter(a)
	y, errY := py.Iter(b)
	byRepr := func(p, q any) int { return strings.Compare(py.Repr(p), py.Repr(q)) }
	return errX == nil && errY == nil &&
		py.Equal(slices.SortedFunc(slices.Values(x), byRepr), slices.SortedFunc(slices.Values(y), byRepr))
}
