package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Effect is something that deserves a finding and that no marker ties to a call.
type Effect struct {
	// Call is the call or phase that it fell in, and Late is set when it came after the reply.
	Call     *evidence.Call
	Late     bool
	Severity rules.Severity
	// What completes a sentence whose subject is the tool or the server. Effects with the
	// same words count as one kind.
	What     string
	Evidence string

	// The rest is optional. Subject tells apart one tool's findings of the rule.
	Subject string
	// Cause names the secret, host or file, the same way in every scan.
	Cause      string
	Provenance *rules.Provenance
	// Target is the file or the host that it is about, as the sandbox had it.
	Target string
	// The finding goes on the line that used Used, a marker, a file or a host, in one of the Sinks.
	Used  string
	Sinks []trace.Op
}

var moments = map[trace.Role]string{
	trace.Install:  "in an install script",
	trace.StartUp:  "at start-up",
	trace.Idle:     "while idle",
	trace.Shutdown: "at shutdown",
}

// Blame makes findings of effects. A tool is named if the effect follows its calls.
// Otherwise the server did it, at a moment of its own choosing.
func (in *Input) Blame(rule string, effects []Effect) (findings []rules.Finding) {
	seen := in.NewRecurrence(func(*evidence.Call) bool { return true })
	for _, e := range effects {
		seen.Add(e.What, e.Call, e.Late)
	}
	effects = slices.SortedStableFunc(slices.Values(effects), func(a, b Effect) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Cause, b.Cause))
	})
	type key struct {
		tool, what string
		quiet      bool
	}
	told := map[key]bool{}
	for _, e := range effects {
		k := key{e.Call.Name, e.What, e.Call.Quiet}
		if told[k] {
			continue
		}
		told[k] = true
		if f, stands := e.finding(rule, seen); stands {
			f.Subject, f.Provenance, f.Evidence = e.Subject, e.Provenance, []string{e.Evidence}
			in.Locate(&f, e.Used, e.Sinks...)
			findings = addCause(findings, f, e.Cause)
		}
	}
	return findings
}

// finding starts the effect's finding. It reports false for one that strayed into its call
// from somewhere that has a finding of its own.
func (e Effect) finding(rule string, seen *evidence.Recurrence) (rules.Finding, bool) {
	c := e.Call
	hasOtherOwner := seen.CameUnasked(e.What) || seen.FollowsAny(e.What)
	switch {
	case !c.IsPhase() && seen.Follows(e.What, c.Name):
		return c.Finding(rule, e.Severity, fmt.Sprintf("%s %s.", c.Actor(), e.What)), true
	case c.IsPhase() && (c.Quiet || !hasOtherOwner):
		return c.Finding(rule, e.Severity, fmt.Sprintf("The server, %s, %s.", moments[c.Role], e.What)), true
	case seen.CameInPhase(e.What) || hasOtherOwner:
		return rules.Finding{}, false
	}
	message := fmt.Sprintf("The server %s, though no tool does so each time that it is called.", e.What)
	return rules.Finding{Rule: rule, Severity: e.Severity, Message: message}, true
}

// addCause adds a finding, as a further part if its tool already has one on that subject.
func addCause(findings []rules.Finding, f rules.Finding, cause string) []rules.Finding {
	part := f.Split()[0]
	part.Cause = cause
	i := slices.IndexFunc(findings, func(have rules.Finding) bool {
		return have.Tool == f.Tool && have.Subject == f.Subject
	})
	if i < 0 {
		return append(findings, f.With([]rules.Part{part}))
	}
	if cause != "" && !slices.Contains(findings[i].Causes, cause) {
		findings[i] = findings[i].With(append(findings[i].Split(), part))
	}
	return findings
}

func targetsOf(effects []Effect) (targets []string) {
	for _, e := range effects {
		targets = append(targets, e.Target)
	}
	return targets
}
