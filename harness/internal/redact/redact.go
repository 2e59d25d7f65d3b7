// Package redact keeps keys and secrets out of what is written down.
package redact

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"strings"

	"bench/agent/safety"
	"bench/results/secret"
)

// Secrets hold, by name, the values that are never written down.
type Secrets map[string]string

// Environment returns the keys among the environment's variables.
func Environment() Secrets { return secret.Environment() }

// With returns s and more.
func (s Secrets) With(more map[string]string) Secrets {
	all := Secrets{}
	maps.Copy(all, s)
	maps.Copy(all, more)
	return all
}

// WithKeys is [Secrets.With], less the values that are too short to be keys.
func (s Secrets) WithKeys(keys map[string]string) Secrets {
	keys = maps.Clone(keys)
	maps.DeleteFunc(keys, func(_, key string) bool { return len(key) < secret.MinLength })
	return s.With(keys)
}

// Text replaces each value by ${name}.
func (s Secrets) Text(text string) string { return safety.Mask(text, s) }

// urlSecrets matches the credentials and the query of a URL within a flag.
var urlSecrets = regexp.MustCompile(`(://)[^/@\s]*@|(://[^?\s]*)\?\S*`)

// Flag is [Secrets.Text] for a flag's value, whose URLs also lose their credentials
// and their query.
func (s Secrets) Flag(value string) string {
	return s.Text(urlSecrets.ReplaceAllString(urlSecrets.ReplaceAllString(value, "$1$2"), "$1$2"))
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`)

// JSON redacts the strings of a JSON text, and leaves its keys and order alone.
func (s Secrets) JSON(data []byte) []byte { return s.strings(data, false) }

// JSONAndKeys is [Secrets.JSON] for a text whose keys may come from a page or a guest.
func (s Secrets) JSONAndKeys(data []byte) []byte { return s.strings(data, true) }

func (s Secrets) strings(data []byte, keys bool) []byte {
	if len(s) == 0 {
		return data
	}
	return jsonString.ReplaceAllFunc(data, func(match []byte) []byte {
		quoted, isKey := bytes.CutSuffix(match, []byte(":"))
		var text string
		if isKey && !keys || json.Unmarshal(quoted, &text) != nil || s.Text(text) == text {
			return match
		}
		redacted, _ := json.Marshal(s.Text(text))
		return append(redacted, match[len(quoted):]...)
	})
}

// Restore undoes [Secrets.JSONAndKeys].
func (s Secrets) Restore(data []byte) []byte {
	var pairs []string
	for name, value := range s {
		pairs = append(pairs, inJSON("${"+name+"}"), inJSON(value))
	}
	return []byte(strings.NewReplacer(pairs...).Replace(string(data)))
}

// inJSON returns text as it stands within a JSON string.
func inJSON(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}
