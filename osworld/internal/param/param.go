// Package param decodes the parameters of setup steps and getters, as loosely
// as OSWorld's task files write them.
package param

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Decode fills the struct that into points to from a JSON object. A field tagged
// `param:"required"` must be there and not null. Other keys are ignored.
func Decode(raw json.RawMessage, into any) error {
	_, err := decode(raw, into)
	return err
}

// Strict is like [Decode], but refuses a key that the struct does not have.
func Strict(raw json.RawMessage, into any) error {
	others, err := decode(raw, into)
	if len(others) == 0 {
		return err
	}
	var known []string
	for _, field := range fields(into) {
		known = append(known, key(field))
	}
	return fmt.Errorf("unknown parameter %q; there are %s", others[0], strings.Join(known, ", "))
}

// decode goes key by key, so that every error names its key. It returns the keys
// that the struct lacks.
func decode(raw json.RawMessage, into any) (others []string, err error) {
	var object map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &object) != nil {
		return nil, errors.New("the parameters must be an object")
	}
	for _, field := range fields(into) {
		name := key(field)
		value := object[name]
		delete(object, name)
		if value == nil || string(value) == "null" {
			if field.Tag.Get("param") == "required" {
				err = cmp.Or(err, fmt.Errorf("%q is missing", name))
			}
			continue
		}
		target := reflect.ValueOf(into).Elem().FieldByIndex(field.Index).Addr().Interface()
		if bad := json.Unmarshal(value, target); bad != nil {
			err = cmp.Or(err, fmt.Errorf("%q: %w", name, plain(bad)))
		}
	}
	for name := range object {
		others = append(others, name)
	}
	slices.Sort(others)
	return others, err
}

func fields(into any) []reflect.StructField {
	all := reflect.VisibleFields(reflect.TypeOf(into).Elem())
	return slices.DeleteFunc(all, func(f reflect.StructField) bool { return key(f) == "" })
}

func key(field reflect.StructField) string { return field.Tag.Get("json") }

// plain rewrites a type error for someone who writes JSON and not Go.
func plain(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	want := map[reflect.Kind]string{
		reflect.String: "text", reflect.Bool: "true or false", reflect.Slice: "a list",
		reflect.Map: "an object", reflect.Struct: "an object",
	}[wrong.Type.Kind()]
	return fmt.Errorf("want %s, got %s", cmp.Or(want, "a number"), wrong.Value)
}

// A Flag is true where Python would find the value true, so "false" is true.
type Flag bool

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Flag) UnmarshalJSON(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	switch value.(type) {
	case []any, map[string]any:
		*f = reflect.ValueOf(value).Len() > 0
	default:
		*f = Flag(value != nil && !reflect.ValueOf(value).IsZero())
	}
	return nil
}

// An Int is a whole number, with or without quotes.
type Int int

// UnmarshalJSON implements [json.Unmarshaler].
func (i *Int) UnmarshalJSON(data []byte) error {
	n, err := strconv.Atoi(string(bytes.Trim(data, `" `)))
	if err != nil {
		return fmt.Errorf("want a whole number, got %s", data)
	}
	*i = Int(n)
	return nil
}

// Texts is one text or a list of them.
type Texts struct {
	Items []string
	// List is set if the task wrote a list, even of one.
	List bool
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Texts) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*t = Texts{Items: []string{one}}
		return nil
	}
	t.List = true
	if json.Unmarshal(data, &t.Items) != nil {
		return errors.New("want text or a list of texts")
	}
	return nil
}

// Pairs is a JSON object whose order matters.
type Pairs[T any] []Pair[T]

// A Pair is a member of an object.
type Pair[T any] struct {
	Key   string
	Value T
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Pairs[T]) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return errors.New("want an object")
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		pair := Pair[T]{Key: fmt.Sprint(name)}
		if err := decoder.Decode(&pair.Value); err != nil {
			return err
		}
		*p = append(*p, pair)
	}
	return nil
}
