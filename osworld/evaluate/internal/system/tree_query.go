package system

import (
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"
)

// compileXPath evaluates a relative path from the root element, as lxml does.
func compileXPath(source string, uris map[string]string) (func(*xmlquery.Node) []*xmlquery.Node, error) {
	expr, err := xpath.CompileWithNS(source, uris)
	return func(document *xmlquery.Node) (found []*xmlquery.Node) {
		start := xmlquery.CreateXPathNavigator(document)
		start.MoveToChild()
		for start.Current().Type != xmlquery.ElementNode && start.MoveToNext() {
		}
		for nodes := expr.Select(start); nodes.MoveNext(); {
			found = append(found, nodes.Current().(*xmlquery.NodeNavigator).Current())
		}
		return found
	}, err
}

// prefixSeparator stands for the bar in prefix|name, since cascadia has no namespaces.
const prefixSeparator = "--"

var stringOrPrefix = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w\|[a-zA-Z_]`)

func compileCSS(source string, uris map[string]string) (func(*xmlquery.Node) []*xmlquery.Node, error) {
	selector, err := cascadia.ParseGroup(stringOrPrefix.ReplaceAllStringFunc(source, func(token string) string {
		if token[0] == '"' || token[0] == '\'' {
			return token
		}
		return strings.Replace(token, "|", prefixSeparator, 1)
	}))
	return func(document *xmlquery.Node) (found []*xmlquery.Node) {
		m := mirror{prefixes: map[string]string{}, originals: map[*html.Node]*xmlquery.Node{}}
		for prefix, uri := range uris {
			m.prefixes[uri] = prefix
		}
		root := &html.Node{Type: html.DocumentNode}
		m.copyChildren(document, root)
		for _, n := range cascadia.QueryAll(root, selector) {
			found = append(found, m.originals[n])
		}
		return found
	}, err
}

// A mirror copies an XML tree into the HTML nodes that cascadia matches.
type mirror struct {
	prefixes  map[string]string
	originals map[*html.Node]*xmlquery.Node
}

func (m mirror) copyChildren(from *xmlquery.Node, to *html.Node) {
	for n := from.FirstChild; n != nil; n = n.NextSibling {
		switch n.Type {
		case xmlquery.TextNode, xmlquery.CharDataNode:
			to.AppendChild(&html.Node{Type: html.TextNode, Data: n.Data})
		case xmlquery.ElementNode:
			element := &html.Node{Type: html.ElementNode, Data: m.name(n.NamespaceURI, n.Data)}
			for _, a := range n.Attr {
				element.Attr = append(element.Attr, html.Attribute{Key: m.name(a.NamespaceURI, a.Name.Local), Val: a.Value})
			}
			m.originals[element] = n
			to.AppendChild(element)
			m.copyChildren(n, element)
		}
	}
}

func (m mirror) name(uri, local string) string {
	if uri != "" {
		local = m.prefixes[uri] + prefixSeparator + local
	}
	return strings.ToLower(local)
}
