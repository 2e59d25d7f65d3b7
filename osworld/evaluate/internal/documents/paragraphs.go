package documents

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/officexml"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

func firstCentered(_ metric.Input, got *document) (metric.Verdict, error) {
	if len(got.paragraphs) == 0 {
		return judge.Crash(errors.New("the document has no paragraph")), nil
	}
	const unset = "no alignment of its own"
	alignment, err := choice(got.paragraphs[0].Find("w:pPr", "w:jc"), "w:val", unset,
		"left", "center", "right", "both", "distribute", "mediumKashida", "highKashida", "lowKashida", "thaiDistribute")
	if err != nil {
		return judge.Crash(err), nil
	}
	v := judge.If(alignment == "center", "first paragraph: want center, got %s", alignment)
	if alignment == unset && got.styled(got.paragraphs[0], "w:pPr", "w:jc").Attr("w:val") == "center" {
		v = v.Warn("the paragraph is centred by its style, which OSWorld does not read")
	}
	return v, nil
}

const noSpacing, singleSpacing = "none set", "1 lines"

// spacing describes a paragraph's line spacing. To python-docx, an exact height and a
// least height are the same.
func spacing(p *element) (string, error) {
	e := p.Find("w:pPr", "w:spacing")
	rule, err := choice(e, "w:lineRule", "auto", "auto", "exact", "atLeast")
	line, ok := e.Lookup("w:line")
	if err != nil || !ok {
		return noSpacing, err
	}
	emu, err := officexml.Length(line, twip)
	if rule == "auto" && emu != 0 {
		return fmt.Sprint(emu/(12*point), " lines"), err
	}
	return fmt.Sprint(emu/point, " points"), err
}

func lineSpacing(_ metric.Input, got, want *document) (metric.Verdict, error) {
	if len(got.paragraphs) != len(want.paragraphs) {
		return metric.Fail("want %d paragraphs, got %d", len(want.paragraphs), len(got.paragraphs)), nil
	}
	for i := range got.paragraphs {
		a, b, err := judge.Both(spacing, got.paragraphs[i], want.paragraphs[i])
		if err != nil {
			return metric.Verdict{}, err
		} else if a == b {
			continue
		}
		v := metric.Fail("line spacing of paragraph %d: want %s, got %s", i+1, b, a)
		if min(a, b) == singleSpacing && max(a, b) == noSpacing {
			v = v.Warn("OSWorld takes single spacing by default to differ from single spacing that was set")
		}
		return v, nil
	}
	return metric.Pass("the text and the line spacing are the same"), nil
}

type tabStop struct {
	alignment string
	position  float64
}

// stopsOf leaves out cleared stops, and a left stop at the margin.
func stopsOf(p *element) (stops []tabStop, err error) {
	for _, tab := range p.All("w:pPr", "w:tabs", "w:tab") {
		alignment, errAlignment := choice(tab, "w:val", "", "left", "center", "right", "decimal", "bar", "list", "clear", "end", "num", "start")
		position, errPosition := officexml.Length(tab.Attr("w:pos"), twip)
		if err := cmp.Or(errAlignment, errPosition); err != nil {
			return nil, err
		}
		if stop := (tabStop{alignment, position}); alignment != "clear" && stop != (tabStop{"left", 0}) {
			stops = append(stops, stop)
		}
	}
	return stops, nil
}

// textWidth is the room between the margins of the first section.
func (d *document) textWidth() (float64, error) {
	if sections := d.sections(); len(sections) > 0 {
		page, errPage := officexml.Length(sections[0].Find("w:pgSz").Attr("w:w"), twip)
		left, errLeft := officexml.Length(sections[0].Find("w:pgMar").Attr("w:left"), twip)
		right, errRight := officexml.Length(sections[0].Find("w:pgMar").Attr("w:right"), twip)
		if width := page - left - right; cmp.Or(errPage, errLeft, errRight) == nil && width != 0 {
			return width, nil
		}
	}
	return 0, errors.New("the page has no width or no margins")
}

