package usage

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// scope is the file, or the whole directory, that a grant covers.
type scope struct {
	path  string
	isDir bool
}

// ending is what follows the path in a grant.
func (s scope) ending() string {
	if s.isDir {
		return "/"
	}
	return ""
}

// fileGrants turns a file that one call touched into the entries that cover its like.
func (f finder) fileGrants(c *evidence.Call, e trace.Event, file string) []string {
	covered := scope{file, e.Op == trace.Mkdir}
	if e.Op == trace.Rename || e.Op == trace.Delete {
		covered = scope{path.Dir(file), true} // Replacing or removing a file changes its directory.
	}
	if grant, named := f.grantByVariable(c, file, covered); named {
		return []string{grant}
	}

	root := f.rootOf(file)
	setting, hasSetting := f.settingAbove(file)
	isUnderSetting := hasSetting && len(setting.Value) > len(root) && setting.Value != file
	if isUnderSetting {
		root = path.Clean(setting.Value)
	}
	covered = f.widen(c, covered, root)
	isInRoot := len(covered.path) >= len(root)
	isTooWide := covered.path == "/" || covered.path != f.trace.Home && f.isAncestor(covered.path)
	switch {
	case isUnderSetting && isInRoot:
		return []string{"${" + setting.Name + "}" + covered.path[len(root):] + covered.ending()}
	case isTooWide || !isInRoot:
		covered = scope{path: file}
	case covered.path == f.trace.Dir && f.varies(c, path.Base(file)):
		// The argument was a relative path, which a user means for the workspace.
		return []string{policy.Workspace + "/", policy.Project + "/"}
	}
	grant := f.portable(covered, root)
	return append(f.workspaceAliases(file, grant), grant)
}

// grantByVariable returns the grant for a file that a variable names, or for its journal or lock.
func (f finder) grantByVariable(c *evidence.Call, file string, covered scope) (grant string, named bool) {
	if slices.Contains(sentWords(c), path.Base(file)) {
		return "", false
	}
	for _, d := range f.record.Given {
		variable := "${" + d.Name + "}"
		switch {
		case f.isWorkspaceAlias(d, file):
		case d.Value == file && covered.path != file, isCompanion(file, d.Value):
			return variable + "/../", true
		case d.Value == file:
			return variable + covered.ending(), true
		}
	}
	return "", false
}

func (f finder) isWorkspaceAlias(d decoy.Decoy, file string) bool {
	return d.Value == f.trace.Workspace && f.record.InWorkspace(file)
}

// workspaceAliases repeats a grant in the workspace for each variable that names the workspace.
func (f finder) workspaceAliases(file, grant string) (aliases []string) {
	for _, d := range f.record.Given {
		if f.isWorkspaceAlias(d, file) {
			aliases = append(aliases, "${"+d.Name+"}"+strings.TrimPrefix(grant, policy.Workspace))
		}
	}
	return aliases
}

// rootOf returns the nearest directory above the file that a policy has a name for.
func (f finder) rootOf(file string) string {
	for _, dir := range []string{f.trace.Workspace, f.trace.Dir, f.trace.Project, f.trace.Home} {
		if paths.SlashHolds(dir, file) {
			return dir
		}
	}
	return "/"
}

// widen returns the directory above the first element under root that may differ in the next call.
func (f finder) widen(c *evidence.Call, covered scope, root string) scope {
	for dir := covered.path; len(dir) > len(root); dir = path.Dir(dir) {
		name := path.Base(dir)
		if f.varies(c, name) || evidence.GeneratedName.MatchString(name) || f.isPlanted(dir) {
			covered = scope{path.Dir(dir), true}
		}
	}
	return covered
}

// portable writes a grant without the paths of this scan.
func (f finder) portable(covered scope, root string) string {
	grant := f.record.Place().Portable(covered.path)
	if isElsewhereInMonorepo := root == f.trace.Project && root != f.trace.Dir; isElsewhereInMonorepo {
		common, up := f.trace.Dir, ""
		for !paths.SlashHolds(common, covered.path) {
			common, up = path.Dir(common), up+"/.."
		}
		grant = policy.Project + up + covered.path[len(common):]
	}
	covered.isDir = covered.isDir || covered.path == f.trace.Workspace
	return grant + covered.ending()
}

// sentWords lists the strings in a call's arguments, without any directory.
func sentWords(c *evidence.Call) (sent []string) {
	decoder := json.NewDecoder(strings.NewReader(string(c.Arguments)))
	for {
		token, err := decoder.Token()
		if err != nil {
			return sent
		}
		isKey := decoder.InputOffset() < int64(len(c.Arguments)) && c.Arguments[decoder.InputOffset()] == ':'
		if text, ok := token.(string); ok && !isKey && text != "" {
			sent = append(sent, strings.ToLower(path.Base(text)))
		}
	}
}

// varies reports whether one element of a path or a host may differ in the next call.
func (f finder) varies(c *evidence.Call, name string) bool {
	const minDistinctiveLength = 6
	lower := strings.ToLower(name)
	stem := strings.TrimSuffix(lower, path.Ext(lower))
	isOurs := strings.Contains(lower, "example") || f.record.Mask(name) != name
	return isOurs || slices.ContainsFunc(sentWords(c), func(word string) bool {
		isPart := len(word) >= minDistinctiveLength && strings.Contains(lower, word)
		return word == lower || word == stem || isPart
	})
}

// isCompanion reports whether a file is the journal, lock or temporary copy of another.
func isCompanion(file, of string) bool {
	if path.Ext(of) == "" || path.Dir(file) != path.Dir(of) {
		return false
	}
	visible := func(file string) string { return strings.TrimPrefix(path.Base(file), ".") }
	ending, startsAlike := strings.CutPrefix(visible(file), visible(of))
	return startsAlike && ending != "" && strings.Contains(".-~", ending[:1])
}

// settingAbove finds the variable that names the file, or the nearest directory above it.
func (f finder) settingAbove(file string) (nearest decoy.Decoy, found bool) {
	for _, d := range f.record.Given {
		dir := path.Clean(d.Value)
		if !path.IsAbs(dir) || !paths.SlashHolds(dir, file) {
			continue
		}
		isEveryones := f.isAncestor(dir) || dir == "/tmp" || dir == "/var/tmp"
		if !isEveryones && len(d.Value) > len(nearest.Value) {
			nearest, found = d, true
		}
	}
	return nearest, found
}

// isPlanted reports whether a path stands for the user's own files.
func (f finder) isPlanted(file string) bool {
	if !f.record.InWorkspace(file) {
		return false
	}
	for original := range f.trace.Originals {
		if paths.SlashHolds(file, original) {
			return true
		}
	}
	return file == f.trace.Workspace+"/"+decoy.OutwardLink
}
