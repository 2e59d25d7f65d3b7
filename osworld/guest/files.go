package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

var variable = regexp.MustCompile(`\$(\w+|\{[^}]*\})`)

// expand fills in "~" and the variables that are set, and leaves the others.
func expand(path string) string {
	return variable.ReplaceAllStringFunc(expandHome(path), func(ref string) string {
		if value, ok := os.LookupEnv(strings.Trim(ref, "${}")); ok {
			return value
		}
		return ref
	})
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

func sendFile(w http.ResponseWriter, r *http.Request) error {
	path := r.PostFormValue("file_path")
	if path == "" {
		return missing("file_path")
	}
	return streamFile(w, expand(path), "application/octet-stream")
}

func streamFile(w http.ResponseWriter, path, contentType string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return failf(http.StatusNotFound, "file not found: %s", path)
	} else if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return failf(http.StatusInternalServerError, "%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	w.Header().Set("Content-Type", contentType)
	if _, err := io.Copy(w, f); err != nil {
		panic(http.ErrAbortHandler) // a cut reply, so that half a file is not taken for the whole
	}
	return nil
}

func upload(w http.ResponseWriter, r *http.Request) error {
	data, _, err := r.FormFile("file_data")
	if err != nil {
		return missing("file_data")
	}
	defer data.Close()
	path := r.PostFormValue("file_path")
	if path == "" {
		return missing("file_path")
	}
	n, err := writeFile(expand(path), data)
	if err != nil {
		return err
	}
	return sendText(w, "File Uploaded: %d bytes", n)
}

const (
	downloadTries = 3
	downloadLimit = 300 * time.Second
)

func download(w http.ResponseWriter, r *http.Request) (err error) {
	var req struct{ URL, Path string }
	if err := readJSON(r, &req); err != nil {
		return err
	}
	if req.URL == "" || req.Path == "" {
		return missing("each of url and path")
	}
	for range downloadTries {
		var n int64
		if n, err = fetch(r.Context(), req.URL, expand(req.Path)); err == nil {
			return sendText(w, "File downloaded successfully: %d bytes", n)
		}
	}
	return err
}

func fetch(ctx context.Context, url, path string) (int64, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	resp, err := (&http.Client{Timeout: downloadLimit}).Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s answered %s", url, resp.Status)
	}
	return writeFile(path, resp.Body)
}

// writeFile leaves no part of a file that it could not finish.
func writeFile(path string, from io.Reader) (int64, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return 0, err
	}
	f, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	n, err := io.Copy(f, from)
	if err = errors.Join(err, f.Close()); err != nil {
		return 0, errors.Join(err, os.Remove(path))
	}
	return n, nil
}

// readPath reads a body of the form {"path": ...}.
func readPath(r *http.Request) (string, error) {
	var req struct{ Path string }
	if err := readJSON(r, &req); err != nil {
		return "", err
	}
	if req.Path == "" {
		return "", missing("path")
	}
	return req.Path, nil
}

func listDirectory(w http.ResponseWriter, r *http.Request) error {
	path, err := readPath(r)
	if err != nil {
		return err
	}
	if !isDir(path) {
		return failf(http.StatusBadRequest, "%s is not a directory", path)
	}
	left := maxEntries
	tree := directoryTree(path, &left)
	if left < 0 {
		return failf(http.StatusInternalServerError, "%s has more than %d entries, counting those behind links", path, maxEntries)
	}
	return sendJSON(w, map[string]any{"directory_tree": tree})
}

// maxEntries bounds a listing. Two links to a folder within it make a tree of 2^40 entries.
const maxEntries = 50_000

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// directoryTree follows links to folders, as OSWorld does. The system's limit on
// links in one path ends a cycle. Each entry is taken from left, and the walk stops below 0.
func directoryTree(path string, left *int) map[string]any {
	entries, err := os.ReadDir(path)
	if err != nil {
		return map[string]any{"error": err.Error()}
	}
	children := []any{}
	for _, e := range entries {
		*left--
		if *left < 0 {
			break
		}
		if child := filepath.Join(path, e.Name()); isDir(child) {
			children = append(children, directoryTree(child, left))
		} else {
			children = append(children, map[string]any{"type": "file", "name": e.Name()})
		}
	}
	_, name := filepath.Split(path)
	return map[string]any{"type": "directory", "name": name, "children": children}
}

func desktopPath(w http.ResponseWriter, _ *http.Request) error {
	path := expandHome("~/Desktop")
	if !isDir(path) {
		return failf(http.StatusNotFound, "there is no folder %s", path)
	}
	return sendJSON(w, map[string]string{"desktop_path": path})
}
