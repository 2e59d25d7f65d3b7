package system

import (
	"errors"
	"fmt"
	"strings"

	"github.com/antchfx/xmlquery"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// namespaces returns the prefixes that a rule may use on one system's tree.
func namespaces(options map[string]any) (map[string]string, error) {
	system := py.Str(judge.RulesOf(options).Default("osname", "ubuntu").Value("osname"))
	if system != "ubuntu" && system != "windows" && system != "macos" {
		return nil, fmt.Errorf(`option "osname" must be ubuntu, windows or macos, not %s`, py.Brief(system))
	}
	uris := map[string]string{
		"st": "state", "attr": "attributes", "cp": "component", "doc": "document", "docattr": "document/attributes",
		"txt": "text", "val": "value", "act": "action", "class": "class", "role": "role",
	}
	for prefix, name := range uris {
		uris[prefix] = "https://accessibility." + system + ".example.org/ns/" + name
	}
	return uris, nil
}

// A rule wants an element and, perhaps, its text.
type rule struct {
	source         string
	find           func(document *xmlquery.Node) []*xmlquery.Node
	text           string
	hasText, exact bool
}

func parseRules(expected any, options map[string]any) ([]rule, error) {
	uris, badSystem := namespaces(options)
	list, badList := judge.Get[[]any](expected)
	if err := errors.Join(badSystem, badList); err != nil {
		return nil, err
	}
	rules := make([]rule, len(list))
	for i, item := range list {
		fields, r := judge.RulesOf(item), &rules[i]
		var err error
		if fields.Has("xpath") {
			r.source = fields.Text("xpath")
			r.find, err = compileXPath(r.source, uris)
		} else {
			r.source = strings.Join(fields.Texts("selectors"), ", ")
			r.find, err = compileCSS(r.source, uris)
		}
		r.hasText = fields.Has("text")
		if r.hasText {
			r.text, r.exact = fields.Text("text"), py.Truth(fields.Value("exact"))
		}
		if fields.Check(r.source, err); fields.Err != nil {
			return nil, fields.Err
		}
	}
	return rules, nil
}

func unknownQueries(expected any, options map[string]any) []string {
	if _, err := parseRules(expected, options); expected != nil && err != nil {
		return []string{err.Error()}
	}
	return nil
}

func checkTree(in metric.Input) (metric.Verdict, error) {
	rules, err := parseRules(in.Expected, in.Options)
	if err != nil {
		return metric.Verdict{}, err
	}
	document, err := bounded.ParseXML([]byte(py.Str(in.Result)))
	if err != nil {
		return judge.Crash(fmt.Errorf("want an accessibility tree, got %s: %w", py.Brief(in.Result), err)), nil
	}
	v := metric.Pass("want an element for each of %d rules, got them", len(rules))
	for _, r := range rules {
		elements := r.find(document)
		if len(elements) == 0 {
			return metric.Fail("want an element at %s, got none", py.Brief(r.source)), nil
		}
		if score, text := r.closest(elements); score < 1 {
			v = metric.Scored(v.Score*score, "%s: want %s, got %s", py.Brief(r.source), py.Brief(r.text), py.Brief(text))
		}
	}
	return v, nil
}

// closest returns the best match for the rule's text, and the text that gave it.
func (r rule) closest(elements []*xmlquery.Node) (best float64, bestText string) {
	if !r.hasText {
		return 1, ""
	}
	for _, element := range elements {
		text, score := leadingText(element), 0.0
		if text != "" && (!r.exact || text == r.text) {
			score = py.Ratio(r.text, text) / 100
		}
		if score > best || bestText == "" {
			best, bestText = score, text
		}
	}
	return best, bestText
}

// leadingText is the text before an element's first child.
func leadingText(element *xmlquery.Node) string {
	text := ""
	for n := element.FirstChild; n != nil && (n.Type == xmlquery.TextNode || n.Type == xmlquery.CharDataNode); n = n.NextSibling {
		text += n.Data
	}
	return text
}
