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
	dir, pattern               string
	negated, dirOnly, anchored bool
}

const (
	maxIgnoreSize = 64 << 10
	maxWildcards  = 6 // matching backtracks on each
)

var literalBraces = strings.NewReplacer("{", `\{`, "}", `\}`)

func readIgnores(dir string) ignores {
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
		rule := ignore{dir: dir + string(filepath.Separator)}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.dirOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		rule.pattern = literalBraces.Replace(strings.TrimPrefix(line, "/"))
		out = append(out, rule)
	}
	return out
}

func (rules ignores) match(path string, isDir bool) bool {
	for _, rule := range slices.Backward(rules) {
		name := filepath.Base(path)
		if rule.anchored {
			name = filepath.ToSlash(strings.TrimPrefix(path, rule.dir))
		}
		if (isDir || !rule.dirOnly) && doublestar.MatchUnvalidated(rule.pattern, name) {
			return !rule.negated
		}
	}
	return false
}
