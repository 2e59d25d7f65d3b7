package general

import (
	"fmt"
	"slices"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

const insideNumber = "OSWorld accepts %s although it is only part of a longer number"

func exactMatch(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Value("expected")
	return judge.Want(py.Equal(in.Result, want), want, in.Result), rules.Err
}

func matchInList(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	rules.List("expected")
	choices := rules.Value("expected")
	found, err := py.In(in.Result, choices)
	if err != nil {
		return judge.Crash(err), rules.Err
	}
	return judge.If(found, "want one of %s, got %s", py.Brief(choices), py.Brief(in.Result)), rules.Err
}

func isInList(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Value("expected")
	found, err := py.In(want, in.Result)
	if err != nil {
		return judge.Crash(err), rules.Err
	}
	return judge.If(found, "want %s among the results, got %s", py.Brief(want), py.Brief(in.Result)), rules.Err
}

func includeExclude(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected).Default("include", []any{}).Default("exclude", []any{})
	include, exclude := rules.List("include"), rules.List("exclude")
	if rules.Err != nil || in.Result == nil {
		return metric.Fail("want some output, got none"), rules.Err
	}
	for i, part := range slices.Concat(include, exclude) {
		found, err := py.In(part, in.Result)
		switch {
		case err != nil:
			return judge.Crash(err), nil
		case !found && i < len(include):
			return metric.Fail("want %s in the output, got %s", py.Brief(part), py.Brief(in.Result)), nil
		case found && i >= len(include):
			return metric.Fail("want no %s in the output, got %s", py.Brief(part), py.Brief(in.Result)), nil
		}
	}
	v := metric.Pass("want %s and none of %s, got %s", py.Brief(include), py.Brief(exclude), py.Brief(in.Result))
	for _, part := range include {
		if judge.InsideNumber(py.Str(part), py.Str(in.Result)) {
			v = v.Warn(insideNumber, py.Brief(part))
		}
	}
	return v, nil
}

func literalMatch(in metric.Input) (metric.Verdict, error) {
	options := judge.RulesOf(in.Options).Default("type", "str")
	spell := func(v any) string {
		if options.Flag("ignore_case") {
			return py.Lower(py.Str(v))
		}
		return py.Str(v)
	}
	same := false
	switch kind := options.Value("type"); kind {
	case "str":
		same = spell(in.Result) == spell(in.Expected)
	case "list":
		got, gotList := in.Result.([]any)
		want, wantList := in.Expected.([]any)
		same = gotList && wantList && len(got) == len(want)
		for i := 0; same && i < len(got); i++ {
			same = spell(got[i]) == spell(want[i])
		}
	default:
		return metric.Verdict{}, fmt.Errorf(`option "type" must be "str" or "list", not %s`, py.Brief(kind))
	}
	return judge.Want(same, in.Expected, in.Result), nil
}
