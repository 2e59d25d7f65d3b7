package record

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"bench/results/internal/records"
	"bench/results/output"
	"bench/results/tally"
)

// mark begins each file that bench wrote. It is a comment in Markdown and in SVG.
const mark = "<!-- Written by `bench results` from records/. Do not edit. -->"

// The files beside the records.
const (
	readmeFile = "README.md"
	trendFile  = "trend.svg"
	pagesDir   = "pages"
)

// Files lists the records of the current repository.
func Files() ([]string, error) { return records.Files() }

// A Readme is results/README.md, with the trend and the pages that it links.
type Readme struct {
	Path string
	// files has the README first. It is empty where nothing has ever been recorded.
	files []generated
}

// A generated file should hold want, or be absent if want is nil.
type generated struct {
	path       string
	want, have []byte
}

func (g generated) stale() bool { return !bytes.Equal(g.have, g.want) }

func (g generated) ours() bool {
	return bytes.HasPrefix(bytes.TrimPrefix(g.have, []byte("\ufeff")), []byte(mark))
}

// NewReadme renders the files for the groups of all the records, and reads the current ones.
func NewReadme(groups []*tally.Group) (*Readme, error) {
	dir := filepath.Dir(records.Dir())
	r := &Readme{Path: filepath.Join(dir, readmeFile)}
	files, err := render(groups)
	if err != nil {
		return nil, err
	}
	// A page whose record is gone is removed.
	entries, _ := os.ReadDir(filepath.Join(dir, pagesDir)) // there may be no such folder
	for _, e := range entries {
		path := filepath.Join(pagesDir, e.Name())
		if e.Type().IsRegular() && !slices.ContainsFunc(files, func(g generated) bool { return g.path == path }) {
			files = append(files, generated{path: path})
		}
	}
	for _, g := range files {
		g.path = filepath.Join(dir, g.path)
		have, err := os.ReadFile(g.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		g.have = unixLines(have)
		if g.ours() || g.want != nil && len(groups) > 0 {
			r.files = append(r.files, g)
		}
	}
	return r, nil
}

func (r *Readme) foreign() error {
	for _, g := range r.files {
		if len(g.have) > 0 && !g.ours() {
			return fmt.Errorf("%s was not written by bench, so it is left alone; move it away, and run bench results again", g.path)
		}
	}
	return nil
}

// Check returns an error if the files do not show the records.
func (r *Readme) Check() error {
	i := slices.IndexFunc(r.files, generated.stale)
	if i < 0 {
		return nil
	}
	if err := r.foreign(); err != nil {
		return err
	}
	return fmt.Errorf("%s is stale; run bench results, and commit what it writes", r.files[i].path)
}

// Update writes the files that are stale, but none if it would replace one that it did not write.
func (r *Readme) Update() (changed bool, err error) {
	if err := r.foreign(); err != nil {
		return false, err
	}
	for _, g := range r.files {
		switch {
		case !g.stale():
			continue
		case g.want == nil:
			err = os.Remove(g.path)
		default:
			err = output.Replace(g.path, g.want)
		}
		if err != nil {
			return changed, err
		}
		changed = true
	}
	return changed, nil
}
