package slides

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/officexml"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

func portrait(in metric.Input) (metric.Verdict, error) {
	if in.Result == nil { // python-pptx opens its own empty deck, which is wide.
		return metric.Fail("%v", judge.ErrNoFile), nil
	}
	d, err := openDeck(in.Result)
	if err != nil {
		return judge.Crash(err), nil
	}
	w, h, err := d.dimensions()
	return judge.If(w < h, "want slides higher than wide, got %.0f wide and %.0f high", w, h), judge.Result.Blame(err)
}

func firstPictures(d *deck) ([]*shape, error) {
	p, err := d.page(0)
	if err != nil {
		return nil, err
	}
	shapes, err := p.shapes()
	if slices.ContainsFunc(shapes, func(s *shape) bool { return s.kind == unknownKind }) {
		err = errKind
	}
	return slices.DeleteFunc(shapes, func(s *shape) bool { return s.kind != picture }), err
}

// stretched wants the last copy of the original's first picture to fill the first slide.
func stretched(in metric.Input) (metric.Verdict, error) {
	got, original, err := judge.Both(openDeck, in.Result, in.Expected)
	if err != nil {
		return metric.Verdict{}, err
	}
	pictures, originals, err := judge.Both(firstPictures, got, original)
	if err != nil {
		return metric.Verdict{}, err
	} else if len(originals) == 0 {
		return metric.Fail("the original's first slide has no picture"), nil
	}
	want, errImage := originals[0].image()
	w, h, errSize := original.dimensions()
	if err := cmp.Or(errImage, errSize); err != nil {
		return metric.Verdict{}, judge.Expected.Blame(err)
	}
	var last *shape
	for _, s := range pictures {
		if image, err := s.image(); err != nil {
			return judge.Crash(err), nil
		} else if image == want {
			last = s
		}
	}
	if last == nil {
		return metric.Fail("the original's picture is not on the first slide"), nil
	}
	return fills(last, w, h), nil
}

func fills(s *shape, w, h float64) metric.Verdict {
	const halfInch = 457200
	want := [4]float64{left: (w - s.box[width].emu) / 2, top: (h - s.box[height].emu) / 2, width: w, height: h}
	for _, m := range []int{width, height, left, top} {
		if got, err := s.measure(m); err != nil {
			return judge.Crash(err)
		} else if math.Abs(got-want[m]) > halfInch {
			return metric.Fail("the picture's %s: want %.0f within %d, got %.0f", measures[m].name, want[m], halfInch, got)
		}
	}
	return metric.Pass("the picture fills the slide and is centred, within half an inch")
}

func channels(rules *judge.Rules, key string) (rgb [3]float64) {
	list := rules.List(key)
	ok := len(list) == len(rgb)
	for i := 0; ok && i < len(rgb); i++ {
		rgb[i], ok = py.Number(list[i])
	}
	if !ok {
		rules.Check(key, errors.New("want three numbers"))
	}
	return rgb
}

// backgroundDistance scores how near the slides' backgrounds are to a color. A
// slide earns nothing unless it has an RGB color other than its original one.
func backgroundDistance(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected).Default("original_rgb", nil)
	want, original := channels(rules, "rgb"), [3]float64{-1}
	if rules.Value("original_rgb") != nil {
		original = channels(rules, "original_rgb")
	}
	d, err := openDeck(in.Result)
	if err := cmp.Or(rules.Err, judge.Result.Blame(err)); err != nil {
		return metric.Verdict{}, err
	} else if len(d.slides) == 0 {
		return judge.Crash(errors.New("the file is missing or has no slides")), nil
	}
	var total, farthest float64
	var themed, partial bool
	reason := fmt.Sprintf("all %d backgrounds have the colour %v", len(d.slides), want)
	for i := range d.slides {
		p, err := d.page(i)
		if err != nil {
			return judge.Crash(err), nil
		}
		c, _ := colorOf(p.background()) // OSWorld takes a malformed color for none.
		distance := 1.0
		if got := [3]float64{float64(c.rgb[0]), float64(c.rgb[1]), float64(c.rgb[2])}; c.isRGB && got != original {
			r, g, b := got[0]-want[0], got[1]-want[1], got[2]-want[2]
			distance = math.Sqrt(r*r+g*g+b*b) / math.Sqrt(3*255*255)
		}
		total += distance
		if distance > farthest {
			farthest, reason = distance, fmt.Sprintf("slide %d, background: want %02X%02X%02X, got %s", i+1, int(want[0]), int(want[1]), int(want[2]), c)
		}
		themed, partial = themed || c.name != "" && !c.isRGB, partial || 0 < distance && distance < 1
	}
	v := metric.Scored(1-total/float64(len(d.slides)), "%s", reason)
	if partial {
		v = v.Warn("OSWorld's score is the raw nearness of the colours, so a wrong colour earns credit")
	}
	if themed {
		v = v.Warn("a background has a colour of the theme, which earns nothing from OSWorld even if it is the right one")
	}
	return v, nil
}

