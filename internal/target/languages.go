package target

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

// This file starts the servers whose source mcpscan does not read.

// language is one of theirs.
type language struct {
	name string
	// manifests are the patterns of its project files, and sdks what those hold for a server.
	manifests, sdks []string
	build           string
	// commands returns one for each program that has been built, the likeliest first.
	commands func(r *resolver) [][]string
}

var javaSDKs = []string{"modelcontextprotocol", "mcp-server"}

var languages = []language{
	{"Rust", []string{"Cargo.toml"}, []string{"rmcp", "mcp-sdk"}, "cargo build --release", (*resolver).rustCommands},
	{"Java", []string{"pom.xml"}, javaSDKs, "mvn package", (*resolver).mavenCommands},
	{"Java or Kotlin", []string{"build.gradle*"}, javaSDKs, "gradle build", (*resolver).gradleCommands},
	{"C#", []string{"*.csproj"}, []string{"ModelContextProtocol"}, "dotnet build", (*resolver).dotnetCommands},
}

// languageOf returns the language of a directory's project, and its manifest. That is "" if there is none.
func languageOf(dir string) (language, string) {
	for _, l := range languages {
		for _, pattern := range l.manifests {
			if found := matching(dir, pattern); len(found) > 0 {
				return l, found[0]
			}
		}
	}
	return language{}, ""
}

func (r *resolver) manifestOfOther() string {
	_, manifest := languageOf(r.Dir)
	return fileIn(r.Project, manifest)
}

func (r *resolver) resolveOther() error {
	if r.Kind == Wasm {
		r.add(certain, Launch{Origin: "WASI module"})
		return nil
	}
	r.readDeclarations()
	if file := cmp.Or(r.File, fileIn(r.Project, filepath.Join(r.Dir, r.bundled))); file != "" {
		return r.offerCommands("the file", [][]string{commandFor(file)})
	}
	l, manifest := languageOf(r.Dir)
	r.Language, r.build = l.name, l.build
	r.Anchor = r.manifestOfOther()
	commands := slices.Concat(r.jarsIn(r.Dir), r.scriptCommands())
	if manifest != "" {
		commands = l.commands(r)
	}
	unready := r.offerCommands("a built program", commands)
	r.offerDockerfile(fromSmithery)
	switch {
	case len(r.candidates) > 0:
		return nil
	case unready == nil && manifest != "":
		return fmt.Errorf("it is not built yet: run `%s` in %s, or %s", r.build, r.Preparation().Dir, passCommand)
	}
	return unready
}

// offerCommands adds those that can start. If one cannot, it says which runtime is missing.
func (r *resolver) offerCommands(origin string, commands [][]string) (unready error) {
	var programs []program
	for _, words := range commands {
		if len(words) == 0 {
			continue
		}
		l, canStart := r.launchOf(words)
		if !canStart {
			unready = fmt.Errorf("%q is not on PATH, or is no runtime that mcpscan knows: install it, or %s",
				words[0], passCommand)
			continue
		}
		l.Origin = origin
		name := filepath.Base(words[len(words)-1])
		programs = append(programs, program{Launch: l, names: []string{r.Name, name}, penalty: namePenalty(name)})
	}
	r.offerAll(programs)
	return unready
}

// commandFor returns the words that start a file, or nil if it is no program.
func commandFor(file string) []string {
	interpreter := filepath.Base(launcher.ReadShebang(file).Interpreter())
	byExtension := map[string][]string{
		".jar": {"java", "-jar"}, ".dll": {"dotnet"}, ".rb": {"ruby"}, ".php": {"php"}, ".pl": {"perl"}, ".sh": {"sh"},
	}
	switch {
	case slices.Contains(runtimeNames, interpreter):
		return []string{interpreter, file}
	case byExtension[filepath.Ext(file)] != nil:
		return append(byExtension[filepath.Ext(file)], file)
	case isExecutable(file):
		return []string{file}
	}
	return nil
}

// scriptCommands finds the scripts that speak the protocol, or that use a library for it.
func (r *resolver) scriptCommands() (commands [][]string) {
	files := slices.Concat(matching(r.Dir, "*"), matching(r.Dir, "bin", "*"), matching(r.Dir, "exe", "*"))
	for _, file := range files[:min(len(files), maxCandidates)] {
		file = fileIn(r.Project, file)
		words := commandFor(file)
		if words != nil && containsAny(string(readIn(r.Project, file)), "tools/list", "StdioTransport", "MCP::Server") {
			commands = append(commands, words)
		}
	}
	return commands
}

