package pdfdoc

import (
	"bytes"
	"context"
	"fmt"
	"math/cmplx"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"bench/osworld/evaluate/internal/bounded"
)

// The limits on the work of reading a document's text.
const (
	maxContent = 1 << 30 // bytes of content, counted each time that a form is drawn
	maxText    = 4 << 20 // bytes of text
)

// Text returns the text of all pages, their annotations and form fields included.
// Each line ends in a newline.
func (d *Document) Text(ctx context.Context) (_ string, err error) {
	defer catchPanic(&err)
	r := &reader{Document: d, fonts: map[string]*font{}}
	for _, page := range d.pages {
		var ok bool
		r.page, ok = boxOf(d.numbers(page["CropBox"]))
		if !ok {
			r.page, _ = boxOf(d.numbers(page["MediaBox"]))
		}
		content, err := d.content(page)
		if err != nil {
			return "", err
		}
		if err := r.stopped(ctx); err != nil {
			return "", err
		}
		start := state{ctm: identity, stretch: 1}
		r.run(ctx, content, d.dict(page["Resources"]), start, 0)
		r.annotations(ctx, page, start)
		r.out.endLine()
	}
	return r.out.text.String(), r.stopped(ctx)
}

// content joins a page's streams, among which one may be named many times.
func (d *Document) content(page types.Dict) ([]byte, error) {
	var parts [][]byte
	size := 0
	for _, part := range append(types.Array{page["Contents"]}, d.array(page["Contents"])...) {
		data := d.stream(part)
		size += len(data)
		if size > bounded.MaxFile {
			return nil, fmt.Errorf("a page is %w of %d bytes", bounded.ErrLimit, bounded.MaxFile)
		}
		parts = append(parts, data)
	}
	return bytes.Join(parts, []byte("\n")), nil
}

// A reader follows a document's content as far as it places text.
type reader struct {
	*Document
	fonts map[string]*font
	page  box
	out   layout
	work  int
}

// state is the part of the graphics state that matters to text.
type state struct {
	ctm                                                matrix
	font                                               *font
	size, charSpace, wordSpace, stretch, leading, rise float64
	// text and line are the text matrix and its value at the start of the line.
	text, line matrix
}

func (r *reader) stopped(ctx context.Context) error {
	if r.work > maxContent || r.out.text.Len() > maxText {
		return fmt.Errorf("the PDF is %w of %d bytes of content or %d of text", bounded.ErrLimit, maxContent, maxText)
	}
	return ctx.Err()
}

func (r *reader) run(ctx context.Context, content []byte, resources types.Dict, s state, depth int) {
	const overhead = 1000 // so that empty forms count too
	r.work += len(content) + overhead
	var saved []state
	for operator, args := range operations(content) {
		if r.stopped(ctx) != nil {
			return
		}
		switch operator {
		case "q":
			saved = append(saved[:min(len(saved), maxOperands)], s)
		case "Q":
			if len(saved) > 0 {
				s, saved = saved[len(saved)-1], saved[:len(saved)-1]
			}
		case "Do":
			r.form(ctx, r.dict(resources["XObject"])[string(operand[name](args, 0))], resources, s, depth)
		case "Tf":
			s.font, s.size = r.font(ctx, r.dict(resources["Font"])[string(operand[name](args, 0))]), operand[float64](args, 1)
		case "Tj", "TJ", "'", `"`:
			r.show(&s, operator, args)
		default:
			s.set(operator, args)
		}
	}
}

// set carries out an operator that only changes the state.
func (s *state) set(operator string, args []any) {
	n := func(i int) float64 { return operand[float64](args, i) }
	given := func() matrix { return matrixOf([]float64{n(0), n(1), n(2), n(3), n(4), n(5)}) }
	switch operator {
	case "cm":
		s.ctm = given().then(s.ctm)
	case "BT":
		s.startLine(identity)
	case "Tm":
		s.startLine(given())
	case "TD":
		s.leading = -n(1)
		fallthrough
	case "Td":
		s.startLine(s.line.moved(complex(n(0), n(1))))
	case "T*":
		s.startLine(s.line.moved(complex(0, -s.leading)))
	case "TL":
		s.leading = n(0)
	case "Tc":
		s.charSpace = n(0)
	case "Tw":
		s.wordSpace = n(0)
	case "Tz":
		s.stretch = n(0) / 100
	case "Ts":
		s.rise = n(0)
	}
}

