// Package table lists the values that a flag such as --classifier accepts.
package table

import "strings"

// A Row is one kind of value, with the function that builds it.
type Row[F any] struct {
	// Usage is the row's name and the form of any arguments, as in "openai:MODEL[@URL]".
	Usage string
	Build F
}

// A Table has its rows in the order in which the help shows them.
type Table[F any] []Row[F]

// Find returns the row that a flag's value names. A row that takes no arguments
// matches only its bare name.
func (t Table[F]) Find(value string) (Row[F], bool) {
	for _, row := range t {
		takesArgs := name(row.Usage) != row.Usage
		if value == row.Usage || takesArgs && name(value) == name(row.Usage) {
			return row, true
		}
	}
	return Row[F]{}, false
}

func name(text string) string {
	if end := strings.IndexAny(text, ":@["); end >= 0 {
		return text[:end]
	}
	return text
}

// Usage returns the usage of each row.
func (t Table[F]) Usage() []string {
	var all []string
	for _, row := range t {
		all = append(all, row.Usage)
	}
	return all
}

// String lists the usages as "a, b or c".
func (t Table[F]) String() string {
	all := t.Usage()
	last := len(all) - 1
	return strings.Join(all[:last], ", ") + " or " + all[last]
}
