package chrome

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/target"

	"bench/agent/clock"
	"bench/agent/devtools"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/internal/browse"
	"bench/osworld/internal/param"
)

// elementLimit is how long an element gets to appear on a page that has loaded.
var elementLimit = 10 * time.Second

// errNoElement marks a site that has changed, or that refuses robots.
var errNoElement = errors.New("the page has no")

// await waits for an element that a CSS selector matches.
func await(ctx context.Context, tab browse.Tab, selector string) error {
	found, err := tab.Await(ctx, elementLimit, `selector => !!document.querySelector(selector)`, selector)
	if err == nil && !found {
		return fmt.Errorf("%w %s", errNoElement, selector)
	}
	return err
}

func click(ctx context.Context, tab browse.Tab, selector string) error {
	if err := await(ctx, tab, selector); err != nil {
		return err
	}
	return tab.Click(ctx, selector)
}

// A fact is something to read from a page: after clicks on all the selectors but
// the last, the text or an attribute of that one.
type fact struct {
	Action    string
	Selector  param.Texts
	Attribute string
}

func (f fact) check() error {
	action, clicks := strings.CutPrefix(cmp.Or(f.Action, "inner_text"), "click_and_")
	switch {
	case action != "inner_text" && action != "attribute":
		return fmt.Errorf(`"action" is %q; there are inner_text, attribute, click_and_inner_text, click_and_attribute`, f.Action)
	case len(f.Selector.Items) == 0 || clicks != f.Selector.List:
		return errors.New(`"selector" must be a list for an action that clicks, and else a text`)
	case action == "attribute" && f.Attribute == "":
		return errors.New(`"attribute" is missing`)
	}
	return nil
}

func (f fact) read(ctx context.Context, tab browse.Tab) (value any, err error) {
	last := len(f.Selector.Items) - 1
	for _, selector := range f.Selector.Items[:last] {
		if err := click(ctx, tab, selector); err != nil {
			return nil, err
		}
	}
	if err := await(ctx, tab, f.Selector.Items[last]); err != nil {
		return nil, err
	}
	err = tab.Evaluate(ctx, &value, `(selector, wanted, name) => {
		const element = document.querySelector(selector);
		return wanted ? element.getAttribute(name) : element.innerText;
	}`, f.Selector.Items[last], strings.HasSuffix(f.Action, "attribute"), f.Attribute)
	return value, err
}

// scrape gives a list of facts from a page. If the site fails, and not the browser,
// it gives the answers that the task has stored, with a warning.
func scrape(p struct {
	URL     string          `json:"url" param:"required"`
	Facts   []fact          `json:"infos"`
	Backups json.RawMessage `json:"backups"`
}) (getter.Getter, error) {
	for i, f := range p.Facts {
		if err := f.check(); err != nil {
			return getter.Getter{}, fmt.Errorf("infos[%d]: %w", i, err)
		}
	}
	return getter.Getter{Needs: visits(p.URL), Intrusive: true, Limit: visitLimit, Get: func(ctx context.Context, s *getter.State) (any, error) {
		values, err := visiting(ctx, s, p.URL, false, func(v visit) (any, error) {
			values, err := make([]any, len(p.Facts)), v.failed
			for i, f := range p.Facts {
				if err == nil && i > 0 && len(p.Facts[i-1].Selector.Items) > 1 {
					err = v.Load(ctx, p.URL) // back from the last one's clicks
				}
				if err == nil {
					values[i], err = f.read(ctx, v.Tab)
				}
			}
			return values, err
		})
		if p.Backups != nil && (browse.PageFailed(err) || errors.Is(err, errNoElement)) {
			s.Warn(fmt.Sprintf("%v; as in OSWorld, the answers stored in the task are used, which may be out of date", err))
			return py.ParseJSON(p.Backups)
		}
		return values, err
	}}, nil
}

type campParams struct {
	Selector string    `json:"selector" param:"required"`
	Class    string    `json:"class" param:"required"`
	Order    param.Int `json:"order"`
}

// campground does the task itself at home, a site like recreation.gov: it looks up
// the next free dates at "Diamond", and gives a text of that page as a rule.
func campground(home string) func(campParams) (getter.Getter, error) {
	return func(p campParams) (getter.Getter, error) {
		if p.Selector != "class" {
			return getter.Getter{}, errors.New(`"selector" must be "class"`)
		}
		return getter.Getter{Needs: visits(home), Intrusive: true, Limit: visitLimit, Get: func(ctx context.Context, s *getter.State) (any, error) {
			return visiting(ctx, s, home, true, func(v visit) (any, error) {
				tab, err := searchCampground(ctx, v)
				if err != nil {
					return nil, err
				}
				text, err := p.nextAvailable(ctx, s, tab)
				return map[string]any{"expected": map[string]any{p.Class: text}}, err
			})
		}}, nil
	}
}

// searchCampground returns the tab that the first result opens.
func searchCampground(ctx context.Context, v visit) (browse.Tab, error) {
	var before, after []*target.Info
	opened := -1
	for _, step := range []func() error{
		func() error { return v.settle(ctx) },
		func() error { return click(ctx, v.Tab, "input#hero-search-input") },
		func() error {
			return devtools.Run(ctx, v.Session, input.InsertText, input.InsertTextParams{Text: "Diamond"})
		},
		func() error { return click(ctx, v.Tab, "button.nav-search-button") },
		func() (err error) { before, err = v.conn.Tabs(ctx); return err },
		func() error { return click(ctx, v.Tab, ".search-result-highlight--success") },
		func() error {
			_, err := clock.Poll(ctx, elementLimit, 100*time.Millisecond, func() (_ bool, err error) {
				after, err = v.conn.Tabs(ctx)
				opened = slices.IndexFunc(after, func(t *target.Info) bool {
					return !slices.ContainsFunc(before, func(old *target.Info) bool { return old.TargetID == t.TargetID })
				})
				return opened >= 0, err
			})
			return err
		},
	} {
		if err := step(); err != nil {
			return browse.Tab{}, err
		}
	}
	if opened < 0 {
		return browse.Tab{}, errors.New("the search result opened no tab")
	}
	return browse.Attach(ctx, v.conn, after[opened].TargetID)
}

func (p campParams) nextAvailable(ctx context.Context, s *getter.State, tab browse.Tab) (any, error) {
	read := func() (any, error) {
		var texts []string
		err := tab.Evaluate(ctx, &texts, textsScript, "class", p.Class)
		return py.Strip(py.Str(nth(texts, int(p.Order)))), err
	}
	if err := await(ctx, tab, "."+p.Class); err != nil {
		return nil, err
	}
	first, err := read()
	if err != nil {
		return nil, err
	}
	text := first
	err = click(ctx, tab, `button[class*="next-available"], .next-available`)
	if errors.Is(err, errNoElement) {
		s.Warn("the campground's page has no button for the next free date, so its first dates are the ones wanted")
		err = nil
	} else if err == nil {
		// The dates stay as they are when the first is free.
		_, err = clock.Poll(ctx, elementLimit, 100*time.Millisecond, func() (_ bool, err error) {
			text, err = read()
			return text != first && text != "", err
		})
	}
	if err == nil && text == "" {
		err = fmt.Errorf("%w text in .%s number %d", errNoElement, p.Class, p.Order)
	}
	return text, err
}
