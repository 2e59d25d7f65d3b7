package htmltree

import (
	"strings"

	"golang.org/x/net/html"
)

// blockTags are the elements of HTML 4 around which lines may break.
const blockTags = "address area base blockquote body caption center col colgroup dd dir div dl dt fieldset form frame " +
	"frameset head hr html isindex legend li link menu meta noframes noscript ol optgroup option p param pre style " +
	"table td th title tr ul " + rowGroups + " " + headings

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Pretty prints an element in the lines of lxml.html.tostring with pretty_print.
func Pretty(element *html.Node) string {
	var b strings.Builder
	write(&b, element)
	return b.String() + "\n"
}

func write(b *strings.Builder, n *html.Node) {
	switch {
	case n.Type == html.CommentNode:
		b.WriteString("<!--" + n.Data + "-->")
	case n.Type == html.TextNode && among(n.Parent.Data, "script style"):
		b.WriteString(n.Data)
	case n.Type == html.TextNode:
		b.WriteString(escaper.Replace(n.Data))
	case n.Type == html.ElementNode:
		writeElement(b, n)
	}
}

func writeElement(b *strings.Builder, n *html.Node) {
	// A line breaks beside a neighbor that is not text, except within p and pre.
	breakBy := func(neighbor, within *html.Node) {
		if among(n.Data, blockTags) && neighbor != nil && neighbor.Type != html.TextNode &&
			within.Type == html.ElementNode && within.Data[0] != 'p' {
			b.WriteByte('\n')
		}
	}
	b.WriteString("<" + n.Data)
	for _, a := range n.Attr {
		b.WriteString(" " + a.Key + `="` + strings.ReplaceAll(escaper.Replace(a.Val), `"`, "&quot;") + `"`)
	}
	b.WriteByte('>')
	several := n.FirstChild != n.LastChild
	if several {
		breakBy(n.FirstChild, n)
	}
	for child := range n.ChildNodes() {
		write(b, child)
	}
	if several {
		breakBy(n.LastChild, n)
	}
	if emptyItem := n.Data == "li" && n.FirstChild == nil; !emptyItem && !among(n.Data, voidTags) {
		b.WriteString("</" + n.Data + ">")
	}
	breakBy(n.NextSibling, n.Parent)
}
