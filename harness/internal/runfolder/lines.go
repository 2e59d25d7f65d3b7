package runfolder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// A lineFile is a file of JSON lines that only grows. It keeps its content in memory,
// and writes it again if the file is removed, replaced or changed by anything else.
type lineFile struct {
	path    string
	content []byte
	// written describes the file as it was last left with that content. It is nil if
	// the file has yet to be checked.
	written fs.FileInfo
}

// openLines reads the file, if there is one. Its writer may have been killed: half a
// last line is dropped, and a whole one gets its newline.
func openLines(path string) (*lineFile, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &lineFile{path: path}, nil
	} else if err != nil {
		return nil, err
	}
	end := bytes.LastIndexByte(data, '\n') + 1
	if json.Valid(data[end:]) {
		return &lineFile{path: path, content: append(data, '\n')}, nil
	}
	if end < len(data) {
		err = os.Truncate(path, int64(end))
	}
	return &lineFile{path: path, content: data[:end]}, err
}

// add appends a line, and has it on disk when it returns nil.
func (f *lineFile) add(v any) error {
	line, err := json.Marshal(v)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	if err := f.sync(); err != nil {
		return err
	}
	written, err := appendLine(f.path, line)
	if err == nil {
		f.content, f.written = append(f.content, line...), written
	}
	return err
}

// appendLine adds a whole line to a file, or nothing, and describes the file after it.
func appendLine(path string, line []byte) (fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if _, err = file.Write(line); err == nil {
		err = file.Sync()
	}
	if err != nil {
		return nil, errors.Join(err, file.Truncate(before.Size()))
	}
	return file.Stat()
}

// sync makes the file hold the content. Anything else that it holds is kept beside it.
func (f *lineFile) sync() error {
	if info, err := os.Stat(f.path); err == nil && f.written != nil && os.SameFile(info, f.written) &&
		info.Size() == int64(len(f.content)) && info.ModTime().Equal(f.written.ModTime()) {
		return nil
	}
	found, err := os.ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil || !bytes.Equal(found, f.content) {
		if err := f.replace(found); err != nil {
			return err
		}
	}
	f.written, err = os.Stat(f.path)
	return err
}

func (f *lineFile) replace(found []byte) error {
	if !bytes.HasPrefix(f.content, found) {
		aside := f.path + ".found"
		for n := 2; Exists(aside); n++ {
			aside = fmt.Sprintf("%s.found-%d", f.path, n)
		}
		if err := os.WriteFile(aside, found, 0o644); err != nil {
			return err
		}
	}
	return renameio.WriteFile(f.path, f.content, 0o644, renameio.WithTempDir(filepath.Dir(f.path)))
}
