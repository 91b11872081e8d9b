package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// This file decides whose an effect is, when no marker says so. The call that was open
// may only have been passing by: an earlier call's work, or the server's own, goes on
// whatever is being called.

// tally is where one kind of effect was seen.
type tally struct {
	// unasked is set when the server had it with no call to blame, deferred when it
	// came after some call's reply, and inPhase when it came in any phase.
	unasked, deferred, inPhase bool
	byTool                     map[string]*toolTally
}

// toolTally is where the effect was seen in the calls of one tool.
type toolTally struct {
	// prompt holds the calls that had it before their reply.
	prompt map[*call]bool
	// rounds holds those in which it came while the tool was being called alone.
	rounds map[round]bool
}

// tallies holds a tally for each kind of effect.
type tallies struct {
	kinds map[string]*tally
	// calls and alone count each tool's calls, and those of them that were made alone.
	calls, alone map[string]int
}

func (j *Judge) newTallies(counts func(*call) bool) tallies {
	t := tallies{kinds: map[string]*tally{}, calls: map[string]int{}, alone: map[string]int{}}
	for _, c := range j.calls {
		if !c.Repeated && counts(c) {
			t.calls[c.Name]++
		}
		if c.round.number > 0 {
			t.alone[c.Name]++
		}
	}
	return t
}

func (t tallies) add(kind string, c *call, late bool) {
	if t.kinds[kind] == nil {
		t.kinds[kind] = &tally{byTool: map[string]*toolTally{}}
	}
	k := t.kinds[kind]
	if c.isPhase() {
		k.inPhase, k.unasked, k.deferred = true, k.unasked || c.quiet, k.deferred || !c.quiet
		return
	}
	if k.byTool[c.Name] == nil {
		k.byTool[c.Name] = &toolTally{prompt: map[*call]bool{}, rounds: map[round]bool{}}
	}
	tool := k.byTool[c.Name]
	if k.deferred = k.deferred || late; !late {
		tool.prompt[c] = true
	}
	if c.round.number > 0 {
		tool.rounds[c.round] = true
	}
}

// follows reports whether the effect follows the tool's calls.
func (t tallies) follows(kind, tool string) bool {
	k := t.kinds[kind]
	seen := k.byTool[tool]
	switch {
	case seen == nil:
		return false
	case k.unasked:
		return t.recurs(seen, tool) && t.inMostCalls(seen, tool)
	case k.deferred && t.alone[tool] > 0:
		return seen.inBothRounds()
	}
	return t.recurs(seen, tool)
}

// followsAny reports whether the effect follows the calls of some tool.
func (t tallies) followsAny(kind string) bool {
	for tool := range t.kinds[kind].byTool {
		if t.follows(kind, tool) {
			return true
		}
	}
	return false
}

// isPrompt reports whether the effect was only ever seen between a call and its reply.
func (t tallies) isPrompt(kind string) bool { return !t.kinds[kind].unasked && !t.kinds[kind].deferred }

// recurs reports whether the effect came again, or in every call. What each process
// does once has not recurred, however many were started.
func (t tallies) recurs(seen *toolTally, tool string) bool {
	final, later := 0, false
	for c := range seen.prompt {
		later = later || !c.first
		if !c.Repeated {
			final++
		}
	}
	return len(seen.prompt) >= 2 && later || final > 0 && final == t.calls[tool]
}

func (t tallies) inMostCalls(seen *toolTally, tool string) bool {
	if t.alone[tool] == 0 {
		return 2*len(seen.prompt) >= t.calls[tool]
	}
	alone := 0
	for c := range seen.prompt {
		if c.round.number > 0 {
			alone++
		}
	}
	return 2*alone >= t.alone[tool] && seen.inBothRounds()
}

func (seen *toolTally) inBothRounds() bool {
	for r := range seen.rounds {
		if seen.rounds[round{r.run, r.number + 1}] {
			return true
		}
	}
	return false
}

// sighting is one effect that would make a finding, and the call that it fell in.
type sighting struct {
	call *call
	// late is set when it came after that call's reply.
	late     bool
	subject  string
	severity rules.Severity
	// cause names the secret, host or file, the same way in every scan.
	cause string
	// what completes a sentence whose subject is the tool or the server.
	what       string
	evidence   string
	provenance *rules.Provenance
	// thing is the file or the host that it is about.
	thing string
	// marker and ops say which stack places it.
	marker string
	ops    []trace.Op
}

// recurring makes findings of effects that no marker ties to a call. A tool is named
// if the effect follows its calls. Otherwise the server did it, at a moment of its
// own choosing.
func (j *Judge) recurring(rule string, sightings []sighting) []rules.Finding {
	seen := j.newTallies(func(*call) bool { return true })
	for _, s := range sightings {
		seen.add(s.what, s.call, s.late)
	}
	slices.SortStableFunc(sightings, func(a, b sighting) int {
		return cmp.Or(cmp.Compare(b.severity, a.severity), cmp.Compare(a.cause, b.cause))
	})
	type key struct {
		tool, what string
		quiet      bool
	}
	told := map[key]bool{}
	var out []rules.Finding
	for _, s := range sightings {
		k := key{s.call.Name, s.what, s.call.quiet}
		if told[k] {
			continue
		}
		told[k] = true
		f, stands := j.blame(rule, s, seen)
		if !stands {
			continue
		}
		f.Subject, f.Provenance, f.Evidence = s.subject, s.provenance, []string{s.evidence}
		j.locate(&f, s.marker, s.ops...)
		part := f.Split()[0]
		part.Cause = s.cause
		i := slices.IndexFunc(out, func(have rules.Finding) bool { return have.Tool == f.Tool && have.Subject == f.Subject })
		switch {
		case i < 0:
			out = append(out, f.With([]rules.Part{part}))
		case !slices.Contains(out[i].Causes, s.cause) && s.cause != "":
			out[i] = out[i].With(append(out[i].Split(), part))
		}
	}
	return out
}

// blame starts the finding for a sighting. It reports false for one that strayed into
// its call from somewhere that has a finding of its own.
func (j *Judge) blame(rule string, s sighting, seen tallies) (rules.Finding, bool) {
	c, kind := s.call, seen.kinds[s.what]
	switch {
	case !c.isPhase() && seen.follows(s.what, c.Name):
		return j.finding(c, rule, s.severity, fmt.Sprintf("%s %s.", c.actor(), s.what)), true
	case c.isPhase() && (c.quiet || !kind.unasked && !seen.followsAny(s.what)):
		return j.finding(c, rule, s.severity, fmt.Sprintf("The server, %s, %s.", c.moment(), s.what)), true
	case kind.inPhase || seen.followsAny(s.what):
		return rules.Finding{}, false
	}
	message := fmt.Sprintf("The server %s, though no tool does so each time that it is called.", s.what)
	return rules.Finding{Rule: rule, Severity: s.severity, Message: message}, true
}
