package markup

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/charmap"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/htmltree"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// volatile gives, for a book's two indexes, the mark of the lines that differ
// between any two runs of the program that made it.
var volatile = map[string]string{"toc.ncx": "navPoint", "content.opf": "dc:identifier"}

// A member is a compared file of a book.
type member struct {
	name  string
	lines []string
}

// errNotZip is for a file in which OSWorld finds no members, and does not raise.
var errNotZip = errors.New("want an EPUB, got a file that is not a zip archive")

// readBook returns the indexes and .html files at the top of a book, by name.
func readBook(path string) ([]member, error) {
	archive, err := bounded.OpenZip(path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNotZip, err)
	}
	var members []member
	size := 0
	for _, name := range slices.Sorted(slices.Values(archive.Names())) {
		if volatile[name] == "" && !strings.HasSuffix(name, ".html") {
			continue
		}
		data, err := archive.Read(name)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errNotZip, err)
		}
		size += len(data)
		if size > bounded.MaxText {
			return nil, fmt.Errorf("the book is %w of %d bytes of text", bounded.ErrLimit, bounded.MaxText)
		}
		lines, err := memberLines(name, string(data))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", py.Brief(name), err)
		}
		members = append(members, member{name, lines})
	}
	return members, nil
}

var (
	wholeDocument = regexp.MustCompile(`(?i)^\s*<(html|!doctype)`)
	namesUTF8     = regexp.MustCompile(`(?i)^\x{feff}|^<\?xml|<meta[^>]+charset\s*=\s*["']?utf-?8`)
	contentType   = regexp.MustCompile(`<meta http-equiv="Content-Type"[^>]*>`)
)

func memberLines(name, text string) ([]string, error) {
	switch {
	case !utf8.ValidString(text):
		return nil, errors.New("the text is not UTF-8")
	case volatile[name] != "":
		return slices.DeleteFunc(py.SplitLines(text), func(line string) bool { return strings.Contains(line, volatile[name]) }), nil
	case strings.Contains(name, "/"):
		return nil, errors.New("want chapters at the top of the book, got one in a folder")
	case !namesUTF8.MatchString(text):
		text, _ = charmap.ISO8859_1.NewDecoder().String(text) // lxml's guess
	}
	text = strings.NewReplacer("\n", "", "\r", "").Replace(text)
	document, err := htmltree.Parse(text)
	if err != nil {
		return nil, err
	}
	root := child(document, "html")
	if root == nil {
		return nil, errors.New("want HTML, got an empty chapter")
	}
	if body := child(root, "body"); body != nil && child(root, "head") == nil && !wholeDocument.MatchString(text) {
		root = fragment(body)
	}
	return py.SplitLines(contentType.ReplaceAllString(htmltree.Pretty(root), "")), nil
}

func child(parent *html.Node, tag string) *html.Node {
	for n := range parent.ChildNodes() {
		if n.Type == html.ElementNode && n.Data == tag {
			return n
		}
	}
	return nil
}

// fragment returns the one element of a body, or else the body as a div.
func fragment(body *html.Node) *html.Node {
	content := slices.DeleteFunc(slices.Collect(body.ChildNodes()), func(n *html.Node) bool {
		return n.Type == html.TextNode && py.Strip(n.Data) == ""
	})
	if len(content) == 1 && content[0].Type == html.ElementNode {
		return content[0]
	}
	body.Data = "div"
	return body
}

// similarBook pairs members by position, and averages over the result's.
func similarBook(in metric.Input) (metric.Verdict, error) {
	got, err := judge.Read(in.Result, readBook)
	if errors.Is(err, errNotZip) {
		return metric.Fail("%v", err), nil
	} else if err != nil {
		return judge.Unusable(err), nil
	}
	want, err := judge.Gold(in.Expected, readBook)
	if err != nil || len(got) == 0 {
		return metric.Fail("want %d indexes and .html chapters, got none", len(want)), err
	}
	parts := make([]metric.Verdict, len(got))
	for i, m := range got {
		parts[i] = metric.Fail("want %d members, got also %s", len(want), py.Brief(m.name))
		if i < len(want) {
			parts[i] = metric.Scored(py.SequenceRatio(m.lines, want[i].lines), "%s, %s", py.Brief(m.name), judge.DiffLines(want[i].lines, m.lines))
		}
	}
	v := judge.Mean(parts)
	if len(got) < len(want) {
		v = v.Warn("the book has %d of the %d members, and OSWorld averages over those alone", len(got), len(want))
	} else if !slices.EqualFunc(got, want, func(a, b member) bool { return a.name == b.name }) {
		v = v.Warn("the books' members have other names, and OSWorld pairs them by position")
	}
	return v, nil
}
