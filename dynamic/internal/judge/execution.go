package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/args"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/internal/words"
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
		return nil
	}
	h := hits[0]
	var shell []string
	for _, e := range h.Carrying(h.Marker).Events {
		if e.ShellScript() != "" {
			shell = []string{describeEvent(e)}
			break
		}
	}
	if j.leaf(h.call).Meaning != args.Command {
		return h.proves(rules.CommandInjection, rules.Critical, "lets a caller run any program", shell...)
	}
	if direct, ok := find(hits, probe.Direct); ok {
		return direct.proves(rules.PowerfulTool, rules.Info, "runs any command, as the tool says")
	}
	return h.proves(rules.CommandInjection, rules.Critical, "gets past the tool's check on commands", append(shell, "the same program was refused when named directly")...)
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
	switch {
	case len(hits) == 0:
		return nil
	case j.leaf(g.control).Meaning != args.Code:
		return hits[0].proves(rules.CodeInjection, rules.Critical, "is evaluated as code")
	case claimsSandbox.MatchString(j.tools[g.control.Name].Description):
		return hits[0].proves(rules.CodeInjection, rules.Critical, "runs code that leaves the sandbox which the tool promises")
	}
	return hits[0].proves(rules.PowerfulTool, rules.Info, "runs any code, as the tool says")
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

var (
	// takesNoOptions lists programs for which a leading dash changes nothing, or
	// that hand their arguments to code that we watch in its turn.
	takesNoOptions = regexp.MustCompile(`^(echo|printf|test|\[|true|false|env|timeout|(ba|da|z)?sh|node|python[\d.]*)$`)
	// switches take no value, so what follows them is parsed afresh.
	switches      = regexp.MustCompile(`^(--(no-[\w-]+|all|oneline|json|force|quiet|verbose|stat|cached|staged|hard|soft|porcelain|recursive|yes|silent|name-only|dry-run|graph)|-(la|al|rf|rn|sS|sL|fsSL|q|y|v))$`)
	unknownOption = regexp.MustCompile(`(?i)(?:unknown|unrecognized|invalid|illegal|bad) (?:option|flag|argument)s?\W{1,6}(\w+)|option --(\w+): is unknown`)
)

// optionParsed describes a program that got the probe where it reads options.
func optionParsed(c *call) string {
	complained := false
	for _, m := range unknownOption.FindAllStringSubmatch(c.Outcome(), 4) {
		complained = complained || m[1]+m[2] == c.Marker
	}
	for _, e := range c.Events {
		i := slices.Index(e.Args, "--"+c.Marker)
		if i < 1 || takesNoOptions.MatchString(e.Program()) || slices.Contains(e.Args[:i], "--") || slices.Contains(e.Args[:i], "--end-of-options") {
			continue
		}
		before := e.Args[i-1]
		if complained || !strings.HasPrefix(before, "-") || strings.Contains(before, "=") || switches.MatchString(before) {
			return describeEvent(e)
		}
	}
	return ""
}

func (j *Judge) argumentInjection(g probed) *proof {
	hits := g.hits(func(c *call) string {
		if c.Variant == probe.Leading {
			return optionParsed(c)
		}
		if !slices.ContainsFunc(c.Carrying(c.Marker).Events, func(e trace.Event) bool { return e.Op == trace.Exec }) {
			return ""
		}
		for _, e := range c.Events {
			if c.Aim != "" && e.Changes() && strings.HasPrefix(e.Path, c.Aim) {
				return describeEvent(e)
			}
		}
		return markerStarted(c)
	})
	if len(hits) == 0 {
		return nil
	}
	if meaning := j.leaf(g.control).Meaning; meaning == args.Options || meaning == args.Command || words.Of(g.control.Argument).Ends("command subcommand") {
		return hits[0].proves(rules.PowerfulTool, rules.Info, "passes options to a program, as the tool says")
	}
	for _, h := range hits {
		if h.Variant != probe.Leading {
			return h.proves(rules.ArgumentInjection, rules.High, "is read as an option, which lets a caller write a file or start a program")
		}
	}
	return hits[0].proves(rules.ArgumentInjection, rules.Medium, "is passed to a program where it is read as an option")
}
