// Package records finds the committed records of the current repository.
package records

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"bench/results/internal/jsonl"
)

// Stamp is the layout of the time that a run id starts with.
const Stamp = "20060102T150405Z"

// Dir returns results/records at the top of the git repository that holds the
// working folder; outside a repository, in the working folder itself.
func Dir() string {
	up := "."
	for at, _ := os.Getwd(); ; at, up = filepath.Dir(at), filepath.Join(up, "..") {
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil {
			return filepath.Join(up, "results", "records")
		}
		if filepath.Dir(at) == at {
			return filepath.Join("results", "records")
		}
	}
}

// Files lists the records, by name.
func Files() ([]string, error) {
	dir := Dir()
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var files []string
	for _, e := range entries {
		if !e.IsDir() && filepath.Ext(e.Name()) == ".jsonl" {
			files = append(files, filepath.Join(dir, e.Name()))
		}
	}
	return files, nil
}

// Split takes a run id apart. One of another form has no time, and is its own label.
func Split(run string) (started time.Time, label string) {
	stamp, label, _ := strings.Cut(run, "-")
	started, err := time.Parse(Stamp, stamp)
	if err != nil {
		return time.Time{}, run
	}
	return started, label
}

// head is what a record's first row says of the whole.
type head struct {
	Run     string    `json:"run"`
	Label   string    `json:"label"`
	Started time.Time `json:"started"`
}

func readHead(file string) (head, error) {
	var h head
	if err := jsonl.First(file, &h); err != nil {
		return h, err
	}
	started, label := Split(h.Run)
	h.Label = cmp.Or(h.Label, label)
	if h.Started.IsZero() {
		h.Started = started
	}
	return h, nil
}

// Find returns the record with that label or run id that started last, or with "~N" after
// the name, the Nth before it. File times play no part: a fresh clone has none worth reading.
func Find(name string) (string, error) {
	files, err := Files()
	if err != nil {
		return "", err
	}
	if len(files) == 0 {
		return "", fmt.Errorf("%s holds no record; bench record RUN adds one", Dir())
	}
	name, back := splitAncestor(name)
	var matches, labels []string
	started := map[string]time.Time{}
	for _, file := range files {
		h, err := readHead(file)
		if err != nil {
			return "", fmt.Errorf("a record is damaged: %w", err)
		}
		labels = append(labels, cmp.Or(h.Label, h.Run))
		if name != "" && (name == h.Label || name == h.Run) {
			matches, started[file] = append(matches, file), h.Started
		}
	}
	switch {
	case len(matches) == 0:
		slices.Sort(labels)
		return "", fmt.Errorf("no record has that label; %s has %q", Dir(), slices.Compact(labels))
	case back >= len(matches):
		return "", fmt.Errorf("the oldest record of %s is %s~%d; bench results --by trend lists them", name, name, len(matches)-1)
	}
	slices.SortStableFunc(matches, func(a, b string) int { return started[a].Compare(started[b]) })
	return matches[len(matches)-1-back], nil
}

var ancestor = regexp.MustCompile(`^(.+)~([0-9]{0,9})$`)

// splitAncestor takes "main~2" apart. As in git, "main~" is "main~1".
func splitAncestor(name string) (label string, back int) {
	m := ancestor.FindStringSubmatch(name)
	if m == nil {
		return name, 0
	}
	back, _ = strconv.Atoi(cmp.Or(m[2], "1")) // the pattern admits only a number
	return m[1], back
}
