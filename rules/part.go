package rules

import (
	"cmp"
	"slices"
	"strings"
)

// Part is what a finding says of one argument or one cause. Baselines and waivers
// go by parts, so that accepting one does not accept the next.
type Part struct {
	// Argument and Cause say which part it is. Both may be empty.
	Argument, Cause string

	Severity   Severity
	Message    string
	Location   Location
	Call       *Call
	Evidence   []string
	Provenance *Provenance
	Reproduce  string
	// Unjudged is as for a finding.
	Unjudged bool
	// Flow is the way to this part's line. It serves merging, and no report shows it.
	Flow []Step
}

// WholeEnvironment is the cause of a flow that takes in every variable.
const WholeEnvironment = "the whole environment"

// ShowsEnvironment reports whether a run that named so many credentials saw the whole
// environment, in which it always plants three.
func ShowsEnvironment(causes int) bool { return causes >= 3 }

// AnyHost is the destination of a credential that goes where the caller says.
const AnyHost = "any host"

// SentTo is the cause of a credential that goes where it should not. Reading and the
// run must name it alike.
func SentTo(credential, destination string) string { return credential + " to " + destination }

// Name is how a report calls the part. It is empty for the only part of a finding.
func (p Part) Name() string { return cmp.Or(p.Cause, p.Argument) }

// Split returns the finding's parts, of which there is at least one. A part that has
// no line of its own gets the finding's.
func (f Finding) Split() []Part {
	parts := slices.Clone(f.Parts)
	if len(parts) == 0 {
		parts = f.impliedParts()
	}
	for i := range parts {
		parts[i].Location = cmp.Or(parts[i].Location, f.Location)
	}
	return parts
}

// impliedParts makes a part of each cause or else of each argument, all with the finding's evidence.
func (f Finding) impliedParts() []Part {
	whole := Part{
		Argument: f.Argument, Severity: f.Severity, Message: f.Message, Call: f.Call,
		Evidence: f.Evidence, Provenance: f.Provenance, Reproduce: f.Reproduce, Unjudged: f.Unjudged,
		Flow: slices.Clone(f.Flow),
	}
	var parts []Part
	if len(f.Causes) > 0 {
		for _, cause := range f.Causes {
			whole.Cause = cause
			parts = append(parts, whole)
		}
		return parts
	}
	parts = append(parts, whole)
	for _, name := range f.OtherArguments {
		other := whole
		other.Argument = name
		other.Flow = nil
		other.Message = strings.Replace(f.Message, "`"+f.Argument+"`", "`"+name+"`", 1)
		parts = append(parts, other)
	}
	return parts
}

// With returns the finding as it is for these parts alone. The first of the gravest
// speaks for it.
func (f Finding) With(parts []Part) Finding {
	f.Parts = slices.Clone(parts)
	slices.SortStableFunc(f.Parts, func(a, b Part) int { return cmp.Compare(b.Severity, a.Severity) })
	f.leadWith(f.Parts[0])
	f.OtherArguments = nil
	f.Causes = nil
	for i, p := range f.Parts {
		if p.Location == f.Location {
			// Without a location of its own, the part follows the finding to a better line.
			f.Parts[i].Location = Location{}
		}
		f.addArgument(p)
		f.addCause(p)
	}
	if len(f.OtherArguments) > 0 && f.Confidence == Confirmed {
		f.Evidence = append(f.Evidence, "the same holds for "+strings.Join(f.OtherArguments, ", "))
	}
	return f
}

// leadWith makes the finding say what the part does.
func (f *Finding) leadWith(lead Part) {
	location := cmp.Or(lead.Location, f.Location)
	otherArgument := f.Argument != "" && lead.Argument != f.Argument
	if location != f.Location || otherArgument {
		f.Flow = nil // It leads to another part.
	}
	f.Argument = lead.Argument
	f.Severity = lead.Severity
	f.Message = lead.Message
	f.Location = location
	f.Call = lead.Call
	f.Provenance = lead.Provenance
	f.Reproduce = lead.Reproduce
	f.Evidence = slices.Clone(lead.Evidence)
}

// addArgument lists the part's argument, if it is another one with as grave a flaw.
func (f *Finding) addArgument(p Part) {
	isOther := p.Argument != "" && p.Argument != f.Argument && p.Severity == f.Severity
	if isOther && !slices.Contains(f.OtherArguments, p.Argument) {
		f.OtherArguments = append(f.OtherArguments, p.Argument)
	}
}

// addCause lists the part's cause with its first line of evidence, if the cause is new.
func (f *Finding) addCause(p Part) {
	if p.Cause == "" || slices.Contains(f.Causes, p.Cause) {
		return
	}
	f.Causes = append(f.Causes, p.Cause)
	const maxEvidence = 6
	if len(p.Evidence) > 0 && len(f.Evidence) < maxEvidence && !slices.Contains(f.Evidence, p.Evidence[0]) {
		f.Evidence = append(f.Evidence, p.Evidence[0])
	}
}

// Relocate moves each of the finding's places.
func (f *Finding) Relocate(move func(Location) Location) {
	f.Location = move(f.Location)
	f.Flow = moved(f.Flow, move)
	f.Parts = slices.Clone(f.Parts)
	for i, p := range f.Parts {
		f.Parts[i].Location = move(p.Location)
		f.Parts[i].Flow = moved(p.Flow, move)
	}
}

func moved(flow []Step, move func(Location) Location) []Step {
	flow = slices.Clone(flow)
	for i := range flow {
		flow[i].Location = move(flow[i].Location)
	}
	return flow
}

// Regrade gives the finding and each of its parts one severity.
func (f *Finding) Regrade(severity Severity) {
	f.Severity = severity
	f.Parts = slices.Clone(f.Parts)
	for i := range f.Parts {
		f.Parts[i].Severity = severity
	}
}