func (s *state) startLine(m matrix) { s.text, s.line = m, m }

func (s *state) advance(by float64) { s.text = s.text.moved(complex(by*s.stretch, 0)) }

func (r *reader) show(s *state, operator string, args []any) {
	switch operator {
	case "TJ":
		args = operand[[]any](args, 0)
	case `"`:
		s.wordSpace, s.charSpace = operand[float64](args, 0), operand[float64](args, 1)
		args = args[min(2, len(args)):]
		fallthrough
	case "'":
		s.set("T*", nil)
	}
	for _, item := range args {
		if kern, ok := item.(float64); ok {
			s.advance(-kern / 1000 * s.size)
		}
		codes, _ := item.(string)
		for ; s.font != nil && len(codes) >= s.font.codeSize && r.out.text.Len() <= maxText; codes = codes[s.font.codeSize:] {
			r.draw(s, codes[:s.font.codeSize])
		}
	}
}

func (r *reader) draw(s *state, code string) {
	text, width := s.font.glyph(codeOf(code))
	em := matrix{complex(s.size*s.stretch, 0), complex(0, s.size), complex(0, s.rise)}.then(s.text).then(s.ctm)
	if reach := cmplx.Abs(em.y) / 2; r.page == (box{}) || r.page.holds(em.apply(complex(width/2, 0.3)), reach) {
		r.out.add(text, em, width)
	}
	if s.advance(width*s.size + s.charSpace); code == " " {
		s.advance(s.wordSpace)
	}
}

func (r *reader) font(ctx context.Context, o types.Object) *font {
	key := fmt.Sprint(o)
	if r.fonts[key] == nil {
		r.fonts[key] = r.loadFont(ctx, r.dict(o))
		r.work += 16 * (len(r.fonts[key].texts) + len(r.fonts[key].widths))
	}
	return r.fonts[key]
}

func (r *reader) form(ctx context.Context, o types.Object, resources types.Dict, s state, depth int) {
	form := r.dict(o)
	if form["BBox"] == nil || depth > maxNesting {
		return
	}
	if own := r.dict(form["Resources"]); own != nil {
		resources = own
	}
	s.ctm = matrixOf(r.numbers(form["Matrix"])).then(s.ctm)
	r.run(ctx, r.stream(o), resources, s, depth+1)
}

// annotations draws the visible annotations, and after them the form fields.
func (r *reader) annotations(ctx context.Context, page types.Dict, s state) {
	const hidden = 1<<0 | 1<<1 | 1<<5
	for _, fields := range []bool{false, true} {
		for _, o := range r.array(page["Annots"]) {
			note := r.dict(o)
			kind := r.name(note["Subtype"])
			if fields == (kind == "Widget") && kind != "Popup" && int(r.number(note["F"]))&hidden == 0 {
				r.annotation(ctx, note, r.dict(page["Resources"]), s)
			}
		}
	}
}

func (r *reader) annotation(ctx context.Context, note, resources types.Dict, s state) {
	look := r.dict(note["AP"])["N"]
	if choice := r.dict(look)[r.name(note["AS"])]; choice != nil {
		look = choice
	}
	if look == nil { // a viewer draws a field's value itself
		value := note["V"]
		if value == nil {
			value = r.dict(note["Parent"])["V"]
		}
		if text, _ := r.file.DereferenceText(value); text != "" {
			r.out.endLine()
			r.out.text.WriteString(text + "\n")
		}
		return
	}
	place, _ := boxOf(r.numbers(note["Rect"]))
	own, _ := boxOf(r.numbers(r.dict(look)["BBox"]))
	s.ctm.origin = place.low - matrixOf(r.numbers(r.dict(look)["Matrix"])).apply(own.low)
	r.form(ctx, look, resources, s, 0)
}
