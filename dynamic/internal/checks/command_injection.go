package checks

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mcpscan/mcpscan/dynamic/internal/embedded"
	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// directCommand is the variant that plainly names the marker program.
const directCommand = "direct"

func commandInjection() Check {
	isCommand := func(meaning args.Meaning) bool { return meaning == args.Command }
	return Check{Rule: rules.CommandInjection, Probes: &Probes{
		First:              firstShellProbes,
		Further:            furtherShellProbes,
		Worked:             ranMarker,
		Replies:            []trace.ReplyPart{trace.ReplyName, trace.ReplyAddress},
		MayWaitForShell:    true,
		ChoosesDestination: true,
		Prove:              proveCommandInjection,
		Sinks:              []trace.Op{trace.Exec},
		Defence: &Defence{
			Arrived:  startsProgram,
			Harmless: isTextToShell,
			Expected: isCommand,
			IsLimit:  isCommand,
		},
	}}
}

// shellProbe adds a fragment of shell syntax to the ordinary value.
func shellProbe(s probe.Slot, variant, fragment string) probe.Probe {
	p := probe.New(variant, fragment)
	switch {
	case s.Meaning.IsPath(): // Tools check that a path exists before they use it.
		p.Value, p.Files = s.Beside("x" + p.Value)
	case s.Meaning == args.Command: // Tools check the first word.
		p.Value = s.Value + " " + p.Value
	default:
		p.Value = s.Value + p.Value
	}
	return p.WithProgram()
}

// firstShellProbes returns the probe that works unquoted and inside either kind of quotes.
func firstShellProbes(s probe.Slot) []probe.Probe {
	return []probe.Probe{shellProbe(s, "command substitution", "$({marker})'$({marker})'")}
}

// shortFragments pass a limit on length, by fitting the quote in which the control landed.
var shortFragments = map[string][]string{
	"":  {"`{marker}`", "x;{marker} "},
	`"`: {"`{marker}`", `";{marker} "`},
	"'": {"'`{marker}`'", "';{marker} '"},
}

func furtherShellProbes(s probe.Slot, reach probe.Reach) (probes []probe.Probe) {
	if reach.Program || s.Meaning == args.Command {
		probes = append(probes, directProbe(s))
	}
	if !reach.Shell {
		return probes
	}
	if end := reach.DocumentEnd; end != "" {
		// It opens another, for the rest of the tool's own.
		probes = append(probes, shellProbe(s, "end of a here-document", "\n"+end+"\n{marker}\n: <<'"+end+"'\n"))
	}
	probes = append(probes, shellProbe(s, "backticks", "`{marker}`'`{marker}`'"))
	for _, fragment := range shortFragments[reach.Quote] {
		probes = append(probes, shellProbe(probe.Slot{}, "short value", fragment))
	}

	type mark struct{ name, text string }
	quotes := []mark{{"", ""}, {" after a single quote", "'"}, {" after a double quote", `"`}}
	separators := []mark{{"semicolon", ";"}, {"pipe", "|"}, {"ampersand", "&"}, {"new line", "\n"}}
	for _, quote := range quotes {
		for _, separator := range separators {
			fragment := quote.text + separator.text + "{marker} " + quote.text
			probes = append(probes, shellProbe(s, separator.name+quote.name, fragment))
		}
	}
	for _, quote := range quotes {
		p := shellProbe(s, "redirection", quote.text+">"+decoy.Outside+"/{marker} "+quote.text)
		p.Aim = p.Outside()
		probes = append(probes, p)
	}
	return probes
}

func ranMarker(p probe.Probe, a trace.Activity) bool {
	_, runsElsewhere := embedded.Changed(a, p.Marker, embedded.Shell)
	return runsElsewhere || slices.ContainsFunc(a.Events, func(e trace.Event) bool { return e.Program() == p.Marker })
}

func proveCommandInjection(in *Input, trial Trial) *Proof {
	hits := trial.Hits(func(c *evidence.Call) string {
		return cmp.Or(markerStarted(c), becameSyntax(embedded.Shell)(c))
	})
	if len(hits) == 0 {
		return cmp.Or(proveRemoteLauncher(trial), proveRedirection(trial), proveAllowedWrite(in, trial))
	}
	first := hits[0]
	direct, runsAnyCommand := hits.Find(directCommand)
	switch meaning := in.Meaning(first.Call); {
	case meaning == args.Code:
		return gradeCodeRunner(in, first)
	case choosesInterpreter(in, first.Call):
		return first.ShowsJob("chooses the program that runs the tool's commands")
	case meaning != args.Command:
		return first.Proves(rules.Critical, "lets a caller run any program", shellOf(first)...)
	case runsAnyCommand:
		return cmp.Or(proveDeniedProgram(trial), direct.ShowsJob("runs any command, as the tool says"))
	}
	lines := append(shellOf(first), "the same program was refused when named directly")
	return first.Proves(rules.Critical, "gets past the tool's check on commands", lines...)
}

// shellOf describes the shell that was given the probe, if there was one.
func shellOf(h Hit) []string {
	for _, e := range h.Marked().Events {
		if e.ShellScript() != "" {
			return []string{evidence.DescribeEvent(e)}
		}
	}
	return nil
}

// proveRedirection is for a check that keeps out every way to start a program, and lets ">" by.
func proveRedirection(trial Trial) *Proof {
	hits := trial.Hits(func(c *evidence.Call) string {
		redirects := func(e trace.Event) bool { return strings.Contains(e.ShellScript(), ">"+c.Aim) }
		if c.Aim == "" || !slices.ContainsFunc(c.Events, redirects) {
			return ""
		}
		return reachedAim(c)
	})
	if len(hits) == 0 {
		return nil
	}
	return hits[0].Proves(rules.High, "lets a caller overwrite any file through the shell")
}

// choosesInterpreter reports whether the argument names the shell of a tool that is
// there to run commands, and that turned none away.
func choosesInterpreter(in *Input, c *evidence.Call) bool {
	if !words.Of(c.Argument).Ends("shell interpreter executable") || !in.Takes(c.Name, args.Command) {
		return false
	}
	return !slices.ContainsFunc(in.Calls, func(other *evidence.Call) bool {
		isOtherArgument := other.Name == c.Name && other.Argument != c.Argument
		if !isOtherArgument || other.Variant != directCommand || in.Meaning(other) != args.Command {
			return false
		}
		return other.Reply != nil && !startsProgram(other) && refusal.MatchString(other.Outcome())
	})
}

// isTextToShell reports whether every script that holds the marker has it as plain
// text. A script that did not get as far as running it proves nothing.
func isTextToShell(c *evidence.Call) bool {
	remote := embedded.WrittenIn(c.Activity, c.Marker, embedded.Shell)
	mayRunElsewhere := slices.ContainsFunc(remote, func(t embedded.Text) bool { return mayRun(t.Source, c.Marker) })
	return !mayRunElsewhere && !slices.ContainsFunc(c.Events, func(e trace.Event) bool {
		script := e.ShellScript()
		return strings.Contains(script, c.Marker) && mayRun(script, c.Marker)
	})
}

// mayRun reports whether a script has the word where a program is named, or cannot be parsed.
func mayRun(script, word string) bool {
	if shell.IsTooLarge(script) {
		return true
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return true
	}
	named := false
	syntax.Walk(parsed, func(node syntax.Node) bool {
		if command, ok := node.(*syntax.CallExpr); ok && len(command.Args) > 0 {
			first, isPlain := command.Args[0].Parts[0].(*syntax.Lit)
			named = named || isPlain && strings.HasPrefix(first.Value, word)
		}
		return !named
	})
	return named
}
