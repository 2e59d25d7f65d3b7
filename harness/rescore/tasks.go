package rescore

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"

	"bench/harness/internal/redact"
	"bench/harness/internal/runfolder"
	"bench/harness/needs"
	"bench/results"
	"bench/tasks"
	"bench/tasks/suggest"
	"bench/tasks/textfile"
)

// A version is the task by which one episode is judged.
type version struct {
	task     *tasks.Task
	replaced bool
	warnings []string
	// err is set if the stored task cannot be read.
	err error
}

// chooseTasks finds the task of each episode that has evidence, and checks it.
func (r *rescoring) chooseTasks(given []*tasks.Task) error {
	replacements, err := r.match(given)
	if err != nil {
		return err
	}
	r.versions = map[string]version{}
	problems := map[string]error{}
	for _, row := range r.old.Rows {
		dir := r.old.Folder(row)
		if dir == "" || !runfolder.Exists(filepath.Join(dir, results.EvidenceFile)) {
			continue
		}
		var v version
		v.task, v.err = storedTask(dir, row.Task)
		if t := replacements[row.Task]; t != nil {
			v = version{task: t, replaced: true, warnings: differences(v.task, t)}
		}
		r.versions[dir] = v
		if v.err == nil {
			_, err := needs.Of(v.task, r.metrics)
			problems[row.Task] = cmp.Or(problems[row.Task], err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(problems)) {
		err = errors.Join(err, problems[name])
	}
	return err
}

// match returns the given tasks by the names of those that they replace. A file is named
// local/<id> wherever its task came from, so it also matches the one task with its id.
func (r *rescoring) match(given []*tasks.Task) (map[string]*tasks.Task, error) {
	stored := map[string]bool{}
	for _, row := range r.old.Rows {
		stored[row.Task] = true
	}
	names := slices.Sorted(maps.Keys(stored))
	replacements := map[string]*tasks.Task{}
	var errs []error
	for _, t := range given {
		same := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return path.Base(name) != t.ID })
		switch {
		case stored[t.Name]:
			replacements[t.Name] = t
		case len(same) == 1 && t.Source == tasks.File:
			replacements[same[0]] = t
		default:
			errs = append(errs, fmt.Errorf(`%s is the task %s, which the run does not have; give it the "id" of the one to replace, such as %s`,
				t.Path, t.Name, suggest.Nearest(t.Name, names)))
		}
	}
	if len(replacements) == 0 {
		return nil, errors.Join(errs...)
	}
	for _, err := range errs { // a folder may hold more tasks than were run
		fmt.Fprintln(r.progress, "warning:", err)
	}
	return replacements, nil
}

func storedTask(dir, name string) (*tasks.Task, error) {
	data, err := textfile.Read(filepath.Join(dir, results.TaskFile))
	if err != nil {
		return nil, err
	}
	return tasks.Parse(name, data)
}

// differences warns of the changes to a task that its evidence cannot reflect.
func differences(played, now *tasks.Task) (warnings []string) {
	if played == nil {
		return nil
	}
	meaning := func(v any) (plain any) {
		data, _ := json.Marshal(v) // both were read from JSON
		_ = json.Unmarshal(redact.Secrets(now.Bench.Secrets).JSON(data), &plain)
		return plain
	}
	compare := func(part string, was, is any) {
		if !reflect.DeepEqual(meaning(was), meaning(is)) {
			warnings = append(warnings, "the task's "+part+" has changed, and the episode was played with the old one")
		}
	}
	compare("instruction", played.Instruction, now.Instruction)
	compare("config", played.Config, now.Config)
	compare("postconfig", played.Evaluator.Postconfig, now.Evaluator.Postconfig)
	return warnings
}
