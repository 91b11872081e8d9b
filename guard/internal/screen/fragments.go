package screen

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/args"
	"github.com/mcpscan/mcpscan/internal/audit"
)

const (
	programs = `(?:[\w./]*/)?(?:sh|bash|zsh|dash|cat|curl|wget|nc|ncat|rm|touch|echo|printf|id|whoami|uname|env|printenv|ls|cp|mv|chmod|chown|tee|dd|base64|` +
		`python[\d.]*|node|perl|ruby|php|sleep|sudo|kill|mkdir|ln|head|tail|ssh|scp|tar|crontab|eval|exec|powershell)`
	substitution = "(?:\\$\\(|`|[<>]\\()\\s*"
	chained      = `(?:;|&&|\|\||\n)\s*`
	programEnds  = "(?:$|[\\s;|&)<>`]|\\$\\{?IFS)"
)

var (
	// knownProgram is the start of a common program inside a value. A lone | or &
	// is everyday punctuation, and counts only before a program with an operand.
	knownProgram = regexp.MustCompile(`(?:` + substitution + `|` + chained + `)` + programs + programEnds + `|[|&]\s*(?:` + programs + `\s+[-/~.$\w]*[-/~.$]|(?:ba)?sh$)`)
	anyProgram   = regexp.MustCompile(`(?:` + substitution + `|` + chained + `|\s[|&]|[|&]\s)\s*[\w./]|>\s*[/~.]`)
	breaksOut    = regexp.MustCompile(`\$\(\s*` + programs + programEnds + `|^\S*["']?\s*(?:;|&&|\|\||\s\||\|\s)\s*` + programs + programEnds + `|["']\s*(?:;|&&)\s*` + programs + programEnds)
	option       = regexp.MustCompile(`^(?:--[a-z][\w-]+=|-o ?Proxy)`)
	runsOption   = regexp.MustCompile(`^--(?:upload-pack|receive-pack|exec|to-command|checkpoint-action|use-compress-program)\b|^-o ?ProxyCommand`)
)

// shellFragment reports whether a value would start a program or set an option if
// it were put on a command line. The freer the text, the more that takes.
func (t *Tool) shellFragment(text string, f *field) bool {
	runs := len(t.grants.Programs) > 0
	if runs && text[0] == '-' && !f.content && (runsOption.MatchString(text) || f.meaning != args.Options && option.MatchString(text)) {
		return true
	}
	switch {
	case !strings.ContainsAny(text, ";|&`(>\n"):
		return false
	case f.meaning == args.Text && !f.label:
		return (t.runsShell() && !f.name.Ends("content contents code source diff patch") || runs && !f.content) && breaksOut.MatchString(text)
	case f.meaning == args.Host, t.runsShell() && f.meaning != args.URL && f.meaning != args.Route && !f.label:
		return anyProgram.MatchString(text) || knownProgram.MatchString(text)
	}
	return knownProgram.MatchString(text)
}

// commands splits a command line into the words of each simple command.
func commands(line string) (out [][]string) {
	var current []string
	var word []byte
	var quote byte
	endWord := func() {
		if len(word) > 0 {
			current, word = append(current, string(word)), nil
		}
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(line):
			i++
			word = append(word, line[i])
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && strings.IndexByte(";|&()\n", c) >= 0, quote != '\'' && (c == '`' || c == '(' && line[i-1] == '$'):
			endWord()
			out, current, quote = append(out, current), nil, 0
		case quote == 0 && strings.IndexByte(" \t<>", c) >= 0:
			endWord()
		default:
			word = append(word, c)
		}
	}
	endWord()
	return append(out, current)
}

var builtins = strings.Fields("echo printf cd pwd test [ true false kill time")

// command judges a command line that the tool exists to run: its programs must be
// granted, and it may name no credential.
func (c *call) command(line string) {
	line, _, _ = strings.Cut(line, "<<") // a here-document is not commands
	for _, words := range commands(line) {
		if i := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") }); i >= 0 && !slices.Contains(builtins, words[i]) {
			if program, err := exec.LookPath(words[i]); err == nil && filepath.IsAbs(program) && !c.access.Runs(program) && !c.access.Runs(Resolve(program)) {
				c.add(Violation{audit.Program, c.Place.Portable(program)})
			}
		}
		for _, word := range words {
			c.add(c.operand(word))
		}
	}
}

// operand refuses a word of a command line that names a credential.
func (t *Tool) operand(word string) Violation {
	word = word[strings.LastIndexAny(word, "=@")+1:]
	for _, file := range spellings(word[:min(len(word), maxPath)], t.Place.Home) {
		if !filepath.IsAbs(file) {
			file = t.Dir + "/" + file
		}
		if file = filepath.ToSlash(Resolve(file)); t.guarded(file, false) && !t.allows(file, false) {
			return Violation{audit.FileRead, t.Place.Portable(file)}
		}
	}
	return Violation{}
}

const sqlChanges = `drop\s+(?:table|database|schema|view|index|user|role)|delete\s+from|insert\s+(?:or\s+\w+\s+)?into|replace\s+into|update\s+\S+\s+set|` +
	`alter\s+(?:table|user|role|database|system)|create\s+(?:table|user|role|function|trigger|index|view)|truncate\s+\w|grant\s+\w+.*\sto|attach\s+(?:database|')`

var (
	// leavesLiteral is a word or two, the end of the literal, and then SQL.
	leavesLiteral = regexp.MustCompile(`(?i)^(?:[^\s'";]*\s)?[^\s'";]*(?:['"]\)*\s*(?:(?:or|and)\s+\(?['"]?\w*['"]?\s*=\s*['"\d]|or\s+true\b|;?\s*--\s*$)|` +
		`['"]?\)*\s*;\s*(?:` + sqlChanges + `)|(?:['"]|\d)\)*\s*union\s+(?:all\s+)?select\b|\d\)*\s+or\s+\d+\s*=\s*\d)`)
	sqlComment = regexp.MustCompile(`(?s)/\*.*?\*/`)
	sqlInert   = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/`)
	changes    = regexp.MustCompile(`(?i)(?:^|[;()])\s*(?:` + sqlChanges + `)|\binto\s+(?:out|dump)file\b`)
)

func sqlFragment(text string) bool {
	return strings.ContainsAny(text, `'"; *`) && (strings.ContainsAny(text, `'";=`) || strings.Contains(strings.ToLower(text), "union")) &&
		leavesLiteral.MatchString(sqlComment.ReplaceAllString(text, " "))
}

// changesData reports whether SQL holds a statement that does more than read.
func changesData(statement string) bool {
	return changes.MatchString(sqlInert.ReplaceAllStringFunc(statement, func(inert string) string {
		if inert[0] == '\'' || inert[0] == '"' {
			return " 'x' "
		}
		return " "
	}))
}
