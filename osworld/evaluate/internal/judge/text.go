package judge

import (
	"fmt"
	"regexp"
	"strings"

	"bench/osworld/evaluate/internal/py"
)

// DiffLines describes the first difference between two lists of lines.
func DiffLines(want, got []string) string {
	show := func(lines []string, i, from int) string {
		if i >= len(lines) {
			return "the end"
		}
		return py.Brief(string([]rune(lines[i])[from:]))
	}
	for i := range max(len(want), len(got)) {
		from := 0
		if i < len(want) && i < len(got) {
			if want[i] == got[i] {
				continue
			}
			from = nearDifference([]rune(want[i]), []rune(got[i]))
		}
		return fmt.Sprintf("line %d: want %s, got %s", i+1, show(want, i, from), show(got, i, from))
	}
	return fmt.Sprintf("want %d lines, got the same", len(want))
}

// DiffText is [DiffLines] for two texts.
func DiffText(want, got string) string { return DiffLines(py.Lines(want), py.Lines(got)) }

// nearDifference returns a place shortly before two long lines diverge, or else 0.
func nearDifference(a, b []rune) int {
	const context = 60
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return max(0, same-context)
}

var number = regexp.MustCompile(`\d+(\.\d+)?`)

// InsideNumber reports whether part is a number that never stands alone in text.
func InsideNumber(part, text string) bool {
	part = strings.TrimPrefix(part, "-")
	if part == "" || number.FindString(part) != part {
		return false
	}
	for _, found := range number.FindAllString(text, -1) {
		if found == part {
			return false
		}
	}
	return true
}
