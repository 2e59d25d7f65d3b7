package libreoffice

import (
	"regexp"
	"strings"
)

// globParts splits a pattern into classes and single characters. A "]" that comes
// first in a class is a member of it, and a "[" that is never closed is itself.
var globParts = regexp.MustCompile(`(?s)\[(?:!.|[^!])[^\]]*\]|.`)

// matchGlob is Python's fnmatch.fnmatchcase. Unlike path.Match, it negates a class
// with "!" and gives no meaning to "/" or a backslash.
func matchGlob(pattern, name string) bool {
	expression := globParts.ReplaceAllStringFunc(pattern, func(part string) string {
		switch {
		case part == "*":
			return ".*"
		case part == "?":
			return "."
		case strings.HasPrefix(part, "[!"):
			return "[^" + regexp.QuoteMeta(part[2:len(part)-1]) + "]"
		case part[0] == '[' && len(part) > 1:
			return "[" + regexp.QuoteMeta(part[1:len(part)-1]) + "]"
		}
		return regexp.QuoteMeta(part)
	})
	// The one way to fail is a range that runs backwards, which matches nothing.
	matched, err := regexp.MatchString(`(?s)^`+expression+`$`, name)
	return err == nil && matched
}
