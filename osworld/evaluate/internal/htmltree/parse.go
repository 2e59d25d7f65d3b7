// Package htmltree parses and prints HTML as lxml does. Its tree, unlike a
// browser's, gains no tbody and keeps misplaced elements where they are.
package htmltree

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"bench/osworld/evaluate/internal/bounded"
)

func among(tag, list string) bool { return strings.Contains(" "+list+" ", " "+tag+" ") }

const (
	voidTags  = "area base basefont br col frame hr img input isindex link meta param"
	headTags  = "base link meta script style title"
	headings  = "h1 h2 h3 h4 h5 h6"
	rowGroups = "tbody tfoot thead"
	blanks    = " \t\n\f\r"
)

// closedBy gives, for an open element, the start tags that end it.
var closedBy = map[string]string{
	"a": "a fieldset table td th", "address": "dd dl dt form li ul", "b": "center p td th", "big": "p",
	"caption": "col colgroup tr " + rowGroups, "colgroup": "colgroup tr " + rowGroups, "dd": "dt",
	"dir": "dd dl dt form ul", "dl": "form li", "dt": "dd dl", "font": "center td th", "form": "form",
	"i": "center p td th", "legend": "fieldset", "li": "li", "menu": "dd dl dt form ul", "ol": "form ul",
	"option": "optgroup option", "pre": "dd dl dt fieldset form li table ul", "s": "p", "small": "p",
	"span": "td th", "strike": "p", "tbody": "tbody tfoot", "td": "tbody td tfoot th tr", "tfoot": "tbody",
	"th": "tbody td tfoot th tr", "thead": "tbody tfoot", "tr": "tbody tfoot tr", "tt": "p", "u": "p td th",
	"ul": "address form menu ol pre",
	"p": "address blockquote body caption center col colgroup dd dir div dl dt fieldset form frameset head hr " +
		"li menu ol p pre table tbody td tfoot th title tr ul " + headings,
	"head": "a abbr acronym address b bdo big blockquote body br center cite code dd dfn dir div dl dt em fieldset " +
		"font form frameset hr i iframe img kbd li map menu ol p pre q s samp small span strike strong sub sup " +
		"table tt u ul var " + headings,
}

func closes(start, open string) bool {
	if among(open, headings) {
		return among(start, "fieldset form li p table")
	}
	return among(start, closedBy[open])
}

// rank orders elements: an end tag cannot close one of a higher rank than its own.
var rank = map[string]int{"div": 1, "td": 2, "th": 2, "tr": 3, "tbody": 4, "tfoot": 4, "thead": 4, "table": 5, "head": 6, "body": 6, "html": 7}

// Parse returns the document node. The only error is for input over a limit.
func Parse(text string) (*html.Node, error) {
	b := builder{open: []*html.Node{{Type: html.DocumentNode}}, seen: map[string]bool{}, texts: map[*html.Node][]string{}}
	tokens := html.NewTokenizer(strings.NewReader(strings.TrimPrefix(text, "\ufeff")))
	for count := 0; tokens.Next() != html.ErrorToken; count++ {
		if len(b.open) > bounded.MaxDepth || count > bounded.MaxElements {
			return nil, fmt.Errorf("the HTML is %w of %d levels or %d tags", bounded.ErrLimit, bounded.MaxDepth, bounded.MaxElements)
		}
		switch t := tokens.Token(); t.Type {
		case html.StartTagToken, html.SelfClosingTagToken:
			if b.start(t); t.Type == html.SelfClosingTagToken || t.Data == "noscript" {
				tokens.NextIsNotRawText()
			}
		case html.EndTagToken:
			b.end(t.Data)
		case html.TextToken:
			b.text(t.Data)
		case html.CommentToken:
			b.top().AppendChild(&html.Node{Type: html.CommentNode, Data: t.Data})
		case html.DoctypeToken:
			b.top().AppendChild(&html.Node{Type: html.DoctypeNode, Data: strings.Join(strings.Fields(t.Data), " ")})
		}
	}
	for n, pieces := range b.texts {
		n.Data += strings.Join(pieces, "")
	}
	return b.open[0], nil
}

type builder struct {
	// open starts with the document.
	open []*html.Node
	seen map[string]bool
	// texts holds what follows a text node across stray tags, to be joined only once.
	texts map[*html.Node][]string
}

func (b *builder) top() *html.Node { return b.open[len(b.open)-1] }

func (b *builder) inside(tag string) bool {
	return slices.ContainsFunc(b.open, func(n *html.Node) bool { return n.Data == tag })
}

func (b *builder) push(tag string, attributes []html.Attribute) {
	n := &html.Node{Type: html.ElementNode, Data: tag}
	had := map[string]bool{}
	for _, a := range attributes {
		if !had[a.Key] {
			had[a.Key], n.Attr = true, append(n.Attr, a)
		}
	}
	b.top().AppendChild(n)
	b.open, b.seen[tag] = append(b.open, n), true
}

func (b *builder) pop() { b.open = b.open[:len(b.open)-1] }

// makeRoom ends the elements that tag closes, and starts those that it implies.
func (b *builder) makeRoom(tag string) {
	for closes(tag, b.top().Data) {
		b.pop()
	}
	if len(b.open) == 1 && tag != "html" {
		b.push("html", nil)
	}
	switch {
	case among(tag, "html head body frame frameset noframes"):
	case among(tag, headTags) && len(b.open) == 2:
		if !b.seen["head"] && !b.seen["body"] {
			b.push("head", nil)
		}
	case !b.seen["body"] && !b.inside("head"):
		b.push("body", nil)
	}
}

func (b *builder) start(t html.Token) {
	b.makeRoom(t.Data)
	if t.Data == "html" && len(b.open) > 1 || t.Data == "head" && len(b.open) != 2 || t.Data == "body" && b.inside("body") {
		return
	}
	if b.push(t.Data, t.Attr); t.Type == html.SelfClosingTagToken || among(t.Data, voidTags) {
		b.pop()
	}
}

func (b *builder) end(tag string) {
	for i := len(b.open) - 1; i > 0 && rank[b.open[i].Data] <= rank[tag]; i-- {
		if b.open[i].Data == tag {
			b.open = b.open[:i]
			return
		}
	}
}

func (b *builder) text(text string) {
	if len(b.open) == 1 {
		text = strings.TrimLeft(text, blanks)
		if text == "" {
			return
		}
	}
	if (len(b.open) == 1 || among(b.top().Data, "html head")) && strings.Trim(text, blanks) != "" {
		b.makeRoom("p")
	}
	if last := b.top().LastChild; last != nil && last.Type == html.TextNode {
		b.texts[last] = append(b.texts[last], text)
	} else {
		b.top().AppendChild(&html.Node{Type: html.TextNode, Data: text})
	}
}