func transition(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	index, want := int(rules.Number("slide_idx")), rules.Text("transition_type")
	pkg, err := judge.Read(in.Result, officexml.Open)
	if err := cmp.Or(rules.Err, judge.Result.Blame(err)); err != nil {
		return metric.Verdict{}, err
	}
	part := fmt.Sprintf("ppt/slides/slide%d.xml", index+1)
	if !pkg.Has(part) {
		return metric.Fail("the file has no %s", part), nil
	}
	root, err := pkg.Root(part)
	if err != nil {
		return judge.Crash(err), nil
	}
	v := metric.Fail("slide %d: want the transition %s, got none", index+1, py.Brief(want))
	if found := root.Descendants("p:transition"); len(found) > 0 {
		var got []string
		for _, effect := range found[0].Children {
			got = append(got, strings.TrimPrefix(effect.Name, "p:"))
		}
		v = judge.If(len(found[0].Descendants("p:"+want)) > 0, "slide %d: want the transition %s, got %s", index+1, py.Brief(want), py.Brief(got))
	}
	if d, err := openDeck(in.Result); err == nil && slices.Index(d.slides, part) != index {
		v = v.Warn("OSWorld picks the slide by its name in the file, and %s is not slide %d of the show", part, index+1)
	}
	return v, nil
}

// judgedColor returns the color that OSWorld takes for that of the slide number:
// the master's last that is not black, in text if any is, or else its very last.
func judgedColor(master *element) *element {
	all := master.Descendants("a:solidFill", "a:srgbClr")
	for _, colors := range [][]*element{master.Descendants("a:rPr", "a:solidFill", "a:srgbClr"), all} {
		for _, e := range slices.Backward(colors) {
			if value := e.Attr("val"); value != "" && value != "000000" {
				return e
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	return all[len(all)-1]
}

func pageNumberColor(in metric.Input) (metric.Verdict, error) {
	const margin = 50
	rules := judge.RulesOf(in.Expected)
	want := rules.Text("color")
	pkg, err := judge.Read(in.Result, officexml.Open)
	if err := cmp.Or(rules.Err, judge.Result.Blame(err)); err != nil {
		return metric.Verdict{}, err
	}
	master, err := pkg.Root("ppt/slideMasters/slideMaster1.xml")
	if err != nil {
		return judge.Crash(err), nil
	}
	judged := judgedColor(master)
	got, err := officexml.ParseRGB(strings.TrimLeft(judged.Attr("val"), "#"))
	if err != nil {
		return metric.Fail("slide number: want %s, got no RGB colour in the master", py.Brief(want)), nil
	}
	ok, impure := want != "black" || slices.Max(got[:]) < margin, false
	if main := slices.Index([]string{"red", "green", "blue"}, want); main >= 0 {
		others := int(max(got[(main+1)%3], got[(main+2)%3]))
		ok, impure = int(got[main]) > others+margin, 2*others >= int(got[main])
	}
	v := judge.If(ok, "slide number: want %s, got %s", py.Brief(want), got)
	if ok && impure {
		v = v.Warn("%s is far from pure %s, but OSWorld asks only that one channel lead by %d", got, want, margin)
	}
	if !slices.ContainsFunc(master.Descendants("p:sp"), func(s *element) bool {
		return placeholderMark(s).Attr("type") == "sldNum" && slices.Contains(s.Descendants("a:srgbClr"), judged)
	}) {
		v = v.Warn("OSWorld judges the master's last colour that is not black, and here that is not the slide number's")
	}
	return v, nil
}
