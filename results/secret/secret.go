// Package secret recognizes credentials, and removes them from text.
//
// It is not a public package.
package secret

import (
	"os"
	"regexp"
	"strings"
)

// Hidden replaces a secret in text.
const Hidden = "[hidden]"

// The last words of the names of variables, options and fields that may hold a secret.
const (
	// credentialWords hardly ever name anything else, unlike the bare word "key".
	credentialWords = `(?:api|access|admin|auth|private|secret)[-_]?key|token|secret|credentials?`
	passwordWords   = `passw(?:or)?d`
)

// MinLength keeps a placeholder such as "none" from being treated as a key.
const MinLength = 8

var (
	credentialName = regexp.MustCompile(`(?i)(` + credentialWords + `)([-_.]?\d+)?$`)
	bareKeyName    = regexp.MustCompile(`(?i)(^|[-_.])key([-_.]?\d+)?$`)
	passwordName   = regexp.MustCompile(`(?i)` + passwordWords + `$`)

	pathStart = regexp.MustCompile(`^(/|~/|\.\.?/|[A-Za-z]:\\)`)
	base64    = regexp.MustCompile(`^[A-Za-z0-9+/]{32,}=*$`)
	// generated matches a word that mixes letters and digits, or has a long run of either.
	generated = regexp.MustCompile(`[A-Za-z].*\d|\d.*[A-Za-z]|[A-Za-z0-9]{16}`)
)

// IsKeyName reports whether a variable, option or field is named like an API key or a token.
func IsKeyName(name string) bool {
	return credentialName.MatchString(name) || bareKeyName.MatchString(name)
}

// IsPasswordName reports whether a variable, option or field is named like a password.
func IsPasswordName(name string) bool { return passwordName.MatchString(name) }

// IsKey reports whether a named value is a credential. A path or a plain phrase is not
// one. Under a name such as CACHE_KEY, the value must also look machine-generated.
func IsKey(name, value string) bool {
	words := strings.Fields(value)
	if !IsKeyName(name) || len(words) == 0 || isPath(strings.TrimSpace(value)) {
		return false
	}
	if len(words) == 1 && credentialName.MatchString(name) {
		return true
	}
	for _, word := range words {
		if len(word) >= MinLength && generated.MatchString(word) {
			return true
		}
	}
	return false
}

// isPath tells a path from a base64 key, which may also start with a slash.
func isPath(value string) bool {
	if !pathStart.MatchString(value) {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil || !base64.MatchString(value) || value == strings.ToLower(value)
}

// Environment returns the credentials in this process's environment, by variable name.
func Environment() map[string]string { return environment(IsKey) }

func environment(isSecret func(name, value string) bool) map[string]string {
	found := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		if len(value) >= MinLength && isSecret(name, value) {
			found[name] = value
		}
	}
	return found
}
