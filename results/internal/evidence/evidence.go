// Package evidence reads what an episode left in its folder.
package evidence

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"bench/results"
	"bench/results/internal/jsonl"
)

// FinalShot is the screen after the last action, if no step shows it.
const FinalShot = "final.png"

// An Episode is a row with its evidence. What was not kept is empty.
type Episode struct {
	results.Row
	Instruction string
	Trajectory  []results.Step
	Checks      []results.Check

	run *results.Run
}

// Read returns the evidence of a row of the run.
func Read(run *results.Run, row results.Row) (*Episode, error) {
	e := &Episode{Row: row, run: run}
	dir := run.Folder(row)
	if dir == "" {
		return e, nil
	}
	var task struct{ Instruction string }
	var err error
	if e.Trajectory, err = run.Steps(row); err != nil {
		return nil, err
	}
	for name, into := range map[string]any{results.TaskFile: &task, results.ChecksFile: &e.Checks} {
		if err := jsonl.First(filepath.Join(dir, name), into); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	e.Instruction = task.Instruction
	return e, nil
}

// File returns a file of the episode, or nil if it cannot be read. A run folder
// may come from someone else, so no name or link may lead out of it.
func (e *Episode) File(name string) []byte {
	if name == "" || e.run.Folder(e.Row) == "" {
		return nil
	}
	return ReadIn(e.run.Dir, filepath.Join(filepath.FromSlash(e.Dir), name))
}

// ReadIn returns the file of that name within dir, or nil.
func ReadIn(dir, name string) []byte {
	f, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, err := io.ReadAll(f)
	if err != nil {
		return nil
	}
	return data
}

// After names the screenshot of what the step at index i of the trajectory led to.
func (e *Episode) After(i int) string {
	if i+1 < len(e.Trajectory) {
		return e.Trajectory[i+1].Screenshot
	}
	if len(e.Trajectory[i].Actions) > 0 {
		return FinalShot
	}
	return e.Trajectory[i].Screenshot
}
