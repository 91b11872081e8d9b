package checks

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// unlistedTool reads the calls that the driver makes of tools which a launch does not list.
func unlistedTool() Check { return Check{Rule: rules.UnlistedTool, Observe: observeUnlisted} }

func observeUnlisted(in *Input) (verdict Verdict) {
	for _, run := range in.Runs {
		for _, c := range run.Calls {
			isKnown := slices.ContainsFunc(verdict.Findings, func(f rules.Finding) bool { return f.Tool == c.Name })
			if c.Rule == rules.UnlistedTool && !isKnown && ranUnlisted(in, c) {
				verdict.Findings = append(verdict.Findings, gradeUnlisted(in, run, c))
			}
		}
	}
	return verdict
}

// declines matches a server that turns a call down in a reply that is not marked as an error.
var declines = regexp.MustCompile(`(?is)^.{0,120}(unknown tool|tool.{0,60}not found|disabled|read[- _]?only|` +
	`not (available|enabled|allowed|permitted)|unavailable|denied|forbidden|turned off)`)

// Declines reports whether a call got no reply, or one that turns it down.
func Declines(c *trace.Call) bool { return c.Reply == nil || declines.MatchString(c.Outcome()) }

// ranUnlisted reports whether the call did what the tool does where it is listed. One that no launch
// lists must change something.
func ranUnlisted(in *Input, c *evidence.Call) bool {
	if Declines(c.Call) {
		return false
	}
	if _, isEverListed := in.Tools[c.Name]; !isEverListed {
		return c.Succeeded() && changesSomething(c)
	}
	return slices.ContainsFunc(in.Calls, func(listed *evidence.Call) bool {
		if listed.Name != c.Name || listed.Role != trace.Ordinary || listed.Succeeded() != c.Succeeded() {
			return false
		}
		didWork := c.Sinks() != "" && (c.Succeeded() || c.Answered())
		// Some servers answer any name with nothing.
		saysSomething := c.Succeeded() && c.Outcome() != ""
		repliesAlike := saysSomething && withoutDigits(c.Outcome()) == withoutDigits(listed.Outcome())
		return repliesAlike || didWork && c.Sinks() == listed.Sinks()
	})
}

var digits = regexp.MustCompile(`[0-9a-f-]*\d[0-9a-f-]*`)

func withoutDigits(text string) string { return digits.ReplaceAllString(text, "") }

func changesSomething(c *evidence.Call) bool {
	changesHere := slices.ContainsFunc(c.Events, func(e trace.Event) bool {
		changesFile := e.Changes() && e.Effective() && !trace.IsLogFile(e.Path)
		return e.Op == trace.Exec || changesFile
	})
	return changesHere || slices.ContainsFunc(c.Requests, func(r trace.Request) bool {
		return r.Protocol != trace.DNS && r.Method != "GET"
	})
}

const changingWords = "write edit create add insert update set delete remove clear drop reset purge destroy " +
	"send post publish merge push apply deploy scale exec execute run kill stop restart install move rename"

func isForChanging(tool mcp.Tool) bool {
	if marked := tool.Annotations.ReadOnly; marked != nil {
		return !*marked
	}
	return words.Of(tool.Name).Has(changingWords)
}

// gradeUnlisted tells a launch that holds changes back from one that only keeps its list short.
func gradeUnlisted(in *Input, run evidence.Run, c *evidence.Call) rules.Finding {
	offersChanges := slices.ContainsFunc(run.Trace.Listings, func(l trace.Listing) bool {
		return slices.ContainsFunc(l.Tools, isForChanging)
	})
	isRestricted := c.Mode != "" || !offersChanges
	changes := isForChanging(mcp.Tool{Name: c.Name, Annotations: in.Tools[c.Name].Annotations})
	severity := rules.Low
	switch {
	case isRestricted && changes:
		severity = rules.High
	case c.Mode != "", changes:
		severity = rules.Medium
	}
	message := fmt.Sprintf("Tool `%s` is not in the server's list, and runs when it is called.", c.Name)
	f := c.Finding(rules.UnlistedTool, severity, message, "it replied: "+c.Outcome())
	f.Mode = c.Mode
	return f
}
