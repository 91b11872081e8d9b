package vet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

const (
	defaultRegistry = "registry.npmjs.org"

	namePattern  = `((?:@\w[\w.~-]*/)?\w[\w.~-]*)`
	rangePattern = `(?:[\w^~<>=*| +-][\w^~<>=*| .+-]*)?`
)

var (
	packageName = regexp.MustCompile(`^` + namePattern + `$`)
	packageSpec = regexp.MustCompile(`^` + namePattern + `(?:@` + rangePattern + `)?$`)
	// fromRegistry matches a version, a range or a tag, also under another name.
	fromRegistry = regexp.MustCompile(`^(?:` + rangePattern + `|npm:` + namePattern + `(?:@` + rangePattern + `)?)$`)
	// npm takes a name that ends like this for a file.
	tarballName = regexp.MustCompile(`(?i)\.(tgz|tar\.gz|tar)$`)
)

func checkSpec(spec string) error {
	if !packageSpec.MatchString(spec) || tarballName.MatchString(spec) {
		shown := safe.Clip(hidden(userInfo.ReplaceAllString(spec, "://")), 100)
		return fmt.Errorf("%q is not a package of the registry, written NAME or NAME@VERSION", shown)
	}
	return nil
}

// manifest is a package.json, or a package's entry in a lock file.
type manifest struct {
	Name, Resolved                                       string
	Link, SkipsGyp                                       bool
	Dependencies, OptionalDependencies, PeerDependencies map[string]string
	Scripts                                              map[string]string
}

// UnmarshalJSON reads keys as npm does: in their exact case, and only the last of
// a repeated one. A field of an odd type leaves the others.
func (m *manifest) UnmarshalJSON(data []byte) error {
	var doc object
	err := json.Unmarshal(data, &doc)
	texts := func(key string) map[string]string {
		record, _ := doc[key].(object)
		out := map[string]string{}
		for name := range record {
			out[name] = textOf(record, name)
		}
		return out
	}
	*m = manifest{
		Name: textOf(doc, "name"), Resolved: textOf(doc, "resolved"),
		Link: doc["link"] == true, SkipsGyp: doc["gypfile"] == false,
		Dependencies: texts("dependencies"), OptionalDependencies: texts("optionalDependencies"),
		PeerDependencies: texts("peerDependencies"), Scripts: texts("scripts"),
	}
	return err
}

func parseManifest(data []byte) (m manifest) {
	_ = textfile.JSON(data, &m) // One that cannot be read declares nothing.
	return m
}

// checkDependencies refuses those that would be fetched from anywhere but the registry.
func (m manifest) checkDependencies(owner string) error {
	for _, list := range []map[string]string{m.Dependencies, m.OptionalDependencies, m.PeerDependencies} {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			if spec := list[name]; !fromRegistry.MatchString(spec) || tarballName.MatchString(spec) {
				return fmt.Errorf("%s takes %s from %q, and git, URL and file dependencies are refused",
					owner, name, spec)
			}
		}
	}
	return nil
}

// NPM is an npm to fetch with. Its zero value is the one on PATH, with our own variables.
type NPM struct {
	Program string
	Env     []string
	// Flags are settings for each run, such as a registry.
	Flags []string
}

// run runs npm with every way to run or fetch foreign code turned off. An older npm
// ignores the allow flags, so the lock file is checked too.
func (npm NPM) run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	args = slices.Concat(args, npm.Flags)
	args = append(args, "--prefix", dir, "--ignore-scripts", "--git=false", "--allow-git=none", "--allow-remote=none",
		"--allow-file=root", "--allow-directory=none", "--no-audit", "--no-fund", "--no-update-notifier",
		"--loglevel=error", "--global=false", "--package-lock")
	cmd := exec.CommandContext(ctx, cmp.Or(npm.Program, "npm"), args...)
	var problems bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, npm.Env, &problems, time.Second
	out, err := cmd.Output()
	text := strings.Join(strings.Fields(npmNoise.ReplaceAllString(problems.String(), "")), " ")
	switch {
	case err == nil:
		return out, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("npm is not on PATH: install Node.js")
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case strings.Contains(text, "EALLOW"):
		return nil, fmt.Errorf("git, URL and file dependencies are refused: %s", safe.Clip(text, 400))
	}
	return nil, fmt.Errorf("npm could not fetch it: %s", safe.Clip(cmp.Or(text, err.Error()), 400))
}

var npmNoise = regexp.MustCompile(`npm (error|ERR!)|A complete log.*`)

// Version returns the version that npm would install for a spec. It uses an empty directory.
func (npm NPM) Version(ctx context.Context, dir, spec string) (string, error) {
	if err := checkSpec(spec); err != nil {
		return "", err
	}
	out, err := npm.run(ctx, dir, "view", spec, "version", "--json", "--fetch-retries=0")
	if err != nil {
		return "", err
	}
	var one string
	var several []string
	if json.Unmarshal(out, &one) != nil && json.Unmarshal(out, &several) == nil && len(several) > 0 {
		one = slices.MaxFunc(several, func(a, b string) int { return semver.Compare("v"+a, "v"+b) })
	}
	if !semver.IsValid("v" + one) {
		return one, fmt.Errorf("the registry has no version that fits %s", spec)
	}
	return one, nil
}

