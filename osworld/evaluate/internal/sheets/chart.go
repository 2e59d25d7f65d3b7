package sheets

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/internal/xlsx"
	"bench/osworld/evaluate/metric"
)

// A chart is read by its first plot, such as a c:barChart.
type chart struct {
	xlsx.Chart
	plot *element
	// whole reads what OSWorld does not: all of a title, and the ranges of scatter charts. It serves warnings.
	whole bool
}

var chartProps = map[string]func(chart) (any, error){
	"type":      func(c chart) (any, error) { return c.kind(), nil },
	"title":     func(c chart) (any, error) { return c.title(c.Chart.Chart), nil },
	"xtitle":    func(c chart) (any, error) { return c.title(c.axis(0, "c:catAx", "c:dateAx")), nil },
	"ytitle":    func(c chart) (any, error) { return c.title(c.axis(1, "c:valAx")), nil },
	"ztitle":    func(c chart) (any, error) { return c.title(c.axis(2, "c:serAx")), nil },
	"legend":    chart.legend,
	"anchor":    chart.anchor,
	"direction": chart.direction,
	// openpyxl reads no size, and gives every chart its default.
	"width":  func(chart) (any, error) { return 15.0, nil },
	"height": func(chart) (any, error) { return 7.5, nil },
}

func (c chart) kind() string { return strings.TrimPrefix(c.plot.Name, "c:") }

// title returns the first run of the title of a chart or an axis.
func (c chart) title(owner *element) any {
	title := owner.Find("c:title")
	if title == nil {
		return nil
	}
	runs := title.Find("c:tx", "c:rich", "a:p").All("a:r")
	if !c.whole {
		runs = runs[:min(len(runs), 1)]
	}
	var text strings.Builder
	for _, run := range runs {
		text.WriteString(run.Find("a:t").Text())
	}
	return text.String()
}

// axis finds one of a plot's axes: by position if both are of values, and else by kind.
func (c chart) axis(position int, kinds ...string) (found *element) {
	byPosition := c.kind() == "scatterChart" || c.kind() == "bubbleChart"
	byID := map[string]*element{}
	for _, e := range c.Chart.Chart.All("c:plotArea", "*") {
		if strings.HasSuffix(e.Name, "Ax") {
			byID[e.Find("c:axId").Attr("val")] = e
		}
	}
	for i, id := range c.plot.All("c:axId") {
		if e := byID[id.Attr("val")]; e != nil && (byPosition && i == position || !byPosition && slices.Contains(kinds, e.Name)) {
			found = e
		}
	}
	return found
}

func (c chart) legend() (any, error) {
	if e := c.Chart.Chart.Find("c:legend"); e != nil {
		return e.Find("c:legendPos").AttrOr("val", "r"), nil
	}
	return nil, nil
}

// anchor leaves out the first row, as OSWorld does.
func (c chart) anchor() (any, error) {
	to := c.Anchor.Find("xdr:to")
	if to == nil {
		return nil, errors.New("the chart is not anchored between two cells")
	}
	return facts{
		"editAs": wordAttr(c.Anchor, "editAs"), "first column": numberOrNil(c.Anchor.Find("xdr:from", "xdr:col").Text()),
		"last column": numberOrNil(to.Find("xdr:col").Text()), "last row": numberOrNil(to.Find("xdr:row").Text()),
	}, nil
}

func (c chart) direction() (any, error) {
	if !strings.HasPrefix(c.kind(), "bar") {
		return nil, fmt.Errorf("want a bar chart, got %s", py.Brief(c.kind()))
	}
	return c.plot.Find("c:barDir").AttrOr("val", "col"), nil
}

// source names the ranges of values and of categories in each series.
func (c chart) source() string {
	series := c.plot.All("c:ser")
	slices.SortStableFunc(series, func(a, b *element) int {
		return cmp.Compare(intAttr(a.Find("c:order"), "val"), intAttr(b.Find("c:order"), "val"))
	})
	var names []string
	for _, s := range series {
		values, categories := s.Find("c:val"), s.Find("c:cat")
		if c.whole {
			values, categories = cmp.Or(values, s.Find("c:yVal")), cmp.Or(categories, s.Find("c:xVal"))
		}
		names = append(names, values.Find("c:numRef", "c:f").Text()+","+
			cmp.Or(categories.Find("c:numRef"), categories.Find("c:strRef")).Find("c:f").Text())
	}
	return strings.Join(names, ";")
}

// chartFacts keys the charts by their sources. Of two with the same, the last counts.
func chartFacts(t target, props []string, whole bool) (facts, error) {
	list, err := t.Charts()
	if err != nil {
		return nil, err
	}
	all := facts{}
	for _, item := range list {
		if item.Dropped != nil {
			continue
		}
		plots := item.Chart.All("c:plotArea", "*")
		first := slices.IndexFunc(plots, func(e *element) bool { return strings.HasSuffix(e.Name, "Chart") })
		if first < 0 {
			return nil, errors.New("a chart has no plot")
		}
		c, f := chart{item, plots[first], whole}, facts{}
		for _, name := range props {
			if read := chartProps[name]; read != nil {
				if f[name], err = read(c); err != nil {
					return nil, err
				}
			}
		}
		all[c.source()] = f
	}
	return all, nil
}

func charts(r rule, a, b target) (metric.Verdict, error) {
	compare := func(whole bool) (metric.Verdict, error) {
		got, want, err := readBoth(a, b, func(t target) (facts, error) { return chartFacts(t, r.names("chart_props"), whole) })
		return sameFacts(a, "charts", got, want), err
	}
	v, err := compare(false)
	if fair, _ := compare(true); fair.Score > v.Score {
		v = v.Warn("the titles are the same, but OSWorld reads only the first run of each")
	} else if fair.Score < v.Score {
		v = v.Warn("OSWorld reads neither a scatter chart's ranges nor a title past its first run: %s", fair.Reason)
	}
	for _, t := range []target{a, b} {
		list, _ := t.Charts() // compare has reported any error
		for _, item := range list {
			if item.Dropped != nil {
				v = v.Warn("OSWorld does not see a chart on %s, because openpyxl drops it: %v", t, item.Dropped)
			}
		}
	}
	return v, err
}
