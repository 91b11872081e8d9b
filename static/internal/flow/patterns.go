package flow

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/expression"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// pattern is what a regular expression of the scanned code shows about text.
type pattern struct {
	compiled          *regexp.Regexp
	matching, failing taint.Marks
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
	p := pattern{matching: taint.Doubtful, failing: taint.Doubtful, private: taint.NamesPrivateHost(source)}
	text := dialects.Replace(lookaround.ReplaceAllString(source, ""))
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil || len(text) > 1000 {
		return p
	}
	p.compiled, err = regexp.Compile(text)
	if err != nil {
		return p
	}
	p.matching, p.failing = 0, when(p.private, taint.LiteralHostCheck)
	if anchored(tree, 0) && anchored(tree, -1) {
		p.matching = shownByMatching(source, tree, p.compiled)
	} else if !p.compiled.MatchString("aa") {
		p.failing |= shownByFailing(p.compiled)
	}
	return p
}

// shownByMatching judges an anchored pattern by the characters that it excludes.
func shownByMatching(source string, tree *syntax.Regexp, compiled *regexp.Regexp) taint.Marks {
	excludes := func(chars string) bool {
		return !strings.ContainsFunc(chars, func(r rune) bool { return expression.Admits(tree, r) })
	}
	options := []string{"-", "-a", "--a", "-1", "-a/a", "-a.a", "--aaaaaa"}
	admitsOption := slices.ContainsFunc(options, compiled.MatchString) && !strings.Contains(source, "(?!-")
	return when(excludes(";|&$`"), taint.SafeShell) |
		when(excludes(`'"(`) || excludes(`'"[aeioAEIO`), taint.SafeCode) |
		when(excludes(`'";`), taint.SafeSQL) |
		when(excludes("/") || excludes("."), taint.SafePath) |
		when(excludes("/?#") || excludes(".?#"), taint.SafeSegment) |
		when(excludes(".:"), taint.SafeHost) |
		when(!admitsOption, taint.SafeOption) |
		when(strings.Contains(source, `(?!.*\.\.`), taint.NoDots)
}

// shownByFailing judges a list of what is forbidden by what it catches.
func shownByFailing(compiled *regexp.Regexp) taint.Marks {
	catches := func(samples ...string) bool {
		return !slices.ContainsFunc(samples, func(s string) bool { return !compiled.MatchString(s) })
	}
	shell := catches("a;a", "a|a", "a&a", "a$(a)", "a`a") || catches(`a"a`, "a$a", "a`a", `a\a`)
	return when(shell, taint.SafeShell) |
		when(!shell && (catches("a;a") || catches("a|a")), taint.BrokenShell) |
		when(!shell && catches("a$a"), taint.Doubtful) | // one of several steps, perhaps
		when(catches("-a", "--a"), taint.SafeOption) |
		when(catches("a'a", `a"a`), taint.SafeSQL|taint.SafeCode) |
		when(catches("a/a"), taint.SafePath) |
		when(catches("a/a", "a?a"), taint.SafeSegment) |
		when(catches("../a", "a/../a"), taint.NoDots)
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
