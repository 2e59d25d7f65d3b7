package sheets

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"bench/osworld/evaluate/internal/formula"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/internal/xlsx"
)

// A look is a sheet with its conditional formats applied, as far as OSWorld applies them.
type look struct {
	target
	// extent is the sheet's before the conditions were tested, which widens it.
	extent   xlsx.Ref
	props    []string
	applied  map[xlsx.Ref]*xlsx.Style
	warnings []string
	calc     *formula.Calculator
}

// read returns a property of a cell.
func (l look) read(name string, c xlsx.Cell) (any, error) {
	value, err := styleProps[name](styled{l.Sheet, c, l.Style(c)})
	if style := l.applied[c.Ref]; style != nil && err == nil {
		value, err = styleProps[name](styled{l.Sheet, c, style})
	}
	if err != nil {
		return nil, l.Blame(fmt.Errorf("%s: %w", l.cell(c.Ref), err))
	}
	return value, nil
}

func (l *look) warn(format string, args ...any) {
	const most = 3
	if warning := fmt.Sprintf(format, args...); len(l.warnings) < most && !slices.Contains(l.warnings, warning) {
		l.warnings = append(l.warnings, warning)
	}
}

// A test says whether a condition holds for a cell's value.
type test func(value any) (bool, error)

var formulaTypes = []string{"expression", "containsText", "notContainsText", "beginsWith", "endsWith", "containsErrors", "notContainsErrors"}

func lookOf(ctx context.Context, t target, props []string) (look, error) {
	l := look{target: t, extent: t.Extent, props: props, applied: map[xlsx.Ref]*xlsx.Style{}, calc: formula.NewCalculator(ctx)}
	conditions, err := t.Conditions()
	if err != nil {
		return l, err
	}
	// For a type of rule that it lacks, OSWorld keeps the test of the rule before.
	holds := test(func(any) (bool, error) { return false, nil })
	for _, c := range conditions {
		calls, err := l.prepare(c.Formulas)
		switch {
		case err != nil:
			return l, err
		case len(calls) < len(c.Formulas):
			l.warn("a conditional format's formula cannot be parsed, and is skipped")
			continue
		case slices.Contains(formulaTypes, c.Type) && len(calls) == 0:
			return l, errors.New("a conditional format has no formula")
		case slices.Contains(formulaTypes, c.Type):
			holds = l.expression(calls[0])
		case c.Type == "cellIs":
			bounds, err := l.constants(calls)
			if err != nil {
				l.warn("OSWorld skips the conditional format %s, as it compares a cell only with constants", py.Brief(c.Formulas))
				continue
			}
			holds = func(value any) (bool, error) { return cellIs(c.Operator, value, bounds), nil }
		default:
			l.warn("OSWorld does not apply conditional formats of type %s", py.Brief(c.Type))
		}
		if err := l.apply(c, holds); err != nil {
			return l, err
		}
	}
	return l, nil
}

// A call is a formula with the values of its absolute ranges, in the order of its text.
type call struct {
	*formula.Formula
	text   string
	ranges []any
}

var absoluteRange = regexp.MustCompile(`\$[A-Z]{1,3}\$\d+(:\$[A-Z]{1,3}\$\d+)?`)

// prepare stops short at a formula that cannot be parsed.
func (l *look) prepare(texts []string) (calls []call, err error) {
	for _, text := range texts {
		c := call{text: text}
		if c.Formula, err = formula.Parse(text); err != nil {
			break
		}
		for _, match := range absoluteRange.FindAllStringSubmatch(text, -1) {
			if match[1] == "" {
				return nil, fmt.Errorf("the conditional format %s names one absolute cell, which OSWorld cannot read", py.Brief(text))
			}
			grid, err := l.grid(match[0])
			if err != nil {
				return nil, err
			}
			c.ranges = append(c.ranges, grid)
		}
		calls = append(calls, c)
	}
	return calls, nil
}

func (l *look) grid(name string) (*formula.Grid, error) {
	area, err := xlsx.ParseRange(name)
	if err != nil {
		return nil, err
	} else if err := l.calc.Spend(area.Size()); err != nil {
		return nil, err
	}
	grid := &formula.Grid{Columns: area.Columns()}
	for ref := range area.Refs() {
		value, err := l.stored(ref)
		if err != nil {
			return nil, err
		}
		grid.Values = append(grid.Values, value)
	}
	return grid, nil
}

// expression gives the formula the cell's own value, whichever cell it names, and
// then its ranges. As in Python, a result that is an error counts as true.
func (l *look) expression(c call) test {
	return func(value any) (bool, error) {
		result, err := l.calc.Eval(c.Formula, append([]any{value}, c.ranges...)...)
		switch {
		case errors.Is(err, formula.ErrArguments):
			l.warn("OSWorld cannot fill in the references of the conditional format %s, and never applies it", py.Brief(c.text))
		case errors.Is(err, formula.ErrUnsupported):
			l.warn("%v in a conditional format, so the score may differ from OSWorld's", err)
		default:
			return py.Truth(result), err
		}
		return false, nil
	}
}

func (l *look) constants(calls []call) ([]any, error) {
	values := make([]any, len(calls))
	for i, c := range calls {
		var err error
		if values[i], err = l.calc.Eval(c.Formula); err != nil {
			return nil, err
		}
	}
	return values, nil
}

var cellOperators = map[string]string{
	"equal": "eq", "notEqual": "ne", "lessThan": "lt", "lessThanOrEqual": "le", "greaterThan": "gt", "greaterThanOrEqual": "ge",
}

// cellIs compares as Python does, and is false where that raises.
func cellIs(operator string, value any, bounds []any) bool {
	if len(bounds) == 0 {
		return false
	}
	if method, ok := cellOperators[operator]; ok {
		holds, _ := py.MatchRule(value, facts{"method": method, "ref": bounds[0]})
		return holds
	}
	low, high := bounds[0], bounds[len(bounds)-1]
	if swapped, _ := py.Less(high, low); swapped {
		low, high = high, low
	}
	below, errLow := py.Less(value, low)
	above, errHigh := py.Less(high, value)
	outside := below || above
	return errLow == nil && errHigh == nil && (operator == "between" && !outside || operator == "notBetween" && outside)
}

// apply gives a rule's style to its cells that pass the test. After so many empty
// cells in all, OSWorld leaves each range at its next empty one.
func (l *look) apply(c xlsx.Condition, holds test) error {
	const mostEmpty = 50
	empty := 0
	for _, area := range c.Ranges {
		for ref := range area.Refs() {
			l.Touch(ref)
			value, err := l.stored(ref)
			if err := errors.Join(err, l.calc.Spend(1)); err != nil {
				return err
			}
			if value == nil {
				if empty++; empty > mostEmpty {
					break
				}
				continue
			}
			if active, err := holds(value); err != nil {
				return err
			} else if active && len(c.Formulas) == 0 {
				return fmt.Errorf("OSWorld cannot read a conditional format of type %s that follows another", py.Brief(c.Type))
			} else if active {
				if err := l.restyle(ref, c.Style); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// restyle gives a cell a rule's style. OSWorld has by then read the style of an
// earlier rule, and raises if that lacks a property.
func (l *look) restyle(ref xlsx.Ref, style *xlsx.Style) error {
	if earlier := l.applied[ref]; earlier != nil {
		for _, name := range l.props {
			if _, err := styleProps[name](styled{l.Sheet, l.At(ref), earlier}); err != nil {
				return fmt.Errorf("%s: %w", ref, err)
			}
		}
	}
	l.applied[ref] = style
	return nil
}
