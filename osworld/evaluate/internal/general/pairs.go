package general

import (
	"math"
	"regexp"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

func sameText(in metric.Input, got, want string) (metric.Verdict, error) {
	if py.Truth(in.Options["ignore_blanks"]) {
		got, want = strings.Join(py.Split(got), " "), strings.Join(py.Split(want), " ")
	}
	if py.Truth(in.Options["ignore_case"]) {
		got, want = py.Lower(got), py.Lower(want)
	}
	return judge.If(got == want, "%s", judge.DiffText(want, got)), nil
}

func similarLines(in metric.Input, got, want string) (metric.Verdict, error) {
	a, b := py.SplitLines(got), py.SplitLines(want)
	v := metric.Scored(py.SequenceRatio(a, b), "%s", judge.DiffLines(b, a))
	if in.Result == in.Expected {
		v = v.Warn("the result and the expected file have the same name, so OSWorld compares the file with itself")
	}
	return v, nil
}

// sameAnswer accepts a wanted number anywhere in the text, or a number next to it.
func sameAnswer(_ metric.Input, got, want string) (metric.Verdict, error) {
	got, want = py.Strip(got), py.Strip(want)
	wantNumber, err := py.Float(want)
	if err != nil {
		return judge.Want(got == want, want, got), nil
	}
	if gotNumber, err := py.Float(got); err == nil && math.Abs(gotNumber-wantNumber) < 1e-4 {
		return judge.Want(true, want, got), nil
	}
	v := judge.Want(strings.Contains(got, want), want, got)
	if v.Score == 1 && judge.InsideNumber(want, got) {
		v = v.Warn(insideNumber, py.Brief(want))
	}
	return v, nil
}

func sameCode(_ metric.Input, got, want string) (metric.Verdict, error) {
	a, b := codeLines(got), codeLines(want)
	return judge.If(py.Equal(py.List(a), py.List(b)), "without blank lines, %s", judge.DiffLines(b, a)), nil
}

var codeHeader = regexp.MustCompile(`^(#!|# -\*- coding:|# coding[:=])`)

// codeLines drops blank lines, trailing space, and up to three opening lines that
// name the interpreter or the encoding.
func codeLines(text string) []string {
	var kept []string
	inHeader := true
	for i, line := range py.SplitLines(text) {
		inHeader = inHeader && i < 3 && codeHeader.MatchString(py.Strip(line))
		line = py.RStrip(line)
		if line != "" && !inHeader {
			kept = append(kept, expandTabs(line))
		}
	}
	return kept
}

func expandTabs(line string) string {
	const stop = 4
	var out []rune
	for _, r := range line {
		if r == '\t' {
			out = append(out, []rune(strings.Repeat(" ", stop-len(out)%stop))...)
		} else {
			out = append(out, r)
		}
	}
	return string(out)
}
