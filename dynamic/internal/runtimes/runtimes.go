// Package runtimes holds what a run must know of each language, one file to a language.
package runtimes

import (
	"encoding/json"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/rules"
)

// Runtime is what runs a server's code.
type Runtime interface {
	// Language is its name in a trace and in a policy. It is empty if unknown.
	Language() string
	// Interprets reports whether a program of that name runs this language's source.
	Interprets(program string) bool
	// Evaluates lists the languages in which its servers can evaluate text as code.
	Evaluates() []string
	// Hook returns what makes its processes report their stacks.
	Hook() Hook
	// Watch returns what makes its processes report when they run one of the lines.
	Watch(lines []rules.Location) Watch
	// Timers says whether the hook can bring a server's timers forward.
	Timers() Timers
}

// Hook is code that a runtime loads before the server's.
type Hook struct {
	Files []decoy.File
	Env   []Variable
}

// ReportFile is where a server's processes append what they report, as lines of JSON.
const ReportFile = engine.Hooks + "/stacks"

// Watch is empty if the runtime cannot tell which lines run.
type Watch struct {
	// Files are planted in the sandbox, and Sources are compiled in place of the project's own.
	Files, Sources []decoy.File
}

// watchByHook gives the lines to the hooks, which each take those of their own language.
func watchByHook(lines []rules.Location) Watch {
	if len(lines) == 0 {
		return Watch{}
	}
	list, _ := json.Marshal(lines) // Locations always encode.
	return Watch{Files: []decoy.File{{Path: engine.Hooks + "/watched.json", Data: list, Mode: 0o644}}}
}

// Variable is one that a runtime needs.
type Variable struct {
	Name, Value string
	// Separator is set for a list, which a server's own value extends instead of replacing.
	Separator string
}

// Timers says how a server's pending timers can be seen to fire.
type Timers int

// The kinds of timers.
const (
	RealTime  Timers = iota // only by waiting
	Fireable                // on a signal
	Uncertain               // perhaps on a signal, so both are done
)

// all lists the runtimes, under the kind of target that they run.
var all = []struct {
	kind    target.Kind
	runtime Runtime
}{
	{target.Node, node{}},
	{target.Python, python{}},
	{target.Go, golang{}},
	{target.Wasm, compiled{}},
}

// For returns a target's runtime. Bun and Deno do not load Node's hook, so they count as unknown.
func For(t *target.Target) Runtime {
	for _, known := range all {
		if known.kind == t.Kind && t.RunsInNode() {
			return known.runtime
		}
	}
	return unknown{}
}

// Hooks returns those of every runtime, since a server may start a program in any language.
func Hooks() (hooks Hook) {
	for _, known := range all {
		hook := known.runtime.Hook()
		hooks.Files = append(hooks.Files, hook.Files...)
		hooks.Env = append(hooks.Env, hook.Env...)
	}
	return hooks
}

// LanguageOf returns the language that a program interprets, or "" if it is no interpreter.
func LanguageOf(program string) string {
	for _, known := range all {
		if known.runtime.Interprets(program) {
			return known.runtime.Language()
		}
	}
	return ""
}
