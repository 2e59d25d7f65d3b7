package harness

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/internal/variant"
	"bench/harness/provider"
	"bench/harness/setting"
)

// withoutFlag lists the fields of Options that only a Go program can set.
var withoutFlag = []string{"Tasks", "NewAgent", "NewClassifier", "Classifier", "CacheDir", "Watch", "Progress", "OnEvent", "Approve", "AskUser"}

func fieldsOf[T any]() (names []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		names = append(names, field.Name)
	}
	return names
}

func TestEachFieldOfOptionsIsASetting(t *testing.T) {
	declared := slices.Clone(withoutFlag)
	for _, s := range setting.All() {
		declared = append(declared, s.Field)
	}
	assert.ElementsMatch(t, declared, fieldsOf[Options](), "a setting takes a field of Options, and a line in setting.All")
}

func TestProvidersAndAgentsGetTheirSettings(t *testing.T) {
	derived := []string{"Live", "Reader", "DryRun", "Limits"} // the plan works these out, or leaves the default
	configs := slices.Concat(fieldsOf[provider.Config](), fieldsOf[variant.Config]())
	assert.Subset(t, append(fieldsOf[Options](), derived...), configs, "a field of a Config is filled from the field of Options with its name")
	for _, s := range setting.All() {
		switch {
		case s.Flag == "provider" || s.Flag == "tier":
		case s.Group == setting.Machine || s.Group == setting.Host:
			assert.Contains(t, fieldsOf[provider.Config](), s.Field, "--%s reaches no provider, here or on a remote host", s.Flag)
		case s.Store == setting.ByAgent:
			assert.Contains(t, fieldsOf[variant.Config](), s.Field, "--%s reaches no agent", s.Flag)
		}
	}
}

// change gives a setting another value that is valid.
func change(t *testing.T, o *Options, s setting.Setting) {
	policy := filepath.Join(t.TempDir(), "policy.json")
	require.NoError(t, os.WriteFile(policy, []byte(`{"confirm": ["x"]}`), 0o644))
	special := map[string]any{
		"agent": "noop", "agent-arg": []string{"a=b"}, "classifier": []string{"random"}, "writer": "openai:m@http://127.0.0.1:1",
		"price": []string{"m=1,1"}, "shard": "1/2", "policy": policy, "provider": "other lamps", "tier": "model",
		"proxy": "http://127.0.0.1:1", "allow-net": []string{"10.0.0.0/8"}, "python": "sh", "memory": "8G", "spare-memory": "2G",
		"site": "http://127.0.0.1:1", "metric": []string{"mine=true"}, "min-confidence": new(0.0),
	}
	field := reflect.ValueOf(s.Pointer(o)).Elem()
	switch value, ok := special[s.Flag]; {
	case ok:
		field.Set(reflect.ValueOf(value))
	case s.Choices != nil:
		field.SetString(s.Choices[len(s.Choices)-1])
	case field.CanInt():
		field.SetInt(7)
	case field.CanFloat():
		field.SetFloat(7)
	case field.Kind() == reflect.Bool:
		field.SetBool(true)
	case field.Kind() == reflect.Slice:
		field.Set(reflect.ValueOf([]string{"x"}))
	default:
		field.SetString("x")
	}
}

func TestSettingsJSONHoldsTheStoredSettingsAndNoOthers(t *testing.T) {
	for _, s := range setting.All() {
		t.Run(s.Flag, func(t *testing.T) {
			o, _ := lampOptions(t)
			o.Tier, o.OCR = "live", ""
			if slices.Contains([]string{"agent-arg", "python", "action-space", "observation-type"}, s.Flag) {
				o.Agent, o.Python = "python:module:Class", "true"
			} else if s.Flag != "agent" {
				o.Classifiers = []string{"baseline"}
			}
			stored := func(o Options) any {
				p := &plan{Options: o}
				require.NoError(t, p.readSettings())
				return p.settings(p.variants[0], time.Time{})
			}
			before := stored(o.Options)
			change(t, &o.Options, s)
			if s.Store == setting.NotStored {
				assert.Equal(t, before, stored(o.Options), "a resumed run may change it")
			} else {
				assert.NotEqual(t, before, stored(o.Options), "it is missing from settings.json")
			}
		})
	}
}
