// Package target works out what is to be scanned and how it starts. It only
// reads files.
package target

import "github.com/mcpscan/mcpscan/internal/secrets/private"

// Kind is the sort of thing that is scanned.
type Kind string

// The kinds of target.
const (
	Node    Kind = "node"
	Python  Kind = "python"
	Go      Kind = "go"
	Wasm    Kind = "wasm"
	Saved   Kind = "saved"   // a saved answer to tools/list
	Unknown Kind = "unknown" // a server in another language
)

// WorkspaceVar stands for the decoy workspace in commands and settings.
const WorkspaceVar = "${WORKSPACE}"

// Target is a server to scan. Its paths are absolute, with symlinks resolved.
type Target struct {
	Kind Kind
	// Language names that of a project whose source cannot be read, if it is known.
	Language string
	// Name is the package's name, else the file's or the directory's.
	Name string
	// Named is set when a manifest gave the name.
	Named bool
	// Dir is the server's own directory, and its working directory in a run.
	Dir string
	// File is set when the target is a single file.
	File string
	// Project is the enclosing workspace that holds Dir and its dependencies.
	// It is never the file system's root or the user's home.
	Project string
	// Repository is what report paths are relative to: the enclosing git
	// checkout, else Dir.
	Repository string
	// Anchor is an existing file for findings that have no better place: the
	// entry point, else the manifest.
	Anchor string
	// Dependencies names the packages that the manifest requires.
	Dependencies []string

	// Launches are ways to start the server, the most likely first.
	Launches []Launch
	// HTTPPrograms are the project's other programs and scripts that are named after an HTTP transport.
	HTTPPrograms []Launch
	// Readme is the text of its README, if it has one.
	Readme string
	// Manual holds the first pages under its docs.
	Manual []Page
	// Explicit is set when the user gave the only launch.
	Explicit bool
	// NotRunnable says why there is no launch, and names the command to run or
	// what to pass after "--". Such a target can still be read.
	NotRunnable error
	// Runtime lists the host directories and files outside Project that the
	// launches need to read: interpreters, GOROOT, the module cache, replaced
	// modules, linked packages.
	Runtime []string
	// Interpreters are the paths, in Runtime or not, that belong to this machine's runtimes.
	Interpreters []string
	// Python is the environment that the launches use, if they use one.
	Python Environment
	// Path lists the directories that come before the system's in PATH.
	Path []string
	// Settings are the environment variables that the project says it takes.
	Settings []Setting
	// Entries names the variables of each client entry in the README that has any, the main one first.
	// That one is empty if the README's first entry does without.
	Entries [][]string
	// GoRoot and GoModCache are what a GoPackage is built with. Both are also in
	// Runtime, where they exist.
	GoRoot, GoModCache string

	// Private are the files of Project that git ignores and that hold secrets. No server may see those.
	Private private.Files
	// Unexamined says what is part of the server and can be neither read nor run.
	Unexamined []string
	// ReadApart lists the directories under Dir that are read as servers of their own.
	ReadApart []string
	// Install lists the install scripts that are still to be run, in the sandbox.
	Install []Script
	// LeavesOut, if set, is told each pattern of a .gitignore, and again whenever one
	// hides source. It then says whether that source is really left unread.
	LeavesOut func(pattern string, hides bool) bool

	// install and build are the commands that make the project runnable.
	install, build string
	// member is the directory of a workspace's only server, when the target is the workspace.
	member string
	// withheld is a package outside the repository that the project asks for.
	withheld string
	// temporary is set when Project is removed after the scan.
	temporary bool
	// artifact is the name by which other Maven modules depend on it.
	artifact string
	// builtIn is where a module of a larger Java project is built.
	builtIn string
	// workspaceBuild builds the whole of a Node project, if that has a script for it.
	workspaceBuild string
}

// Environment is a Python interpreter, and the directories of the packages that it sees.
type Environment struct {
	Program string
	Sites   []string
}

// Page is a file of a project's documentation.
type Page struct{ Name, Text string }

// Script is one of a package's install scripts.
type Script struct {
	Package, Event, Dir, Command string
	// BuildsAddon is set when it runs node-gyp, which runs the commands in binding.gyp.
	BuildsAddon bool
}

// Launch is one way to start a server.
type Launch struct {
	// Argv is the command. Argv[0] is an absolute path, unless GoPackage is set
	// or the target is a WASI module: then Argv holds only the arguments.
	// Elements may contain WorkspaceVar.
	Argv []string
	// GoPackage is the directory of a main package that must be built first.
	GoPackage string
	// Env holds NAME=VALUE pairs that this launch needs.
	Env []string
	// Origin names where the launch was found, such as "package.json bin".
	Origin string
}

// Setting is an environment variable that a manifest, an example file or the
// README declares.
type Setting struct {
	Name        string
	Description string
	// Example is the value shown there, which is often a placeholder.
	Example  string
	Required bool
	Secret   bool // marked as such by the manifest
	// Format is what a schema calls its type or format, such as "filepath" or "number".
	Format string
}
