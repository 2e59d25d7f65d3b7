// Typecheck reports the type errors that the module's packages and tests have on other
// platforms, given as GOOS/GOARCH. It compiles nothing and skips the function bodies of
// dependencies, so it takes seconds where a cold build takes minutes. .ci/run runs it.
package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	for _, platform := range os.Args[1:] {
		if err := check(".", platform); err != nil {
			fmt.Fprintf(os.Stderr, "typecheck: %s:\n%v\n", platform, err)
			os.Exit(1)
		}
	}
}

// check returns the errors of the packages under dir.
func check(dir, platform string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	system, processor, _ := strings.Cut(platform, "/")
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.LoadAllSyntax &^ packages.NeedTypesInfo, Dir: dir, Tests: true,
		Env: append(os.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0"),
		ParseFile: func(files *token.FileSet, name string, source []byte) (*ast.File, error) {
			file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
			if err == nil && !strings.HasPrefix(name, dir+string(filepath.Separator)) {
				dropBodies(file)
			}
			return file, err
		},
	}, "./...")
	if err != nil {
		return err
	}
	if len(loaded) == 0 {
		return errors.New("no package was found")
	}
	for _, p := range loaded {
		if strings.HasSuffix(p.ID, ".test") {
			continue // a generated main, which has lost its bodies
		}
		for _, problem := range p.Errors {
			err = errors.Join(err, problem)
		}
	}
	return err
}

func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
}