func (r *resolver) rustCommands() (commands [][]string) {
	manifest := tomlNode(r.read("Cargo.toml"))
	names := []string{manifest.get("package").get("name").text()}
	r.name(names[0])
	r.Dependencies = manifest.get("dependencies").keys()
	for _, bin := range manifest.get("bin").items() {
		names = append(names, bin.get("name").text())
	}
	for _, source := range matching(r.Dir, "src", "bin", "*.rs") {
		names = append(names, strings.TrimSuffix(filepath.Base(source), ".rs"))
	}
	for _, dir := range enclosing(r.Dir) {
		if tomlNode(readAt(dir, "Cargo.toml")).get("workspace").value != nil {
			r.widen(dir)
			break
		}
	}
	for _, name := range appendNew(nil, names...) {
		built := filepath.Join(r.Project, "target")
		files := []string{filepath.Join(built, "release", name), filepath.Join(built, "debug", name)}
		if file := r.newest(files); file != "" {
			commands = append(commands, []string{file})
		}
	}
	return commands
}

func (r *resolver) mavenCommands() [][]string {
	var project struct {
		Name         string   `xml:"artifactId"`
		Dependencies []string `xml:"dependencies>dependency>artifactId"`
	}
	_ = xml.Unmarshal(r.read("pom.xml"), &project) // What was read before an error is still right.
	r.artifact, r.Dependencies = project.Name, project.Dependencies
	// A module finds the others that it uses only in a build of them all.
	for _, dir := range r.dirsUpToRepository()[1:] {
		if bytes.Contains(readAt(dir, "pom.xml"), []byte("<module>")) {
			r.builtIn = dir
		}
	}
	return r.jarCommands()
}

func (r *resolver) gradleCommands() [][]string {
	for _, dir := range r.dirsUpToRepository() {
		if isFile(dir, "gradlew") {
			r.builtIn, r.build = dir, "./gradlew build"
			break
		}
	}
	return r.jarCommands()
}

func (r *resolver) dirsUpToRepository() []string {
	top := r.repository()
	return slices.DeleteFunc(ancestors(r.Dir), func(dir string) bool { return !paths.Holds(top, dir) })
}

func (r *resolver) jarCommands() [][]string {
	return slices.Concat(
		r.jarsIn(filepath.Join(r.Dir, "target")),
		r.jarsIn(filepath.Join(r.Dir, "target", "quarkus-app")),
		r.jarsIn(filepath.Join(r.Dir, "build", "libs")))
}

func (r *resolver) jarsIn(dir string) (commands [][]string) {
	jars := matching(dir, "*.jar")
	for _, jar := range jars[:min(len(jars), maxWords)] {
		if file := fileIn(r.Project, jar); hasMainClass(file) {
			commands = append(commands, commandFor(file))
		}
	}
	return commands
}

func hasMainClass(jar string) bool {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return false
	}
	defer func() { _ = archive.Close() }()
	manifest, err := archive.Open("META-INF/MANIFEST.MF")
	if err != nil {
		return false
	}
	text, _ := io.ReadAll(io.LimitReader(manifest, maxManifest)) // Any part may have it.
	return bytes.Contains(text, []byte("Main-Class:"))
}

// dotnetCommands finds the assembly that has a runtime configuration, as only programs do.
func (r *resolver) dotnetCommands() [][]string {
	const suffix = ".runtimeconfig.json"
	var assemblies []string
	for _, config := range slices.Concat(matching(r.Dir, "bin", "*", "*", "*"+suffix),
		matching(r.Dir, "bin", "*", "*", "*", "*"+suffix)) {
		assemblies = append(assemblies, strings.TrimSuffix(config, suffix)+".dll")
	}
	assembly := r.newest(assemblies)
	if assembly == "" {
		return nil
	}
	// A program that brings its own runtime can only be started by its native host.
	if isFile(filepath.Dir(assembly), "libhostpolicy.so") {
		return [][]string{{strings.TrimSuffix(assembly, ".dll")}}
	}
	return [][]string{commandFor(assembly)}
}

// newest returns the one of the project's files that was built last, or "" if none is there.
func (r *resolver) newest(files []string) (newest string) {
	var newestInfo fs.FileInfo
	for _, file := range files {
		file = fileIn(r.Project, file)
		info, err := os.Stat(file)
		if err == nil && (newestInfo == nil || info.ModTime().After(newestInfo.ModTime())) {
			newest, newestInfo = file, info
		}
	}
	return newest
}