// checkedName returns the name of the package that a spec or a tarball stands for, if it may be installed.
func checkedName(ctx context.Context, spec string) (string, error) {
	if !filepath.IsAbs(spec) {
		if err := checkSpec(spec); err != nil {
			return "", err
		}
		return packageSpec.FindStringSubmatch(spec)[1], nil
	}
	m, err := inspectTarball(ctx, spec)
	if err != nil {
		return "", err
	}
	return m.Name, m.checkDependencies(m.Name)
}

// Install installs a package of the registry, or a tarball, and returns its
// name and the install scripts that were not run.
func (npm NPM) Install(ctx context.Context, spec, dir string) (name string, scripts []target.Script, err error) {
	name, err = checkedName(ctx, spec)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"private": true}`), 0o644)
	}
	if err == nil {
		_, err = npm.run(ctx, dir, "install", "--package-lock-only", "--save", spec)
	}
	if err == nil {
		_, err = npm.checkLock(ctx, dir, name)
	}
	if err == nil {
		_, err = npm.run(ctx, dir, "install")
	}
	var places []string
	if err == nil { // A package's own lock file is read only now.
		places, err = npm.checkLock(ctx, dir, name)
	}
	return name, installScripts(dir, name, places), err
}

// checkLock makes sure that all that npm resolved comes from a registry of the
// user's, and lists where it goes.
func (npm NPM) checkLock(ctx context.Context, dir, root string) ([]string, error) {
	var lock struct{ Packages map[string]manifest }
	data, err := textfile.Read(filepath.Join(dir, "package-lock.json"), 64<<20)
	if err := cmp.Or(err, json.Unmarshal(data, &lock)); err != nil || len(lock.Packages) == 0 {
		return nil, errors.Join(errors.New("npm wrote no lock file that can be checked: use npm 7 or later"), err)
	}
	registries, err := npm.registryHosts(ctx, dir)
	if err != nil {
		return nil, err
	}
	delete(lock.Packages, "")
	places := slices.Sorted(maps.Keys(lock.Packages))
	for _, place := range places {
		m, name := lock.Packages[place], place[strings.LastIndex("/"+place, "/node_modules/")+1:]
		name = strings.TrimPrefix(name, "node_modules/")
		isFetchedDependency := m.Resolved != "" && place != "node_modules/"+root
		isFromElsewhere := isFetchedDependency && !slices.Contains(registries, hostOf(m.Resolved))
		if m.Link || !filepath.IsLocal(place) || isFromElsewhere {
			return nil, fmt.Errorf("%s comes from %q, and git, URL and file dependencies are refused", name, m.Resolved)
		}
		if err := m.checkDependencies(name); err != nil {
			return nil, err
		}
	}
	return places, nil
}

func (npm NPM) registryHosts(ctx context.Context, dir string) ([]string, error) {
	var settings map[string]any
	out, err := npm.run(ctx, dir, "config", "list", "--json")
	// npm writes its default registry into lock files, and reads it as the user's own.
	hosts := []string{defaultRegistry}
	if err == nil {
		err = json.Unmarshal(out, &settings)
	}
	for key, value := range settings {
		if text, ok := value.(string); ok && (key == "registry" || strings.HasSuffix(key, ":registry")) {
			hosts = append(hosts, hostOf(text))
		}
	}
	return hosts, err
}

func hostOf(text string) string {
	if u, err := url.Parse(text); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		return u.Host
	}
	return "an address that is no URL"
}

// installScripts lists what npm would have run, the root package's scripts last.
func installScripts(dir, root string, places []string) (out []target.Script) {
	own := "node_modules/" + root
	if slices.Contains(places, own) {
		places = append(slices.DeleteFunc(places, func(place string) bool { return place == own }), own)
	}
	for _, place := range places {
		// A package for another system is not there.
		data, _ := textfile.Read(filepath.Join(dir, place, "package.json"), maxManifestBytes)
		out = append(out, parseManifest(data).installScripts(filepath.Join(dir, place))...)
	}
	return out
}

var runsGyp = regexp.MustCompile(`\bnode-gyp(\s|$)`)

func (m manifest) installScripts(dir string) (out []target.Script) {
	entries, _ := os.ReadDir(dir) // A package for another system is not there.
	// The user's file system may ignore case.
	hasGyp := slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return strings.EqualFold(e.Name(), "binding.gyp")
	})
	buildsByDefault := hasGyp && !m.SkipsGyp && m.Scripts["install"]+m.Scripts["preinstall"] == ""
	for _, event := range []string{"preinstall", "install", "postinstall"} {
		command := m.Scripts[event]
		if event == "install" && buildsByDefault {
			command = "node-gyp rebuild"
		}
		if command != "" {
			builds := hasGyp && runsGyp.MatchString(command)
			out = append(out, target.Script{
				Package:     m.Name,
				Event:       event,
				Dir:         dir,
				Command:     command,
				BuildsAddon: builds,
			})
		}
	}
	return out
}
