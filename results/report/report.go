// Package report writes runs as one HTML file that needs no network.
//
// It is not a public package.
package report

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"bench/results"
	"bench/results/compare"
	"bench/results/output"
	"bench/results/table"
	"bench/results/tally"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// DefaultBudget is how many bytes of steps and screenshots a report holds, unless told otherwise.
const DefaultBudget = 20 << 20

type page struct {
	Title      string
	Warnings   []string
	Cards      []card
	Tables     []table.Table
	Comparison *table.Page
	Data       data
	Style      template.CSS
	Script     template.JS
	// ScriptHash lets the page's policy allow our script and no other.
	ScriptHash string
}

// A card is a group's score and time, for the plots.
type card struct {
	Label, Setup string
	tally.Totals
	Phases []phase
}

// A phase is a part of the mean episode. Share is of the slowest group's episode.
type phase struct {
	Name           string
	Seconds, Share float64
}

// Write writes the report of the runs to file. The first two are compared. Steps
// and screenshots go in while they fit the budget, those of failures first.
func Write(ctx context.Context, file string, runs []*results.Run, budget int) (warnings []string, err error) {
	hash := sha256.Sum256([]byte(pageJS))
	p := page{Style: template.CSS(pageCSS), Script: template.JS(pageJS), ScriptHash: base64.StdEncoding.EncodeToString(hash[:])}
	var groups []*tally.Group
	var source []int // of each group, in runs
	for i, run := range runs {
		if len(run.Rows) == 0 {
			return nil, fmt.Errorf("%s holds no rows", run.File)
		}
		rows := tally.Collect(run.Rows)
		for _, g := range rows.Groups() {
			groups, source = append(groups, g), append(source, i)
		}
		p.Warnings = append(p.Warnings, rows.Warnings(run)...)
	}
	p.Data.Runs = make([]string, len(runs))
	for i, g := range tally.Distinct(groups) {
		p.Data.Runs[source[i]] = cmp.Or(p.Data.Runs[source[i]], g.Label)
		p.Cards = append(p.Cards, newCard(g, runs[source[i]].Rows))
	}
	p.Title = strings.Join(p.Data.Runs, " · ")
	scalePhases(p.Cards)
	p.Tables = tally.View{}.Tables(groups)
	if len(runs) > 1 {
		if c, err := compare.Runs(runs[0], runs[1]); err != nil {
			p.Warnings = append(p.Warnings, "no comparison: "+err.Error())
		} else {
			p.Comparison = new(c.Page())
		}
	}
	p.Warnings = append(p.Warnings, p.Data.fill(ctx, runs, budget)...)
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	t, err := template.New("page").Funcs(template.FuncMap{
		"percent": tally.Percent, "dollars": tally.Dollars, "figure": tally.Figure,
		"width":   func(from, to float64) string { return fmt.Sprintf("%.2f%%", 100*(to-from)) },
		"figures": figureColumns,
	}).Parse(pageHTML)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := t.Execute(&out, p); err != nil {
		return nil, err
	}
	return p.Warnings, output.Replace(file, out.Bytes())
}

func figureColumns(t table.Table) []bool {
	columns := make([]bool, len(t.Header))
	for i := range columns {
		columns[i] = t.Figures(i)
	}
	return columns
}

// phaseOrder is the order of an episode. Other phases follow it.
var phaseOrder = []string{"start", "setup", "sleep", "agent", "score"}

func newCard(g *tally.Group, rows []results.Row) card {
	c := card{Label: g.Label, Setup: strings.Join(g.Setup(), " · "), Totals: tally.Sum(g.Tasks, 0)}
	sums, n := map[string]float64{}, 0.0
	for _, row := range rows {
		if tally.KeyOf(row) != g.Key || row.Score == nil || len(row.Phases) == 0 {
			continue
		}
		n++
		for name, seconds := range row.Phases {
			if !strings.Contains(name, ".") { // "agent.act" is a part of "agent"
				sums[name] += seconds
			}
		}
	}
	place := func(name string) uint { return uint(slices.Index(phaseOrder, name)) }
	for _, name := range slices.SortedFunc(maps.Keys(sums), func(a, b string) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b)) }) {
		c.Phases = append(c.Phases, phase{Name: name, Seconds: sums[name] / n})
	}
	return c
}

func scalePhases(cards []card) {
	slowest := 1e-9
	for _, c := range cards {
		var total float64
		for _, p := range c.Phases {
			total += p.Seconds
		}
		slowest = max(slowest, total)
	}
	for _, c := range cards {
		for i := range c.Phases {
			c.Phases[i].Share = c.Phases[i].Seconds / slowest
		}
	}
}
