// Package py reproduces the behavior of Python, and of a few of its libraries,
// on which OSWorld's scores depend. It runs no Python and evaluates no code.
//
// Values are those of package metric: nil, bool, int64, float64, string, []any
// and map[string]any. A function returns an error where Python would raise.
package py

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Number returns the value of a bool, an int or a float.
func Number(v any) (float64, bool) {
	switch v := v.(type) {
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	case int:
		return float64(v), true
	case int64:
		return float64(v), true
	case float64:
		return v, true
	}
	return 0, false
}

// Truth is bool(v).
func Truth(v any) bool {
	switch v := v.(type) {
	case string:
		return v != ""
	case []any:
		return len(v) > 0
	case map[string]any:
		return len(v) > 0
	}
	n, isNumber := Number(v)
	return v != nil && (!isNumber || n != 0)
}

// Equal is a == b, under which True, 1 and 1.0 are the same. Values of other
// types than Python's must be comparable.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case int64:
		if b, ok := b.(int64); ok {
			return a == b
		}
	}
	if x, ok := Number(a); ok {
		y, ok := Number(b)
		return ok && x == y
	}
	return a == b
}

// Less is a < b, for two numbers, two strings or two lists.
func Less(a, b any) (bool, error) {
	switch a := a.(type) {
	case string:
		if b, ok := b.(string); ok {
			return a < b, nil
		}
	case []any:
		if b, ok := b.([]any); ok {
			for i := range min(len(a), len(b)) {
				if !Equal(a[i], b[i]) {
					return Less(a[i], b[i])
				}
			}
			return len(a) < len(b), nil
		}
	}
	x, okX := Number(a)
	y, okY := Number(b)
	if !okX || !okY {
		return false, fmt.Errorf("%s and %s have no order", Brief(a), Brief(b))
	}
	return x < y, nil
}

// Iter is list(v): a list's items, a string's characters or a dict's keys, the
// last in sorted order.
func Iter(v any) ([]any, error) {
	switch v := v.(type) {
	case []any:
		return v, nil
	case string:
		return List(strings.Split(v, "")), nil
	case map[string]any:
		return List(Keys(v)), nil
	}
	return nil, fmt.Errorf("want a list, got %s", Brief(v))
}

// Keys returns the keys of a dict in sorted order.
func Keys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// List turns a typed slice into a Python list.
func List[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

// In is `item in container`: a substring, a member of a list or a key of a dict.
func In(item, container any) (bool, error) {
	text, isText := item.(string)
	switch c := container.(type) {
	case string:
		if isText {
			return strings.Contains(c, text), nil
		}
	case []any:
		return slices.ContainsFunc(c, func(v any) bool { return Equal(item, v) }), nil
	case map[string]any:
		_, has := c[text]
		return isText && has, nil
	}
	return false, fmt.Errorf("cannot look for %s in %s", Brief(item), Brief(container))
}

// SameSet is set(a) == set(b).
func SameSet(a, b []any) bool { return subset(a, b) && subset(b, a) }

func subset(a, b []any) bool {
	return !slices.ContainsFunc(a, func(v any) bool {
		in, _ := In(v, b)
		return !in
	})
}

// ErrIndex is the error of [Item] for a position past the end.
var ErrIndex = errors.New("index out of range")

// Item is v[k1][k2]...: a string looks into a dict, and an integer, which may be
// negative, into a list or a string.
func Item(v any, keys ...any) (any, error) {
	for _, key := range keys {
		var err error
		if v, err = item(v, key); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func item(v, key any) (any, error) {
	if dict, ok := v.(map[string]any); ok {
		name, isText := key.(string)
		if found, has := dict[name]; has && isText {
			return found, nil
		}
		return nil, fmt.Errorf("no key %s", Brief(key))
	}
	items, err := Iter(v)
	n, isNumber := Number(key)
	if _, isFloat := key.(float64); err != nil || !isNumber || isFloat {
		return nil, fmt.Errorf("no %s in %s", Brief(key), Brief(v))
	}
	if n < 0 {
		n += float64(len(items))
	}
	if n < 0 || n >= float64(len(items)) {
		return nil, fmt.Errorf("%w: %s of %s", ErrIndex, Brief(key), Brief(v))
	}
	return items[int(n)], nil
}

var (
	intSyntax   = regexp.MustCompile(`^[+-]?\d+(_\d+)*$`)
	floatSyntax = regexp.MustCompile(`^[+-]?(?i:inf|infinity|nan|(\d+(_\d+)*(\.(\d+(_\d+)*)?)?|\.\d+(_\d+)*)(e[+-]?\d+(_\d+)*)?)$`)
)

// Float is float(v).
func Float(v any) (float64, error) {
	if n, ok := Number(v); ok {
		return n, nil
	}
	text, _ := v.(string)
	text = asciiDigits(strings.TrimSpace(text))
	if !floatSyntax.MatchString(text) {
		return 0, fmt.Errorf("%s is not a number", Brief(v))
	}
	if strings.HasSuffix(strings.ToLower(text), "nan") {
		return math.NaN(), nil
	}
	n, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64) // an overflow is infinity
	return n, nil
}

// Int is int(v), except that it stops at the ends of int64.
func Int(v any) (int64, error) {
	if n, ok := v.(int64); ok {
		return n, nil
	}
	text, _ := v.(string)
	if n, ok := Number(v); ok {
		text = strconv.FormatFloat(math.Trunc(n), 'f', 0, 64)
	}
	text = asciiDigits(strings.TrimSpace(text))
	if !intSyntax.MatchString(text) {
		return 0, fmt.Errorf("%s is not an integer", Brief(v))
	}
	n, _ := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64) // an overflow is the nearest end
	return n, nil
}

// asciiDigits rewrites the decimal digits of every script. Unicode keeps them in
// runs of ten that start at zero.
func asciiDigits(s string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII || !unicode.IsDigit(r) {
			return r
		}
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}, s)
}
