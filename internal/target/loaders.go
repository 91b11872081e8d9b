package target

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// loaders matches the variables through which a runtime, or the package manager that starts
// it, loads code that its command does not name. Windows ignores their case.
var loaders = regexp.MustCompile(`(?i)^(NODE_(OPTIONS|PATH)|BUN_OPTIONS|PYTHON(PATH|HOME|USERBASE|PYCACHEPREFIX)|` +
	`LD_(PRELOAD|AUDIT|LIBRARY_PATH)|DYLD_\w+|GCONV_PATH|OPENSSL_(CONF|MODULES|ENGINES)|BASH_ENV|ZDOTDIR|` +
	`PERL5(OPT|LIB)|RUBY(OPT|LIB)|(JAVA_TOOL|_JAVA|JDK_JAVA)_OPTIONS|CLASSPATH|DOTNET_STARTUP_HOOKS|` +
	`NPM_CONFIG_(NODE[_-]OPTIONS|SCRIPT[_-]SHELL|CALL|PACKAGE|USERCONFIG|GLOBALCONFIG|(.*:)?REGISTRY))$`)

// LoadsCode reports whether a variable can make a server run further code.
func LoadsCode(variable string) bool { return loaders.MatchString(variable) }

// Preload lets the sandbox read a file or directory that the server loads code from. Outside
// the project that must be code, or a config could ask to be shown any private file.
func (t *Target) Preload(path string) error {
	r := &resolver{Target: t, getenv: os.Getenv}
	actual := resolved(path)
	isCode := kindOfFile(actual) == Node || kindOfFile(actual) == Python || strings.HasPrefix(head(actual), "\x7fELF")
	switch {
	case paths.Holds(t.Project, path) && !paths.Holds(t.Project, actual) && actual != "":
		return fmt.Errorf("%s is a link out of the project", path)
	case paths.Holds(t.Project, path):
	case actual == "":
		return fmt.Errorf("%s is not on this machine", path)
	case isSystem(actual):
	case isFile(actual) && isCode:
		r.useScript(actual)
	case !isBroad(actual) && holdsModules(actual):
		r.need(actual)
	default:
		return fmt.Errorf("%s is not a script, a library or a directory of modules", path)
	}
	return nil
}

func holdsModules(dir string) bool {
	for _, patterns := range [][]string{{"*.py"}, {"*", "__init__.py"}, {"*.js"}, {"*", "package.json"}, {"*.so*"}} {
		if len(matching(dir, patterns...)) > 0 {
			return true
		}
	}
	return false
}
