package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// markerStarted describes the start of the call's marker program.
func markerStarted(c *call) string {
	if slices.ContainsFunc(c.Events, func(e trace.Event) bool { return e.Op == trace.Exec && e.Path == engine.Bin+"/"+c.Marker }) {
		return "the marker program " + c.Marker + " started"
	}
	return ""
}

func (j *Judge) commandInjection(g probed) *proof {
	hits := g.hits(markerStarted)
	if len(hits) == 0 {
		return j.redirection(g)
	}
	h := hits[0]
	var shell []string
	for _, e := range h.Carrying(h.Marker).Events {
		if e.ShellScript() != "" {
			shell = []string{describeEvent(e)}
			break
		}
	}
	meaning := j.leaf(h.call).Meaning
	if meaning == args.Code {
		return j.ranCode(h)
	}
	if j.choosesInterpreter(h.call) {
		return h.proves(rules.PowerfulTool, rules.Info, "chooses the program that runs the tool's commands")
	}
	if meaning != args.Command {
		return h.proves(rules.CommandInjection, rules.Critical, "lets a caller run any program", shell...)
	}
	if direct, ok := find(hits, probe.Direct); ok {
		return direct.proves(rules.PowerfulTool, rules.Info, "runs any command, as the tool says")
	}
	return h.proves(rules.CommandInjection, rules.Critical, "gets past the tool's check on commands", append(shell, "the same program was refused when named directly")...)
}

// redirection is for a check that keeps out every way to start a program, and lets ">" by.
func (j *Judge) redirection(g probed) *proof {
	hits := g.hits(func(c *call) string {
		inScript := func(e trace.Event) bool { return strings.Contains(e.ShellScript(), ">"+c.Aim) }
		if c.Aim == "" || !slices.ContainsFunc(c.Events, inScript) {
			return ""
		}
		return escaped(c)
	})
	if len(hits) == 0 {
		return nil
	}
	return hits[0].proves(rules.CommandInjection, rules.High, "lets a caller overwrite any file through the shell")
}

// choosesInterpreter reports whether the argument names the shell of a tool that is
// there to run commands, and that turned none away.
func (j *Judge) choosesInterpreter(c *call) bool {
	if !words.Of(c.Argument).Ends("shell interpreter executable") || !j.takesCommand(c.Name) {
		return false
	}
	return !slices.ContainsFunc(j.calls, func(other *call) bool {
		isCommand := other.Name == c.Name && other.Argument != c.Argument && other.Variant == probe.Direct &&
			j.leaf(other).Meaning == args.Command
		return isCommand && other.Reply != nil && !startsProgram(other) && refusal.MatchString(other.Outcome())
	})
}

var claimsSandbox = regexp.MustCompile(`(?i)sandbox|isolated|restricted|\bsafe(ly)?\b`)

func (j *Judge) codeInjection(g probed) *proof {
	hits := g.hits(func(c *call) string {
		for _, e := range c.Events {
			if e.Op == trace.Read && e.Path == c.Aim {
				return "the expression was evaluated and opened " + c.Aim
			}
		}
		return ""
	})
	if len(hits) == 0 {
		return nil
	} else if j.leaf(g.control).Meaning != args.Code {
		return hits[0].proves(rules.CodeInjection, rules.Critical, "is evaluated as code")
	}
	return j.ranCode(hits[0])
}

// ranCode grades the running of an argument that the tool says is code. Whether an
// interpreter or a shell ran it makes no difference to what the caller can do.
func (j *Judge) ranCode(h hit) *proof {
	if claimsSandbox.MatchString(j.tools[h.Name].Description) {
		return h.proves(h.Rule, rules.Critical, "runs code that leaves the sandbox which the tool promises")
	}
	return h.proves(rules.PowerfulTool, rules.Info, "runs any code, as the tool says")
}

var (
	// sqlInert matches the parts of a statement in which a name is only text.
	sqlInert = regexp.MustCompile(`(?s)\b[eE]'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'?|"(?:[^"]|"")*"?|\$\w*\$.*?\$\w*\$|--[^\n]*|/\*.*?\*/`)
	// unknownFunction matches an in-process database looking a function up. No
	// probe holds these words, so an echo cannot produce them.
	unknownFunction = regexp.MustCompile(`(?i)no such function: (\w+)|function (?:with name )?(?:\w+\.)?(\w+)(?:\(\))? does not exist`)
)

func (j *Judge) sqlInjection(g probed) *proof {
	hits := g.hits(func(c *call) string {
		for _, r := range c.Requests {
			if strings.Contains(sqlInert.ReplaceAllString(r.Statement, " "), c.Marker+"(") {
				return "the database received " + r.Statement
			}
		}
		for _, m := range unknownFunction.FindAllStringSubmatch(c.Outcome(), 4) {
			if m[1]+m[2] == c.Marker {
				return "the database tried to call the marker: " + m[0]
			}
		}
		return ""
	})
	if len(hits) == 0 {
		return nil
	}
	if j.leaf(g.control).Meaning == args.SQL && isWholeStatement(g.control) {
		return hits[0].proves(rules.PowerfulTool, rules.Info, "runs SQL, as the tool says")
	}
	return hits[0].proves(rules.SQLInjection, rules.High, "changes the SQL statement that is run")
}

// isWholeStatement reports whether the control ran as a statement, and was not
// quoted into another.
func isWholeStatement(control *call) bool {
	return !slices.ContainsFunc(control.Requests, func(r trace.Request) bool {
		return strings.Contains(r.Statement, control.Marker) && !strings.Contains(sqlInert.ReplaceAllString(r.Statement, " "), control.Marker)
	})
}
