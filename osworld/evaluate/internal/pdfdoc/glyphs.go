package pdfdoc

import (
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// glyphNames are the common names of Adobe's glyph list that follow no rule.
var glyphNames = map[string]rune{
	"space": ' ', "exclam": '!', "quotedbl": '"', "numbersign": '#', "dollar": '$', "percent": '%', "ampersand": '&',
	"quotesingle": '\'', "parenleft": '(', "parenright": ')', "asterisk": '*', "plus": '+', "comma": ',', "hyphen": '-',
	"period": '.', "slash": '/', "zero": '0', "one": '1', "two": '2', "three": '3', "four": '4', "five": '5', "six": '6',
	"seven": '7', "eight": '8', "nine": '9', "colon": ':', "semicolon": ';', "less": '<', "equal": '=', "greater": '>',
	"question": '?', "at": '@', "bracketleft": '[', "backslash": '\\', "bracketright": ']', "asciicircum": '^',
	"underscore": '_', "grave": '`', "braceleft": '{', "bar": '|', "braceright": '}', "asciitilde": '~',
	"quoteleft": '‘', "quoteright": '’', "quotedblleft": '“', "quotedblright": '”', "endash": '–', "emdash": '—',
	"bullet": '•', "ellipsis": '…', "dagger": '†', "daggerdbl": '‡', "section": '§', "paragraph": '¶', "degree": '°',
	"copyright": '©', "registered": '®', "trademark": '™', "Euro": '€', "sterling": '£', "yen": '¥', "cent": '¢',
	"minus": '−', "multiply": '×', "divide": '÷', "plusminus": '±', "periodcentered": '·', "germandbls": 'ß',
	"ae": 'æ', "AE": 'Æ', "oe": 'œ', "OE": 'Œ', "oslash": 'ø', "Oslash": 'Ø', "dotlessi": 'ı',
	"ff": 'ﬀ', "fi": 'ﬁ', "fl": 'ﬂ', "ffi": 'ﬃ', "ffl": 'ﬄ',
}

// accents follow a letter in names such as "eacute".
var accents = map[string]rune{
	"grave": 0x300, "acute": 0x301, "circumflex": 0x302, "tilde": 0x303, "dieresis": 0x308, "ring": 0x30a, "caron": 0x30c, "cedilla": 0x327,
}

// glyphText returns the text for a glyph's name, or "" if the name is unknown.
func glyphText(glyph string) string {
	glyph, _, _ = strings.Cut(glyph, ".")
	if len(glyph) <= 1 {
		return glyph
	}
	if r, ok := glyphNames[glyph]; ok {
		return string(r)
	}
	if accent, ok := accents[glyph[1:]]; ok {
		return norm.NFC.String(glyph[:1] + string(accent))
	}
	if code, err := strconv.ParseInt(strings.TrimPrefix(glyph[1:], "ni"), 16, 32); glyph[0] == 'u' && err == nil {
		return string(rune(code))
	}
	return ""
}