// wordsAtTab checks that each paragraph has so many words in one of the parts between its tabs.
func wordsAtTab(options map[string]any, paragraphs []*element) (metric.Verdict, error) {
	want := options["word_number_split_by_tabstop"]
	if want == nil {
		return metric.Pass("words are not counted"), nil
	}
	index := judge.RulesOf(options).Default("index", int64(0)).Value("index")
	for _, text := range texts(paragraphs) {
		part, err := judge.Get[string](py.List(strings.Split(text, "\t")), index)
		if err != nil {
			return metric.Verdict{}, judge.Result.Blame(fmt.Errorf("%s has too few tabs", py.Brief(text)))
		}
		if got := len(py.Split(part)); !py.Equal(want, int64(got)) {
			return metric.Fail("%s: want %s words, got %d", py.Brief(part), py.Brief(want), got), nil
		}
	}
	return metric.Pass("the words are split as wanted"), nil
}

func tabStops(in metric.Input, got, want *document) (metric.Verdict, error) {
	blank := func(p *element) bool { return isBlank(paragraphText(p)) }
	gotLines, wantLines := slices.DeleteFunc(got.paragraphs, blank), slices.DeleteFunc(want.paragraphs, blank)
	if len(gotLines) != len(wantLines) {
		return metric.Fail("want %d paragraphs with text, got %d", len(wantLines), len(gotLines)), nil
	} else if len(gotLines) == 0 {
		return judge.Crash(errors.New("the document has no text")), nil
	}
	if v, err := wordsAtTab(in.Options, gotLines); v.Score == 0 {
		return v, err
	}
	width, err := want.textWidth()
	if err != nil {
		return metric.Verdict{}, judge.Expected.Blame(err)
	}
	off := 0.0
	for i := range gotLines {
		a, b, err := judge.Both(stopsOf, gotLines[i], wantLines[i])
		if err != nil {
			return metric.Verdict{}, err
		} else if len(a) != len(b) {
			return metric.Fail("paragraph %d: want %d tab stops, got %d", i+1, len(b), len(a)), nil
		}
		for j := range a {
			if a[j].alignment != b[j].alignment {
				return metric.Fail("paragraph %d: want a %s tab stop, got %s", i+1, b[j].alignment, a[j].alignment), nil
			}
			off += math.Abs(a[j].position-b[j].position) / width
		}
	}
	off /= float64(len(gotLines))
	v := metric.Scored(1-off, "the tab stops are off by %.1f%% of the text's width, on average", 100*off)
	if v.Score < 0 {
		v = v.Warn("OSWorld's score has no floor, and falls below zero")
	}
	return v, nil
}

var (
	// digit is str.isdigit, which also takes raised, lowered and circled digits.
	digit     = regexp.MustCompile(`[\p{Nd}²³¹፩-፱᧚⁰⁴-⁹₀-₉①-⑨⑴-⑼⒈-⒐⓪⓵-⓽⓿❶-❾➀-➈➊-➒\x{1F100}-\x{1F10A}]`)
	pageField = regexp.MustCompile(`(?i)\bPAGE\b`)
)

func hasPageField(footer *element) bool {
	return slices.ContainsFunc(slices.Concat(footer.Descendants("w:instrText"), footer.Descendants("w:fldSimple")),
		func(field *element) bool { return pageField.MatchString(field.AttrOr("w:instr", field.Text())) })
}

func footerNumbers(_ metric.Input, got *document) (metric.Verdict, error) {
	var footer *element // A section with no footer of its own has the one before.
	seen, allFields := map[*element]bool{}, true
	for i, section := range got.sections() {
		for _, ref := range section.All("w:footerReference") {
			if ref.Attr("w:type") == "default" {
				var err error
				if _, footer, err = got.pkg.Follow(got.part, ref.Attr("r:id")); err != nil {
					return judge.Crash(err), nil
				}
				break
			}
		}
		if seen[footer] {
			continue
		}
		seen[footer] = true
		text := ""
		if first := footer.Find("w:p"); first != nil {
			text = paragraphText(first)
		}
		if !digit.MatchString(text) {
			v := metric.Fail("footer of section %d: want a digit, got %s", i+1, py.Brief(text))
			if hasPageField(footer) {
				v = v.Warn("the footer has a page number, but OSWorld reads only the plain text of its first paragraph")
			}
			return v, nil
		}
		allFields = allFields && hasPageField(footer)
	}
	v := metric.Pass("the footer of every section has a digit")
	if !allFields {
		v = v.Warn("a footer has no page number field, but any digit is enough for OSWorld")
	}
	return v, nil
}
