package secret

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
)

const (
	// secret matches the end of a name whose value is hidden.
	secret = `(?:` + credentialWords + `|[-_]key|` + passwordWords + `)`
	// part is one name in a path.
	part = `[^\s/\\"'<>|:,;()\[\]{}]+`
)

var rules = []struct {
	find    *regexp.Regexp
	replace string
}{
	{regexp.MustCompile(`(://)[^\s/]+@`), "$1"},
	{regexp.MustCompile(`(?i)\b(bearer) +[\w.~+/=-]{8,}`), "$1 " + Hidden},
	{regexp.MustCompile(`(?i)((?:` + secret + `|[?&](?:key|sig))=["']?|--[\w-]*` + secret + ` +["']?|` + secret + `": *"|api[-_]?key: +)[^\s&"']+`), "$1" + Hidden},
	{regexp.MustCompile(`\b(?:sk-[\w-]{16,}|(?:gh[pousr]|github_pat|hf)_\w{20,}|AKIA[A-Z0-9]{16}|AIza[\w-]{30,})`), Hidden},
	// A home folder's name is its owner's, so it goes even when it ends the path.
	{regexp.MustCompile(`(^|file://|[\s"'=:(\[,])/(?:home|Users)/` + part), "$1~"},
}

// absolute matches an absolute path with what leads up to it, and its last name.
// What follows an HTTP method is a site's path, which it matches only to pass over.
var absolute = regexp.MustCompile(`\b(?:GET|POST|PUT|PATCH|DELETE) /|` +
	`(^|file://|[\s"'=:(\[,@])(?:~|…|/` + part + `|[A-Za-z]:)(?:[/\\]` + part + `)*[/\\](` + part + `)`)

func shorten(match string) string {
	if groups := absolute.FindStringSubmatch(match); groups[2] != "" {
		return groups[1] + "…/" + groups[2]
	}
	return match
}

// Scrubber returns a function that cleans text for a commit. It hides what looks like
// a key, and the environment's keys and passwords, and shortens each absolute path to
// its last name.
func Scrubber() func(string) string {
	var known [][2]string
	isSecret := func(name, value string) bool { return IsKey(name, value) || IsPasswordName(name) }
	for _, value := range environment(isSecret) {
		known = append(known, [2]string{value, Hidden})
	}
	// The rules cannot tell where a path with a space in it ends.
	for _, find := range []func() (string, error){os.Getwd, os.UserHomeDir} {
		if dir, err := find(); err == nil && strings.Contains(dir, " ") {
			known = append(known, [2]string{dir, "…"})
		}
	}
	slices.SortFunc(known, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	return func(s string) string {
		for _, k := range known {
			s = strings.ReplaceAll(s, k[0], k[1])
		}
		for _, rule := range rules {
			s = rule.find.ReplaceAllString(s, rule.replace)
		}
		return absolute.ReplaceAllStringFunc(s, shorten)
	}
}
