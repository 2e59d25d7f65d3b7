package documents

import (
	"errors"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/officexml"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// openOdt returns the roots of an .odt file's content and of its styles, which
// hold the headers and footers.
func openOdt(path string) (roots []*element, err error) {
	pkg, err := officexml.Open(path)
	if err != nil {
		return nil, err
	}
	if !pkg.Has("META-INF/manifest.xml") {
		return nil, errors.New("want an OpenDocument file, got an archive with no manifest")
	}
	for _, part := range []string{"content.xml", "styles.xml"} {
		if !pkg.Has(part) {
			continue
		}
		root, err := pkg.Root(part)
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	return roots, nil
}

// odtTexts returns the text of every paragraph, wherever it stands. Headings are
// not paragraphs, and links, tabs, runs of spaces and spans within spans give nothing.
func odtTexts(roots []*element) (texts []string) {
	for _, root := range roots {
		for _, p := range root.Descendants("text:p") {
			var text strings.Builder
			text.WriteString(p.Text())
			for _, child := range p.Children {
				if child.Name == "text:span" {
					text.WriteString(child.Text())
					for _, inner := range child.Children {
						text.WriteString(inner.Tail)
					}
				}
				text.WriteString(child.Tail)
			}
			texts = append(texts, text.String())
		}
	}
	return texts
}

// highlights returns the background of text in each automatic style. Of two
// styles with one name, that of the later root counts.
func highlights(roots []*element) map[string]string {
	colors := map[string]string{}
	for _, root := range roots {
		for _, style := range root.All("office:automatic-styles", "style:style") {
			colors[style.Attr("style:name")] = style.Find("style:text-properties").Attr("fo:background-color")
		}
	}
	return colors
}

func noHighlight(in metric.Input) (metric.Verdict, error) {
	roots, err := judge.Read(in.Result, openOdt)
	if err != nil {
		return judge.Crash(err), nil
	}
	missed := ""
	for _, root := range roots {
		colors := highlights(slices.Concat(roots, []*element{root}))
		for _, e := range slices.Concat(root.Descendants("text:span"), root.Descendants("text:p"), root.Descendants("text:h")) {
			switch color := colors[e.Attr("text:style-name")]; {
			case color == "#ffff00" && e.Name == "text:span":
				return metric.Fail("%s: want no highlight, got yellow", py.Brief(e.Text())), nil
			case color != "" && color != "transparent":
				missed = color
			}
		}
	}
	v := metric.Pass("the text is the same, and no span of it is yellow")
	if missed != "" {
		v = v.Warn("a highlight of %s is left, but OSWorld sees only #ffff00 on part of a paragraph", py.Brief(missed))
	}
	return v, nil
}
