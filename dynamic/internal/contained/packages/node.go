package packages

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/vet"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

const maxMetadataBytes = 1 << 20

// nodeCPU is what Node calls this processor.
var nodeCPU = map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]

// manifest is an installed package's package.json.
type manifest struct {
	Name                 string
	OS, CPU              []string
	OptionalDependencies map[string]string
}

// LinkNode puts into the directory modules the builds for this system that the packages under
// roots lack. A package with native code lists one build for each system as an optional
// dependency, and only that of the host was installed.
func (s Store) LinkNode(roots []string, modules string) (linked Linked, _ error) {
	for _, p := range wantedBuilds(installedUnder(roots)) {
		link := filepath.Join(modules, p.Name)
		if exists(link) {
			linked.Displaced = append(linked.Displaced, p)
			continue
		}
		dir, found := s.take(p, &linked)
		if !found {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
			return linked, err
		}
		if err := os.Symlink(filepath.Join(dir, "node_modules", p.Name), link); err != nil {
			return linked, err
		}
	}
	if len(linked.Dirs) > 0 {
		linked.Dirs = append(linked.Dirs, modules)
	}
	return linked, nil
}

// installedUnder reads the manifest of each package in a node_modules, at any depth.
func installedUnder(roots []string) (installed []manifest) {
	visit := func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if !isPackageDir(dir) {
			return skipUnlessOnTheWay(dir)
		}
		var m manifest
		data, _ := textfile.Read(filepath.Join(dir, "package.json"), maxMetadataBytes)
		_ = textfile.JSON(data, &m) // What cannot be read declares nothing.
		installed = append(installed, m)
		return nil
	}
	for _, root := range roots {
		_ = filepath.WalkDir(root, visit) // visit returns no error.
	}
	return installed
}

func isPackageDir(dir string) bool {
	holder := filepath.Dir(dir)
	if strings.HasPrefix(filepath.Base(holder), "@") {
		holder = filepath.Dir(holder)
	}
	return filepath.Base(holder) == "node_modules" && !strings.HasPrefix(filepath.Base(dir), "@")
}

// skipUnlessOnTheWay passes over git's files and a package's own, where no other package is installed.
func skipUnlessOnTheWay(dir string) error {
	name, parent := filepath.Base(dir), filepath.Dir(dir)
	isOwnCode := name != "node_modules" && isPackageDir(parent) && exists(filepath.Join(parent, "package.json"))
	if isOwnCode || name == ".git" {
		return filepath.SkipDir
	}
	return nil
}

// wantedBuilds lists this system's build of each package that has another system's installed.
func wantedBuilds(installed []manifest) (wanted []Package) {
	isInstalled, isForeign := map[string]bool{}, map[string]bool{}
	for _, m := range installed {
		isInstalled[m.Name] = true
		isForeign[m.Name] = !allows(m.OS, "linux") || !allows(m.CPU, nodeCPU) || strings.Contains(m.Name, "musl")
	}
	for _, m := range installed {
		builds := slices.Sorted(maps.Keys(m.OptionalDependencies))
		if !slices.ContainsFunc(builds, func(name string) bool { return isForeign[name] }) {
			continue
		}
		for _, name := range builds {
			p := Package{Name: name, Version: m.OptionalDependencies[name]}
			if isOurBuild(name) && !isInstalled[name] && !slices.Contains(wanted, p) {
				wanted = append(wanted, p)
			}
		}
	}
	return wanted
}

// allows reads the list of an "os" or a "cpu" field, in which "!" excludes a value.
func allows(list []string, ours string) bool {
	namesAny := slices.ContainsFunc(list, func(value string) bool { return !strings.HasPrefix(value, "!") })
	return !slices.Contains(list, "!"+ours) && (!namesAny || slices.Contains(list, ours))
}

// isOurBuild goes by the name, as in "@scope/tool-linux-x64-gnu".
func isOurBuild(name string) bool {
	isForUs := strings.Contains(name, "linux") && strings.Contains(name, nodeCPU)
	return isForUs && !strings.Contains(name, "musl") && filepath.IsLocal(name)
}

func fetchFromNPM(ctx context.Context, p Package, dir string) error {
	_, _, err := vet.NPM{}.Install(ctx, p.Name+"@"+p.Version, dir)
	return err
}
