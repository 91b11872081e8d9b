package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/semver"

	"github.com/mcpscan/mcpscan/internal/target/launcher"
	"github.com/mcpscan/mcpscan/internal/target/vet"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// resolveNPX returns the command that npx would start.
func (f fetcher) resolveNPX(ctx context.Context, npx launcher.NPX) (c launcher.Command, err error) {
	c = f.launcher
	c.Argv = npx.Argv
	f.npm = readNPMSettings(c, npx.Options)
	for _, o := range npx.Options {
		switch o.Flag {
		case "-c", "--call":
			c.Argv = []string{"sh", "-c", o.Value}
		case "--node-options":
			c.Setenv("NODE_OPTIONS", o.Value)
		}
	}
	if len(c.Argv) == 0 {
		return c, errors.New("its command names no package")
	}
	if dir := filepath.Dir(f.launcher.Argv[0]); filepath.IsAbs(dir) && len(c.LookAll("node")) == 0 {
		c.Prepend("PATH", dir)
	}
	specs := npx.Packages
	if len(specs) == 0 {
		if bin := nearestModule(c.Dir, ".bin/"+c.Argv[0]); bin != "" {
			c.Prepend("PATH", filepath.Dir(bin))
			return c, nil
		}
		specs = c.Argv[:1]
	}
	for _, spec := range specs {
		dir, err := f.nodePackage(ctx, &c, spec)
		if err != nil {
			return c, err
		}
		modules, _, _ := strings.Cut(filepath.ToSlash(dir), "/node_modules/")
		c.Prepend("PATH", filepath.Join(modules, "node_modules", ".bin"))
		program, err := readPackage(dir).program(dir, c.Argv[0], len(npx.Packages) == 0)
		if err != nil {
			return c, err
		}
		c.Argv = slices.Concat(program, c.Argv[1:])
	}
	return c, nil
}

// nearestModule finds a path under a node_modules, as Node would from dir.
func nearestModule(dir, name string) string {
	for ; filepath.IsLocal(name) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(dir, "node_modules", name) {
			return filepath.Join(dir, "node_modules", name)
		}
	}
	return ""
}

// nodePackage finds a package where npx would, or else fetches it.
func (f fetcher) nodePackage(ctx context.Context, c *launcher.Command, spec string) (dir string, err error) {
	name, wanted := launcher.SplitSpec(spec)
	if strings.HasPrefix(spec, ".") || filepath.IsAbs(spec) {
		return c.Absolute(spec), nil
	}
	isWanted := func(dir string) bool {
		return dir != "" && readPackage(dir).is(name, wanted)
	}
	places := []string{c.Dir, nearestModule(c.Dir, name)}
	program, err := f.program("npm")
	if err == nil {
		places = append(places, filepath.Join(filepath.Dir(program), "..", "lib", "node_modules", name))
	}
	if i := slices.IndexFunc(places, isWanted); i >= 0 {
		return places[i], nil
	} else if err != nil {
		return "", err
	}
	npm := vet.NPM{Program: program, Env: f.environment(program), Flags: f.npm.flags}
	c.EnvFiles = slices.Concat(c.EnvFiles, f.npm.files)
	root, err := f.fetchNodePackage(ctx, c, npm, spec)
	return filepath.Join(root, "node_modules", name), err
}

