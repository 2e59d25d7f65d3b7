package mac

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"bench/osworld/machine"
)

var errReadOnly = errors.New("nothing is touched on this Mac without --act")

// local returns a task's path as one inside its folder, for which "~" stands.
func (w *workspace) local(name string) (string, error) {
	if w.dir == "" {
		return "", errReadOnly
	}
	inside := name
	if name == "~" || strings.HasPrefix(name, "~/") {
		inside = "." + name[1:]
	}
	if !filepath.IsLocal(inside) {
		return "", &machine.Rejected{Reason: fmt.Sprintf("%q is outside the task's folder; on a Mac, start a path with ~/", name)}
	}
	return filepath.Clean(inside), nil
}

// within calls f with the task's folder, which no link can lead out of.
func (w *workspace) within(name string, f func(root *os.Root, name string) error) error {
	name, err := w.local(name)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return f(root, name)
}

// Download implements [machine.Files].
func (w *workspace) Download(_ context.Context, name string, to io.Writer) error {
	return w.within(name, func(root *os.Root, name string) error {
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(to, file)
		return err
	})
}

// Upload implements [machine.Files].
func (w *workspace) Upload(_ context.Context, name string, from io.Reader) error {
	return w.within(name, func(root *os.Root, name string) error {
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		file, err := root.Create(name)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, from)
		return errors.Join(err, file.Close())
	})
}

// List implements [machine.Files].
func (w *workspace) List(_ context.Context, name string) (tree machine.Entry, err error) {
	err = w.within(name, func(root *os.Root, name string) (err error) {
		tree, err = list(root.FS(), name)
		return err
	})
	return tree, err
}

func list(files fs.FS, dir string) (machine.Entry, error) {
	tree := machine.Entry{Type: "directory", Name: path.Base(dir)}
	entries, err := fs.ReadDir(files, dir)
	for _, entry := range entries {
		child := machine.Entry{Type: "file", Name: entry.Name()}
		if entry.IsDir() {
			if child, err = list(files, path.Join(dir, entry.Name())); err != nil {
				break
			}
		}
		if child.Name != ".DS_Store" { // Finder's, and no part of any task
			tree.Children = append(tree.Children, child)
		}
	}
	return tree, err
}
