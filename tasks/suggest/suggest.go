// Package suggest finds the valid names that are nearest to a mistyped one.
//
// It is not a public package.
package suggest

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Nearest lists up to three of names, the nearest to typed first.
func Nearest(typed string, names []string) string {
	typed = strings.ToLower(typed)
	want := []rune(typed)
	distance := func(name string) int {
		name = strings.ToLower(name)
		if strings.Contains(name, typed) {
			return 0
		}
		// A long name, such as a task's id, may have been typed only in part.
		start := []rune(name)
		start = start[:min(len(start), len(want))]
		return min(levenshtein.ComputeDistance(typed, name), 1+levenshtein.ComputeDistance(typed, string(start)))
	}
	distances := map[string]int{}
	for _, name := range names {
		distances[name] = distance(name)
	}
	names = slices.SortedFunc(slices.Values(names), func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], len(a)-len(b), strings.Compare(a, b))
	})
	names = slices.Compact(names)
	return strings.Join(names[:min(3, len(names))], ", ")
}

// shortWord is the length up to which one changed letter often gives another real word.
const shortWord = 4

// IsTypo reports whether typed is not word, but was surely meant to be. It differs in
// case, spaces or hyphens, or by swapped or doubled letters, or, unless the word is
// short, by one letter or a missing end.
func IsTypo(typed, word string) bool {
	if typed == word {
		return false
	}
	typed, word = normalize(typed), normalize(word)
	letters := func(s string) string { return string(slices.Compact(slices.Sorted(slices.Values([]rune(s))))) }
	distance := levenshtein.ComputeDistance(typed, word)
	return distance <= 2 && letters(typed) == letters(word) ||
		len(word) > shortWord && (distance == 1 || distance == 2 && strings.HasPrefix(word, typed))
}

// IsCloseTo is a looser [IsTypo], for a word that is expected and missing. It also
// allows one edit in a short word, two in a long one, and the word's usual long or short form.
func IsCloseTo(typed, word string) bool {
	if typed == word {
		return false
	}
	distance := levenshtein.ComputeDistance(normalize(typed), normalize(word))
	return IsTypo(typed, word) || otherForms[normalize(typed)] == word ||
		len(word) >= shortWord && distance == 1 || len(word) >= 2*shortWord && distance == 2
}

var otherForms = map[string]string{
	"configuration": "config", "postconfiguration": "postconfig", "function": "func", "conjunction": "conj",
	"params": "parameters", "opts": "options", "eval": "evaluator",
}

// normalize keeps only letters and digits, in lower case.
func normalize(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}
