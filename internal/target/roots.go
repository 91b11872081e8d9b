package target

import (
	"regexp"
	"strings"
)

// rootName matches the options that limit a server to a directory, and not those for its logs or its URL.
const rootName = `--?(?:(?:[a-z]+-)?root(?:-dir(?:ectory)?)?|allowed-(?:dirs?|director(?:y|ies)|paths?|roots)|` +
	`base-dir(?:ectory)?|workspace(?:-dir)?)`

var (
	rootOption = regexp.MustCompile(`^` + rootName + `(?:=|$)`)
	// listedRoot is a list item or a table row that begins with such an option, or with its short form.
	listedRoot = regexp.MustCompile("(?m)^[ \t]*[-*|] +[*`]*(?:-\\w[`, ]+)?(" + rootName + ")[ =`](.*)")
	directory  = regexp.MustCompile(`(?i)dir|folder|path`)
)

// readRootOption offers the workspace to the first root option that a README describes.
func (r *resolver) readRootOption(text string) {
	for _, m := range listedRoot.FindAllStringSubmatch(text, maxDeclared) {
		option, description := m[1], m[2]
		if directory.MatchString(description) {
			r.declare(invocation{args: []string{option, WorkspaceVar}, origin: "the README", trust: noArguments})
			return
		}
	}
}

// rootArguments returns the part of an example's arguments that makes the workspace the root.
// One with a subcommand has none, since the option may belong to that.
func rootArguments(args []string) []string {
	if len(args) == 0 || !strings.HasPrefix(args[0], "-") {
		return nil
	}
	for i, arg := range args {
		switch {
		case !rootOption.MatchString(arg):
		case strings.HasSuffix(arg, "="+WorkspaceVar):
			return args[i : i+1]
		case i+1 < len(args) && args[i+1] == WorkspaceVar:
			return args[i : i+2]
		}
	}
	return nil
}
