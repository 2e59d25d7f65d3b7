// Package textfile reads the text and JSON files that people write.
//
// It is not a public package.
package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bench/tasks/suggest"
)

const maxSize = 16 << 20

// Read returns a file's text as UTF-8, whichever byte order mark it was saved with.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s is over %d MiB, so it cannot be the right file", path, maxSize>>20)
	}
	return data, err
}

// Decode is json.Unmarshal with errors for a person: they name the line or key.
func Decode(data []byte, v any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("the file is empty; it should hold JSON")
	}
	err := json.Unmarshal(data, v)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := data[:min(int(syntax.Offset), len(data))]
		line, column := 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')-1
		return fmt.Errorf("line %d, column %d: not valid JSON: %w", line, column, err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errors.New(strings.TrimPrefix(fmt.Sprintf("%s: want %s, got %s", mismatch.Field, describe(mismatch.Type), mismatch.Value), ": "))
	}
	return err
}

// DecodeStrict is [Decode], and refuses a key that v has no field for.
func DecodeStrict(data []byte, v any) error {
	if err := Decode(data, v); err != nil {
		return err
	}
	var plain any
	if err := json.Unmarshal(data, &plain); err != nil {
		return err
	}
	return unknownKey("", plain, reflect.TypeOf(v))
}

func unknownKey(place string, value any, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && t.Kind() == reflect.Slice; i++ {
			if err := unknownKey(fmt.Sprintf("%s[%d]", place, i), value[i], t.Elem()); err != nil {
				return err
			}
		}
	case map[string]any:
		if t.Kind() != reflect.Struct && t.Kind() != reflect.Map {
			return nil
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			at := strings.TrimPrefix(place+"."+key, ".")
			field, err := fieldType(t, key)
			if err != nil {
				return fmt.Errorf("%s: %w", at, err)
			}
			if err := unknownKey(at, value[key], field); err != nil {
				return err
			}
		}
	}
	return nil
}

func fieldType(t reflect.Type, key string) (reflect.Type, error) {
	if t.Kind() == reflect.Map {
		return t.Elem(), nil
	}
	var names []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		if name == key {
			return field.Type, nil
		}
		names = append(names, name)
	}
	return nil, fmt.Errorf("unknown key; the nearest are %s", suggest.Nearest(key, names))
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a number"
	}
}
