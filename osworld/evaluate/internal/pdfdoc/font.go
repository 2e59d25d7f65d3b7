package pdfdoc

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf16"

	corefont "github.com/pdfcpu/pdfcpu/pkg/font"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"golang.org/x/text/encoding/charmap"
)

// lastCode is the highest character code.
const lastCode = 0xffff

// A font turns character codes into text and widths.
type font struct {
	// codeSize is 2 bytes for a composite font, and else 1.
	codeSize int
	texts    map[int]string
	// widths are in thousandths of the size.
	widths       map[int]float64
	defaultWidth float64
}

func (d *Document) loadFont(ctx context.Context, dict types.Dict) *font {
	f := &font{codeSize: 1, texts: map[int]string{}, widths: map[int]float64{}}
	if descendants := d.array(dict["DescendantFonts"]); len(descendants) > 0 {
		f.codeSize = 2
		d.loadCompositeWidths(f, d.dict(descendants[0]))
	} else {
		d.loadEncoding(f, dict)
		d.loadSimpleWidths(ctx, f, dict)
	}
	f.loadUnicode(d.stream(dict["ToUnicode"]))
	return f
}

// glyph gives a code that the font does not explain as the character of that number.
func (f *font) glyph(code int) (text string, width float64) {
	width, ok := f.widths[code]
	if !ok {
		width = f.defaultWidth
	}
	return cmp.Or(f.texts[code], string(rune(code))), width / 1000
}

func (d *Document) loadEncoding(f *font, dict types.Dict) {
	encoding := d.dict(dict["Encoding"])
	base, table := cmp.Or(d.name(dict["Encoding"]), d.name(encoding["BaseEncoding"])), charmap.Windows1252
	if base == "MacRomanEncoding" {
		table = charmap.Macintosh
	}
	for code := range 256 {
		f.texts[code] = string(table.DecodeByte(byte(code)))
	}
	if base == "" && d.name(dict["Subtype"]) == "Type1" { // Adobe's standard encoding
		f.texts['\''], f.texts['`'], f.texts[0xae], f.texts[0xaf] = "’", "‘", "ﬁ", "ﬂ"
	}
	if base == "" {
		d.loadBuiltInEncoding(f, d.dict(dict["FontDescriptor"])["FontFile"])
	}
	code := 0
	for _, item := range d.array(encoding["Differences"]) {
		if glyph := d.name(item); glyph == "" {
			code = int(d.number(item))
		} else {
			f.texts[code], code = glyphText(glyph), code+1
		}
	}
}

// loadBuiltInEncoding reads the lines "dup 65 /A put" of a Type 1 font program.
func (d *Document) loadBuiltInEncoding(f *font, program types.Object) {
	for operator, args := range operations(d.stream(program)) {
		if operator == "eexec" { // the rest is enciphered
			return
		} else if operator == "put" && len(args) == 2 {
			f.texts[int(operand[float64](args, 0))] = cmp.Or(glyphText(string(operand[name](args, 1))), "\ufffd")
		}
	}
}

func (d *Document) loadSimpleWidths(ctx context.Context, f *font, dict types.Dict) {
	widths, scale := d.numbers(dict["Widths"]), 1.0
	if m := d.numbers(dict["FontMatrix"]); len(m) > 0 {
		scale = m[0] * 1000
	}
	for i, width := range widths {
		f.widths[int(d.number(dict["FirstChar"]))+i] = width * scale
	}
	f.defaultWidth = d.number(d.dict(dict["FontDescriptor"])["MissingWidth"])
	if len(widths) > 0 {
		return
	}
	core := d.name(dict["BaseFont"])
	if !corefont.IsCoreFont(core) {
		core = "Helvetica"
	}
	for code := range 256 {
		width, _ := corefont.CharWidth(ctx, core, rune(code))
		f.widths[code] = float64(width)
	}
}

// loadCompositeWidths reads W, which has runs "first [w...]" and "first last w".
func (d *Document) loadCompositeWidths(f *font, dict types.Dict) {
	f.defaultWidth = 1000
	if dict["DW"] != nil {
		f.defaultWidth = d.number(dict["DW"])
	}
	for runs, budget := d.array(dict["W"]), 4*lastCode; len(runs) >= 2; runs = runs[2:] {
		first := max(int(d.number(runs[0])), 0)
		for i, width := range d.numbers(runs[1]) {
			f.widths[first+i] = width
		}
		if d.array(runs[1]) == nil && len(runs) >= 3 {
			for code := first; code <= int(d.number(runs[1])) && budget > 0; code, budget = code+1, budget-1 {
				f.widths[code] = d.number(runs[2])
			}
			runs = runs[1:]
		}
	}
}

// loadUnicode reads a ToUnicode CMap.
func (f *font) loadUnicode(cmap []byte) {
	budget := 4 * lastCode
	for operator, args := range operations(cmap) {
		for ; operator == "endbfchar" && len(args) >= 2; args = args[2:] {
			f.texts[codeOf(operand[string](args, 0))] = fromUTF16(operand[string](args, 1), 0)
		}
		for ; operator == "endbfrange" && len(args) >= 3; args = args[3:] {
			first, last := codeOf(operand[string](args, 0)), codeOf(operand[string](args, 1))
			for i := 0; first+i <= last && budget > 0; i, budget = i+1, budget-1 {
				if list, ok := args[2].([]any); ok {
					f.texts[first+i] = fromUTF16(operand[string](list, i), 0)
				} else {
					f.texts[first+i] = fromUTF16(operand[string](args, 2), i)
				}
			}
		}
	}
}

func codeOf(bytes string) (code int) {
	for i := range len(bytes) {
		code = (code<<8 | int(bytes[i])) & lastCode
	}
	return code
}

// fromUTF16 decodes a CMap's target, with its last unit raised by offset.
func fromUTF16(bytes string, offset int) string {
	const longest = 8
	var units []uint16
	for ; bytes != "" && len(units) < longest; bytes = bytes[min(2, len(bytes)):] {
		units = append(units, uint16(codeOf(bytes[:min(2, len(bytes))])))
	}
	if len(units) > 0 {
		units[len(units)-1] += uint16(offset)
	}
	return strings.ReplaceAll(string(utf16.Decode(units)), "\x00", "")
}
