// Package record keeps runs in the current repository: a file each under
// results/records, a page each under results/pages, and results/README.md in front.
//
// It is not a public package.
package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"bench/results"
	"bench/results/internal/jsonl"
	"bench/results/internal/records"
	"bench/results/output"
	"bench/results/secret"
)

// Add records a run, under the given label if that is not empty, and returns the
// file. A record is never changed: adding the same run again does nothing, and
// adding one that has changed since is an error.
func Add(run *results.Run, label string) (file string, added bool, err error) {
	if len(run.Rows) == 0 {
		return "", false, fmt.Errorf("%s holds no rows to record", run.File)
	}
	clean := secret.Scrubber()
	data, err := encode(run, label, clean)
	if err != nil {
		return "", false, err
	}
	name := run.Rows[0].Run
	if label != "" {
		name += "-" + label
	}
	file = filepath.Join(records.Dir(), output.Name(clean(name))+".jsonl")
	switch old, err := os.ReadFile(file); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return file, true, output.Replace(file, data)
	case err != nil:
		return "", false, err
	case !bytes.Equal(unixLines(old), data):
		return "", false, fmt.Errorf("%s already records this run with other rows, and a record is never edited; "+
			"remove it if it is not yet committed, or record this under another --label", file)
	}
	return file, false, nil
}

// unixLines undoes what git does to line ends in a checkout on Windows.
func unixLines(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// encode returns every try's row, with the settings on the first. It cleans the
// JSON's strings, not chosen fields, so that a field added later is cleaned too.
func encode(run *results.Run, label string, clean func(string) string) ([]byte, error) {
	type line struct {
		results.Row
		Settings results.Settings `json:"settings,omitzero"`
	}
	lines := make([]line, len(run.Rows))
	// A task's name pairs it with later runs, even if a password is a word of it.
	kept := map[string]bool{}
	for i, row := range run.Rows {
		// The episode's folder stays behind, and an answer quotes the screen.
		row.Dir, row.Answer, row.Label = "", "", cmp.Or(label, row.Label, run.Settings.Label)
		lines[i].Row = row
		kept[row.Task] = !filepath.IsAbs(row.Task)
	}
	lines[0].Settings = run.Settings
	data, err := jsonl.Marshal(lines)
	if err != nil {
		return nil, err
	}
	cleaned := map[string][]byte{}
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		if known, ok := cleaned[string(quoted)]; ok {
			return known
		}
		var text string
		_ = json.Unmarshal(quoted, &text) // it was encoded a moment ago
		result := quoted
		if safe := clean(text); safe != text && !kept[text] {
			result, _ = json.Marshal(safe) // a string always encodes
		}
		cleaned[string(quoted)] = result
		return result
	}), nil
}
