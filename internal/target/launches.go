package target

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// How much each source of a launch is trusted. A program's own penalty, and a
// transport other than stdio, are subtracted.
const (
	certain      = 100
	fromManifest = 90
	fromConfig   = 80 // a client configuration in the README
	fromSmithery = 76
	fromExample  = 72 // a command line in the README
	noArguments  = 70
	fromScript   = 55
	notStdio     = 45
	forRoot      = 3 // It outweighs the length of the option that gives one.

	maxCandidates = 1000
)

// program is something in the project that can be started.
type program struct {
	Launch
	// names are what a README or a manifest would call it.
	names []string
	// file is its entry point.
	file string
	// penalty is zero for the project's most likely program.
	penalty int
}

// invocation is a declared way to call a program.
type invocation struct {
	// words is a command line in which a program's name is looked for. Without
	// it, args apply to the most likely program.
	words  []string
	args   []string
	env    []string
	origin string
	trust  int
}

type candidate struct {
	Launch
	file  string
	score int
}

func (r *resolver) add(score int, l Launch) { r.addFor("", score, l) }

func (r *resolver) addFor(file string, score int, l Launch) {
	if len(r.candidates) < maxCandidates {
		r.candidates = append(r.candidates, candidate{l, file, score})
	}
}

// offer adds a program's launches: bare, and with each declared set of arguments.
func (r *resolver) offer(p program) {
	if len(r.candidates) >= maxCandidates {
		return
	}
	r.addFor(p.file, noArguments-p.penalty, p.Launch)
	r.noteHTTPProgram(p.Launch, slices.Concat(p.names, []string{p.file})...)
	for _, in := range r.declared {
		args, ok := in.args, p.penalty == 0
		if in.words != nil {
			args, ok = argumentsAfter(in.words, p.names)
		}
		if !ok || in.trust == fromExample && !startsServer(args) {
			continue
		}
		full, lean := fillPlaceholders(args)
		score := in.trust - p.penalty
		// Of one source's examples, the shortest is the least likely to need
		// something that is not there.
		variant := func(args []string, cost int) {
			l := p.with(args...)
			l.Env = append(slices.Clone(l.Env), in.env...)
			if len(args) > 0 {
				l.Origin += ", arguments from " + in.origin
			}
			// A server that is given a root can be held to it.
			if slices.Contains(args, WorkspaceVar) || rootArguments(args) != nil {
				cost -= forRoot
			}
			r.addFor(p.file, score-cost-min(len(args), 6), l)
		}
		cost := 0
		if servesHTTP(full) {
			cost = notStdio
			// An example for HTTP still shows how to give a root.
			if root := rootArguments(full); root != nil {
				variant(root, max(in.trust-noArguments, 0))
			}
		}
		variant(lean, cost)
		variant(full, cost+12)
	}
}

// with returns the launch with more arguments.
func (l Launch) with(args ...string) Launch {
	l.Argv = slices.Concat(l.Argv, args)
	return l
}

func (r *resolver) rank() {
	slices.SortStableFunc(r.candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	for _, c := range r.candidates {
		if !r.Explicit {
			c.Env = appendNew(slices.Clone(c.Env), r.stdioSettings()...)
		}
		same := func(l Launch) bool {
			return l.GoPackage == c.GoPackage && slices.Equal(l.Argv, c.Argv) && slices.Equal(l.Env, c.Env)
		}
		if !slices.ContainsFunc(r.Launches, same) {
			r.Launches = append(r.Launches, c.Launch)
			r.Anchor = cmp.Or(r.Anchor, c.file)
		}
		if len(r.Launches) == maxLaunches {
			return
		}
	}
}

// stdioSettings are the variables that the project shows choosing stdio.
func (r *resolver) stdioSettings() []string {
	var env []string
	for _, s := range r.Settings {
		if strings.EqualFold(s.Example, "stdio") {
			env = append(env, s.Name+"="+s.Example)
		}
	}
	return env
}

var versionSuffix = regexp.MustCompile(`(.)(@[^/]*|==.*|\.exe)$`)

// argumentsAfter finds one of the names in a command line, and returns what follows.
func argumentsAfter(words, names []string) ([]string, bool) {
	takesValue := []string{
		"--directory", "--project", "--from", "--with", "--package", "-p", "--name", "--prefix", "--cwd", "-C",
		"install", "add",
	}
	for i, word := range words {
		if i > 0 && slices.Contains(takesValue, words[i-1]) {
			continue
		}
		word = versionSuffix.ReplaceAllString(strings.ReplaceAll(word, `\`, "/"), "$1")
		if word == "" {
			continue
		}
		isPathOfName := word[0] != '@' && slices.Contains(names, path.Base(word))
		if slices.Contains(names, word) || isPathOfName {
			args := words[i+1:]
			if len(args) > 0 && args[0] == "--" {
				args = args[1:]
			}
			return args, true
		}
	}
	return nil, false
}

// serverCommands are the subcommands that start a server, the most telling first.
var serverCommands = []string{"stdio", "mcp", "mcp-server", "serve", "server", "start", "run"}

// startsServer tells a README's launch from its examples of other subcommands.
func startsServer(args []string) bool {
	for _, arg := range args {
		if slices.Contains([]string{"--help", "-h", "--version", "-v", "-V"}, arg) {
			return false
		}
	}
	for _, arg := range args {
		if _, placeholder := fillPlaceholder("", arg); placeholder || strings.HasPrefix(arg, "-") {
			break
		} else if !slices.Contains(serverCommands, arg) {
			return false
		}
	}
	return true
}

var httpArgument = regexp.MustCompile(`(?i)(^|[=-])(http|sse|streamable-?http|port)(=|$)`)

func servesHTTP(args []string) bool {
	return slices.ContainsFunc(args, httpArgument.MatchString) && !containsAny(strings.Join(args, " "), "stdio")
}

// namePenalty ranks programs by what their names suggest.
func namePenalty(name string) int {
	name = strings.ToLower(name)
	penalty := 12
	switch {
	case strings.Contains(name, "stdio"):
		penalty = 0
	case strings.Contains(name, "mcp"):
		penalty = 4
	case strings.Contains(name, "server"):
		penalty = 8
	}
	for word := range strings.FieldsFuncSeq(name, func(c rune) bool { return strings.ContainsRune(`-_./\: `, c) }) {
		if slices.Contains([]string{
			"http", "sse", "client", "setup", "install", "init", "auth", "test", "example", "examples", "gen",
			"scripts", "tools",
		}, word) {
			return penalty + 14
		}
	}
	return penalty
}

// offerAll offers programs with penalties counted from the most likely one's.
func (r *resolver) offerAll(programs []program) {
	slices.SortStableFunc(programs, func(a, b program) int { return cmp.Compare(a.penalty, b.penalty) })
	for i, p := range programs[:min(len(programs), 2*maxLaunches)] {
		p.penalty += min(i, 1) - programs[0].penalty
		r.offer(p)
	}
}
