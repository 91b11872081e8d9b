package golang

import (
	"bytes"
	"go/ast"
	gobuild "go/build"
	"go/parser"
	"go/types"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// This file gives types to a dependency that needs cgo. Nothing is compiled with that, so it has no export data.

// lenientImporter imports for such a dependency. What it lacks matters only if the project uses it.
type lenientImporter struct{ *loader }

func (l lenientImporter) Import(path string) (*types.Package, error) { return l.find(path) }

func (l *loader) findDeclared(path string) (*types.Package, error) {
	if _, wasTried := l.declared[path]; !wasTried {
		l.declared[path] = nil
		l.declared[path] = l.declarations(l.listings[path])
	}
	if l.declared[path] == nil {
		return nil, errNoTypes
	}
	return l.declared[path], nil
}

// declarations reads what a dependency declares from its source. It gives nil if there is none.
func (l *loader) declarations(listed listing) *types.Package {
	withCgo := gobuild.Default
	withCgo.CgoEnabled = true
	withCgo.OpenFile = func(name string) (io.ReadCloser, error) {
		text, err := textfile.Read(name, maxFileSize)
		return io.NopCloser(bytes.NewReader(text)), err
	}
	var files []*ast.File
	for _, name := range slices.Concat(listed.GoFiles, listed.IgnoredGoFiles) {
		if isBuilt, _ := withCgo.MatchFile(listed.Dir, name); !isBuilt || strings.HasSuffix(name, "_test.go") {
			continue
		}
		name = filepath.Join(listed.Dir, name)
		text, _ := textfile.Read(name, maxFileSize) // An empty text does not parse.
		if file, err := parser.ParseFile(l.fset, name, text, parser.SkipObjectResolution); err == nil {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return nil
	}
	config := types.Config{
		Importer: lenientImporter{l}, IgnoreFuncBodies: true, FakeImportC: true, Error: func(error) {},
	}
	pkg, _ := config.Check(listed.ImportPath, l.fset, files, nil) // What C declares stays without a type.
	return pkg
}

// hasAllTypes reports whether the files use nothing that was left without a type. The checker is silent about that.
func (l *loader) hasAllTypes(files []*ast.File) bool {
	for _, file := range files {
		for node := range ast.Preorder(file) {
			e, isExpression := node.(ast.Expr)
			if !isExpression {
				continue
			}
			selector, isSelector := e.(*ast.SelectorExpr)
			isUnresolved := isSelector && l.info.Uses[selector.Sel] == nil
			t := l.info.Types[e].Type
			if isInvalid := t != nil && t.Underlying() == types.Typ[types.Invalid]; isUnresolved || isInvalid {
				return false
			}
		}
	}
	return true
}
