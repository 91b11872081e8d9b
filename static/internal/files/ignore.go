package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpscan/mcpscan/internal/textfile"
)

// ignores are the lines of .gitignore files, outermost first.
type ignores []ignore

type ignore struct {
	dir, pattern, line         string
	negated, dirOnly, anchored bool
}

const (
	maxIgnoreSize = 64 << 10
	maxWildcards  = 6 // matching backtracks on each
)

var literalBraces = strings.NewReplacer("{", `\{`, "}", `\}`)

func (r *Reader) readIgnores(dir string) ignores {
	path := filepath.Join(dir, ".gitignore")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := textfile.Read(path, maxIgnoreSize)
	if err != nil {
		return nil
	}
	var out ignores
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || strings.Count(line, "*") > maxWildcards {
			continue
		}
		rule := ignore{dir: dir + string(filepath.Separator), line: line}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.dirOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		rule.pattern = literalBraces.Replace(strings.TrimPrefix(line, "/"))
		if out = append(out, rule); r.LeavesOut != nil {
			r.LeavesOut(rule.line, false)
		}
	}
	return out
}

func (r *Reader) ignores(rules ignores, path string, isDir bool) bool {
	for _, rule := range slices.Backward(rules) {
		name := filepath.Base(path)
		if rule.anchored {
			name = filepath.ToSlash(strings.TrimPrefix(path, rule.dir))
		}
		if (isDir || !rule.dirOnly) && doublestar.MatchUnvalidated(rule.pattern, name) {
			return !rule.negated && (r.LeavesOut == nil || !isDir && LanguageOf(path) == None || r.LeavesOut(rule.line, true))
		}
	}
	return false
}
