package record

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"bench/results/table"
	"bench/results/tally"
)

// The trend's limits, and its layout in pixels.
const (
	trendRecords = 40
	trendLabels  = 6 // on the time axis

	trendWidth, trendHeight = 880, 250
	plotLeft, plotRight     = 48, 620
	plotTop, plotBottom     = 14, 204
)

// seriesColors can be told apart on a light page and on a dark one.
var seriesColors = []string{"#3b78e7", "#e8710a", "#1e9e63", "#b05fd6", "#d9435b", "#1a9cb0", "#a38a1b", "#8a8f98"}

// A series is the records of one label and setup. The classifier's version may change along it.
type series struct {
	name   string
	points []point
}

type point struct {
	x int
	*tally.Group
	tally.Totals
}

// trend draws the scores of the newest records, evenly spaced in the order of their start.
func trend(groups []*tally.Group) []byte {
	var points []point
	for _, g := range slices.SortedStableFunc(slices.Values(groups), func(a, b *tally.Group) int { return a.Started.Compare(b.Started) }) {
		if sum := tally.Sum(g.Tasks, 0); sum.Score != nil {
			points = append(points, point{Group: g, Totals: sum})
		}
	}
	points = points[max(0, len(points)-trendRecords):]
	for i := range points {
		points[i].x = plotLeft + (2*i+1)*(plotRight-plotLeft)/(2*len(points))
	}
	svg := bytes.NewBufferString(mark + "\n")
	fmt.Fprintf(svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="system-ui, sans-serif" font-size="12" fill="#7d8590">`+"\n",
		trendWidth, trendHeight)
	svg.WriteString("<title>The score of each record, with its 95% interval</title>\n")
	drawAxes(svg, points)
	for i, s := range seriesOf(points) {
		drawSeries(svg, s, i)
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

// seriesOf returns the series that were added to last, the highest first.
func seriesOf(points []point) []series {
	var all []series
	for _, p := range slices.Backward(points) {
		setup := tally.Key{Tier: p.Tier, Provider: p.Provider, Agent: p.Agent}.Setup()
		name := strings.Join(append([]string{p.Label}, setup...), "\x00")
		if i := slices.IndexFunc(all, func(s series) bool { return s.name == name }); i >= 0 {
			all[i].points = append(all[i].points, p)
		} else if len(all) < len(seriesColors) {
			all = append(all, series{name, []point{p}})
		}
	}
	slices.SortStableFunc(all, func(a, b series) int { return cmp.Compare(*b.points[0].Score, *a.points[0].Score) })
	return all
}

// height is in whole pixels, so that the file is the same on every processor.
func height(score float64) int { return plotBottom - int(math.Round(score*(plotBottom-plotTop))) }

func svgText(s string) string { return html.EscapeString(table.Text(s)) }

func drawAxes(svg *bytes.Buffer, points []point) {
	for percent := 0; percent <= 100; percent += 25 {
		y := height(float64(percent) / 100)
		fmt.Fprintf(svg, `<path d="M%d %dH%d" stroke="#7d8590" opacity=".25"/><text x="%d" y="%d" text-anchor="end">%d%%</text>`+"\n",
			plotLeft, y, plotRight, plotLeft-8, y+4, percent)
	}
	every := (len(points) + trendLabels - 1) / trendLabels
	for i, p := range points {
		if (len(points)-1-i)%every == 0 {
			day, _, _ := strings.Cut(p.Date(), " ")
			fmt.Fprintf(svg, `<text x="%d" y="%d" text-anchor="middle">%s</text><text x="%[1]d" y="%[4]d" text-anchor="middle" font-size="11">%[5]s</text>`+"\n",
				p.x, plotBottom+22, day, plotBottom+37, svgText(p.Commit))
		}
	}
}

// drawSeries draws the ith series, whose newest point comes first, and its line of the legend.
func drawSeries(svg *bytes.Buffer, s series, i int) {
	var line []string
	fmt.Fprintf(svg, `<g fill="%s" stroke="%[1]s">`+"\n", seriesColors[i])
	for _, p := range s.points {
		line = append(line, fmt.Sprintf("%d,%d", p.x, height(*p.Score)))
		fmt.Fprintf(svg, `<path d="M%d %dV%d" stroke-width="5" opacity=".3"/><circle cx="%[1]d" cy="%[4]d" r="4"/>`+"\n",
			p.x, height(p.Interval[0]), height(p.Interval[1]), height(*p.Score))
	}
	newest, y := s.points[0], plotTop+8+24*i
	fmt.Fprintf(svg, `<polyline points="%s" fill="none" stroke-width="2"/><circle cx="%d" cy="%d" r="4"/>`+"\n</g>\n", strings.Join(line, " "), plotRight+28, y-4)
	name := table.Clip(newest.Label, 16)
	if newest.Provider != "" {
		name += " on " + table.Clip(newest.Provider, 10)
	}
	fmt.Fprintf(svg, `<text x="%d" y="%d"><tspan font-weight="600" fill="%s">%s</tspan> %s</text>`+"\n", plotRight+40, y, seriesColors[i], tally.Percent(newest.Score), svgText(name))
}
