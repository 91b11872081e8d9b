package shell

import (
	"path"
	"slices"
	"strings"
)

var (
	posixShells   = strings.Fields("sh bash dash zsh ksh ash")
	windowsShells = strings.Fields("cmd cmd.exe powershell powershell.exe pwsh pwsh.exe")
	builtins      = strings.Fields(`. : [ alias builtin cd command declare echo eval exec exit export false kill
		printf pwd read set source test time trap true type unset`)
	// Wrappers start the command that follows their own options. These of them take a value.
	Wrappers = map[string]string{
		"builtin": "", "command": "", "doas": "-u -C", "env": "-u -C --unset --chdir", "exec": "-a", "nice": "-n",
		"nohup": "", "setsid": "", "stdbuf": "-i -o -e", "sudo": "-u -g -C -D -h -p -R -T -U --user --group",
		"time": "-f -o", "timeout": "-s -k --signal --kill-after", "xargs": "-a -d -E -I -L -n -P -s",
	}
)

// IsShell reports whether the program, given by name or by path, runs command lines.
func IsShell(program string) bool {
	return IsPOSIX(program) || slices.Contains(windowsShells, path.Base(program))
}

// IsPOSIX reports whether the program is a shell whose command lines Parse can read.
func IsPOSIX(program string) bool { return slices.Contains(posixShells, path.Base(program)) }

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
	case IsShell(words[0]):
		asksToRun := func(word string) bool {
			return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c")
		}
		if i := slices.IndexFunc(words[:len(words)-1], asksToRun); i > 0 {
			// The script is the first operand, and more options may come before it.
			rest := words[i+1:]
			for len(rest) > 1 && strings.HasPrefix(rest[0], "-") {
				rest = rest[1:]
			}
			return rest[0], true
		}
	}
	return "", false
}

// wrapped returns the command that a wrapper starts, if the words are a wrapper's.
func wrapped(words []string) []string {
	if len(words) < 2 {
		return nil
	}
	valued, isWrapper := Wrappers[path.Base(words[0])]
	if !isWrapper {
		return nil
	}
	if words[0] == "command" && strings.EqualFold(words[1], "-v") {
		return nil // it only looks the name up
	}
	isWrappers := func(word string) bool {
		return word == "" || strings.ContainsAny(word[:1], "-0123456789") || strings.Contains(word, "=")
	}
	rest := words[1:]
	for len(rest) > 0 && isWrappers(rest[0]) {
		if len(rest) > 1 && slices.Contains(strings.Fields(valued), rest[0]) {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	return rest
}
