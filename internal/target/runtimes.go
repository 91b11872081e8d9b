package target

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// runtimeNames are the programs of this machine that a project may ask to be started with.
var runtimeNames = strings.Fields("node tsx bun deno python python3 java dotnet ruby php perl sh bash")

// launchOf turns a command that a project's own file gives into a launch. Its program must be a
// file of the project or a known runtime, or a project could ask to be shown any file.
func (r *resolver) launchOf(words []string) (_ Launch, canStart bool) {
	name := words[0]
	if !paths.Holds(r.Project, name) {
		name = filepath.Base(name)
		if !slices.Contains(runtimeNames, name) {
			return Launch{}, false
		}
	} else if own := commandFor(name); len(own) > 1 {
		return r.launchOf(append(own, words[1:]...))
	}
	l, err := r.program(name, words[1:])
	return l, err == nil
}

// useInstallationOf lets the sandbox have all that a runtime outside the project needs, and returns
// the variables by which it finds that.
func (r *resolver) useInstallationOf(program string) (env []string) {
	dir := filepath.Dir(program)
	prefix := filepath.Dir(dir)
	switch name := filepath.Base(program); {
	case name == "deno":
		return r.useDenoCache()
	case r.owns(program):
	case name == "java" && isFile(prefix, "release"):
		r.needPrefix(prefix)
		// Debian keeps the settings of a Java installation apart.
		settings := filepath.Dir(resolved(filepath.Join(prefix, "lib", "jvm.cfg")))
		if filepath.Dir(settings) == "/etc" {
			r.needInterpreter(settings)
		}
	case name == "dotnet" && isDir(dir, "shared"):
		r.needPrefix(dir)
	case name == "ruby" && isDir(prefix, "lib", "ruby"), name == "php" && isDir(prefix, "lib", "php"):
		r.needPrefix(prefix)
	}
	// A conda environment's programs load its libraries.
	if environment := nearestWith(dir, "conda-meta"); environment != "" && !r.owns(program) {
		r.needInterpreter(environment)
	}
	return nil
}

func nearestWith(dir, subdirectory string) string {
	all := enclosing(dir)
	if i := slices.IndexFunc(all, func(d string) bool { return isDir(d, subdirectory) }); i >= 0 {
		return all[i]
	}
	return ""
}

// useDenoCache shows the packages that Deno has fetched, and not the data that it keeps beside them.
func (r *resolver) useDenoCache() (env []string) {
	caches, _ := os.UserCacheDir() // Without one, nothing has been fetched.
	cache := resolved(cmp.Or(r.getenv("DENO_DIR"), filepath.Join(caches, "deno")))
	if cache == "" {
		return nil
	}
	r.need(filepath.Join(cache, "npm"))
	r.need(filepath.Join(cache, "remote"))
	return []string{"DENO_DIR=" + cache}
}

// otherJavaScriptRuntime returns the words that start a file, if it or its project is for Bun or Deno.
func otherJavaScriptRuntime(dir, file, shebang string) []string {
	isTypeScript := strings.HasSuffix(file, "ts")
	switch {
	case shebang == "deno", hasAny(dir, "deno.json", "deno.jsonc"):
		// The sandbox is what confines it, and a client's own flags are not known.
		return []string{"deno", "run", "--allow-all", file}
	case shebang == "bun", isTypeScript && hasAny(dir, "bun.lock", "bun.lockb", "bunfig.toml"):
		return []string{"bun", file}
	}
	return nil
}

// RunsInNode reports whether a JavaScript server is started by Node, and not by Bun or Deno.
func (t *Target) RunsInNode() bool {
	if len(t.Launches) == 0 || len(t.Launches[0].Argv) == 0 {
		return true
	}
	name := strings.TrimSuffix(filepath.Base(t.Launches[0].Argv[0]), ".exe")
	return name != "bun" && name != "deno"
}
