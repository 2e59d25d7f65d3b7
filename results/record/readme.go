package record

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bench/results/internal/records"
	"bench/results/output"
	"bench/results/table"
	"bench/results/tally"
)

// mark identifies a README that bench wrote.
const mark = "<!-- Written by `bench results` from records/. Do not edit. -->"

const preface = mark + `

# Results

Each run is a file in [records/](records). The trend has every record; the other tables have the newest of each label and setup.

- **score** is the mean over tasks of each task's mean over its scored attempts. **errors as 0** counts failures of the rig too.
- The **interval** is for tasks like these. Overlapping intervals do not make two runs equal: ` + "`bench compare`" + ` pairs them by task.
- **pass@k** is the chance that some attempt of k passes, and **pass^k** that all do.
- **steps** and **time** are medians, and **cost** is the mean, for an episode.
- Only a score from OSWorld's own image is an OSWorld score. Providers are never pooled.

`

// Files lists the records of the current repository.
func Files() ([]string, error) { return records.Files() }

// A Readme is results/README.md.
type Readme struct {
	Path string
	// want is empty when there are no records.
	want, have []byte
}

// NewReadme renders the README for the groups of all the records, and reads the current one.
func NewReadme(groups []*tally.Group) (*Readme, error) {
	r := &Readme{Path: filepath.Join(filepath.Dir(records.Dir()), "README.md")}
	have, err := os.ReadFile(r.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r.have = unixLines(have)
	if len(groups) > 0 || r.ours() {
		text := bytes.NewBufferString(preface)
		if err := (tally.View{Latest: true}).Write(text, groups, table.Markdown); err != nil {
			return nil, err
		}
		r.want = text.Bytes()
	}
	return r, nil
}

func (r *Readme) ours() bool {
	return bytes.HasPrefix(bytes.TrimPrefix(r.have, []byte("\ufeff")), []byte(mark))
}

func (r *Readme) foreign() error {
	if len(r.have) == 0 || r.ours() {
		return nil
	}
	return fmt.Errorf("%s was not written by bench, so it is left alone; move it away, and run bench results again", r.Path)
}

// Check returns an error if the README does not show the records.
func (r *Readme) Check() error {
	if len(r.want) == 0 || bytes.Equal(r.have, r.want) {
		return nil
	}
	if err := r.foreign(); err != nil {
		return err
	}
	return fmt.Errorf("%s is stale; run bench results, and commit it", r.Path)
}

// Update writes the README if it is stale, but never over one that it did not write.
func (r *Readme) Update() (changed bool, err error) {
	if r.Check() == nil {
		return false, nil
	}
	if err := r.foreign(); err != nil {
		return false, err
	}
	return true, output.Replace(r.Path, r.want)
}
