package pdfdoc

import (
	"bytes"
	"encoding/hex"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// An operand is a float64, a name, a string of bytes, or a []any of those.
type name string

const (
	spaces     = "\x00\t\n\f\r "
	delimiters = "()<>[]{}/%"
)

var endOfInlineImage = regexp.MustCompile(`\sEI(\s|$)`)

// operations yields each operator of a content stream or a CMap with its operands.
// Dictionaries and nested arrays are flattened, and nothing is an error.
func operations(data []byte) iter.Seq2[string, []any] {
	return func(yield func(string, []any) bool) {
		var operands []any
		arrayStart := -1
		for s := (scanner{data}); len(s.rest) > 0; {
			operand, word := s.next()
			switch {
			case operand != nil:
				operands = append(operands, operand)
			case word == "[":
				arrayStart = len(operands)
			case word == "]" && arrayStart >= 0:
				operands, arrayStart = append(operands[:arrayStart], append([]any{}, operands[arrayStart:]...)), -1
			case word == "ID":
				s.skipInlineImage()
			case word != "":
				if !yield(word, operands) {
					return
				}
				operands, arrayStart = nil, -1
			}
			if len(operands) > maxOperands {
				operands, arrayStart = nil, -1
			}
		}
	}
}

// maxOperands is above the three that a CMap has for each of 65,536 codes.
const maxOperands = 1 << 18

type scanner struct{ rest []byte }

// until consumes the bytes before the first of stops.
func (s *scanner) until(stops string) []byte {
	end := bytes.IndexAny(s.rest, stops)
	if end < 0 {
		end = len(s.rest)
	}
	taken := s.rest[:end]
	s.rest = s.rest[end:]
	return taken
}

// next consumes at least a byte, and returns an operand, a word, or neither.
func (s *scanner) next() (operand any, word string) {
	first := s.rest[0]
	if strings.IndexByte(spaces+delimiters, first) < 0 {
		word = string(s.until(spaces + delimiters))
		if strings.IndexByte("+-.0123456789", first) < 0 {
			return nil, word
		}
		n, _ := strconv.ParseFloat(word, 64)
		return n, ""
	}
	switch s.rest = s.rest[1:]; first {
	case '[', ']':
		return nil, string(first)
	case '%':
		s.until("\r\n")
	case '/':
		text, _ := types.DecodeName(string(s.until(spaces + delimiters)))
		return name(text), ""
	case '(':
		return s.literal(), ""
	case '<':
		if rest, isDict := bytes.CutPrefix(s.rest, []byte("<")); isDict {
			s.rest = rest
			break
		}
		digits := append(bytes.Join(bytes.Fields(s.until(">")), nil), '0')
		text, _ := hex.AppendDecode(nil, digits[:len(digits)/2*2])
		return string(text), ""
	}
	return nil, ""
}

func (s *scanner) literal() string {
	end := 0
	for depth := 1; end < len(s.rest); end++ {
		switch s.rest[end] {
		case '\\':
			end++
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			break
		}
	}
	end = min(end, len(s.rest))
	text, _ := types.Unescape(string(s.rest[:end]))
	s.rest = s.rest[end:]
	return string(text)
}

func (s *scanner) skipInlineImage() {
	if at := endOfInlineImage.FindIndex(s.rest); at != nil {
		s.rest = s.rest[at[0]:]
	} else {
		s.rest = nil
	}
}

// operand returns the i-th operand, or a zero value if it is not a T.
func operand[T any](operands []any, i int) (v T) {
	if i < len(operands) {
		v, _ = operands[i].(T)
	}
	return v
}
