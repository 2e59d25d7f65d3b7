package report

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"bench/results"
	"bench/results/decision"
	"bench/results/internal/evidence"
	"bench/results/internal/jsonl"
)

// The statuses of an episode that has a folder and no row.
const (
	running     results.Status = "running"
	interrupted results.Status = "interrupted"
)

// isLive reports whether some process is playing the run in dir.
func isLive(dir string) bool {
	lock := flock.New(filepath.Join(dir, results.LockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

var tryFolder = regexp.MustCompile(`^attempt-([0-9]+)(?:-try-([0-9]+))?$`)

// unfinished returns a stand-in row for each attempt whose last try has a folder and no row.
// Its Started is when the folder was made.
func unfinished(r *results.Run, live bool) []results.Row {
	if r.Dir == "" {
		return nil
	}
	type attempt struct {
		task string
		n    int
	}
	last := map[attempt]results.Row{}
	for _, row := range results.Final(r.Rows) {
		last[attempt{row.Task, row.Attempt}] = results.Row{Try: cmp.Or(row.Try, 1)}
	}
	// The folders may come and go meanwhile, so one that cannot be read is passed over.
	_ = fs.WalkDir(os.DirFS(r.Dir), ".", func(dir string, e fs.DirEntry, err error) error {
		numbers := tryFolder.FindStringSubmatch(path.Base(dir))
		if err != nil || !e.IsDir() || numbers == nil {
			return nil
		}
		row := results.Row{Task: path.Dir(dir), Dir: dir, Status: interrupted}
		row.Attempt, _ = strconv.Atoi(numbers[1]) // the pattern admits only numbers
		row.Try, _ = strconv.Atoi(cmp.Or(numbers[2], "1"))
		if key := (attempt{row.Task, row.Attempt}); row.Try > last[key].Try {
			last[key] = row
		}
		return fs.SkipDir
	})
	var rows []results.Row
	resumed := opened(r.Dir)
	for _, row := range last {
		if row.Dir == "" {
			continue
		}
		info, err := os.Stat(filepath.Join(r.Folder(row), results.TaskFile))
		if err != nil {
			continue
		}
		row.Started = info.ModTime()
		if live && !row.Started.Before(resumed) { // else an earlier invocation left it
			row.Status = running
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b results.Row) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Dir, b.Dir)) })
	return rows
}

// A machine is where an episode without a row stands.
type machine struct {
	episodeSummary
	// Step and Picture are those of the newest screenshot, if there is one.
	Step    int    `json:"step"`
	Picture string `json:"picture,omitempty"`
	// Move is that of the newest step that has ended, which is MoveStep.
	Move     string `json:"move,omitempty"`
	MoveStep int    `json:"moveStep"`
	Seconds  int    `json:"seconds"`
}

func newMachine(r *run, row results.Row) machine {
	m := machine{episodeSummary: summarize(r, row)}
	if row.Status != running {
		return m
	}
	m.Seconds = int(time.Since(row.Started).Seconds())
	m.Step, m.Picture = newestPicture(r.Run, row)
	if step, ok := lastStep(r.Run, row); ok {
		m.MoveStep, m.Move = step.N, cmp.Or(step.Summary, decision.MoveOf(step).Text)
	}
	return m
}

var stepPicture = regexp.MustCompile(`^step-([0-9]+)\.png$`)

// newestPicture passes over a file that is still being written.
func newestPicture(r *results.Run, row results.Row) (step int, name string) {
	names := map[int]string{}
	entries, _ := os.ReadDir(r.Folder(row)) // a folder that has gone has no picture
	for _, e := range entries {
		if number := stepPicture.FindStringSubmatch(e.Name()); number != nil {
			n, _ := strconv.Atoi(number[1]) // the pattern admits only a number
			names[n] = e.Name()
		}
	}
	const pngEnd = "IEND\xaeB`\x82"
	for _, n := range slices.Backward(slices.Sorted(maps.Keys(names))) {
		if string(tail(r, row, names[n], int64(len(pngEnd)))) == pngEnd {
			return n, names[n]
		}
	}
	return 0, ""
}

// lastStep reads the last whole line of the steps, unless that is very long.
func lastStep(r *results.Run, row results.Row) (results.Step, bool) {
	lines := bytes.Split(tail(r, row, results.StepsFile, 512<<10), []byte("\n"))
	if len(lines) < 2 {
		return results.Step{}, false
	}
	step, err := jsonl.Parse[results.Step](lines[len(lines)-2])
	return step, err == nil
}

// tail returns the last n bytes of an episode's file, or nil if it cannot be read.
func tail(r *results.Run, row results.Row, name string, n int64) []byte {
	f, err := evidence.Open(r, row, name)
	if err != nil {
		return nil
	}
	defer f.Close()
	_, _ = f.Seek(-n, io.SeekEnd) // a shorter file is read from its start
	data, _ := io.ReadAll(f)      // what was read is of use
	return data
}
