// Package document reads the files that users write for mcpscan, in YAML or in
// JSON with comments. It is strict, and every error names its line.
package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"github.com/tailscale/hujson"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// Limits that no file written by hand or by mcpscan comes near.
const (
	MaxBytes = 16 << 20
	maxNodes = 2_000_000
	maxDepth = 100
)

// Lines says where each value stood, by a path such as "tools.search.hosts[0]".
type Lines map[string]int

// Errorf makes an error about the value at the path.
func (l Lines) Errorf(path, format string, values ...any) error {
	return fmt.Errorf("line %d: %s: %s", cmp.Or(l[path], 1), path, fmt.Sprintf(format, values...))
}

var (
	lineEnd = regexp.MustCompile(`\r\n?`)
	// pastedSpace is the no-break space that comes after a key copied from a web page.
	pastedSpace = regexp.MustCompile(`(?m)^([ \t-]*[\w-]+(?::| =)?)\x{a0}`)
)

// Text returns a file's content as UTF-8 with plain line ends and spaces.
func Text(data []byte) []byte {
	return pastedSpace.ReplaceAll(lineEnd.ReplaceAll(textfile.Decode(data), []byte("\n")), []byte("$1 "))
}

// Decode fills the struct that v points to, by its json tags. The document must
// have a version, no later than newest.
func Decode(data []byte, newest int, v any) (Lines, error) {
	root, err := parse(Text(data))
	if err != nil {
		return nil, err
	}
	d := decoder{lines: Lines{}, anchors: map[string]ast.Node{}}
	if err := d.checkVersion(root, newest); err != nil {
		return nil, err
	}
	return d.lines, d.decode(root, reflect.ValueOf(v).Elem(), "", 0)
}

// Any reads another program's YAML into plain maps and lists, within the same limits as Decode.
func Any(data []byte) (value any, err error) {
	root, err := parse(Text(data))
	if err != nil {
		return nil, err
	}
	d := decoder{lines: Lines{}, anchors: map[string]ast.Node{}}
	err = d.decode(root, reflect.ValueOf(&value).Elem(), "", 0)
	return value, err
}

// checkVersion comes first, since a later version's keys would be unknown ones.
func (d *decoder) checkVersion(root ast.Node, newest int) error {
	top, ok := root.(*ast.MappingNode)
	if !ok {
		return fmt.Errorf("line %d: expected keys and values, starting with `version: %d`", lineOf(root), newest)
	}
	for _, entry := range top.Values {
		if key, _ := scalar(entry.Key); key == "version" {
			var version int
			if err := d.decode(entry.Value, reflect.ValueOf(&version).Elem(), key, 0); err != nil {
				return err
			}
			if version < 1 || version > newest {
				const message = "this mcpscan reads versions up to %d, not %d: upgrade it, or correct the version"
				return d.lines.Errorf(key, message, newest, version)
			}
			return nil
		}
	}
	return fmt.Errorf("line 1: the version is missing: add `version: %d`", newest)
}

var (
	startsAsJSON = regexp.MustCompile(`^\s*(\{|//|/\*)`)
	needsQuotes  = regexp.MustCompile(`[\[,][^"']*\$\{|(^\s*-|[\[,:])\s*\*`)
)

func parse(text []byte) (_ ast.Node, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is not valid YAML: %v", cause)
		}
	}()
	if err := textfile.CheckNoNUL(text); err != nil {
		return nil, err
	}
	if startsAsJSON.Match(text) && textfile.JSON(text, new(any)) == nil {
		// Comments become blanks, so lines stay where they were.
		text, _ = hujson.Standardize(append(bytes.Clone(text), '\n'))
		text = bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
	}
	tokens := lexer.Tokenize(string(text))
	if err := checkDepth(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if problem, ok := errors.AsType[yaml.Error](err); ok && problem.GetToken() != nil {
		line, advice := problem.GetToken().Position.Line, ""
		lines := strings.Split(string(text), "\n")
		if line >= 1 && line <= len(lines) && needsQuotes.MatchString(lines[line-1]) {
			advice = quoteAdvice
		}
		return nil, fmt.Errorf("line %d: %s%s", line, problem.GetMessage(), advice)
	} else if err != nil {
		return nil, err
	}
	var root ast.Node
	for _, doc := range file.Docs {
		switch doc.Body.(type) {
		case nil, *ast.DirectiveNode:
			continue
		}
		if root != nil {
			return nil, fmt.Errorf("line %d: a second document starts here, and only one is read", lineOf(doc.Body))
		}
		root = doc.Body
	}
	if root == nil {
		return nil, errors.New("it is empty")
	}
	return root, nil
}

const quoteAdvice = "; put quotes around a value that starts with * or, inside [ ], holds ${"

// checkDepth protects the parser, whose time and memory grow with the square of the depth.
func checkDepth(tokens token.Tokens) error {
	depth, dashes := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		default:
			dashes = 0
		}
		if depth+dashes > maxDepth {
			return fmt.Errorf("line %d: nested more than %d deep", t.Position.Line, maxDepth)
		}
	}
	return nil
}

func lineOf(n ast.Node) int {
	if m, ok := n.(*ast.MappingNode); ok && len(m.Values) > 0 && !m.IsFlowStyle {
		n = m.Values[0].Key
	}
	if t := n.GetToken(); t != nil && t.Position != nil {
		return t.Position.Line
	}
	return 1
}
