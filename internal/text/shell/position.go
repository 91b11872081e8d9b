package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quoting is the kind of quotes that are open at some point of a command line.
type Quoting int

// The kinds of quoting. UnknownQuoting is for a line that cannot be read, and for a
// point that is in no word, such as one in a comment.
const (
	UnknownQuoting Quoting = iota
	Unquoted
	SingleQuoted
	DoubleQuoted
)

// Position says where a value lands in a command line.
type Position struct {
	Quoting Quoting
	// Preceding are the words of the command before the value, the program first. They
	// are set only where the value starts an operand, so that it could be an option.
	Preceding []string
}

// placeholder stands for the value while the line is parsed. It is a private-use character.
const placeholder = "\uE000"

// PositionAfter says where a value lands when it is added to the start of a command line.
func PositionAfter(start string) Position {
	if len(start) > maxScript || strings.Contains(start, placeholder) {
		return Position{}
	}
	line := strings.ToValidUTF8(start, "_") + placeholder
	path := pathToPlaceholder(line)
	if path == nil {
		path = pathToPlaceholder(line + "'") // the parser drops the text of a single quote that stays open
	}
	if path == nil {
		return Position{}
	}
	position := Position{Quoting: Unquoted}
	for i, node := range path {
		switch n := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			position = Position{Quoting: Unquoted} // quoting starts afresh inside
		case *syntax.CallExpr:
			position.Preceding = wordsBefore(n, path[i+1])
		case *syntax.SglQuoted:
			position.Quoting = SingleQuoted
		case *syntax.DblQuoted:
			position.Quoting = DoubleQuoted
		}
	}
	return position
}

// pathToPlaceholder lists the nodes that hold the placeholder, outermost first.
func pathToPlaceholder(line string) []syntax.Node {
	const mostUnclosed = 16 // quotes, brackets and keywords, which the rest of the line would close
	file, err := syntax.NewParser(syntax.RecoverErrors(mostUnclosed)).Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	var open, found []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			open = open[:len(open)-1]
			return true
		}
		open = append(open, node)
		if strings.Contains(literalText(node), placeholder) {
			found = append([]syntax.Node(nil), open...)
		}
		return true
	})
	return found
}

func literalText(node syntax.Node) string {
	switch n := node.(type) {
	case *syntax.Lit:
		return n.Value
	case *syntax.SglQuoted:
		return n.Value
	}
	return ""
}

// wordsBefore returns the words that precede a part of a command, if the placeholder starts that part.
func wordsBefore(call *syntax.CallExpr, part syntax.Node) []string {
	var words []string
	for _, word := range call.Args {
		expanded := fields(word)
		if word != part {
			words = append(words, expanded...)
		} else if len(expanded) > 0 && strings.HasPrefix(expanded[0], placeholder) {
			return words
		}
	}
	return nil
}
