package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bench/results/internal/jsonl"
	"bench/results/internal/records"
	"bench/tasks/textfile"
)

// A Run is what a run folder, a file of rows or a record holds.
type Run struct {
	// Dir is the run folder. It is empty for rows that stand alone, which have no steps.
	Dir string
	// File is the file that the rows were read from.
	File string
	// Settings is zero where none were stored.
	Settings Settings
	// Rows are all the tries, in the order of the file. [Final] picks those that count.
	Rows []Row
	// Warnings are for the user: they report a truncated last line that was left out.
	Warnings []string
}

// Open reads a run folder, a file of rows, or the newest record of the current
// repository that has the given label or run id. "main~1" is the record before "main".
//
// A last line that a killed run left unfinished is left out, with a warning. Any
// other bad line is an error that names the file and the line.
func Open(run string) (*Run, error) {
	var rows []Row
	r, err := Scan(run, func(row Row) { rows = append(rows, row) })
	if err != nil {
		return nil, err
	}
	r.Rows = rows
	return r, nil
}

// Scan is [Open] for more rows than should be held in memory: it hands them to
// each in order, and leaves [Run.Rows] empty.
func Scan(run string, each func(Row)) (*Run, error) {
	r, err := locate(run)
	if err != nil {
		return nil, err
	}
	hasSettings, err := r.readSettings()
	if err != nil {
		return nil, err
	}
	truncated, err := jsonl.Scan(r.File, parseRow, func(stored *storedRow) {
		if stored.Settings != nil && r.Settings.V == 0 {
			r.Settings = *stored.Settings
		}
		each(stored.Row)
	})
	switch {
	case errors.Is(err, fs.ErrNotExist) && hasSettings: // no episode has ended yet
	case errors.Is(err, fs.ErrNotExist):
		return nil, notARun(run)
	case err != nil:
		return nil, err
	case truncated > 0:
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s:%d: the last row was cut short, and is left out", r.File, truncated))
	}
	return r, nil
}

// A storedRow is a line of rows. A record carries its run's settings on its first.
type storedRow struct {
	Row
	Settings *Settings `json:"settings"`
}

func parseRow(line []byte) (*storedRow, error) {
	stored := new(storedRow)
	if err := decode(line, stored, &stored.V); err != nil {
		return nil, err
	}
	return stored, stored.check()
}

func locate(run string) (*Run, error) {
	info, err := os.Stat(run)
	switch {
	case err == nil && info.IsDir():
		r := &Run{Dir: run, File: filepath.Join(run, RowsFile)}
		if exists(r.File) || exists(filepath.Join(run, SettingsFile)) {
			return r, nil
		}
		// A label may also be the name of some other folder.
		if file, err := records.Find(run); err == nil {
			return &Run{File: file}, nil
		}
		return nil, notARun(run)
	case err == nil:
		r := &Run{File: run}
		if filepath.Base(run) == RowsFile {
			r.Dir = filepath.Dir(run)
		}
		return r, nil
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	file, err := records.Find(run)
	if err != nil {
		return nil, fmt.Errorf("%s: no such run folder or file of rows, and %w", run, err)
	}
	return &Run{File: file}, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func notARun(dir string) error {
	entries, _ := os.ReadDir(dir) // only for the hint
	for _, e := range entries {
		if inner := filepath.Join(dir, e.Name()); exists(filepath.Join(inner, RowsFile)) {
			return fmt.Errorf("%s is not a run folder: it has no %s; name one of the runs in it, such as %s", dir, RowsFile, inner)
		}
	}
	return fmt.Errorf("%s is not a run folder: it has no %s; name the --out folder of a run", dir, RowsFile)
}

func (r *Run) readSettings() (found bool, err error) {
	if r.Dir == "" {
		return false, nil
	}
	path := filepath.Join(r.Dir, SettingsFile)
	data, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if err := decode(data, &r.Settings, &r.Settings.V); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}

// decode fills v, whose version is at version. The version is judged first, since
// a newer format may have changed the type of any other field.
func decode(data []byte, v any, version *int) error {
	err := json.Unmarshal(data, v)
	var wrong *json.UnmarshalTypeError
	switch {
	case *version > Version:
		return fmt.Errorf("format version %d is newer than this bench reads (%d); upgrade bench", *version, Version)
	case errors.As(err, &wrong) && wrong.Field == "":
		return fmt.Errorf("expected a JSON object, found %s", wrong.Value)
	case errors.As(err, &wrong):
		return fmt.Errorf("%q cannot be %s", strings.TrimPrefix(wrong.Field, "Row."), wrong.Value)
	case err != nil:
		return fmt.Errorf("not valid JSON, or not one whole object: %w", err)
	case *version < 1:
		return errors.New(`no format version "v"; results of another harness go through bench import`)
	}
	return nil
}

// check refuses a row that a table would count wrongly.
func (r *Row) check() error {
	switch {
	case r.Task == "":
		return errors.New(`the row has no "task"`)
	case r.Attempt < 1:
		return errors.New(`"attempt" must be 1 or more`)
	}
	switch r.Status {
	case Error, Skip:
		r.Score = nil
	case Pass, Partial, Fail, Gap:
		if r.Score == nil {
			return fmt.Errorf(`a row with the status %s needs a "score"`, r.Status)
		}
		if score := *r.Score; score < 0 || score > 1 {
			return fmt.Errorf("the score %v is outside 0 to 1", score)
		} else if r.Status == Pass && score == 0 || r.Status == Fail && score == 1 {
			return fmt.Errorf("the status %s contradicts the score %v", r.Status, score)
		}
	default:
		return fmt.Errorf("unknown status %q; expected pass, partial, fail, gap, error or skip", r.Status)
	}
	return nil
}

// Final returns the rows that count: the last try of each attempt, in the order
// in which the attempts first appear. Attempts of different runs are distinct.
func Final(rows []Row) []Row {
	type attempt struct {
		run, task string
		n         int
	}
	place := make(map[attempt]int, len(rows))
	final := make([]Row, 0, len(rows))
	for _, row := range rows {
		key := attempt{row.Run, row.Task, row.Attempt}
		if i, seen := place[key]; !seen {
			place[key] = len(final)
			final = append(final, row)
		} else if cmp.Or(row.Try, 1) >= cmp.Or(final[i].Try, 1) {
			final[i] = row
		}
	}
	return final
}

// Folder returns the folder of a row's episode, or "" if the run has none for
// it. A row cannot name a folder outside its run's.
func (r *Run) Folder(row Row) string {
	dir := filepath.FromSlash(row.Dir)
	if r.Dir == "" || !filepath.IsLocal(dir) {
		return ""
	}
	return filepath.Join(r.Dir, dir)
}

// Steps reads the steps of a row's episode. There are none, and no error, where
// the episode left none or only its row was kept. A last step that was cut
// short is left out.
func (r *Run) Steps(row Row) ([]Step, error) {
	dir := r.Folder(row)
	if dir == "" {
		return nil, nil
	}
	var steps []Step
	_, err := jsonl.Scan(filepath.Join(dir, StepsFile), func(line []byte) (step Step, err error) {
		err = decode(line, &step, &step.V)
		return step, err
	}, func(step Step) { steps = append(steps, step) })
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return steps, nil
}
