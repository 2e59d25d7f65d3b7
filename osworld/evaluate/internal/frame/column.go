package frame

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/internal/xlsx"
)

// A kind is a column's dtype. Dates count as objects: two columns with the same
// values cannot differ in whether pandas takes them for dates.
type kind string

const (
	objects  kind = "text or mixed values"
	booleans kind = "booleans"
	integers kind = "whole numbers"
	unsigned kind = "very large whole numbers"
	floats   kind = "decimal numbers"
)

// A column holds the values under a name, by row, less those that are missing.
type column struct {
	kind    kind
	entries []entry
}

type entry struct {
	row   int
	value any
}

// entry returns, past the end, one that comes after every row.
func (c column) entry(i int) entry {
	if i < len(c.entries) {
		return c.entries[i]
	}
	return entry{row: math.MaxInt}
}

var missingWords = []string{
	"", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN",
	"<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null",
}

// IsMissing reports whether pandas takes a cell's value for an empty cell.
func IsMissing(v any) bool {
	switch v := v.(type) {
	case nil, xlsx.Error:
		return true
	case string:
		return slices.Contains(missingWords, v)
	}
	return false
}

var booleanWords = map[any]bool{
	true: true, "True": true, "TRUE": true, "true": true,
	false: false, "False": false, "FALSE": false, "false": false,
}

// infer gives a column of so many rows one type: numbers if all its values can be, else booleans, else objects.
func (c *column) infer(rows int) {
	hasGaps := len(c.entries) < rows
	c.kind = objects
	if rows == 0 || c.asNumbers(hasGaps) {
		return
	}
	// pandas stores equal objects once, so a 1 that comes after a True is True.
	first := map[any]any{}
	truths := make([]entry, 0, len(c.entries))
	for _, e := range c.entries {
		if first[key(e.value)] == nil {
			first[key(e.value)] = e.value
		}
		truth, ok := booleanWords[first[key(e.value)]]
		if !ok {
			return
		}
		truths = append(truths, entry{e.row, truth})
	}
	c.entries = truths
	if !hasGaps {
		c.kind = booleans
	}
}

func (c *column) asNumbers(hasGaps bool) bool {
	var anyFloat, anyInteger, anyHuge, anyNegative bool
	numbers := make([]entry, len(c.entries))
	for i, e := range c.entries {
		n, ok := number(e.value)
		if !ok {
			return false
		}
		switch n := n.(type) {
		case float64:
			anyFloat = true
		case int64:
			anyInteger, anyNegative = true, anyNegative || n < 0
		case uint64:
			anyHuge = true
		}
		numbers[i] = entry{e.row, n}
	}
	switch {
	case anyHuge && (hasGaps || anyNegative):
		return false
	case anyFloat || hasGaps:
		c.kind = floats
	case anyHuge:
		c.kind = unsigned
	case anyInteger:
		c.kind = integers
	default:
		c.kind = booleans
	}
	c.entries = numbers
	return true
}

var (
	integerText  = regexp.MustCompile(`^[+-]?\d+$`)
	decimalText  = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	infinityText = regexp.MustCompile(`^[+-]?(?i:inf|infinity)$`)
)

// number returns a value as a bool, an int64, a uint64 beyond that, or a float64.
func number(v any) (any, bool) {
	switch v := v.(type) {
	case bool, int64:
		return v, true
	case float64:
		if 1<<63 <= v && v < 1<<64 {
			return uint64(v), true
		}
		return v, true
	case string:
		text := strings.Trim(v, " \t\n\v\f\r")
		if integerText.MatchString(text) {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil {
				return n, true
			}
			n, err := strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, 64)
			return n, err == nil
		}
		if decimalText.MatchString(text) || infinityText.MatchString(v) {
			n, err := strconv.ParseFloat(text, 64)
			return n, err == nil
		}
	}
	return nil, false
}

// rounded rounds a value if its column is one of numbers.
func (c column) rounded(v any, decimals int) any {
	if c.kind != floats && (c.kind != integers || decimals >= 0) {
		return v
	}
	n, _ := py.Number(v)
	if huge, ok := v.(uint64); ok {
		n = float64(huge)
	}
	return round(n, decimals)
}

// round is numpy's: it scales, rounds half to even, and scales back.
func round(n float64, decimals int) float64 {
	if decimals < 0 {
		return math.RoundToEven(n/math.Pow10(-decimals)) * math.Pow10(-decimals)
	}
	return math.RoundToEven(n*math.Pow10(decimals)) / math.Pow10(decimals)
}
