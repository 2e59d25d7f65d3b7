package py

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dlclark/regexp2"
)

// matchLimit bounds one search, since a pattern may backtrack without end.
const matchLimit = 20 * time.Second

// A Regexp is a pattern of Python's re module. The only error of its methods is
// for a search that ran out of time.
type Regexp struct {
	source string
	re     *regexp2.Regexp
}

var flagLetters = map[string]string{
	"I": "i", "IGNORECASE": "i", "M": "m", "MULTILINE": "m", "S": "s", "DOTALL": "s",
	"X": "x", "VERBOSE": "x", "A": "a", "ASCII": "a", "U": "", "UNICODE": "", "NOFLAG": "",
}

var leadingFlags = regexp.MustCompile(`^\(\?([aimsux]+)\)`)

// Compile is re.compile. Flags go by their names in re, such as "I" or "DOTALL".
func Compile(pattern string, flags ...string) (*Regexp, error) {
	letters, body := "", pattern
	for _, name := range flags {
		letter, ok := flagLetters[name]
		if !ok {
			return nil, fmt.Errorf("no such flag of a regular expression: %q", name)
		}
		letters += letter
	}
	if m := leadingFlags.FindStringSubmatch(body); m != nil {
		letters, body = letters+m[1], body[len(m[0]):]
	}
	classes := unicodeClasses
	if strings.Contains(letters, "a") {
		classes = asciiClasses
	}
	body = translate(body, classes)
	letters = strings.NewReplacer("a", "", "u", "").Replace(letters)
	if letters != "" {
		body = "(?" + letters + ")" + body
	}
	re, err := regexp2.Compile(body, regexp2.None)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression %s: %w", Brief(pattern), err)
	}
	re.MatchTimeout = matchLimit
	return &Regexp{source: pattern, re: re}, nil
}

// MustCompile is [Compile] for a pattern that is part of the program.
func MustCompile(pattern string, flags ...string) *Regexp {
	re, err := Compile(pattern, flags...)
	if err != nil {
		panic(err)
	}
	return re
}

// String returns the pattern as it was written.
func (r *Regexp) String() string { return r.source }

// Search is re.search. It returns the match and its groups, or nil for no match.
func (r *Regexp) Search(s string) ([]string, error) {
	m, err := r.re.FindStringMatch(s)
	return groups(m), r.explain(err)
}

// FindAll is re.finditer: each match with its groups.
func (r *Regexp) FindAll(s string) ([][]string, error) {
	var all [][]string
	m, err := r.re.FindStringMatch(s)
	for ; m != nil && err == nil; m, err = r.re.FindNextMatch(m) {
		all = append(all, groups(m))
	}
	return all, r.explain(err)
}

// explain replaces the library's error, which quotes the whole input.
func (r *Regexp) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the search for %s took more than %s", Brief(r.source), r.re.MatchTimeout)
}

func groups(m *regexp2.Match) []string {
	if m == nil {
		return nil
	}
	var texts []string
	for _, g := range m.Groups() {
		texts = append(texts, g.String())
	}
	return texts
}

// The members of \w, \d and \s, which differ a little from the library's.
var (
	unicodeClasses = map[rune]string{'w': `\p{L}\p{N}_`, 'd': `\d`, 's': `\s\x1c-\x1f`}
	asciiClasses   = map[rune]string{'w': `a-zA-Z0-9_`, 'd': `0-9`, 's': ` \t-\r`}
)

// The pieces of a pattern that are spelled differently in the library's syntax.
var (
	token = regexp.MustCompile(`(?s)\[\^?\]?(?:\\.|[^\]\\])*\]|\\U[0-9a-fA-F]{8}|\\.|` +
		`\(\?P<\w+>|\(\?P=\w+\)|\(\??|\{,\d*\}`)
	classToken = regexp.MustCompile(`(?s)\\U[0-9a-fA-F]{8}|\\.|[\[\]]`)
)

func translate(pattern string, classes map[rune]string) string {
	// Named groups become plain ones, because the library would number them last.
	count, numbers := 0, map[string]int{}
	return token.ReplaceAllStringFunc(pattern, func(t string) string {
		switch {
		case t[0] == '[':
			return "[" + classToken.ReplaceAllStringFunc(t[1:len(t)-1], func(t string) string {
				return translateInClass(t, classes)
			}) + "]"
		case t[0] == '\\':
			return translateEscape(t, classes)
		case t[0] == '{':
			return "{0" + t[1:]
		case t == "(?":
			return t
		case strings.HasPrefix(t, "(?P="):
			return fmt.Sprintf(`\k<%d>`, numbers[t[4:len(t)-1]])
		}
		count++
		if t != "(" {
			numbers[t[4:len(t)-1]] = count
		}
		return "("
	})
}

func translateEscape(t string, classes map[rune]string) string {
	letter, word := []rune(t)[1], "["+classes['w']+"]"
	switch letter {
	case 'w', 'd', 's':
		return "[" + classes[letter] + "]"
	case 'W', 'D', 'S':
		return "[^" + classes[unicode.ToLower(letter)] + "]"
	case 'b':
		return fmt.Sprintf("(?:(?<=%[1]s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))", word)
	case 'B':
		return fmt.Sprintf("(?:(?<=%[1]s)(?=%[1]s)|(?<!%[1]s)(?!%[1]s))", word)
	case 'Z':
		return `\z`
	}
	return translateInClass(t, classes)
}

func translateInClass(t string, classes map[rune]string) string {
	if t[0] != '\\' {
		return `\` + t
	}
	letter := []rune(t)[1]
	if members, ok := classes[letter]; ok {
		return members
	}
	if letter == 'U' && len(t) > 2 {
		code, _ := strconv.ParseInt(t[2:], 16, 32)
		return regexp2.Escape(string(rune(code)))
	}
	if letter == '_' || letter == '<' || letter == '\'' || letter > unicode.MaxASCII {
		return string(letter)
	}
	return t
}
