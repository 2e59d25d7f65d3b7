// Package formula evaluates the formulas of conditional formats as OSWorld does
// with Python's formulas package. A formula reads no sheet: each of its references
// is a parameter.
package formula

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/efp"

	"bench/osworld/evaluate/internal/xlsx"
)

// maxLength is the longest formula that Excel takes. It also bounds the depth.
const maxLength = 8192

// A Formula is a parsed formula.
type Formula struct {
	// Refs are its parameters: its distinct references without "$", sorted as text.
	Refs []string
	root *node
}

// A node is a constant, a reference, or a call of an operator or a function.
type node struct {
	value     any
	ref, call string
	args      []*node
}

var errSyntax = errors.New("the formula cannot be parsed")

// precedence holds the infix operators. All of them group to the left.
var precedence = map[string]int{"=": 1, "<>": 1, "<": 1, ">": 1, "<=": 1, ">=": 1, "&": 2, "+": 3, "-": 3, "*": 4, "/": 4, "^": 5}

// Parse reads a formula that has no leading "=".
func Parse(text string) (*Formula, error) {
	if len(text) > maxLength || strings.HasPrefix(text, "=") {
		return nil, errSyntax
	}
	lexer := efp.ExcelParser()
	p := &parser{tokens: lexer.Parse(text)}
	root := p.expression(1)
	if p.failed || len(p.tokens) > 0 {
		return nil, errSyntax
	}
	slices.Sort(p.refs)
	return &Formula{Refs: slices.Compact(p.refs), root: root}, nil
}

type parser struct {
	tokens []efp.Token
	refs   []string
	failed bool
}

func (p *parser) peek() efp.Token {
	if p.failed || len(p.tokens) == 0 {
		return efp.Token{}
	}
	return p.tokens[0]
}

func (p *parser) next() efp.Token {
	token := p.peek()
	p.failed = token == (efp.Token{})
	if !p.failed {
		p.tokens = p.tokens[1:]
	}
	return token
}

func (p *parser) expression(least int) *node {
	left := p.operand()
	for p.peek().TType == efp.TokenTypeOperatorPostfix {
		p.next()
		left = &node{call: "/", args: []*node{left, {value: 100.0}}}
	}
	for p.peek().TType == efp.TokenTypeOperatorInfix && precedence[p.peek().TValue] >= least {
		operator := p.next().TValue
		left = &node{call: operator, args: []*node{left, p.expression(precedence[operator] + 1)}}
	}
	return left
}

func (p *parser) operand() *node {
	switch token := p.next(); {
	case token.TType == efp.TokenTypeOperand:
		return p.leaf(token)
	case token.TType == efp.TokenTypeOperatorPrefix && token.TValue == "-":
		return &node{call: "-", args: []*node{{value: 0.0}, p.operand()}}
	case token.TType == efp.TokenTypeSubexpression && token.TSubType == efp.TokenSubTypeStart:
		inner := p.expression(1)
		p.close()
		return inner
	case token.TType == efp.TokenTypeFunction && token.TSubType == efp.TokenSubTypeStart:
		call := &node{call: strings.TrimPrefix(strings.ToUpper(token.TValue), "_XLFN.")}
		for more := p.peek().TSubType != efp.TokenSubTypeStop; more; {
			call.args = append(call.args, p.expression(1))
			more = p.peek().TType == efp.TokenTypeArgument
			if more {
				p.next()
			}
		}
		p.close()
		return call
	}
	p.failed = true
	return nil
}

func (p *parser) close() {
	if p.next().TSubType != efp.TokenSubTypeStop {
		p.failed = true
	}
}

func (p *parser) leaf(token efp.Token) *node {
	switch token.TSubType {
	case efp.TokenSubTypeText:
		return &node{value: token.TValue}
	case efp.TokenSubTypeLogical:
		return &node{value: token.TValue == "TRUE"}
	case efp.TokenSubTypeError:
		return &node{value: xlsx.Error(token.TValue)}
	case efp.TokenSubTypeNumber:
		n, _ := strconv.ParseFloat(token.TValue, 64) // The lexer has parsed it once.
		return &node{value: n}
	}
	ref := strings.ToUpper(strings.ReplaceAll(token.TValue, "$", ""))
	p.refs = append(p.refs, ref)
	return &node{ref: ref}
}
