// Package gitignore reads git's ignore files and matches paths against them, without running git.
package gitignore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

const (
	maxFileSize  = 64 << 10
	maxWildcards = 6 // matching backtracks on each
)

// Rules are the patterns of ignore files, outermost first.
type Rules []Rule

// Rule is one pattern.
type Rule struct {
	// Line is the pattern as it is written.
	Line string

	dir, pattern               string
	negated, dirOnly, anchored bool
}

var literalBraces = strings.NewReplacer("{", `\{`, "}", `\}`)

// In returns the rules of a directory's .gitignore. As in git, a link does not count.
func In(dir string) Rules {
	file := filepath.Join(dir, ".gitignore")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return read(file, dir)
}

// read returns the rules of a file, whose patterns start at dir.
func read(file, dir string) (rules Rules) {
	text, _ := textfile.Read(file, maxFileSize) // A file that cannot be read ignores nothing.
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || strings.Count(line, "*") > maxWildcards {
			continue
		}
		rule := Rule{dir: dir + string(filepath.Separator), Line: line}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.dirOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		rule.pattern = literalBraces.Replace(strings.TrimPrefix(line, "/"))
		rules = append(rules, rule)
	}
	return rules
}

// Match returns the rule that ignores a path, if one does. It does not look at the directories above.
func (rules Rules) Match(path string, isDir bool) (_ Rule, ignored bool) {
	for _, rule := range slices.Backward(rules) {
		name := filepath.Base(path)
		if rule.anchored {
			name = filepath.ToSlash(strings.TrimPrefix(path, rule.dir))
		}
		if (isDir || !rule.dirOnly) && doublestar.MatchUnvalidated(rule.pattern, name) {
			return rule, !rule.negated
		}
	}
	return Rule{}, false
}
