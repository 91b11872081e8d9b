package shell

import (
	"path"
	"slices"
	"strings"
)

var (
	shells   = strings.Fields("sh bash dash zsh ksh ash cmd.exe powershell powershell.exe pwsh")
	builtins = strings.Fields(`. : [ alias builtin cd command declare echo eval exec exit export false kill printf pwd
		read set source test time trap true type unset`)
	// wrappers start the command that follows their own options.
	wrappers = strings.Fields("builtin command doas env exec nice nohup setsid stdbuf sudo time timeout xargs")
)

// IsShell reports whether a program of that name runs command lines.
func IsShell(name string) bool { return slices.Contains(shells, name) }

// IsBuiltin reports whether a shell acts on the word with no program of that name.
func IsBuiltin(name string) bool { return slices.Contains(builtins, name) }

// scriptOf returns the command line that the words give to a shell.
func scriptOf(words []string) (string, bool) {
	switch {
	case len(words) < 2:
	case words[0] == "eval":
		return strings.Join(words[1:], " "), true
	case words[0] == "trap":
		return words[1], true
	case IsShell(path.Base(words[0])):
		asksToRun := func(word string) bool {
			return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c")
		}
		if i := slices.IndexFunc(words[:len(words)-1], asksToRun); i > 0 {
			return words[i+1], true
		}
	}
	return "", false
}

// wrapped returns the command that a wrapper starts, if the words are a wrapper's.
func wrapped(words []string) []string {
	if len(words) < 2 || !slices.Contains(wrappers, path.Base(words[0])) {
		return nil
	}
	if words[0] == "command" && strings.EqualFold(words[1], "-v") {
		return nil // it only looks the name up
	}
	isWrappers := func(word string) bool {
		return word == "" || word == "{}" || strings.ContainsAny(word[:1], "-0123456789") || strings.Contains(word, "=")
	}
	rest := words[1:]
	for len(rest) > 0 && isWrappers(rest[0]) {
		rest = rest[1:]
	}
	return rest
}
