package record

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bench/results/table"
	"bench/results/tally"
)

// frontRuns is the most runs that the front page lists, so that it stays one screen.
const frontRuns = 8

const legend = `- **score** is the mean over tasks of each task's mean over its scored attempts. **errors as 0** counts failures of the rig too.
- **tasks** counts those that have a score, so not the skipped ones.
- The **interval** is for tasks like these. Overlapping intervals do not make two runs equal: ` + "`bench compare`" + ` pairs them by task.
- **pass@k** is the chance that some attempt of k passes, and **pass^k** that all do.
- **steps** and **time** are medians, and **cost** is the mean, for an episode.
`

// render returns the files for the groups of all the records, with paths within results/.
func render(groups []*tally.Group) ([]generated, error) {
	files := []generated{
		{path: readmeFile, want: frontPage(groups)},
		{path: trendFile, want: trend(groups)},
		{path: filepath.Join(pagesDir, readmeFile), want: indexPage(groups)},
	}
	for rest := groups; len(rest) > 0; {
		n := 1 // a record's groups are adjacent
		for n < len(rest) && rest[n].File == rest[0].File {
			n++
		}
		page, err := runPage(rest[:n])
		if err != nil {
			return nil, err
		}
		files, rest = append(files, generated{path: filepath.Join(pagesDir, pageName(rest[0])), want: page}), rest[n:]
	}
	return files, nil
}

func pageName(g *tally.Group) string {
	return strings.TrimSuffix(filepath.Base(g.File), ".jsonl") + ".md"
}

func newPage(title string) *bytes.Buffer {
	return bytes.NewBufferString(mark + "\n\n# " + table.Escape(title) + "\n\n")
}

func frontPage(groups []*tally.Group) []byte {
	latest := tally.Latest(groups)
	slices.SortStableFunc(latest, newestFirst)
	latest = latest[:min(len(latest), frontRuns)]
	slices.SortStableFunc(latest, func(a, b *tally.Group) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(score(b), score(a)))
	})
	page := newPage("Results")
	page.WriteString("The newest record of each run. A run's name leads to its outcomes, domains and tasks.\n\n")
	listRuns(page, latest, pagesDir+"/")
	fmt.Fprintf(page, "\n![The score of each record, in order of time](%s)\n\n", trendFile)
	page.WriteString("Only a score from OSWorld's own disk image is an OSWorld score, and providers are never pooled.\n")
	fmt.Fprintf(page, "[All records](%s/%s) lists the earlier ones too; their rows are in [records/](records).\n", pagesDir, readmeFile)
	return page.Bytes()
}

func indexPage(groups []*tally.Group) []byte {
	page := newPage("All records")
	page.WriteString("The newest comes first. [Results](../README.md) has the trend.\n\n")
	listRuns(page, slices.SortedStableFunc(slices.Values(groups), newestFirst), "")
	return page.Bytes()
}

func newestFirst(a, b *tally.Group) int { return b.Started.Compare(a.Started) }

func score(g *tally.Group) float64 {
	if s := tally.Sum(g.Tasks, 0).Score; s != nil {
		return *s
	}
	return -1
}

// listRuns writes its table itself, since package table turns a link into text.
func listRuns(page *bytes.Buffer, groups []*tally.Group, dir string) {
	page.WriteString("| run | what it is | provider | score | 95% interval | tasks | episodes | errors | date | commit |\n")
	page.WriteString("|:--|:--|:--|--:|--:|--:|--:|--:|:--|:--|\n")
	for _, g := range groups {
		sum := tally.Sum(g.Tasks, 0)
		day, _, _ := strings.Cut(g.Date(), " ")
		cells := []string{
			fmt.Sprintf("[%s](%s%s)", table.Escape(g.Label), dir, url.PathEscape(pageName(g))),
			table.Escape(describe(g)), table.Escape(cmp.Or(g.Provider, "-")), "**" + tally.Percent(sum.Score) + "**", sum.Range(),
			strconv.Itoa(sum.Tasks), strconv.Itoa(sum.Scored), strconv.Itoa(sum.Errors), day, table.Escape(cmp.Or(g.Commit, "-")),
		}
		fmt.Fprintf(page, "| %s |\n", strings.Join(cells, " | "))
	}
}

// builtIn explains the classifiers and agents that are no model.
var builtIn = map[string]string{
	"solution":  "The reference solutions: a check of the tasks and the rig",
	"near-miss": "Solutions that are wrong on purpose: a check of the evaluator",
	"baseline":  "Word overlap, with no model: the score to beat",
	"random":    "Random choices: what chance scores",
	"noop":      "No action: what the starting state scores",
}

// describe says what decided a run's moves.
func describe(g *tally.Group) string {
	switch known := builtIn[cmp.Or(g.Classifier, g.Agent)]; {
	case known != "":
		return known
	case g.Classifier != "":
		return "The loop with the classifier " + g.Classifier
	case g.Agent != "":
		return "The agent " + g.Agent
	}
	return "-"
}

func runPage(groups []*tally.Group) ([]byte, error) {
	g := groups[0]
	page := newPage(g.Label)
	if about := describe(g); about != "-" {
		page.WriteString(table.Escape(about) + ". ")
	}
	fmt.Fprintf(page, "[Its rows](../records/%s), and [the other runs](../README.md).\n\n%s\n", url.PathEscape(filepath.Base(g.File)), legend)
	err := tally.View{}.Write(page, groups, table.Markdown)
	return page.Bytes(), err
}
