package documents

import (
	"errors"
	"slices"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/officexml"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

func fontOf(run *element) string { return run.Find("w:rPr", "w:rFonts").Attr("w:ascii") }

func fontNames(in metric.Input, got *document) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Text("font_name")
	if rules.Err != nil {
		return metric.Verdict{}, rules.Err
	}
	wrong := func(run *element) bool { return fontOf(run) != want }
	visiblyWrong := func(run *element) bool { return wrong(run) && runText(run) != "" }
	runs := got.runs()
	i := slices.IndexFunc(runs, visiblyWrong)
	switch {
	case i >= 0 && fontOf(runs[i]) == "":
		return metric.Fail("%s: want the font %s, got none set on the text", py.Brief(runText(runs[i])), py.Brief(want)).
			Warn("OSWorld does not see a font that comes from a style"), nil
	case i >= 0:
		return metric.Fail("%s: want the font %s, got %s", py.Brief(runText(runs[i])), py.Brief(want), py.Brief(fontOf(runs[i]))), nil
	case slices.ContainsFunc(runs, wrong):
		return metric.Fail("a run with no text lacks the font %s", py.Brief(want)).
			Warn("every visible word has the font, but OSWorld also asks it of empty runs"), nil
	}
	v := metric.Pass("all %d runs have the font %s", len(runs), py.Brief(want))
	if len(got.lines()) == 0 {
		v = v.Warn("the document has no text, which OSWorld passes")
	} else if slices.ContainsFunc(got.body.Descendants("w:r"), visiblyWrong) {
		v = v.Warn("text in a table or a link lacks the font, and OSWorld does not look there")
	}
	return v, nil
}

func italicSize(_ metric.Input, got *document) (metric.Verdict, error) {
	const want = 14
	italics := 0
	for _, run := range got.runs() {
		if italic, err := isOn(run, "w:i"); err != nil {
			return judge.Crash(err), nil
		} else if !italic {
			continue
		}
		italics++
		size := run.Find("w:rPr", "w:sz")
		if size == nil {
			return metric.Fail("italic %s: want %d points, got no size", py.Brief(runText(run)), want), nil
		}
		if emu, err := officexml.Length(size.Attr("w:val"), point/2); err != nil {
			return judge.Crash(err), nil
		} else if emu != want*point {
			return metric.Fail("italic %s: want %d points, got %g", py.Brief(runText(run)), want, emu/point), nil
		}
	}
	v := metric.Pass("all %d italic runs are of %d points", italics, want)
	if italics == 0 {
		v = v.Warn("no italic text is left, which OSWorld passes")
	}
	return v, nil
}

func lastStruck(_ metric.Input, got *document) (metric.Verdict, error) {
	if len(got.paragraphs) == 0 {
		return judge.Crash(errors.New("the document has no paragraph")), nil
	}
	last := got.paragraphs[len(got.paragraphs)-1]
	for _, run := range last.All("w:r") {
		if struck, err := isOn(run, "w:strike"); err != nil {
			return judge.Crash(err), nil
		} else if !struck {
			return metric.Fail("%s in the last paragraph is not struck through", py.Brief(runText(run))), nil
		}
	}
	v := metric.Pass("every run of the last paragraph is struck through")
	if isBlank(paragraphText(last)) {
		v = v.Warn("the last paragraph is empty, so OSWorld passes it whether or not any text is struck through")
	}
	return v, nil
}

func isSubscript(run *element) bool {
	return run.Find("w:rPr", "w:vertAlign").Attr("w:val") == "subscript"
}

func (d *document) subscriptText() (text []rune) {
	for _, run := range d.runs() {
		if isSubscript(run) {
			text = append(text, []rune(runText(run))...)
		}
	}
	return text
}

func subscripts(_ metric.Input, got, want *document) (metric.Verdict, error) {
	gotText, wantText := string(got.subscriptText()), string(want.subscriptText())
	for i := range min(len(got.paragraphs), len(want.paragraphs)) {
		a, b := got.paragraphs[i].All("w:r"), want.paragraphs[i].All("w:r")
		for j := range min(len(a), len(b)) {
			if !isSubscript(a[j]) || !isSubscript(b[j]) {
				continue
			}
			v := metric.Pass("run %d of paragraph %d is a subscript in both documents", j+1, i+1)
			if gotText != wantText {
				v = v.Warn("want the subscripts %s, got %s, but one is enough for OSWorld", py.Brief(wantText), py.Brief(gotText))
			}
			return v, nil
		}
	}
	v := metric.Fail("no run is a subscript in both documents: want the subscripts %s, got %s", py.Brief(wantText), py.Brief(gotText))
	if gotText == wantText && gotText != "" {
		v = v.Warn("the subscripts are right, but OSWorld pairs runs by position and the text is split differently")
	}
	return v, nil
}

func pageBreaks(in metric.Input, got *document) (metric.Verdict, error) {
	var count int64
	for _, run := range got.runs() {
		for _, br := range run.Descendants("w:br") {
			if br.Attr("w:type") == "page" {
				count++
			}
		}
	}
	if want, _ := py.Item(in.Expected, "page_break_count"); want != nil && !py.Equal(want, count) {
		return metric.Fail("want %s page breaks, got %d", py.Brief(want), count), nil
	}
	return judge.If(count > 0, "the document has %d page breaks", count), nil
}
