package evaluate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"bench/osworld/evaluate/metric"
)

// A value is what a getter returned, in a form that JSON keeps exactly. What plain
// JSON would change becomes an object with one of the keys below.
type value struct{ data any }

const (
	floatKey  = "$float"  // a float, as text: "1", "0.5", "NaN"
	fileKey   = "$file"   // a path, relative to the episode's files
	bytesKey  = "$bytes"  // text that is not UTF-8: its valid runs, and the other bytes as numbers
	objectKey = "$object" // an object with a key that JSON cannot hold or that starts with "$": key, value, key, ...
)

// maxDepth keeps an encoded value within the nesting that encoding/json reads.
const maxDepth = 3000

var errTooDeep = fmt.Errorf("the value is nested deeper than the limit of %d levels", maxDepth)

// mapFiles returns a copy of v in which convert has replaced each file.
func mapFiles(v any, depth int, convert func(metric.File) (metric.File, error)) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	var err error
	switch v := v.(type) {
	case nil, bool, int64, float64, string:
		return v, nil
	case metric.File:
		return convert(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			if list[i], err = mapFiles(item, depth+1, convert); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			if object[key], err = mapFiles(item, depth+1, convert); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return nil, fmt.Errorf("the value holds a %T, which no metric takes", v)
}

// MarshalJSON implements [json.Marshaler].
func (v value) MarshalJSON() ([]byte, error) { return json.Marshal(encode(v.data)) }

func encode(v any) any {
	switch v := v.(type) {
	case float64:
		return map[string]any{floatKey: strconv.FormatFloat(v, 'g', -1, 64)}
	case metric.File:
		return map[string]any{fileKey: string(v)}
	case string:
		if !utf8.ValidString(v) {
			return map[string]any{bytesKey: splitInvalid(v)}
		}
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = encode(item)
		}
		return list
	case map[string]any:
		return encodeObject(v)
	}
	return v
}

func encodeObject(v map[string]any) any {
	keys := slices.Sorted(maps.Keys(v))
	if slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, "$") || !utf8.ValidString(key) }) {
		var members []any
		for _, key := range keys {
			members = append(members, encode(key), encode(v[key]))
		}
		return map[string]any{objectKey: members}
	}
	object := make(map[string]any, len(v))
	for key, item := range v {
		object[key] = encode(item)
	}
	return object
}

// splitInvalid leaves the valid runs of text readable, so that a secret in them can be masked.
func splitInvalid(text string) (parts []any) {
	start := 0
	for i, r := range text {
		if r != utf8.RuneError || strings.HasPrefix(text[i:], "\uFFFD") {
			continue
		}
		if start < i {
			parts = append(parts, text[start:i])
		}
		parts = append(parts, text[i])
		start = i + 1
	}
	if start < len(text) {
		parts = append(parts, text[start:])
	}
	return parts
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *value) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree any
	err := decoder.Decode(&tree)
	if err == nil {
		v.data, err = decode(tree)
	}
	return err
}

// decode undoes encode, in place.
func decode(v any) (_ any, err error) {
	switch v := v.(type) {
	case json.Number:
		return v.Int64()
	case []any:
		for i, item := range v {
			if v[i], err = decode(item); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for key, item := range v {
			if v[key], err = decode(item); err != nil {
				return nil, err
			}
			if len(v) == 1 && strings.HasPrefix(key, "$") {
				return decodeTagged(key, v[key])
			}
		}
	}
	return v, nil
}

func decodeTagged(key string, content any) (any, error) {
	text, isText := content.(string)
	list, isList := content.([]any)
	switch {
	case key == floatKey && isText:
		return strconv.ParseFloat(text, 64)
	case key == fileKey && isText:
		return metric.File(text), nil
	case key == bytesKey && isList:
		return joinBytes(list)
	case key == objectKey && isList && len(list)%2 == 0:
		object := map[string]any{}
		for member := range slices.Chunk(list, 2) {
			name, ok := member[0].(string)
			if !ok {
				return nil, errors.New("an object has a key that is not text")
			}
			object[name] = member[1]
		}
		return object, nil
	}
	return nil, fmt.Errorf("the value under %q is malformed", key)
}

func joinBytes(parts []any) (string, error) {
	var joined []byte
	for _, part := range parts {
		if text, ok := part.(string); ok {
			joined = append(joined, text...)
		} else if n, ok := part.(int64); ok && n == int64(byte(n)) {
			joined = append(joined, byte(n))
		} else {
			return "", fmt.Errorf("%q holds %v, which is neither text nor a byte", bytesKey, part)
		}
	}
	return string(joined), nil
}
