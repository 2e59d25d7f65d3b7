package chrome

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/antchfx/xmlquery"

	"bench/agent"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/internal/browse"
	"bench/osworld/internal/shell"
	"bench/osworld/machine"
)

// addressParams say how to make a URL of the address bar's text, which lacks the
// scheme and "www.".
type addressParams struct {
	Prefix *string `json:"goto_prefix"`
}

const addressBars = `//application[@name="Google Chrome" or @name="Chromium"]//entry[@name="Address and search bar"]`

// withAddress makes a getter of a function of the front tab's URL. Without one, it gives nil.
func (p addressParams) withAddress(get func(context.Context, *getter.State, string) (any, error)) getter.Getter {
	prefix := "https://"
	if p.Prefix != nil {
		prefix = *p.Prefix
	}
	return getter.Getter{Needs: getter.Can(machine.CanPorts), Limit: getter.TreeLimit, Get: func(ctx context.Context, s *getter.State) (any, error) {
		if s.Pace != machine.Official {
			// A live site may yet redirect. Without DevTools the bar can still be read.
			if conn, err := browse.Connect(ctx, s.Rig, 0); err == nil {
				_, _ = settledTabs(ctx, conn, shell.OnWeb)
				conn.Close()
			}
		}
		text, err := addressBar(ctx, s)
		if err != nil || text == "" {
			return nil, err
		}
		return get(ctx, s, prefix+text)
	}}
}

// addressBar returns the text of the address bar. For a bare browser, which has
// none, it returns what one would show, so that a task scores alike on both.
func addressBar(ctx context.Context, s *getter.State) (string, error) {
	senses := agent.Tree
	if s.Machine.Windows != nil {
		senses |= agent.XML
	}
	screen, err := s.Desktop.Observe(ctx, senses)
	if err != nil {
		return "", err
	}
	if senses&agent.XML == 0 {
		return elide(screen.URL), nil
	}
	tree, err := getter.ParseTree(screen.XML)
	if err != nil {
		return "", err
	}
	bars := xmlquery.Find(tree, addressBars)
	if len(bars) == 0 {
		s.Note("Chrome has no window")
		return "", nil
	}
	// Of several windows OSWorld reads the first, but only if the last has an address.
	text := ownText(bars[0])
	if text == "" || ownText(bars[len(bars)-1]) == "" {
		s.Note("Chrome's address bar is empty")
		return "", nil
	}
	if screen.URL != "" && !samePage(elide(screen.URL), elide(text)) {
		s.Doubt("OSWorld judges the address bar, which says %.200q, while the page in front is %.200q", text, screen.URL)
	}
	return text, nil
}

func ownText(n *xmlquery.Node) string {
	if first := n.FirstChild; first != nil && first.Type == xmlquery.TextNode {
		return first.Data
	}
	return ""
}

var (
	elided   = regexp.MustCompile(`^https?://(www\.)?`)
	rootOnly = regexp.MustCompile(`^[^/]+/$`)
)

// elide shortens a URL as Chrome's address bar does.
func elide(address string) string {
	address = elided.ReplaceAllString(address, "")
	if rootOnly.MatchString(address) {
		return strings.TrimSuffix(address, "/")
	}
	return address
}

// samePage compares URLs without regard to escapes or slashes at the end.
func samePage(a, b string) bool {
	return strings.TrimRight(unquote(a), "/") == strings.TrimRight(unquote(b), "/")
}

var escapes = regexp.MustCompile(`(%[0-9A-Fa-f]{2})+`)

// unquote decodes the percent escapes that are well formed, and keeps the rest.
func unquote(text string) string {
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		decoded, _ := url.PathUnescape(run) // the pattern admits only good ones
		return strings.ToValidUTF8(decoded, "\uFFFD")
	})
}
