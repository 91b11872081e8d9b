package embedded

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/lexer"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/mcpscan/mcpscan/internal/text/shell"
)

// What is left open runs to the end. Otherwise each opening would be searched to there anew.
const (
	doubleQuoted = `"(?:[^"\\]|\\.)*"?`
	singleQuoted = `'(?:[^'\\]|\\.)*'?`
	backticked   = `\x60[^\x60]*\x60?`
	blockComment = `/\*.*?(?:\*/|$)`

	anyQuoted       = singleQuoted + `|` + doubleQuoted + `|` + backticked
	standardSQLText = `'(?:[^']|'')*'?|"(?:[^"]|"")*"?|--[^\n]*|` + blockComment
)

var (
	escapedCharacter = regexp.MustCompile(`(?s)\\.`)
	javaScriptText   = regexp.MustCompile(`(?s)` + anyQuoted + `|//[^\n]*`)
	// literals matches the strings, quoted names and comments of each language.
	literals = map[Language]*regexp.Regexp{
		SQL: regexp.MustCompile(
			`(?s)\b[eE]'(?:[^'\\]|\\.|'')*'?|\$\w*\$.*?(?:\$\w*\$|$)|` + standardSQLText),
		BracketSQL:  regexp.MustCompile(`(?s)\[(?:[^\]]|\]\])*\]?|` + backticked + `|` + standardSQLText),
		MySQL:       regexp.MustCompile(`(?s)` + anyQuoted + `|(?:#|--\s)[^\n]*|` + blockComment),
		AppleScript: regexp.MustCompile(`(?s)` + doubleQuoted + `|(?:--|#)[^\n]*|\(\*.*?(?:\*\)|$)`),
		GraphQL:     regexp.MustCompile(`(?s)""".*?(?:"""|$)|` + doubleQuoted + `|#[^\n]*`),
		JXA:         javaScriptText,
		Where:       javaScriptText,
	}
)

// Code returns the source without its strings and comments.
func (t Text) Code() string {
	if literal := literals[t.Language]; literal != nil {
		return literal.ReplaceAllString(t.Source, " ")
	}
	return t.Source
}

// runsInShell reports whether a script that parses starts the program.
func runsInShell(source, program string) bool {
	script := shell.Parse(source)
	return !script.Broken && slices.ContainsFunc(script.Commands, func(c shell.Command) bool {
		return c.Name() == program
	})
}

// powerShellText matches a here-string, an escaped character, a string or a comment. PowerShell takes
// typographic quotes for plain ones.
var powerShellText = regexp.MustCompile(`(?s)@'\r?\n.*?(?:\n'@|$)|@"\r?\n.*?(?:\n"@|$)|\x60.|` +
	`['‘’‚‛][^'‘’‚‛]*['‘’‚‛]?|["“”„](?:[^"“”„\x60]|\x60.)*["“”„]?|<#.*?(?:#>|$)|(?:^|\s)#[^\n]*`)

var backtickEscape = regexp.MustCompile(`(?s)\x60.`)

func runsInPowerShell(source, command string) bool {
	subexpression := "$(" + command + ")"
	code := powerShellText.ReplaceAllStringFunc(source, func(text string) string {
		expands := strings.ContainsRune(`"“”„`, []rune(strings.TrimPrefix(text, "@"))[0])
		if expands && strings.Contains(backtickEscape.ReplaceAllString(text, " "), subexpression) {
			return subexpression
		}
		return " "
	})
	isWhole := strings.TrimSpace(code) == command
	return isWhole || strings.Contains(code, subexpression) || strings.Contains(code, ";"+command+";")
}

const maxTokens = 20000

// IsWellFormed reports whether a GraphQL document parses, and has an operation.
func (t Text) IsWellFormed() bool {
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: t.Source}, maxTokens)
	return err == nil && len(document.Operations) > 0
}

// namesArgument reports whether a GraphQL document has the word before a colon. What follows need not parse.
func namesArgument(source, word string) bool {
	tokens := lexer.New(&ast.Source{Input: source})
	followsWord := false
	for range maxTokens {
		token, err := tokens.ReadToken()
		if err != nil || token.Kind == lexer.EOF {
			break
		}
		if followsWord && token.Kind == lexer.Colon {
			return true
		}
		followsWord = token.Kind == lexer.Name && token.Value == word
	}
	return false
}

// comparesUnequal reports whether a MongoDB command selects documents with the operator $ne and the value.
func comparesUnequal(command, value string) (found bool) {
	selects := func(key string) bool { return slices.Contains([]string{"filter", "query", "q", "$match"}, key) }
	walkJSON(command, func(keys []string, text string) {
		isLiteral := slices.Contains(keys, "$eq") || slices.Contains(keys, "$in")
		isOperand := text == value && keys[len(keys)-1] == "$ne"
		isMatch := isOperand && !isLiteral && slices.ContainsFunc(keys, selects)
		found = found || isMatch
	})
	return found
}

// KeyOf returns the key under which a MongoDB command has the value.
func (t Text) KeyOf(value string) (key string) {
	walkJSON(t.Source, func(keys []string, text string) {
		if text == value {
			key = max(key, keys[len(keys)-1]) // Of several, always the same.
		}
	})
	return key
}

// walkJSON visits each string in a JSON object, with the keys that lead to it.
func walkJSON(document string, visit func(keys []string, text string)) {
	var walk func(keys []string, value any)
	walk = func(keys []string, value any) {
		switch value := value.(type) {
		case string:
			visit(keys, value)
		case []any:
			for _, item := range value {
				walk(keys, item)
			}
		case map[string]any:
			for key, item := range value {
				walk(append(keys, key), item)
			}
		}
	}
	var root map[string]any
	_ = json.Unmarshal([]byte(document), &root) // Any other text has no strings to visit.
	walk(nil, root)
}
