package flow

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/expression"
)

// pattern is what a regular expression of the scanned code shows about text.
type pattern struct {
	compiled          *regexp.Regexp
	matching, failing marks
	private           bool
}

func asRegex(v *value) *value {
	switch {
	case v.kind == kindRegex:
		return v
	case v.exact && v.kind == kindText:
		return &value{kind: kindRegex, exact: true, text: v.text}
	}
	return unknown
}

// dialects rewrites what Go's syntax lacks. Dropping a lookahead only widens a pattern.
var (
	lookaround = regexp.MustCompile(`\(\?<?[!=][^()]*\)`)
	dialects   = strings.NewReplacer(`\Z`, `\z`, `\0`, `\x00`, `\u00`, `\x`)
)

func (e *engine) pattern(source string) pattern {
	p, ok := e.patterns[source]
	if !ok {
		p = judgePattern(source)
		e.patterns[source] = p
	}
	return p
}

func judgePattern(source string) pattern {
	p := pattern{matching: doubtful, failing: doubtful, private: namesPrivateHost(source)}
	text := dialects.Replace(lookaround.ReplaceAllString(source, ""))
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil || len(text) > 1000 {
		return p
	}
	if p.compiled, err = regexp.Compile(text); err != nil {
		return p
	}
	p.matching, p.failing = 0, when(p.private, literalHostCheck)
	if anchored(tree, 0) && anchored(tree, -1) {
		excludes := func(chars string) bool {
			return !strings.ContainsFunc(chars, func(r rune) bool { return expression.Admits(tree, r) })
		}
		leadingDash := slices.ContainsFunc([]string{"-", "-a", "--a", "-1", "-a/a", "-a.a", "--aaaaaa"}, p.compiled.MatchString)
		p.matching = when(excludes(";|&$`"), safeShell) | when(excludes(`'"(`) || excludes(`'"[aeioAEIO`), safeCode) | when(excludes(`'";`), safeSQL) |
			when(excludes("/") || excludes("."), safePath) | when(excludes("/?#") || excludes(".?#"), safeSegment) |
			when(excludes(".:"), safeHost) | when(!leadingDash || strings.Contains(source, "(?!-"), safeOption) |
			when(strings.Contains(source, `(?!.*\.\.`), noDots)
		return p
	}
	// Otherwise it is a list of what is forbidden, and is judged by what it catches.
	if p.compiled.MatchString("aa") {
		return p
	}
	catches := func(samples ...string) bool {
		return !slices.ContainsFunc(samples, func(s string) bool { return !p.compiled.MatchString(s) })
	}
	shell := catches("a;a", "a|a", "a&a", "a$(a)", "a`a") || catches(`a"a`, "a$a", "a`a", `a\a`)
	p.failing |= when(shell, safeShell) | when(!shell && (catches("a;a") || catches("a|a")), brokenShell) |
		when(!shell && catches("a$a"), doubtful) | // one of several steps, perhaps
		when(catches("-a", "--a"), safeOption) | when(catches("a'a", `a"a`), safeSQL|safeCode) |
		when(catches("a/a"), safePath) | when(catches("a/a", "a?a"), safeSegment) | when(catches("../a", "a/../a"), noDots)
	return p
}

// anchored reports whether every match starts (end 0) or ends (end -1) at that end of the text.
func anchored(re *syntax.Regexp, end int) bool {
	switch re.Op {
	case syntax.OpBeginText, syntax.OpBeginLine:
		return end == 0
	case syntax.OpEndText, syntax.OpEndLine:
		return end != 0
	case syntax.OpCapture, syntax.OpConcat:
		return len(re.Sub) > 0 && anchored(re.Sub[(len(re.Sub)+end)%len(re.Sub)], end)
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !anchored(sub, end) })
	}
	return false
}
