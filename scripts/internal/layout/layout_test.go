// Package layout tests the shape of the module's tree.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var root = os.DirFS("../../..")

// A folder is what the tests need to know of a package, on all platforms together.
type folder struct {
	name, comment                           string
	hasTests, startsGoroutines, checksLeaks bool
}

// readFolders returns the module's packages by path.
func readFolders(t *testing.T) map[string]*folder {
	folders := map[string]*folder{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && (entry.Name() == "testdata" || name == "runs" || name == ".git") {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" {
			return nil
		}
		source, err := fs.ReadFile(root, name)
		require.NoError(t, err)
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ParseComments)
		require.NoError(t, err)
		if folders[path.Dir(name)] == nil {
			folders[path.Dir(name)] = &folder{}
		}
		folders[path.Dir(name)].add(file, strings.HasSuffix(name, "_test.go"))
		return nil
	}))
	require.Contains(t, folders, "cmd/bench")
	return folders
}

func (f *folder) add(file *ast.File, isTest bool) {
	f.name = strings.TrimSuffix(file.Name.Name, "_test")
	f.comment += " " + strings.Join(strings.Fields(file.Doc.Text()), " ")
	f.hasTests = f.hasTests || isTest
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.GoStmt:
			f.startsGoroutines = f.startsGoroutines || !isTest
		case *ast.SelectorExpr:
			f.startsGoroutines = f.startsGoroutines || !isTest && node.Sel.Name == "Go"
		case *ast.ImportSpec:
			f.checksLeaks = f.checksLeaks || node.Path.Value == `"bench/agent/leaktest"`
		}
	}
}

func TestNoPackageIsMoreThanFiveFoldersDeep(t *testing.T) {
	for dir := range readFolders(t) {
		assert.LessOrEqual(t, strings.Count(dir, "/")+1, 5, dir)
	}
}

func TestAtMostThreePackageNamesAreUsedTwice(t *testing.T) {
	byName := map[string][]string{}
	for dir, f := range readFolders(t) {
		name := f.name
		if name == "main" {
			name = path.Base(dir)
		}
		byName[name] = append(byName[name], dir)
	}
	var twins [][]string
	for _, dirs := range byName {
		assert.LessOrEqual(t, len(dirs), 2, "%v", dirs)
		if len(dirs) > 1 {
			twins = append(twins, dirs)
		}
	}
	assert.LessOrEqual(t, len(twins), 3, "%v", twins)
}

func TestEveryPackageIsPublicOrSaysThatItIsNot(t *testing.T) {
	list, err := fs.ReadFile(root, ".ci/public-packages")
	require.NoError(t, err)
	public, folders := strings.Fields(string(list)), readFolders(t)
	for _, dir := range public {
		assert.NotNil(t, folders[dir], "the public package %s is missing", dir)
	}
	const mark = "It is not a public package."
	for dir, f := range folders {
		marked := strings.Contains(f.comment, mark)
		switch {
		case slices.Contains(public, dir):
			assert.False(t, marked, "%s is public, and its comment denies it", dir)
		case f.name != "main" && !slices.Contains(strings.Split(dir, "/"), "internal"):
			assert.True(t, marked, "move %s under internal/, or add %q to its comment", dir, mark)
		}
	}
}

func TestPackagesThatStartGoroutinesCheckForLeaks(t *testing.T) {
	for dir, f := range readFolders(t) {
		if f.startsGoroutines && f.hasTests && f.name != "main" {
			assert.True(t, f.checksLeaks, "%s needs a TestMain that calls leaktest.Main", dir)
		}
	}
}
