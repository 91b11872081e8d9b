package golang

import (
	"bytes"
	"go/ast"
	"slices"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// markUnregistered sets Unregistered on each definition in a function or table that
// no running code names. Methods always count as running, since a library may call them.
func (x *index) markUnregistered(tools []*tool) {
	unused, running := x.declarations()
	if unused["main"] == nil {
		return // A library's callers are not here.
	}
	use := func(name string) {
		running = append(running, unused[name]...)
		delete(unused, name)
	}
	for _, name := range []string{"main", "init", "_"} {
		use(name)
	}
	elsewhere := x.sourceForOtherSystems()
	for name := range unused {
		if bytes.Contains(elsewhere, []byte(name)) {
			use(name)
		}
	}
	for i := 0; i < len(running); i++ {
		for n := range ast.Preorder(running[i]) {
			if name, ok := n.(*ast.Ident); ok {
				use(name.Name)
			}
		}
	}
	for _, t := range tools {
		holdsTool := func(n ast.Node) bool { return n.Pos() <= t.pos && t.pos < n.End() }
		t.Unregistered = !slices.ContainsFunc(running, holdsTool)
	}
}

// declarations sorts the top level into what does nothing until it is named, and the rest.
func (x *index) declarations() (named map[string][]ast.Node, running []ast.Node) {
	named = map[string][]ast.Node{}
	for file := range x.root.Children() {
		for _, declaration := range file.Node().(*ast.File).Decls {
			if name := inertName(declaration); name != "" {
				named[name] = append(named[name], declaration)
			} else {
				running = append(running, declaration)
			}
		}
	}
	return named, running
}

// inertName gives the name of a plain function, or of a variable that holds a literal.
func inertName(declaration ast.Decl) string {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		if d.Recv == nil {
			return d.Name.Name
		}
	case *ast.GenDecl:
		if len(d.Specs) != 1 {
			break
		}
		variable, ok := d.Specs[0].(*ast.ValueSpec)
		if !ok || len(variable.Values) != 1 {
			break
		}
		if _, isLiteral := bare(variable.Values[0]).(*ast.CompositeLit); isLiteral {
			return variable.Names[0].Name
		}
	}
	return ""
}

// sourceForOtherSystems returns the text of the files that build constraints leave out here.
func (x *index) sourceForOtherSystems() (text []byte) {
	for _, files := range x.selected {
		for _, file := range files {
			if x.sources[file] == nil {
				data, _ := textfile.Read(file, maxFileSize) // The reader reports a file that it cannot read.
				text = append(text, data...)
			}
		}
	}
	return text
}
