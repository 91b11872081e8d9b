package usage

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// sharedDirectory matches the directories in which every program has its own.
var sharedDirectory = regexp.MustCompile(
	`^~/\.(config|cache|local(/share|/state)?)$|^/(var|var/(lib|log|cache)|etc|opt|srv|run|tmp)$`)

func (f finder) fileUses(c *evidence.Call) (uses []Use) {
	for _, e := range c.Events {
		files, kind := []string{e.Path}, policy.Read
		switch {
		case e.Op == trace.Rename:
			files, kind = append(files, e.To), policy.Write
		case e.Op == trace.Mkdir && f.isOnlyParent(c, e.Path):
			continue
		case e.Changes():
			kind = policy.Write
		case e.Op != trace.Read || f.isLookUp(e):
			continue
		}
		for _, file := range files {
			if f.needsNoGrant(kind, file) {
				continue
			}
			uses = append(uses, Use{
				Late:           c.IsLate(e),
				Kind:           kind,
				Target:         file,
				Grants:         f.fileGrants(c, e, file),
				Evidence:       evidence.DescribeEvent(e),
				BreaksReadOnly: c.IsReadOnly() && f.record.HarmsUserFile(e),
				time:           e.Time,
			})
		}
	}
	return uses
}

// isOnlyParent reports whether a directory is made only as the parent of another, or
// is one that every machine has.
func (f finder) isOnlyParent(c *evidence.Call, dir string) bool {
	isAlwaysThere := f.isCommonGround(dir) || dir == f.trace.Workspace || dir == f.trace.Dir
	return isAlwaysThere || slices.ContainsFunc(c.Events, func(e trace.Event) bool {
		return e.Op == trace.Mkdir && e.Path != dir && paths.SlashHolds(dir, e.Path)
	})
}

// isCommonGround reports whether a grant of the directory would open every program's files.
func (f finder) isCommonGround(dir string) bool {
	return f.isAncestor(dir) || sharedDirectory.MatchString(f.record.WithTilde(dir))
}

// isAncestor reports whether a directory is the home, or holds it, the workspace or the project.
func (f finder) isAncestor(dir string) bool {
	return paths.SlashHolds(dir, f.trace.Home) ||
		paths.SlashHolds(dir, path.Dir(f.trace.Workspace)) ||
		paths.SlashHolds(dir, path.Dir(f.trace.Dir))
}

// isLookUp reports whether a read is a runtime finding its way, or a search for a
// file in a place where no user keeps one.
func (f finder) isLookUp(e trace.Event) bool {
	if f.record.InWorkspace(e.Path) {
		return false
	}
	isVainSearch := e.Missing && !isUnder(e.Path, f.trace.Home, "/etc")
	return f.isCommonGround(e.Path) || evidence.CodeFile.MatchString(e.Path) || isVainSearch
}

// needsNoGrant reports whether the guard gives every server this file unasked: its
// own code to read, and temporary files of its own.
func (f finder) needsNoGrant(kind policy.Kind, file string) bool {
	isTheScans := isUnder(file, decoy.Outside, engine.Bin, engine.Hooks, engine.Built)
	switch {
	case !path.IsAbs(file), strings.Contains(file, "/__pycache__"):
		return true
	case f.record.InWorkspace(file):
		return false
	case isUnder(file, f.trace.Project, f.trace.Dir), isUnder(file, f.trace.Runtime...):
		return kind == policy.Read
	case isTheScans, isUnder(file, "/dev", "/proc"):
		return true
	case isUnder(file, "/tmp", "/var/tmp"):
		// What a setting puts there for a scan, its user keeps somewhere else.
		_, isNamed := f.settingAbove(file)
		isBesideNamed := slices.ContainsFunc(f.record.Given, func(d decoy.Decoy) bool {
			return isCompanion(file, d.Value)
		})
		return !isNamed && !isBesideNamed
	}
	return kind == policy.Read && evidence.SystemFile.MatchString(file)
}

func isUnder(file string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return paths.SlashHolds(dir, file) })
}