// fetchNodePackage returns the directory in which the spec's newest version is installed.
func (f fetcher) fetchNodePackage(ctx context.Context, c *launcher.Command, npm vet.NPM, spec string) (string, error) {
	name, version := launcher.SplitSpec(spec)
	key := []string{"npm", f.launcher.Getenv("npm_config_registry"), spec}
	kept, err := openCache(append(key, f.npm.sources()...)...)
	if err != nil {
		return "", err
	}
	if f.npm.noInstall {
		return f.fetchedEarlier(kept, spec)
	}
	scratch, remove, err := kept.scratch()
	if err != nil {
		return "", err
	}
	defer remove()
	takeBack, err := f.npm.lend(scratch)
	if err != nil {
		return "", err
	}
	announce := sync.OnceFunc(func() { f.notice("fetching " + name + " with npm") })
	if isExact := semver.Canonical("v"+version) == "v"+version; !isExact {
		lookUp, cancel := context.WithTimeout(ctx, lookUpTime)
		defer cancel()
		last, hasLast := kept.last()
		if !hasLast {
			lookUp = ctx
			announce()
		}
		version, err = npm.Version(lookUp, scratch, spec)
		if err != nil && hasLast {
			c.Notes = append(c.Notes, fmt.Sprintf("the version of %s that was used last is started: %v", name, err))
			return last, nil
		} else if err != nil {
			return "", err
		}
	}
	if root, found := f.installedByNPX(name, version); found {
		return root, nil
	}
	if root, found := kept.find(version); found {
		return root, nil
	}
	announce()
	_, scripts, err := npm.Install(ctx, name+"@"+version, scratch)
	if err != nil {
		return "", err
	}
	for _, script := range scripts {
		const note = "the %s script of %s was not run: if the server needs it, run npx on %s once"
		c.Notes = append(c.Notes, fmt.Sprintf(note, script.Event, script.Package, spec))
	}
	takeBack()
	return kept.keep(scratch, version)
}

// installedByNPX finds a version, or any if none is given, in npx's own cache. Such a copy has had its
// install scripts run, and so has its native addons.
func (f fetcher) installedByNPX(name, version string) (root string, found bool) {
	npmCache := cmp.Or(f.written.Getenv("npm_config_cache"), filepath.Join(f.written.Getenv("HOME"), ".npm"))
	for _, root := range glob(npmCache, "_npx/*") {
		p := readPackage(filepath.Join(root, "node_modules", name))
		if p.is(name, version) && f.npm.allowsCopy(root, name) {
			return root, true
		}
	}
	return "", false
}

// fetchedEarlier is for a command that forbids npx to install.
func (f fetcher) fetchedEarlier(kept cache, spec string) (string, error) {
	if root, found := kept.last(); found {
		return root, nil
	}
	if root, found := f.installedByNPX(launcher.SplitSpec(strings.TrimSuffix(spec, "@latest"))); found {
		return root, nil
	}
	return "", fmt.Errorf("%s is not installed, and the command forbids fetching it: install it, or pass --yes", spec)
}

// nodePackage is a package.json.
type nodePackage struct {
	name, version string
	programs      map[string]string
}

func readPackage(dir string) (p nodePackage) {
	var manifest map[string]any // A struct would also match keys in another case, which npm ignores.
	data, _ := textfile.Read(filepath.Join(dir, "package.json"), 1<<20)
	_ = textfile.JSON(data, &manifest) // One that cannot be read declares nothing.
	p.name, _ = manifest["name"].(string)
	p.version, _ = manifest["version"].(string)
	declared, isRecord := manifest["bin"].(map[string]any)
	if !isRecord {
		declared = map[string]any{path.Base(p.name): manifest["bin"]}
	}
	p.programs = map[string]string{}
	for name, file := range declared {
		if file, ok := file.(string); ok && filepath.IsLocal(file) {
			p.programs[name] = path.Clean(file)
		}
	}
	return p
}

// program returns the words that start the named program, or if isDefault is set the one that npx would pick.
func (p nodePackage) program(dir, name string, isDefault bool) ([]string, error) {
	file := p.programs[name]
	if files := slices.Compact(slices.Sorted(maps.Values(p.programs))); isDefault && len(files) == 1 {
		file = files[0]
	} else if isDefault {
		file = p.programs[path.Base(p.name)]
	}
	switch {
	case file == "" && isDefault:
		return nil, fmt.Errorf("%s does not say which program to start: name the package with --package", name)
	case file == "":
		return []string{name}, nil
	}
	file = filepath.Join(dir, file)
	if info, err := os.Stat(file); err == nil && info.Mode()&0o111 == 0 {
		return []string{"node", file}, nil
	}
	return []string{file}, nil
}

// is reports whether this is the named package, in the given version if there is one.
func (p nodePackage) is(name, version string) bool {
	return p.name == name && (version == "" || p.version == version)
}
