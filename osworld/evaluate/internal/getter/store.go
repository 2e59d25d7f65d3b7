package getter

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"bench/osworld/internal/place"
)

// A Store saves files in the episode's folder, and never replaces one: the check that
// fetched it is judged after all getters have run.
type Store struct {
	// sums holds the SHA-256 of each file, by its name.
	sums map[string]string
}

// NewStore returns a store for a folder in which the given names are taken.
func NewStore(taken []string) *Store {
	s := &Store{sums: map[string]string{}}
	for _, name := range taken {
		s.sums[filepath.Clean(name)] = "unknown"
	}
	return s
}

// save writes a file under dir, and returns its name there. That is name, or name with
// a number if name holds other content.
func (s *Store) save(dir, name string, fill func(io.Writer) error) (string, error) {
	name = filepath.Clean(name)
	free := name
	for n := 2; s.sums[free] != ""; n++ {
		free = fmt.Sprintf("%s.%d", name, n)
	}
	hash := sha256.New()
	path, err := place.Save(dir, free, func(w io.Writer) error { return fill(io.MultiWriter(w, hash)) })
	if err != nil {
		return "", err
	}
	sum := string(hash.Sum(nil))
	if s.sums[name] == sum {
		return name, os.Remove(path)
	}
	s.sums[free] = sum
	return free, nil
}
