// Package evidence reads what an episode left in its folder.
package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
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
	var task struct{ Instruction string }
	for step, err := range Steps(run, row) {
		if err != nil {
			return nil, err
		}
		e.Trajectory = append(e.Trajectory, step)
	}
	for name, into := range map[string]any{results.TaskFile: &task, results.ChecksFile: &e.Checks} {
		if data := e.File(name); len(data) > 0 {
			if err := jsonl.Decode(bytes.NewReader(data), into); err != nil {
				return nil, fmt.Errorf("%s: %w", filepath.Join(run.Folder(row), name), err)
			}
		}
	}
	e.Instruction = task.Instruction
	return e, nil
}

// Steps reads an episode's steps one at a time, so that a caller who stops early does not
// pay for the rest. There are none where the episode left none.
func Steps(run *results.Run, row results.Row) iter.Seq2[results.Step, error] {
	return func(yield func(results.Step, error) bool) {
		f, err := Open(run, row, results.StepsFile)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				yield(results.Step{}, err)
			}
			return
		}
		defer f.Close()
		for step, err := range jsonl.Values[results.Step](f) {
			if step.V > results.Version {
				err = fmt.Errorf("%s: format version %d is newer than this bench reads (%d); upgrade bench", f.Name(), step.V, results.Version)
			}
			if !yield(step, err) || err != nil {
				return
			}
		}
	}
}

// Open opens a regular file of an episode. A run folder may come from someone else, so no
// name or link may lead out of it.
func Open(run *results.Run, row results.Row, name string) (*os.File, error) {
	if run.Folder(row) == "" || !filepath.IsLocal(name) {
		return nil, fs.ErrNotExist
	}
	return openIn(run.Dir, filepath.Join(filepath.FromSlash(row.Dir), name))
}

func openIn(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if !info.Mode().IsRegular() { // opening a pipe would wait for a writer
		return nil, fmt.Errorf("%s is not a regular file", filepath.Join(dir, name))
	}
	return root.Open(name)
}

// File returns a file of the episode, or nil if it cannot be read.
func (e *Episode) File(name string) []byte { return File(e.run, e.Row, name) }

// File returns a file of a row's episode, or nil if it cannot be read.
func File(run *results.Run, row results.Row, name string) []byte {
	return content(Open(run, row, name))
}

// ReadIn returns the file of that name within dir, or nil.
func ReadIn(dir, name string) []byte { return content(openIn(dir, name)) }

func content(f *os.File, err error) []byte {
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
