package formula

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/xlsx"
)

// maxSteps limits a Calculator's work. A step is an operation, or a cell of a range that is read.
const maxSteps = 5_000_000

// delegateSteps is what one call of excelize counts for, besides its ranges.
const delegateSteps = 20

type result int

const (
	aNumber result = iota
	aText
	aBoolean
)

// delegated are the functions that are left to excelize, with what they give. A
// formula comes from a guest, so none is here whose work can outgrow its arguments.
var delegated = map[string]result{
	"ABS": aNumber, "AVERAGE": aNumber, "COUNT": aNumber, "COUNTA": aNumber, "COUNTIF": aNumber, "DATE": aNumber,
	"DAY": aNumber, "INT": aNumber, "LARGE": aNumber, "MATCH": aNumber, "MAX": aNumber,
	"MEDIAN": aNumber, "MIN": aNumber, "MOD": aNumber, "MONTH": aNumber, "RANK": aNumber, "ROUND": aNumber,
	"SMALL": aNumber, "SQRT": aNumber, "SUM": aNumber, "TODAY": aNumber, "VALUE": aNumber, "YEAR": aNumber,

	"LEFT": aText, "LOWER": aText, "MID": aText, "RIGHT": aText, "TEXT": aText, "UPPER": aText,

	"EXACT": aBoolean, "ISEVEN": aBoolean, "ISODD": aBoolean,
}

// A Calculator evaluates formulas, up to a limit on all their work together.
type Calculator struct {
	ctx   context.Context
	steps int
	// answers saves working out, for each cell, a call that is the same for all.
	answers map[string]any
	grids   map[*Grid]int
}

// NewCalculator returns a Calculator that stops when ctx ends.
func NewCalculator(ctx context.Context) *Calculator {
	return &Calculator{ctx: ctx, answers: map[string]any{}, grids: map[*Grid]int{}}
}

// Spend counts steps against the limit.
func (c *Calculator) Spend(steps int) error {
	c.steps += steps
	if c.steps > maxSteps {
		return fmt.Errorf("the conditional formats are %w of %d steps", bounded.ErrLimit, maxSteps)
	}
	return c.ctx.Err()
}

func (c *Calculator) delegate(name string, args []any) (any, error) {
	if i := slices.IndexFunc(args, isError); i >= 0 {
		return args[i], nil
	}
	key, steps := []string{name}, delegateSteps
	for _, arg := range args {
		if grid, ok := arg.(*Grid); ok {
			if c.grids[grid] == 0 {
				c.grids[grid] = len(c.grids) + 1
			}
			arg, steps = c.grids[grid], steps+len(grid.Values)
		}
		key = append(key, fmt.Sprintf("%T%#v", arg, arg))
	}
	call := strings.Join(key, " ")
	if c.answers[call] == nil {
		if err := c.Spend(steps + len(call)/10); err != nil {
			return nil, err
		}
		c.answers[call] = calculate(name, args)
	}
	return c.answers[call], nil
}

// calculate lays the arguments out on a scratch sheet, one under another, and calls the function on them.
func calculate(name string, args []any) (answer any) {
	const sheet = "Sheet1"
	if name == "LARGE" && len(args) == 2 {
		args = []any{args[0], skipEmptyCells(args[0], args[1])}
	}
	defer func() {
		if recover() != nil { // excelize is not made for every argument that a guest can give.
			answer = errValue
		}
	}()
	file := excelize.NewFile()
	defer file.Close()
	var places []string
	var values []any
	row := 2
	for _, arg := range args {
		grid, ok := arg.(*Grid)
		if !ok {
			grid = &Grid{[]any{arg}, 1}
		}
		area := xlsx.Range{From: xlsx.Ref{Row: row, Col: 1}, To: xlsx.Ref{Row: row + len(grid.Values)/grid.Columns - 1, Col: grid.Columns}}
		for line := range slices.Chunk(grid.Values, grid.Columns) {
			if file.SetSheetRow(sheet, xlsx.Ref{Row: row, Col: 1}.String(), &line) != nil {
				return errValue
			}
			row++
		}
		places, values = append(places, area.String()), append(values, grid.Values...)
	}
	if file.SetCellFormula(sheet, "A1", name+"("+strings.Join(places, ",")+")") != nil {
		return errValue
	}
	printed, err := file.CalcCellValue(sheet, "A1", excelize.Options{RawCellValue: true})
	switch {
	case err != nil:
		return errValue
	case delegated[name] == aText:
		return printed
	case delegated[name] == aBoolean:
		return printed == "TRUE"
	}
	return exact(printed, values)
}

// skipEmptyCells turns a place from the top of a range into one among its numbers. To
// the formulas package an empty cell is larger than them all, and an error if picked.
func skipEmptyCells(values, place any) any {
	grid, many := values.(*Grid)
	n, ok := place.(float64)
	if !many || !ok {
		return place
	}
	for _, v := range grid.Values {
		if v == nil {
			n--
		}
	}
	return n
}

// exact reads a number that excelize has cut to 15 digits. If it is one of the
// values, as a maximum is, it gets that value's own digits back.
func exact(printed string, values []any) any {
	n, err := strconv.ParseFloat(printed, 64)
	if err != nil {
		return errValue
	}
	digits := strconv.FormatFloat(n, 'e', 14, 64)
	for _, v := range values {
		if v, ok := v.(float64); ok && strconv.FormatFloat(v, 'e', 14, 64) == digits {
			return v
		}
	}
	return n
}
