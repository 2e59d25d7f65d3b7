package chrome

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/target"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/internal/browse"
	"bench/osworld/internal/param"
)

// pageParams say which texts of the front tab to put under which keys. The keys of
// the objects are class names, XPaths or labels.
type pageParams struct {
	addressParams
	Category string `json:"category" param:"required"`

	// For "class", Multi is as Child; for "class&url", as Exist.
	Multi     param.Pairs[selection] `json:"class_multiObject"`
	Child     param.Pairs[selection] `json:"class_multiObject_child"`
	OnlyChild param.Pairs[selection] `json:"class_multiObject_only_child"`
	Exist     param.Pairs[selection] `json:"class_multiObject_search_exist"`
	Items     param.Pairs[selection] `json:"class_multiObject_li"`
	Single    param.Pairs[string]    `json:"class_singleObject"`

	Labels param.Pairs[string] `json:"labelObject"`
	XPaths param.Pairs[string] `json:"xpathObject"`
	Inputs param.Pairs[string] `json:"inputObject"`

	InURL        []string            `json:"url_include_expected"`
	InURLChoices param.Pairs[string] `json:"url_include_expected_multichoice"`
}

// A selection is an object of keys by the number of an element, or a list of texts to look for.
type selection struct {
	keys  map[int]string
	texts []string
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *selection) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, &s.texts)
	}
	return json.Unmarshal(data, &s.keys)
}

const others = "is_other_exist"

var categories = map[string]func(pageParams, *page){
	"class":     pageParams.byClass,
	"class&url": pageParams.byClassAndURL,
	"input":     func(p pageParams, g *page) { g.first("input", p.Inputs) },
	"label":     func(p pageParams, g *page) { g.first("label", p.Labels) },
	"xpath":     func(p pageParams, g *page) { g.first("xpath", p.XPaths) },
}

// parsePage gives an object of texts from the tab whose URL is in the address bar.
func parsePage(p pageParams) (getter.Getter, error) {
	fill, ok := categories[p.Category]
	if !ok {
		return getter.Getter{}, fmt.Errorf(`"category" is %q; there are %s`, p.Category, strings.Join(py.Keys(categories), ", "))
	}
	return p.withAddress(func(ctx context.Context, s *getter.State, address string) (any, error) {
		conn, err := s.Browser(ctx)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		tabs, err := conn.Tabs(ctx)
		i := slices.IndexFunc(tabs, func(tab *target.Info) bool { return samePage(tab.URL, address) })
		if i < 0 {
			s.Note("no tab shows %.200q", address)
			return map[string]any{}, err
		}
		tab, err := browse.Attach(ctx, conn, tabs[i].TargetID)
		if err == nil {
			err = tab.Settle(ctx, networkIdleLimit)
		}
		g := page{url: tabs[i].URL, found: map[string]any{}, err: err, evaluate: func(texts *[]string, how, what string) error {
			return tab.Evaluate(ctx, texts, textsScript, how, what)
		}}
		fill(p, &g)
		return g.found, g.err
	}), nil
}

//go:embed texts.js
var textsScript string

// A page collects what is found in a tab, and keeps the first error.
type page struct {
	url      string
	evaluate func(texts *[]string, how, what string) error
	found    map[string]any
	err      error
}

// texts returns what one of the functions of texts.js finds, stripped.
func (g *page) texts(how, what string) []string {
	var texts []string
	if g.err == nil {
		g.err = g.evaluate(&texts, how, what)
	}
	for i, text := range texts {
		texts[i] = py.Strip(text)
	}
	return texts
}

// nth returns a text by its number, or "".
func nth(texts []string, i int) any {
	text, err := py.Item(py.List(texts), int64(i))
	if err != nil {
		return ""
	}
	return text
}

func (g *page) first(how string, keys param.Pairs[string]) {
	for _, pair := range keys {
		g.found[pair.Value] = nth(g.texts(how, pair.Key), 0)
	}
}

func (g *page) numbered(how string, classes param.Pairs[selection]) {
	for _, class := range classes {
		texts := g.texts(how, class.Key)
		for _, i := range slices.Sorted(maps.Keys(class.Value.keys)) {
			g.found[class.Value.keys[i]] = nth(texts, i)
		}
	}
}

// noteOthers records that the page has, or so far lacks, something that was not asked for.
func (g *page) noteOthers(exist bool) { g.found[others] = exist || g.found[others] == true }

func (p pageParams) byClass(g *page) {
	g.numbered("class", p.Multi)
	g.numbered("ownTexts", p.Child)
	g.numbered("headings", p.OnlyChild)
	for _, class := range p.Exist {
		texts, wanted := g.texts("class", class.Key), class.Value.texts
		for _, text := range wanted {
			if text == others {
				g.noteOthers(slices.ContainsFunc(texts, func(t string) bool { return !slices.Contains(wanted, t) }))
			} else {
				g.found[text] = slices.Contains(texts, text)
			}
		}
	}
	g.first("class", p.Single)
}

// byClassAndURL looks for filters, in lower case: on the page, or else in its URL.
func (p pageParams) byClassAndURL(g *page) {
	for how, classes := range map[string]param.Pairs[selection]{"class": p.Multi, "products": p.Items} {
		for _, class := range classes {
			g.noteOthers(false)
			for _, text := range g.texts(how, class.Key) {
				text, asked := py.Lower(text), false
				for _, wanted := range class.Value.texts {
					if py.Lower(wanted) == text {
						g.found[text] = true
					}
					asked = asked || strings.Contains(py.Lower(wanted), text)
				}
				g.noteOthers(!asked)
			}
		}
	}
	inURL := func(part, key string) {
		key = py.Lower(key)
		if g.found[key] == nil { // so of several spellings only the first counts
			g.found[key] = strings.Contains(py.Lower(g.url), py.Lower(part))
		}
	}
	for _, part := range p.InURL {
		inURL(part, part)
	}
	for _, choice := range p.InURLChoices {
		inURL(choice.Key, choice.Value)
	}
}
