package source_test

import (
	"go/ast"
	"go/token"
	"testing"
)

const maxConditions = 3

// conditions counts the operands that && and || join in an expression.
func conditions(e ast.Expr) int {
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		return conditions(e.X)
	case *ast.BinaryExpr:
		if e.Op == token.LAND || e.Op == token.LOR {
			return conditions(e.X) + conditions(e.Y)
		}
	}
	return 1
}

// changesVariable reports whether the header of an if or a switch does more than declare its own names.
func changesVariable(header ast.Stmt) bool {
	assignment, isAssignment := header.(*ast.AssignStmt)
	declares := isAssignment && assignment.Tok == token.DEFINE
	return header != nil && !declares
}

func styleFaults(f file) (faults []string) {
	report := func(n ast.Node, fault string) {
		faults = append(faults, f.positions.Position(n.Pos()).String()+": "+fault)
	}
	const hiddenStep = "this header hides a step: give it a line of its own"
	ast.Inspect(f.File, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BinaryExpr:
			if conditions(n) > maxConditions {
				report(n, "this joins four or more conditions: name some of them")
				return false
			}
		case *ast.IfStmt:
			if changesVariable(n.Init) {
				report(n, hiddenStep)
			}
		case *ast.SwitchStmt:
			if changesVariable(n.Init) {
				report(n, hiddenStep)
			}
		}
		return true
	})
	return faults
}

func TestStyle(t *testing.T) {
	for _, f := range ownFiles(t) {
		for _, fault := range styleFaults(f) {
			t.Error(fault)
		}
	}
}

func TestStyleFaults(t *testing.T) {
	for body, want := range map[string]int{
		"_ = a && b || c":                 0,
		"_ = a && !(b || c) && d":         1,
		"if err := f(); err != nil {}":    0,
		"if err = f(); err != nil {}":     1,
		"if a {} else if n++; n > 1 {}":   1,
		"switch n = f(); {}":              1,
		"_ = f(a && b && c) && g(d || e)": 0,
	} {
		faults := styleFaults(parse(t, "a.go", []byte("package a\nfunc _() {\n"+body+"\n}")))
		if len(faults) != want {
			t.Errorf("%s: got %q, want %d", body, faults, want)
		}
	}
}
