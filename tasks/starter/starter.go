// Package starter writes a task to start from, and holds the format's JSON Schema.
//
// It is not a public package.
package starter

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// schemaFile is the name under which the schema is put beside a new task.
const schemaFile = "task.schema.json"

var (
	//go:embed task.schema.json
	schema []byte
	//go:embed template/task.json
	task string
	//go:embed template/index.html
	page []byte

	validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,99}$`) }) // slow to compile
)

// Write makes the task NAME.json, its site NAME/index.html, and the schema beside
// them, and returns the task's file and the others. name may start with a folder.
// Nothing that exists is replaced: a folder of HTML that is there becomes the site.
func Write(name string) (taskFile string, others []string, err error) {
	site := filepath.Clean(strings.TrimSuffix(name, ".json"))
	id := filepath.Base(site)
	if !validName().MatchString(id) {
		return "", nil, fmt.Errorf(`%q cannot name a task: use letters, digits, ".", "_" and "-"`, id)
	}
	quoted, _ := json.Marshal(id) // a string always encodes
	if err := os.MkdirAll(filepath.Dir(site), 0o755); err != nil {
		return "", nil, err
	}
	taskFile = site + ".json"
	if err := create(taskFile, []byte(strings.ReplaceAll(task, `"NAME"`, string(quoted)))); errors.Is(err, fs.ErrExist) {
		return "", nil, fmt.Errorf("%s exists already; choose another name", taskFile)
	} else if err != nil {
		return "", nil, err
	}
	if os.Mkdir(site, 0o755) == nil {
		others = append(others, filepath.Join(site, "index.html"))
		if err := create(others[0], page); err != nil {
			return "", nil, err
		}
	}
	beside := filepath.Join(filepath.Dir(site), schemaFile)
	if err := create(beside, schema); errors.Is(err, fs.ErrExist) {
		return taskFile, others, nil
	} else if err != nil {
		return "", nil, err
	}
	return taskFile, append(others, beside), nil
}

// create writes a new file, and removes it if that fails.
func create(file string, data []byte) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	return nil
}
