// Package source_test holds the project's own source to its rules for style and imports.
package source_test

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
)

// file is a parsed Go file, named by its path in the repository.
type file struct {
	*ast.File
	name      string
	positions *token.FileSet
}

func (f file) dir() string { return path.Dir(f.name) }

func (f file) isTest() bool { return strings.HasSuffix(f.name, "_test.go") }

func parse(t *testing.T, name string, text []byte) file {
	t.Helper()
	positions := token.NewFileSet()
	tree, err := parser.ParseFile(positions, name, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file{File: tree, name: name, positions: positions}
}

// ownFiles returns the Go files that the project wrote, without fixtures and generated code.
func ownFiles(t *testing.T) (files []file) {
	t.Helper()
	repository := os.DirFS("../..")
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isHidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		isForeign := slices.Contains([]string{"testdata", "examples", "node_modules"}, entry.Name())
		if entry.IsDir() && (isHidden || isForeign) {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" {
			return nil
		}
		text, err := fs.ReadFile(repository, name)
		if err != nil {
			return err
		}
		if parsed := parse(t, name, text); !ast.IsGenerated(parsed.File) {
			files = append(files, parsed)
		}
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	return files
}
