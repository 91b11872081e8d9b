package target

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	nativeModule = regexp.MustCompile(`Could not locate the bindings file|Cannot find module '[^'\n]*\.node'|` +
		`NODE_MODULE_VERSION|No native build was found|\.node: (?:cannot open|invalid ELF)|Cannot find native binding`)
	packageInPath = regexp.MustCompile(`node_modules/((?:@[\w.-]+/)?\w[\w.-]*)/`)
	missingNode   = regexp.MustCompile(`Cannot find (?:module|package) '([^'\n]{1,200})'`)
	// importedPackage finds the package in a specifier, or in the path that one resolved to.
	importedPackage = regexp.MustCompile(`^(?:.*/node_modules/)?((?:@[\w.-]+/)?\w[\w.-]*)(?:/|$)`)
	missingPython   = regexp.MustCompile(`No module named '?([\w.]{1,200})|` +
		`No package metadata was found for ([\w.-]{1,200})`)
	missingGo = regexp.MustCompile(`module lookup disabled|GOPROXY=off|cannot find module providing`)
	untidyGo  = regexp.MustCompile(`missing go\.sum entry|updates to go\.mod needed|no required module provides`)
	newerGo   = regexp.MustCompile(`requires go >= ([\d.]{1,20})`)
)

// Withheld says which of the project's dependencies the sandbox does not show, if any.
func (t *Target) Withheld() string {
	if t.withheld == "" {
		return ""
	}
	copying := map[Kind]string{
		Go:     "`go mod vendor` or `go work vendor`",
		Python: "`pip install` without -e",
		Node:   "`npm install --install-links`",
	}
	return fmt.Sprintf("It uses %s, which lies outside its repository, so the sandbox does not show it: "+
		"copy it in with %s.", t.withheld, cmp.Or(copying[t.Kind], "its package manager"))
}

// Diagnose explains a failed start whose output shows that the project is not
// installed or not built, and names the command to run. Otherwise it returns "".
func (t *Target) Diagnose(output string) string {
	return t.forTheUser(t.diagnose(plain(output)))
}

// MarkTemporary keeps advice from naming a directory that is gone after the scan.
func (t *Target) MarkTemporary() {
	t.temporary = true
	if t.NotRunnable != nil {
		t.NotRunnable = errors.New(t.forTheUser(t.NotRunnable.Error()))
	}
}

func (t *Target) forTheUser(advice string) string {
	if !t.temporary {
		return advice
	}
	const instead = " in an unpacked copy, and scan that"
	return strings.NewReplacer(" in "+t.Dir, instead, " in "+t.Project, instead).Replace(advice)
}

func (t *Target) diagnose(output string) string {
	in := " in " + t.Dir
	if at := nativeModule.FindStringIndex(output); at != nil {
		manager := "npm"
		if strings.HasPrefix(t.install, "pnpm") {
			manager = "pnpm"
		}
		name := ""
		for _, m := range packageInPath.FindAllStringSubmatch(output[at[0]:], maxWords) {
			isCulprit := !slices.Contains([]string{"bindings", "node-gyp-build", t.Name}, m[1])
			if name == "" && isCulprit {
				name = " " + m[1]
			}
		}
		return fmt.Sprintf("A native module is not built for this Node.js: "+
			"run `%s rebuild%s` in %s (that runs its install script).", manager, name, t.Project)
	}
	if t.withheld != "" && (missingNode.MatchString(output) || missingPython.MatchString(output)) {
		return t.Withheld()
	}
	if m := missingNode.FindStringSubmatch(output); m != nil {
		isPath := filepath.IsAbs(m[1]) || strings.HasPrefix(m[1], ".")
		own := isPath && !strings.Contains(strings.TrimPrefix(m[1], t.Dir), "node_modules")
		switch broken := t.brokenImport(m[1], own); {
		case broken != "":
			return "The package is broken, and installing it again will not help: " + broken + "."
		case own && t.build != "":
			return fmt.Sprintf("%q is not built yet: run `%s`%s.", m[1], t.build, in)
		case !own:
			return fmt.Sprintf("%q is not installed: run `%s`%s.", m[1], cmp.Or(t.install, "npm install"), in)
		}
	}
	if m := missingPython.FindStringSubmatch(output); m != nil {
		if t.Kind != Python || t.install == "" {
			return fmt.Sprintf("The Python module %q is not installed: run `python3 -m pip install` with the "+
				"package that provides it, in the server's environment.", m[1]+m[2])
		}
		return fmt.Sprintf("The Python module %q is not installed: run `%s`%s.", m[1]+m[2], t.install, in)
	}
	if m := newerGo.FindStringSubmatch(output); m != nil {
		return fmt.Sprintf("It needs Go %s or later: install that, or run `go build ./...`%s once to download it.",
			m[1], in)
	}
	switch {
	case untidyGo.MatchString(output):
		return "Its go.mod or go.sum is incomplete: run `go mod tidy`" + in + "."
	case missingGo.MatchString(output):
		return "Its Go modules are not downloaded: run `go mod download`" + in + "."
	}
	return ""
}

// brokenImport says why a module that Node cannot find would be missing for every user, if it would.
func (t *Target) brokenImport(module string, isOwn bool) string {
	isInstalledCopy := t.temporary || outermost(t.Dir, "node_modules") != ""
	if isOwn {
		if isInstalledCopy {
			return fmt.Sprintf("it was published without %q", module)
		}
		return ""
	}
	name := ""
	if match := importedPackage.FindStringSubmatch(module); match != nil {
		name = match[1]
	}
	holders := append(enclosing(t.Dir), t.Project)
	if before, _, found := strings.Cut(module, "/node_modules/"+name+"/"); found {
		holders = []string{before}
	}
	isThere := func(dir string) bool { return isFile(dir, "node_modules", name, "package.json") }
	switch {
	case name == "":
	case strings.HasSuffix(module, name):
		// Whoever installs a published package gets all that it declares.
		if isInstalledCopy && !slices.Contains(t.Dependencies, name) && !t.mayLeaveOut(name) {
			return fmt.Sprintf("%s is imported, and is not among its dependencies", name)
		}
	case slices.ContainsFunc(holders, isThere):
		_, file, _ := strings.Cut(module[strings.LastIndex(module, "/node_modules/")+1:], name+"/")
		return fmt.Sprintf("%s is installed, and has no %q", name, file)
	}
	return ""
}

// mayLeaveOut reports whether package.json names a package as one that an installation may lack.
// With no such file, nothing says what belongs there.
func (t *Target) mayLeaveOut(name string) bool {
	manifest := jsonNode(readAt(t.Dir, "package.json"))
	named := slices.Concat(manifest.get("optionalDependencies").keys(), manifest.get("peerDependencies").keys())
	return manifest.value == nil || slices.Contains(named, name)
}
