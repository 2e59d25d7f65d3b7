package documents

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

const rawSimilarity = "OSWorld's score is the raw likeness of the texts, so wrong or unrelated text earns credit"

// prose is a document's paragraphs, as text.
type prose struct {
	paragraphs []string
	// tracked says that words were added with change tracking on, and so are not among them.
	tracked bool
}

func readProse(path string) (prose, error) {
	if filepath.Ext(path) == ".odt" {
		roots, err := openOdt(path)
		return prose{paragraphs: odtTexts(roots)}, err
	}
	d, err := openDocx(path)
	if err != nil {
		return prose{}, err
	}
	return prose{texts(d.paragraphs), len(d.body.Descendants("w:ins", "w:t")) > 0}, nil
}

// compareProse gives score the paragraphs of two files whose names end alike, in one of the extensions.
func compareProse(in metric.Input, extensions []string, score func(got, want []string) metric.Verdict) metric.Verdict {
	got, err := judge.Read(in.Result, readProse)
	if err != nil {
		return metric.Fail("%v", err)
	}
	want, err := judge.Gold(in.Expected, readProse)
	if err != nil {
		return judge.TaskFault("%v", err)
	}
	if ext := filepath.Ext(py.Str(in.Result)); ext != filepath.Ext(py.Str(in.Expected)) || !slices.Contains(extensions, ext) {
		return metric.Fail("want two files that end alike in %s, got %s and %s",
			strings.Join(extensions, " or "), judge.Name(in.Result), judge.Name(in.Expected))
	}
	v := score(got.paragraphs, want.paragraphs)
	if got.tracked && !want.tracked {
		v = v.Warn("words were added with change tracking on, and OSWorld does not see them")
	}
	return v
}

func compareText(in metric.Input) (metric.Verdict, error) {
	options := judge.RulesOf(in.Options).Default("ignore_blanks", true)
	whole := options.Flag("ignore_blanks") || options.Flag("content_only")
	prepare := func(paragraphs []string) []string {
		if options.Flag("ignore_order") {
			paragraphs = slices.Sorted(slices.Values(paragraphs))
		}
		if options.Flag("delete_empty_lines") {
			paragraphs = slices.DeleteFunc(slices.Clone(paragraphs), isBlank)
		}
		if whole {
			paragraphs = collapse(paragraphs)
		}
		if options.Flag("ignore_case") {
			paragraphs = lower(paragraphs)
		}
		return paragraphs
	}
	compare := sameParagraphs
	if options.Flag("content_only") || options.Flag("fuzzy_match") {
		compare = similarParagraphs
	}
	return compareProse(in, []string{".docx", ".odt"}, func(got, want []string) metric.Verdict {
		v := compare(prepare(got), prepare(want))
		if v.Score < 1 && options.Flag("ignore_case") && slices.Equal(prepare(lower(got)), prepare(lower(want))) {
			v = v.Warn("the lines differ only in case, but OSWorld sorts them before it drops their case")
		}
		return v
	}), nil
}

func compareWithoutEmpty(in metric.Input) (metric.Verdict, error) {
	prepare := collapse
	if !judge.RulesOf(in.Options).Default("ignore_blanks", true).Flag("ignore_blanks") {
		prepare = func(paragraphs []string) []string {
			return slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" })
		}
	}
	return compareProse(in, []string{".docx"}, func(got, want []string) metric.Verdict {
		return sameParagraphs(prepare(got), prepare(want))
	}), nil
}

// collapse makes one paragraph of all, with one space between words.
func collapse(paragraphs []string) []string {
	return []string{strings.Join(py.Split(strings.Join(paragraphs, " ")), " ")}
}

func lower(paragraphs []string) []string {
	lowered := make([]string, len(paragraphs))
	for i, p := range paragraphs {
		lowered[i] = py.Lower(p)
	}
	return lowered
}

func sameParagraphs(got, want []string) metric.Verdict {
	for i := range min(len(got), len(want)) {
		if got[i] == want[i] {
			continue
		}
		place := "the text"
		if len(want) > 1 {
			place = fmt.Sprint("paragraph ", i+1)
		}
		return metric.Fail("%s: %s", place, contrast(want[i], got[i]))
	}
	if len(got) != len(want) {
		return metric.Fail("want %d paragraphs, got %d", len(want), len(got))
	}
	return metric.Pass("the text is the same")
}

// contrast shows two texts around the first place where they differ.
func contrast(want, got string) string {
	const context = 25
	a, b, at := []rune(want), []rune(got), 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	excerpt := func(text []rune) string {
		from, to := max(at-context, 0), min(at+context, len(text))
		return strings.Repeat("…", min(from, 1)) + py.Repr(string(text[from:to])) + strings.Repeat("…", min(len(text)-to, 1))
	}
	return "want " + excerpt(a) + ", got " + excerpt(b)
}

func similarParagraphs(got, want []string) metric.Verdict {
	v := sameParagraphs(got, want)
	if v.Score == 1 || len(got) != len(want) {
		return v
	}
	score := meanRatio(got, want)
	v = metric.Scored(score, "%.1f%% alike; %s", 100*score, v.Reason)
	if score > 0 {
		v = v.Warn(rawSimilarity)
	}
	return v
}

// meanRatio is the mean likeness, from 0 to 1, of two lists of one length.
func meanRatio(got, want []string) float64 {
	total := 0.0
	for i := range got {
		total += py.Ratio(got[i], want[i]) / 100
	}
	return total / float64(len(got))
}

