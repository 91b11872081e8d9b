package files

import "github.com/mcpscan/mcpscan/internal/files/gitignore"

// readIgnores reads only what is committed, so that every checkout of a commit is read alike.
func (r *Reader) readIgnores(dir string) gitignore.Rules {
	rules := gitignore.In(dir)
	for _, rule := range rules {
		if r.LeavesOut != nil {
			r.LeavesOut(rule.Line, false)
		}
	}
	return rules
}

func (r *Reader) ignores(rules gitignore.Rules, path string, isDir bool) bool {
	rule, ignored := rules.Match(path, isDir)
	mayBeSource := isDir || LanguageOf(path) != None
	if !ignored || !mayBeSource || r.LeavesOut == nil {
		return ignored
	}
	return r.LeavesOut(rule.Line, true)
}
