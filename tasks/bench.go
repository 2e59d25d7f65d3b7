package tasks

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"bench/tasks/suggest"
	"bench/tasks/textfile"
)

var (
	roles      = []string{"button", "link", "field", "checkbox", "radio", "tab", "cell", "slider", "menu", "option", "text"}
	needWords  = []string{"web", "macos", "desktop", "ocr"}
	secretName = regexp.MustCompile(`^[^{}$]+$`)
)

func (t *Task) decodeBench(raw json.RawMessage) error {
	if absent(raw) {
		return nil
	}
	wrapped := struct {
		Bench *Bench `json:"bench"`
	}{&t.Bench}
	if err := textfile.DecodeStrict(slices.Concat([]byte(`{"bench":`), raw, []byte("}")), &wrapped); err != nil {
		return err
	}
	b := &t.Bench
	if b.Gap != nil && b.Gap.Why == "" {
		return errors.New("bench.gap.why: missing; say why the failure is expected")
	}
	for name, value := range b.Secrets {
		if !secretName.MatchString(name) || value == "" {
			return fmt.Errorf("bench.secrets: %q needs a value, and a name without braces or $", name)
		}
	}
	return errors.Join(t.checkSite(), checkNeeds(b.Needs), checkMoves("bench.solution", b.Solution), checkMoves("bench.near_miss", b.NearMiss))
}

func (t *Task) checkSite() error {
	b := &t.Bench
	if b.Site == "" && b.Start == "" && b.Reset == "" {
		return nil
	}
	b.Start = "/" + strings.TrimPrefix(strings.TrimPrefix(b.Start, SiteOrigin), "/")
	if b.Reset != "" {
		b.Reset = strings.TrimPrefix(b.Reset, SiteOrigin)
		if _, err := url.ParseRequestURI(b.Reset); err != nil || !strings.HasPrefix(b.Reset, "/") {
			return fmt.Errorf("bench.reset: %q is not a path; write one such as /test/reset, and give the address with --site", b.Reset)
		}
	}
	if t.Files == (noFiles{}) {
		b.Site = ""
	}
	if b.Site == "" {
		return nil
	}
	b.Site = path.Clean(b.Site)
	if info, err := fs.Stat(t.Files, b.Site); err != nil || !info.IsDir() {
		return fmt.Errorf("bench.site: %q is not a folder beside the task file; for a running application, leave it out and give --site URL", b.Site)
	}
	return nil
}

// checkNeeds rejects a misspelling of one of our own words, which would be read as
// the name of a program.
func checkNeeds(needs []string) error {
	for i, need := range needs {
		if strings.TrimSpace(need) == "" {
			return fmt.Errorf("bench.needs[%d]: empty; want %s, or a program", i, strings.Join(needWords, ", "))
		}
		for _, word := range needWords {
			if suggest.IsTypo(need, word) {
				return fmt.Errorf("bench.needs[%d]: %q would name a program; write %q", i, need, word)
			}
		}
	}
	return nil
}

func checkMoves(place string, moves []Move) error {
	for i, m := range moves {
		if err := m.check(); err != nil {
			return fmt.Errorf("%s[%d]: %w", place, i, err)
		}
	}
	return nil
}

func (m Move) check() error {
	verbs := 0
	for _, set := range []bool{
		m.Click != nil, m.DoubleClick != nil, m.RightClick != nil, m.Type != nil, m.Select != nil,
		m.Key != "", m.Open != "", m.Scroll != "", m.Switch != "", m.Fail,
	} {
		if set {
			verbs++
		}
	}
	switch {
	case verbs != 1:
		return errors.New("want exactly one of click, double_click, right_click, type, select, key, open, scroll, switch and fail")
	case m.Scroll != "" && m.Scroll != "up" && m.Scroll != "down":
		return fmt.Errorf(`scroll: want "up" or "down", got %q`, m.Scroll)
	case m.Select != nil && m.Into == nil:
		return errors.New(`select: add "into", the list to choose from`)
	case m.Into != nil && m.Type == nil && m.Select == nil:
		return errors.New(`"into" goes only with type or select`)
	case m.Submit && m.Type == nil:
		return errors.New(`"submit" goes only with type`)
	}
	for _, target := range []*Target{m.Click, m.DoubleClick, m.RightClick, m.Into} {
		switch {
		case target == nil:
		case strings.TrimSpace(target.Name) == "":
			return errors.New(`a target needs a "name"`)
		case target.Role != "" && !slices.Contains(roles, target.Role):
			return fmt.Errorf("unknown role %q; the nearest are %s", target.Role, suggest.Nearest(target.Role, roles))
		}
	}
	return nil
}