func references(in metric.Input) (metric.Verdict, error) {
	const margin = 0.01
	options := judge.RulesOf(in.Options).Default("reference_indicator", "References").Default("reference_base_result", 0.5)
	heading, base := options.Text("reference_indicator"), options.Number("reference_base_result")
	if options.Err != nil {
		return metric.Verdict{}, options.Err
	}
	return compareProse(in, []string{".docx"}, func(got, want []string) metric.Verdict {
		i, j := slices.Index(got, heading), slices.Index(want, heading)
		switch {
		case i < 0 && j < 0:
			return metric.Pass("neither document has the heading %s", py.Brief(heading)).Warn("OSWorld passes this and compares nothing")
		case i < 0 || j < 0:
			return metric.Fail("only one of the documents has the heading %s", py.Brief(heading))
		}
		got, want = slices.DeleteFunc(got[i+1:], isBlank), slices.DeleteFunc(want[j+1:], isBlank)
		if len(got) != len(want) {
			return metric.Fail("want %d references, got %d", len(want), len(got))
		} else if len(got) == 0 {
			return judge.Crash(errors.New("there are no references under the heading"))
		}
		score, likeness := 0.0, meanRatio(got, want)
		if likeness >= base+margin {
			score = (likeness - base) / (1 - base)
		}
		return metric.Scored(score, "the references are %.1f%% alike, and credit starts at %.1f%%; %s",
			100*likeness, 100*(base+margin), sameParagraphs(got, want).Reason)
	}), nil
}

// absent returns the first of items that is not among others.
func absent(items, others []string) (string, bool) {
	present := make(map[string]bool, len(others))
	for _, other := range others {
		present[other] = true
	}
	for _, item := range items {
		if !present[item] {
			return item, true
		}
	}
	return "", false
}

func sameSet(noun string, got, want []string) metric.Verdict {
	if item, ok := absent(want, got); ok {
		return metric.Fail("the %s %s is missing", noun, py.Brief(item))
	}
	if item, ok := absent(got, want); ok {
		return metric.Fail("the %s %s is not wanted", noun, py.Brief(item))
	}
	return metric.Pass("the %ss are the same", noun)
}

func sameLines(_ metric.Input, got, want *document) (metric.Verdict, error) {
	return sameSet("line", got.lines(), want.lines()), nil
}

// trains returns the second field of each line that has four.
func trains(lines []string) (ids []string) {
	for _, line := range lines {
		if fields := strings.Split(line, ","); len(fields) == 4 {
			ids = append(ids, py.Strip(fields[1]))
		}
	}
	return ids
}

// trainRecords expects two files: the right answer, and the document that the task began with.
func trainRecords(in metric.Input, got *document) (metric.Verdict, error) {
	files, _ := in.Expected.([]any)
	if len(files) < 2 {
		return judge.TaskFault("the task must give two files: the answer and the original"), nil
	}
	want, err := judge.Gold(files[0], openDocx)
	original, errOriginal := judge.Gold(files[1], openDocx)
	if err := errors.Join(err, errOriginal); err != nil {
		return judge.TaskFault("%v", err), nil
	}
	lines, wanted := got.lines(), want.lines()
	if line, ok := absent(lines, original.lines()); ok {
		return metric.Fail("the line %s is not in the original", py.Brief(line)), nil
	}
	ids := slices.Sorted(slices.Values(trains(lines)))
	for i := 1; i < len(ids); i++ {
		if ids[i] == ids[i-1] {
			return metric.Fail("the train %s is there more than once", py.Brief(ids[i])), nil
		}
	}
	if len(lines) != len(wanted) {
		return metric.Fail("want %d lines, got %d", len(wanted), len(lines)), nil
	}
	return sameSet("train", ids, trains(wanted)), nil
}

// places wants three words, and scores how like each is to the nearest of the expected ones.
func places(in metric.Input) (metric.Verdict, error) {
	const count = 3
	if in.Result == nil {
		return metric.Fail("%v", judge.ErrNoFile), nil
	}
	rules := judge.RulesOf(in.Expected)
	answers := rules.Texts("expected")
	got, err := judge.Read(in.Result, openDocx)
	if err := cmp.Or(rules.Err, judge.Result.Blame(err)); err != nil {
		return metric.Verdict{}, err
	}
	words := py.Split(strings.Join(texts(got.paragraphs), " "))
	if len(words) != count {
		return metric.Fail("want %d places, got %d: %s", count, len(words), py.Brief(words)), nil
	}
	total, worst, reason := 0.0, 1.0, "each place is one of the expected"
	for _, word := range words {
		best, nearest := 0.0, ""
		for _, answer := range answers {
			if ratio := py.Ratio(word, answer) / 100; ratio > best {
				best, nearest = ratio, answer
			}
		}
		total += best
		if best < worst {
			worst, reason = best, fmt.Sprintf("want a place such as %s, got %s", py.Brief(nearest), py.Brief(word))
		}
	}
	v := metric.Scored(total/count, "%s", reason)
	if slices.Sort(words); total > 0 && len(slices.Compact(words)) < count {
		v = v.Warn("a place is given more than once, and OSWorld counts it each time")
	} else if total > 0 && worst < 1 {
		v = v.Warn(rawSimilarity)
	}
	return v, nil
}
