// Package setting declares each setting of a run once. Its flag, its default, its
// checks, its place in settings.json and its way to a provider or an agent all
// follow from its line in [All].
//
// The functions take a *harness.Options, whose fields they find by name.
//
// It is not a public package.
package setting

import (
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"bench/tasks/suggest"
)

// A Setting is one flag, and the field of harness.Options that it sets.
type Setting struct {
	Flag, Shorthand string
	Field           string
	Group           Group
	// Default replaces a zero value. It has the type of the field.
	Default any
	// Env names an environment variable that comes before Default.
	Env string
	// Choices, if set, are the only values allowed.
	Choices []string
	// Auto lets a number be [Auto].
	Auto bool
	// Once makes it an error to repeat the flag, for a flag that a user might
	// expect to add to itself.
	Once bool
	// Local marks a setting that belongs to one host or one invocation, and so is
	// no part of a harness.Episode.
	Local bool
	Store Store
	// Help names the flag's value in back quotes.
	Help string
}

// Auto is the number that a flag spells "auto".
const Auto = math.MinInt32

// A Group is a set of flags that a command takes together.
type Group int

// The groups.
const (
	Agent Group = iota
	Spending
	Schedule
	Screen
	Episode
	Site
	Metric
	Machine
	Host
)

// A Store says where settings.json keeps a setting. A resumed run may change only
// those that are not stored.
type Store int

// The places.
const (
	NotStored Store = iota
	InFlags         // under "flags", by the name of the flag
	ByAgent         // under "flags", as the agent that uses it spells it
	OwnKey          // in a field of results.Settings
)

// Pointer returns the address of the setting's field.
func (s Setting) Pointer(options any) any { return s.field(options).Addr().Interface() }

func (s Setting) field(options any) reflect.Value {
	return reflect.ValueOf(options).Elem().FieldByName(s.Field)
}

// IsSet reports whether the setting's field holds anything but its zero value.
func (s Setting) IsSet(options any) bool {
	field := s.field(options)
	return !field.IsZero() && (field.Kind() != reflect.Slice || field.Len() > 0)
}

// Text returns the setting's value as settings.json spells it.
func (s Setting) Text(options any) string { return text(s.field(options).Interface()) }

// DefaultText is [Setting.Text] for a setting that was left out.
func (s Setting) DefaultText() string { return text(s.Default) }

func text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case []string:
		return strings.Join(v, ",")
	case *float64:
		if v == nil {
			return ""
		}
		return fmt.Sprint(*v)
	default:
		return fmt.Sprint(v)
	}
}

// Complete fills in the defaults, and checks each value by itself.
func Complete(options any) error {
	var errs []error
	for _, s := range All() {
		field := s.field(options)
		if field.IsZero() && s.Env != "" {
			field.SetString(os.Getenv(s.Env))
		}
		if field.IsZero() && s.Default != nil {
			field.Set(reflect.ValueOf(s.Default))
		}
		errs = append(errs, s.check(field.Interface()))
	}
	return errors.Join(errs...)
}

func (s Setting) check(value any) error {
	negative := false
	switch v := value.(type) {
	case string:
		if v != "" && s.Choices != nil {
			return OneOf("--"+s.Flag, v, s.Choices...)
		}
	case int:
		negative = v < 0 && (v != Auto || !s.Auto)
	case time.Duration:
		negative = v < 0
	case float64:
		negative = !(v >= 0)
	}
	if negative {
		return fmt.Errorf("--%s cannot be negative, and is %v", s.Flag, value)
	}
	return nil
}

// OneOf checks that a flag has one of the valid values.
func OneOf(flag, value string, valid ...string) error {
	switch {
	case slices.Contains(valid, value):
		return nil
	case len(valid) > 3:
		return fmt.Errorf("%s %q is unknown; the nearest are %s", flag, value, suggest.Nearest(value, valid))
	default:
		return fmt.Errorf("%s %q is unknown; use one of %s", flag, value, strings.Join(valid, ", "))
	}
}

// Fill returns a T, such as a provider.Config, in which each field has the value of
// the field of options with the same name, if there is one.
func Fill[T any](options any) T {
	var filled T
	from := reflect.ValueOf(options).Elem()
	for field, value := range reflect.ValueOf(&filled).Elem().Fields() {
		if source := from.FieldByName(field.Name); source.IsValid() {
			value.Set(source.Convert(field.Type))
		}
	}
	return filled
}
