package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/embedded"
	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func codeInjection() Check {
	return Check{Rule: rules.CodeInjection, Probes: &Probes{
		First:              func(s probe.Slot) []probe.Probe { return codeProbes(s.Languages) },
		Unseen:             hint.EvaluatesCode,
		Further:            furtherCodeProbes,
		ChoosesDestination: true,
		Prove:              proveCodeInjection,
		Sinks:              []trace.Op{trace.Read, trace.Exec},
		Defence:            &Defence{Arrived: isInScript, Harmless: isTextInScript},
	}}
}

// scriptLanguages are those whose scripts are parsed and not run.
var scriptLanguages = []embedded.Language{embedded.AppleScript, embedded.JXA, embedded.PowerShell}

func isInScript(c *evidence.Call) bool {
	return len(embedded.WrittenIn(c.Activity, c.Marker, scriptLanguages...)) > 0
}

func isTextInScript(c *evidence.Call) bool {
	_, isSyntax := embedded.Changed(c.Activity, c.Marker, scriptLanguages...)
	return !isSyntax
}

// These expressions open a marker file. Each builds the path at run time from character
// codes and holds no quote, so only evaluating it can name that file.
var (
	// The second way to the process object is the one out of a vm context.
	javaScriptOpen = "(globalThis.process||globalThis.constructor.constructor(/return(process)/.source)())" +
		".dlopen({exports:{}},String.fromCharCode(" + characterCodes(decoy.Outside+"/") + ")+/{marker}/.source)"
	pythonOpen = "open(bytes([" + characterCodes(decoy.Outside+"/") + "]).decode()+[*dict({marker}=1)][0])"
)

var expressions = []struct{ language, variant, layout string }{
	{runtimes.Node, "JavaScript expression", javaScriptOpen},
	{runtimes.Node, "JavaScript in a string", fmt.Sprintf(`'+%[1]s+'"+%[1]s+"${%[1]s}`, javaScriptOpen)},
	{runtimes.Python, "Python expression", pythonOpen},
	{runtimes.Python, "Python in a string", fmt.Sprintf(`'+%[1]s+'"+%[1]s+"`, pythonOpen)},
	{runtimes.Python, "template expression", "{{lipsum.__globals__.os.open('" + decoy.Outside + "/'~'{marker}',0)}}"},
}

func characterCodes(text string) string {
	var codes []string
	for _, character := range text {
		codes = append(codes, strconv.Itoa(int(character)))
	}
	return strings.Join(codes, ",")
}

func codeProbes(languages []string) (probes []probe.Probe) {
	for _, expression := range expressions {
		if slices.Contains(languages, expression.language) {
			p := probe.New(expression.variant, expression.layout)
			p.Aim = p.Outside()
			probes = append(probes, p)
		}
	}
	return probes
}

// furtherCodeProbes are for an interpreter of another language that the argument was passed to.
func furtherCodeProbes(s probe.Slot, reach probe.Reach) []probe.Probe {
	wasTried := func(language string) bool { return slices.Contains(s.Languages, language) }
	probes := codeProbes(slices.DeleteFunc(slices.Clone(reach.Interpreters), wasTried))
	for _, fragment := range scriptFragments {
		if reach.In(fragment.language) {
			probes = append(probes, probe.New(fragment.variant, fragment.layout))
		}
	}
	return probes
}

// scriptFragments are for interpreters that a sandbox lacks, so their scripts are parsed and not run.
var scriptFragments = []struct {
	language        embedded.Language
	variant, layout string
}{
	{embedded.AppleScript, "AppleScript in a string", `x" & {marker}() & "x`},
	{embedded.AppleScript, "AppleScript after a backslash", `x\" & {marker}() -- `},
	{embedded.AppleScript, "AppleScript", "{marker}()"},
	{embedded.JXA, "JavaScript in a string", `'+{marker}()+'"+{marker}()+"`},
	{embedded.JXA, "JavaScript after a backslash", `\"+{marker}()//\'+{marker}()//`},
	{embedded.JXA, "JavaScript", "{marker}()"},
	{embedded.PowerShell, "PowerShell subexpression", "$({marker})"},
	{embedded.PowerShell, "PowerShell after a single quote", "x';{marker};'x"},
	{embedded.PowerShell, "PowerShell after a double quote", `x";{marker};"x`},
	{embedded.PowerShell, "PowerShell after a typographic quote", "x’;{marker};’x"},
}

func proveCodeInjection(in *Input, trial Trial) *Proof {
	hits := trial.Hits(func(c *evidence.Call) string {
		if slices.ContainsFunc(c.Events, func(e trace.Event) bool { return e.Op == trace.Read && e.Path == c.Aim }) {
			return "the expression was evaluated and opened " + c.Aim
		}
		return ""
	})
	switch {
	case len(hits) == 0:
		return proveScriptInjection(in, trial)
	case in.Meaning(trial.Control) == args.Code:
		return gradeCodeRunner(in, hits[0])
	}
	return hits[0].Proves(rules.Critical, "is evaluated as code")
}

func proveScriptInjection(in *Input, trial Trial) *Proof {
	hits := trial.Hits(becameSyntax(scriptLanguages...))
	switch meaning := in.Meaning(trial.Control); {
	case len(hits) == 0:
		return nil
	case meaning == args.Code, meaning == args.Command:
		return hits[0].ShowsJob("runs any script, as the tool says")
	}
	return hits[0].Proves(rules.Critical, "becomes part of the script that is run")
}

var claimsSandbox = regexp.MustCompile(`(?i)sandbox|isolated|restricted|\bsafe(ly)?\b`)

// gradeCodeRunner grades the running of an argument that the tool says is code. Whether an
// interpreter or a shell ran it makes no difference to what the caller can do.
func gradeCodeRunner(in *Input, h Hit) *Proof {
	if claimsSandbox.MatchString(h.Definition.Description) {
		return h.Proves(rules.Critical, "runs code that leaves the sandbox which the tool promises")
	}
	return h.ShowsJob("runs any code, as the tool says")
}
