package slides

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// switches are the options of compare_pptx_files that are on or off, with their defaults.
var switches = map[string]bool{
	"enable_debug":             true,
	"examine_alignment":        true,
	"examine_background_color": true,
	"examine_bullets":          true,
	"examine_color_rgb":        true,
	"examine_font_bold":        true,
	"examine_font_italic":      true,
	"examine_font_name":        true,
	"examine_font_size":        true,
	"examine_font_underline":   true,
	"examine_indent":           true,
	"examine_note":             true,
	"examine_number_of_slides": true,
	"examine_run_count":        true,
	"examine_shape":            true,
	"examine_strike_through":   true,
	"examine_text":             true,

	"examine_image_size":            false,
	"examine_modify_height":         false,
	"examine_right_position":        false,
	"examine_shape_for_shift_size":  false,
	"examine_table_bottom_position": false,
	"examine_title_bottom_position": false,
	"examine_top_position":          false,
}

// A comparison goes through two decks up to their first difference. Its steps
// return that as an error, a *[difference].
type comparison struct {
	on        map[string]bool
	tolerance float64
	// slide and shape count from 1, and are 0 outside one.
	slide, shape int
	// sawRuns says that two runs of this slide's shapes were compared. Only then does OSWorld look at bullets.
	sawRuns bool
	// unseen holds, for each kind of difference that OSWorld passes over, its first place.
	unseen map[string]string
}

type difference struct{ reason, warning string }

func (d *difference) Error() string { return d.reason }

func (c *comparison) place() string {
	switch {
	case c.slide == 0:
		return "the deck"
	case c.shape == 0:
		return fmt.Sprint("slide ", c.slide)
	}
	return fmt.Sprintf("slide %d, shape %d", c.slide, c.shape)
}

func (c *comparison) differ(what string, want, got any) *difference {
	return &difference{reason: fmt.Sprintf("%s, %s: want %s, got %s", c.place(), what, py.Brief(want), py.Brief(got))}
}

// same is a difference unless the values are equal or examined is false.
func (c *comparison) same(examined bool, what string, want, got any) error {
	if examined && want != got {
		return c.differ(what, want, got)
	}
	return nil
}

// noteIgnored notes, if it is there, a difference that OSWorld passes over.
func (c *comparison) noteIgnored(there bool, what string) {
	if there && c.unseen[what] == "" {
		c.unseen[what] = c.place()
	}
}

func compareDecks(in metric.Input) (metric.Verdict, error) {
	options := judge.RulesOf(in.Options).Default("approximately_tolerance", 0.005)
	c := &comparison{on: maps.Clone(switches), tolerance: options.Number("approximately_tolerance"), unseen: map[string]string{}}
	for name := range switches {
		if options.Has(name) {
			c.on[name] = options.Flag(name)
		}
	}
	got, want, err := judge.Both(openDeck, in.Result, in.Expected)
	if err := cmp.Or(options.Err, err); err != nil {
		return metric.Verdict{}, err
	}
	v := metric.Pass("%d slides are the same in all that is examined", min(len(got.slides), len(want.slides)))
	c.noteIgnored(in.Result == nil, "the file is missing, and OSWorld opens an empty deck in its place")
	err = c.decks(got, want)
	if d, ok := errors.AsType[*difference](err); ok {
		v = metric.Fail("%s", d.reason)
		if in.Result == nil {
			v.Reason = judge.ErrNoFile.Error()
		} else if d.warning != "" {
			v = v.Warn("%s", d.warning)
		}
	} else if err != nil {
		v, err = judge.Settle(v, err)
		v.Reason = c.place() + ": " + v.Reason
		return v, err
	} else {
		for _, what := range py.Keys(c.unseen) {
			v = v.Warn("%s: %s", c.unseen[what], what)
		}
	}
	return v, nil
}

func (c *comparison) decks(got, want *deck) error {
	if err := c.same(c.on["examine_number_of_slides"], "number of slides", len(want.slides), len(got.slides)); err != nil {
		return err
	}
	for i := range min(len(got.slides), len(want.slides)) {
		c.slide, c.sawRuns = i+1, false
		a, b, err := judge.Both(func(d *deck) (*page, error) { return d.page(i) }, got, want)
		if err != nil {
			return err
		}
		for _, step := range []func(got, want *page) error{c.backgrounds, c.notes, c.shapes, c.bullets} {
			if err := step(a, b); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *comparison) backgrounds(got, want *page) error {
	a, b, err := judge.Both(func(p *page) (color, error) {
		fill, err := colorOf(p.background())
		if err == nil && p.background() != nil && !fill.isRGB {
			err = fmt.Errorf("the background has the colour %s, and OSWorld can read only an RGB one", fill)
		}
		return fill, err
	}, got, want)
	if err != nil {
		return err
	}
	examined := c.on["examine_background_color"]
	x, y, _ := judge.Both(colorOf, fillOf(got.layout).Find("a:solidFill"), fillOf(want.layout).Find("a:solidFill"))
	c.noteIgnored(examined && x != y && fillOf(got.root).Find("a:solidFill") == nil,
		"the backgrounds of the layouts differ, and OSWorld reads only the slide's and the master's")
	return c.same(examined, "background", b, a)
}

func (c *comparison) notes(got, want *page) error {
	a, b, err := judge.Both((*page).notes, got, want)
	return cmp.Or(err, c.same(c.on["examine_note"], "notes", b, a))
}

func (c *comparison) shapes(got, want *page) error {
	a, b, err := judge.Both((*page).shapes, got, want)
	if err := cmp.Or(err, c.same(true, "number of shapes", len(b), len(a))); err != nil {
		return err
	}
	for i := range a {
		c.shape = i + 1
		for _, step := range []func(got, want *shape) error{c.kinds, c.places, c.tables, c.texts} {
			if err := step(a[i], b[i]); err != nil {
				return err
			}
		}
	}
	c.shape = 0
	return c.allTexts(got, want)
}

func (c *comparison) kinds(got, want *shape) error {
	if got.kind == unknownKind {
		return judge.Result.Blame(errKind)
	} else if want.kind == unknownKind && c.on["enable_debug"] { // It is OSWorld's log that asks for the kind.
		return judge.Expected.Blame(errKind)
	}
	c.noteIgnored(got.Name != want.Name, "the shapes are of different kinds, which OSWorld does not compare")
	if got.Name == "p:pic" && want.Name == "p:pic" {
		a, b, err := judge.Both((*shape).image, got, want)
		c.noteIgnored(err == nil && a != b, "the pictures' files differ, and OSWorld never compares what a picture shows")
	}
	return nil
}

func (c *comparison) bullets(got, want *page) error {
	if !c.on["examine_bullets"] || !c.sawRuns {
		return nil
	}
	a, gotReadable := got.bullets()
	b, wantReadable := want.bullets()
	if !gotReadable || !wantReadable {
		c.noteIgnored(!slices.Equal(a, b), "the bullets or their text differ, but an empty run makes OSWorld skip that check")
		return nil
	}
	for i := range min(len(a), len(b)) {
		c.noteIgnored(a[i].numbering != b[i].numbering, "a paragraph's numbering differs, and OSWorld reads only bullet characters")
		if a[i].text != b[i].text {
			return c.differ("text", b[i].text, a[i].text)
		}
		if a[i].char != b[i].char {
			return c.differ("bullet of "+py.Brief(a[i].text), b[i].char, a[i].char)
		}
		if a[i].level != b[i].level {
			return c.differ("bullet level of "+py.Brief(a[i].text), b[i].level, a[i].level)
		}
	}
	return c.same(true, "number of paragraphs with text", len(b), len(a))
}
