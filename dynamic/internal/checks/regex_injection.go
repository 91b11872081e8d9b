package checks

import (
	"regexp"

	"github.com/mcpscan/mcpscan/dynamic/internal/embedded"
	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

// regexInjection's probe opens a group and does not close it.
func regexInjection() Check {
	return Check{Rule: rules.RegexInjection, Probes: &Probes{Further: patternProbes, Prove: proveRegexInjection}}
}

var saysRegex = regexp.MustCompile(`(?i)regex|regular expression`)

func patternProbes(s probe.Slot, reach probe.Reach) []probe.Probe {
	own := s.Name + " " + s.Description
	isDescribedSo := words.Of(own).Has("pattern glob") || saysRegex.MatchString(own+" "+s.About)
	mayBeCompiled := reach.StaysInside() || reach.In(embedded.Pattern) || s.Read.Reaches(hint.CompilesPattern)
	isPlainText := s.Meaning == args.Text || s.Meaning == args.ID
	if isDescribedSo || !mayBeCompiled || !isPlainText {
		return nil
	}
	return []probe.Probe{probe.New("open group", "({marker}")}
}

// openGroup matches the complaints of Node, Python and Go.
var openGroup = regexp.MustCompile(`Unterminated group|missing \), unterminated subpattern|missing closing \)`)

func proveRegexInjection(in *Input, trial Trial) *Proof {
	hits := trial.Hits(func(c *evidence.Call) string {
		if complaint := openGroup.FindString(c.Outcome()); complaint != "" {
			return "the server's runtime failed to compile it: " + complaint
		}
		return becameSyntax(embedded.Pattern)(c)
	})
	if len(hits) == 0 || openGroup.MatchString(trial.Control.Outcome()) {
		return nil
	}
	severity := rules.Medium
	if cannotStall := in.Trace.Language == runtimes.Go && len(hits[0].Requests) == 0; cannotStall {
		severity = rules.Low
	}
	return hits[0].Proves(severity, "is compiled as a regular expression")
}
