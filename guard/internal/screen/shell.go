package screen

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/args"
	"github.com/mcpscan/mcpscan/internal/audit"
	"github.com/mcpscan/mcpscan/internal/decoy"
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
	// redirects is one word and a file to write, or a redirection just outside a quote.
	redirects = regexp.MustCompile(`^\S+\s+\d?>>?\s*[A-Za-z./~"']\S*$|["']\s+\d?>|["']>>?\s*["']`)
	variable  = regexp.MustCompile(`\$\{?\w+`)
	plainWord = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM_.,/-]*$`)
	// hereDocument is the start of one, outside quotes and comments.
	hereDocument = regexp.MustCompile(`^(?:[^'"<#\\]|'[^']*'|"[^"\\]*")*<<-?\s*(['"]?)(\w+)`)
)

// shellWords are what a shell acts on with no program of that name.
var shellWords = strings.Fields("alias builtin case cd command coproc declare do elif else eval exec export for function if kill read set source then time trap until while")

// shellFragment reports whether a value would start a program or set an option if
// it were put on a command line. The freer the text, the more that takes.
func (t *Tool) shellFragment(text string, f *field) bool {
	runs := len(t.grants.Programs) > 0
	if runs && text[0] == '-' && !f.content && (runsOption.MatchString(text) || f.meaning != args.Options && option.MatchString(text)) {
		return true
	}
	if !strings.ContainsAny(text, ";|&`(<>$\n") {
		return false
	}
	shell := t.runsShell()
	switch {
	case shell && !f.content && (expandsSecret(text) || (f.label || f.meaning != args.Text) && redirects.MatchString(text)):
		return true
	case shell && f.meaning.IsPath():
		return t.escapesName(text)
	case f.meaning == args.Text && !f.label:
		return (shell && !f.name.Ends(fileWords) || runs && !f.content) && breaksOut.MatchString(text)
	case f.meaning == args.Host, shell && f.meaning != args.URL && f.meaning != args.Route && !f.label:
		return anyProgram.MatchString(text) || knownProgram.MatchString(text)
	}
	return knownProgram.MatchString(text)
}

func expandsSecret(text string) bool {
	return slices.ContainsFunc(variable.FindAllString(text, -1), func(use string) bool {
		name := strings.TrimLeft(use, "${")
		return name == strings.ToUpper(name) && decoy.Classify(name) == decoy.Secret
	})
}

// escapesName reports whether a shell could do more with a file's name than fail on
// it, however it is quoted. Names do hold & and ;, so those count only before a word
// that is not plainly harmless.
func (t *Tool) escapesName(name string) bool {
	if strings.ContainsAny(name, "<>`") || strings.Contains(name, "$(") || knownProgram.MatchString(name) {
		return true
	}
	first := strings.IndexAny(name, ";|&\n")
	if first < 0 {
		return false
	}
	for part := range strings.FieldsFuncSeq(name[first:], func(r rune) bool { return strings.ContainsRune(";|&\n", r) }) {
		words := strings.Fields(part)
		if len(words) > 0 && (!plainWord.MatchString(words[0]) || slices.Contains(shellWords, words[0]) || t.program(words[0]) != "") {
			return true
		}
	}
	return false
}

// program returns the absolute path of what a command's first word starts, if anything.
func (t *Tool) program(word string) string {
	candidates := []string{word}
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		candidates = []string{filepath.Join(t.Place.Home, rest)}
	} else if strings.Contains(word, "/") && !filepath.IsAbs(word) {
		candidates = []string{filepath.Join(t.Dir, word), filepath.Join(t.Place.Workspace, word)}
	}
	for _, candidate := range candidates {
		if program, err := exec.LookPath(candidate); err == nil && filepath.IsAbs(program) {
			return program
		}
	}
	return ""
}

// withoutHereDocuments leaves out their lines, but for those that substitute a command.
func withoutHereDocuments(script string) string {
	var kept []string
	var end string
	var literal bool
	for line := range strings.SplitSeq(script, "\n") {
		switch {
		case end == "":
			kept = append(kept, line)
			if found := hereDocument.FindStringSubmatch(line); found != nil && !strings.Contains(line, "((") {
				literal, end = found[1] != "", found[2]
			}
		case strings.TrimSpace(line) == end:
			end = ""
		case !literal && (strings.Contains(line, "$(") || strings.Contains(line, "`")):
			kept = append(kept, `echo "`+strings.ReplaceAll(line, `"`, "")+`"`)
		}
	}
	return strings.Join(kept, "\n")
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
	for _, words := range commands(withoutHereDocuments(line)) {
		if i := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") }); i >= 0 && !slices.Contains(builtins, words[i]) {
			if program := c.program(words[i]); program != "" && !c.access.Runs(program) && !c.access.Runs(Resolve(program)) {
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
