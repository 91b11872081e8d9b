package runtimes

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
)

// Go is the language's name in a trace.
const Go = "go"

// golang takes no hook. Go's own coverage is written only when a program ends by itself,
// which a server seldom does, so a statement is put before each watched line instead.
type golang struct{ compiled }

func (golang) Language() string { return Go }

// reporter is added to the end of a file. Each of its names ends in the file's number.
const reporter = `
var mcpscanSeen%[1]d = make([]bool, %[2]d)

func init() { mcpscanWrite%[1]d("{\"watching\":true}\n") }

func mcpscanRan%[1]d(index int, line string) {
	if !mcpscanSeen%[1]d[index] {
		mcpscanSeen%[1]d[index] = true
		mcpscanWrite%[1]d(line)
	}
}

func mcpscanWrite%[1]d(line string) {
	if log, err := mcpscanos.OpenFile(%[3]q, mcpscanos.O_WRONLY|mcpscanos.O_APPEND, 0); err == nil {
		log.WriteString(line)
		log.Close()
	}
}
`

func (golang) Watch(lines []rules.Location) (watch Watch) {
	const maxSourceBytes = 16 << 20
	byFile := map[string][]int{}
	for i, line := range lines {
		if strings.HasSuffix(line.File, ".go") {
			byFile[line.File] = append(byFile[line.File], i)
		}
	}
	for number, name := range slices.Sorted(maps.Keys(byFile)) {
		source, err := textfile.Read(name, maxSourceBytes)
		if err != nil {
			return Watch{}
		}
		changed, err := instrument(string(source), number, lines, byFile[name])
		if err != nil {
			return Watch{}
		}
		watch.Sources = append(watch.Sources, decoy.File{Path: name, Data: []byte(changed), Mode: 0o644})
	}
	return watch
}

// instrument has a file report the lines at the given indexes. It moves no code to another line.
func instrument(source string, number int, lines []rules.Location, indexes []int) (string, error) {
	positions := token.NewFileSet()
	tree, err := parser.ParseFile(positions, "", source, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	type insertion struct {
		at   token.Pos
		text string
	}
	file := positions.File(tree.Pos())
	insertions := []insertion{{tree.Name.End(), `; import mcpscanos "os"`}}
	for _, i := range indexes {
		if lines[i].Line > file.LineCount() {
			continue
		}
		call := file.LineStart(lines[i].Line) + token.Pos(max(lines[i].Column-1, 0))
		if statement := statementAround(tree, call); statement != nil {
			report := fmt.Sprintf("mcpscanRan%d(%d, %q); ", number, i, fmt.Sprintf("{\"ran\":%d}\n", i))
			insertions = append(insertions, insertion{statement.Pos(), report})
		}
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(b.at, a.at) })
	for _, next := range insertions {
		offset := file.Offset(next.at)
		source = source[:offset] + next.text + source[offset:]
	}
	return source + fmt.Sprintf(reporter, number, len(lines), ReportFile), nil
}

// statementAround returns the innermost statement that holds the position, and before which another can stand.
func statementAround(tree *ast.File, at token.Pos) (found ast.Stmt) {
	holds := func(n ast.Node) bool { return n != nil && n.Pos() <= at && at < n.End() }
	ast.Inspect(tree, func(n ast.Node) bool {
		var list []ast.Stmt
		switch n := n.(type) {
		case *ast.BlockStmt:
			list = n.List
		case *ast.CaseClause:
			list = n.Body
		case *ast.CommClause:
			list = n.Body
		}
		for _, statement := range list {
			switch statement.(type) {
			case *ast.CaseClause, *ast.CommClause:
			default:
				if holds(statement) {
					found = statement
				}
			}
		}
		return holds(n)
	})
	return found
}
