package vscode

import (
	"regexp"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

const strictJSON = "VS Code would take this file, but OSWorld refuses its comments, trailing commas or byte order mark"

var (
	stringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/`)
	stringOrComma   = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|,\s*[\]}]`)
)

// parseLikeEditor reads JSON as VS Code does, and gives nil for what it cannot.
func parseLikeEditor(text string) any {
	text = stringOrComment.ReplaceAllStringFunc(strings.TrimPrefix(text, "\ufeff"), func(token string) string {
		if token[0] == '"' {
			return token
		}
		return " "
	})
	text = stringOrComma.ReplaceAllStringFunc(text, func(token string) string { return strings.TrimPrefix(token, ",") })
	v, _ := py.ParseJSON([]byte(text))
	return v
}

// includes reports whether got has all of want, with any further keys at any depth.
func includes(got, want any) bool {
	wanted, ok := want.(map[string]any)
	if !ok {
		return py.Equal(got, want)
	}
	fields, ok := got.(map[string]any)
	return ok && !slices.ContainsFunc(py.Keys(wanted), func(key string) bool {
		value, has := fields[key]
		return !has || !includes(value, wanted[key])
	})
}

func settings(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Object("expected")
	text, err := judge.Read(in.Result, bounded.ReadText)
	if rules.Err != nil || err != nil {
		return metric.Fail("%v", err), rules.Err
	}
	document, err := py.ParseJSON([]byte(text))
	if err != nil {
		v := metric.Fail("want the settings %s, got a file that is not JSON: %v", py.Brief(want), err)
		if includes(parseLikeEditor(text), want) {
			v = v.Warn(strictJSON)
		}
		return v, nil
	}
	got, _ := document.(map[string]any)
	if difference := judge.FirstDifference(want, got); difference != nil {
		v := metric.Fail("%v", difference)
		if includes(got, want) {
			v = v.Warn("the wanted entries are set, but OSWorld allows no others beside them")
		}
		return v, nil
	}
	return judge.Want(true, want, got), nil
}

func keybinding(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Value("expected")
	text, err := judge.Read(in.Result, bounded.ReadText)
	if rules.Err != nil || err != nil {
		return metric.Fail("%v", err), rules.Err
	}
	// VS Code opens the file with one line of comment.
	_, afterFirstLine, _ := strings.Cut(text, "\n")
	for _, source := range []string{text, afterFirstLine} {
		document, _ := py.ParseJSON([]byte(source))
		if bindings, ok := document.([]any); ok {
			found, _ := py.In(want, bindings)
			return judge.Want(found, want, bindings), nil
		}
	}
	v := metric.Fail("want a JSON list with %s, got %s", py.Brief(want), py.Brief(text))
	if found, _ := py.In(want, parseLikeEditor(text)); found {
		v = v.Warn(strictJSON)
	}
	return v, nil
}

// config compares a file with the rule's text: as JSON if both are, and else as text.
func config(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	if rules.Err == nil && !rules.Flag("expected") {
		return judge.TaskFault("the rule has no text, so it can never pass"), nil
	}
	want := rules.Text("expected")
	got, err := judge.Read(in.Result, bounded.ReadText)
	if rules.Err != nil || err != nil {
		return judge.Unusable(err), rules.Err
	}
	gotJSON, gotErr := py.ParseJSON([]byte(got))
	wantJSON, wantErr := py.ParseJSON([]byte(want))
	bothJSON := gotErr == nil && wantErr == nil
	if !judge.RulesOf(in.Options).Default("containment_ok", true).Flag("containment_ok") {
		return judge.Want(got == want || bothJSON && py.Equal(gotJSON, wantJSON), want, got), nil
	}
	if bothJSON {
		return judge.Want(includes(gotJSON, wantJSON), wantJSON, gotJSON), nil
	}
	want = py.Strip(want)
	v := judge.If(strings.Contains(got, want), "want %s in the file, got %s", py.Brief(want), py.Brief(got))
	name := py.Strip(got[strings.LastIndexAny(got, `/\`)+1:])
	if v.Score == 1 && wantErr != nil && name != want {
		v = v.Warn("OSWorld accepts any text with %s in it", py.Brief(want))
	} else if v.Score == 0 && wantErr == nil && includes(parseLikeEditor(got), wantJSON) {
		v = v.Warn(strictJSON)
	}
	return v, nil
}
