package tasks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"bench/tasks/textfile"
)

// This file reads what comes from a client, which must not lead to any file of the host.

// Parse reads a task that has no file, such as one from a client or from a run folder.
// Nothing lies beside it, so its site, if it has one, must be a running application.
//
// name is what rows have called the task, or "" for a new one, which is "local/<id>".
// A new task that has OSWorld's key "related_apps" is read as one of OSWorld's.
func Parse(name string, data []byte) (*Task, error) {
	t := &Task{Path: cmp.Or(name, "task"), Source: File, Domain: "local", Files: noFiles{}}
	var marks struct {
		RelatedApps json.RawMessage `json:"related_apps"`
	}
	_ = json.Unmarshal(data, &marks) // parse reports a malformed task
	switch domain := path.Dir(name); {
	case strings.HasPrefix(name, "windows/"):
		t.Source, t.Domain = OSWorldWindows, path.Base(domain)
	case slices.Contains(builtinNames(), name):
		t.Source, t.Domain = Builtin, domain
	case name != "" && domain != t.Domain:
		t.Source, t.Domain = OSWorld, domain
	case marks.RelatedApps != nil:
		t.Source = OSWorld
	}
	if name != "" {
		t.Path += ".json" // which gives a task with no "id" its name
	}
	return t.parse(data)
}

// noFiles is the folder of a task that has no file.
type noFiles struct{}

func (noFiles) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// ParseMove reads one step of a solution.
func ParseMove(data []byte) (m Move, err error) {
	if err := textfile.DecodeStrict(bytes.ReplaceAll(data, []byte("{SITE}"), []byte(SiteOrigin)), &m); err != nil {
		return m, err
	}
	return m, m.check()
}

// Find returns the one built-in task, or task of OSWorld's, that has the name. Unlike
// [Library.Select], it never takes the name for a path.
func (l *Library) Find(ctx context.Context, name string) (*Task, error) {
	found, err := selectBuiltin(name)
	domain, id, _ := strings.Cut(name, "/")
	official := domain == "windows" || slices.Contains(osworldDomains, domain) && idPrefix.MatchString(id)
	if err == nil && len(found) == 0 && (official || l.available() != "") {
		var dir string
		if dir, err = l.Pull(ctx); err == nil {
			found, err = selectOSWorld(dir, name)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, l.noMatch(strings.TrimSuffix(name, ".json"))
	case len(found) > 1:
		return nil, fmt.Errorf("%q names %d tasks; name one, such as %s", name, len(found), found[0].Name)
	case found[0].Source != Builtin:
		found[0].OSWorldCommit = l.Commit(ctx)
	}
	return found[0], nil
}
