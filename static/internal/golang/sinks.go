package golang

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

func (c libraryCall) sink(role rules.GoRole) []value {
	x := c.operand(0)
	switch role {
	case rules.GoExec:
		argv := c.elements(c.operand(1))
		if !strings.HasPrefix(c.callee, "Command") && len(argv) > 0 {
			argv = argv[1:] // the program's own name
		}
		c.exec(x, argv)
	case rules.GoSQL:
		c.sql(c.flatten(x))
	case rules.GoFiles:
		c.file(x)
		c.file(c.operand(1))
	case rules.GoFile:
		c.file(x)
		return one(c.fileContent(x))
	case rules.GoRequest:
		c.request(x)
		for _, sent := range c.args[c.at:] {
			c.sent(x, sent)
		}
		return one(pointerTo(&cell{address: &x}))
	case rules.GoAuthenticate, rules.GoSetEntry:
		c.setEntry(role, x)
	default:
		return nil
	}
	return one(unknown)
}

// unsafe returns the arguments in v that lack some of the safety.
func (f *frame) unsafe(v value, s safety) []taint {
	if f.tool == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(v.given(f.facts).taints), func(t taint) bool { return t.kind != fromArgument || t.safe&s == s })
}

// states reports whether the tool openly takes such a thing in this argument:
// the argument is named for it, or is all that is run by a tool that says so.
func (f *frame) states(t taint, nouns string) bool {
	about := words.Of(f.tool.Name, f.tool.Description)
	return words.Of(t.name).Ends(nouns) || t.before == "" && about.Has(nouns) && about.Has("run execute exec evaluate eval")
}

const commandWords = "command cmd cmdline commandline script shell code program executable binary argv"

func hasOption(v value, list string) bool {
	return slices.ContainsFunc(v.options, func(text string) bool { return listed(list, path.Base(text)) })
}

func (f *frame) exec(program value, argv []value) {
	for _, t := range f.unsafe(program, safeShell|safePath) {
		if t.before == "" {
			f.reach(t, rules.CommandInjection, rules.Medium, "chooses the program that is started", f.states(t, commandWords))
		}
	}
	shell, interpreter := hasOption(program, library.Shells), hasOption(program, library.Interpreters)
	previous, ended := unknown, hasOption(program, library.Optionless)
	for _, arg := range argv {
		runs := slices.ContainsFunc(previous.options, func(flag string) bool { return listed("-c -lc -ic -ec -xc /c /C -Command -e --eval", flag) })
		switch {
		case runs && (shell || len(program.options) == 0 && previous.text == "-c"):
			for _, t := range f.unsafe(arg, safeShell) {
				f.reach(t, rules.CommandInjection, rules.Critical, "reaches a shell", f.states(t, commandWords))
			}
			ended = true
		case runs && interpreter:
			for _, t := range f.unsafe(arg, safeShell|safeSQL) {
				f.reach(t, rules.CodeInjection, rules.Critical, "is run as code", f.states(t, commandWords+" expression source"))
			}
			ended = true
		case arg.text == "--" || arg.text == "--end-of-options":
			ended = true
		case !ended && (!strings.HasPrefix(previous.text, "-") || !listed(library.ValueOptions, strings.TrimLeft(previous.text, "-"))):
			for _, t := range f.unsafe(arg, safeOption) {
				if t.before == "" {
					f.reach(t, rules.ArgumentInjection, rules.Medium, "can be taken for an option of a program", f.states(t, commandWords+" arg argument flag option subcommand"))
				}
			}
		}
		// A wrapper such as env, sudo or docker may start a shell in its turn.
		shell, previous = shell || hasOption(arg, library.Shells), arg
	}
}

func (f *frame) sql(query value) {
	for _, t := range f.unsafe(query, safeSQL) {
		name, severity := words.Of(t.name), rules.High
		if name.Ends("where filter condition clause") && !strings.HasSuffix(strings.TrimRight(t.before, "%"), "'") {
			severity = rules.Medium // it is meant to be SQL, if not any SQL
		}
		stated := t.before == "" || name.Ends("sql statement") || name.Ends("query") && strings.Count(t.before, "'")%2 == 0 && !strings.Contains(t.before, "=")
		f.reach(t, rules.SQLInjection, severity, "reaches the text of a SQL statement", stated)
	}
}

func (f *frame) file(name value) {
	taints := f.unsafe(name, safePath)
	rooted := func(t taint) bool { return t.before != "" && !strings.HasPrefix(t.before, input) }
	for _, t := range taints {
		// A tool that also takes the path as it is only resolves relative ones.
		open := slices.ContainsFunc(taints, func(o taint) bool { return o.origin == t.origin && !rooted(o) })
		switch {
		case t.safe&noDots != 0 && rooted(t):
		case !open, t.safe&guarded != 0 && t.safe&noDots == 0:
			f.reach(t, rules.PathTraversal, rules.High, "can name a file outside the tool's directory", false)
		default:
			f.reach(t, rules.PathTraversal, rules.Medium, "can name any file", false)
		}
	}
}

func (f *frame) request(address value) {
	for _, t := range f.unsafe(address, safeHost|safeSegment) {
		_, rest, hasScheme := strings.Cut(t.before, "://")
		switch {
		case strings.HasPrefix(t.before, input), strings.HasPrefix(rest, input):
			// It only adds to an address that another argument chose.
		case t.before == "" || hasScheme && rest == "":
			if t.safe&safeHost == 0 {
				f.reach(t, rules.RequestForgery, rules.Medium, "chooses the host of a request", false)
			}
		case t.safe&safeSegment == 0:
			f.reach(t, rules.URLInjection, rules.Medium, "reaches a request's URL without being escaped", false)
		}
	}
}

// reach reports that an argument gets to a sink, or notes the capability if that is the tool's job.
func (f *frame) reach(t taint, rule string, severity rules.Severity, does string, stated bool) {
	finding := rules.Finding{Rule: rule, Severity: severity, Message: fmt.Sprintf("Argument `%s` of `%s` %s.", t.name, f.tool.Name, does)}
	if t.name == "" || t.name == anyKey {
		finding.Message = fmt.Sprintf("An argument of `%s` %s.", f.tool.Name, does)
	} else {
		finding.Argument = t.name
	}
	if stated {
		finding.Rule, finding.Subject, finding.Severity = rules.PowerfulTool, rule, rules.Info
		finding.Message += " That is the tool's stated job."
	}
	f.report(finding, t, "it "+does)
}
