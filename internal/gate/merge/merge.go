// Package merge joins what was read with what was run, and puts each finding on
// its line.
package merge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/built"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Input is the findings of both stages.
type Input struct {
	Target          *target.Target
	Hints           hint.Hints
	Static, Dynamic []rules.Finding
	// Defences are the places where the run saw probes stopped.
	Defences []rules.Defence
	// Sinks are the dangerous lines, each with whether it ran.
	Sinks []report.Sink
	// TriedTransport is set when the run called the HTTP endpoint as a stranger would.
	TriedTransport bool
	// Uncallable names tools whose arguments no client can pass, in a scan that is
	// incomplete for that reason.
	Uncallable []string
}

// Findings returns one finding for each cause.
func Findings(in Input) []rules.Finding {
	sources := built.NewMap(in.Target.Project)
	out := slices.Clone(in.Dynamic)
	for i := range out {
		out[i].Relocate(sources.Original)
	}
	confirmed := len(out)
	for _, read := range in.Static {
		read.Relocate(sources.Original)
		read.Tool = in.provedAs(read.Tool)
		rest, remains := in.absorb(out[:confirmed], read)
		if !remains {
			continue
		}
		explained := slices.ContainsFunc(out[:confirmed], func(ran rules.Finding) bool { return explains(ran, rest) })
		disproved := rest.Rule == rules.ExposedTransport && in.TriedTransport
		if !explained && !disproved {
			out = append(out, in.regrade(rest, sources))
		}
	}
	for i := range out {
		f := &out[i]
		f.Server = in.Target.Name
		if f.Confidence == rules.Likely && len(f.Flow) == 0 {
			f.Flow = f.Split()[0].Flow // Another part has come to lead it.
		}
		if f.Location.File == "" {
			f.Location = sources.Original(in.nearestPlace(*f))
		}
	}
	return out
}

// provedAs returns the name that the run's findings have for a tool, which may be behind a prefix.
func (in Input) provedAs(tool string) string {
	if !in.Hints.Tool(tool).Prefixed {
		return tool
	}
	for _, ran := range in.Dynamic {
		if in.Hints.Tool(ran.Tool).Name == tool {
			return ran.Tool
		}
	}
	return tool
}

// nearestPlace is for a finding that neither a stack nor a flow has put on a line.
func (in Input) nearestPlace(f rules.Finding) rules.Location {
	isOfEndpoint := f.Rule == rules.ExposedTransport || f.Rule == rules.UnverifiedToken
	if isOfEndpoint && f.Tool == "" {
		return in.Hints.Endpoint()
	}
	return cmp.Or(in.divertedRequest(f), in.Hints.Definition(f.Tool))
}

// divertedRequest returns the line of the request whose credential followed a redirect to another host, if
// that is what the finding says. Not every runtime gives a stack for a request, so reading supplies it.
func (in Input) divertedRequest(f rules.Finding) rules.Location {
	if f.Rule != rules.SecretExfiltration || f.Call == nil || f.Call.Reply != string(trace.ReplyRedirect) {
		return rules.Location{}
	}
	return in.Hints.Tool(f.Tool).RequestWith(func(credential string) bool {
		isItsCause := func(p rules.Part) bool { return p.Cause == rules.SentTo(credential, rules.AnyHost) }
		return slices.ContainsFunc(f.Split(), isItsCause)
	})
}

// absorb merges a finding that was read into the confirmed one with the same cause, if
// there is one, and returns what the run did not prove of it.
func (in Input) absorb(confirmed []rules.Finding, read rules.Finding) (rest rules.Finding, remains bool) {
	i := slices.IndexFunc(confirmed, func(ran rules.Finding) bool { return sameCause(ran, read) })
	if i < 0 {
		return read, true
	}
	ran := &confirmed[i]
	in.adoptFlow(ran, read)
	unproved := unprovedParts(*ran, read)
	if len(unproved) == 0 {
		return rules.Finding{}, false
	}
	rest = read.With(unproved)
	if rest.Argument == ran.Argument {
		rest.Instance = "unproved"
	}
	return rest, true
}

func arguments(f rules.Finding) []string { return append([]string{f.Argument}, f.OtherArguments...) }

func sharesArgument(a, b rules.Finding) bool {
	return slices.ContainsFunc(arguments(a), func(name string) bool { return slices.Contains(arguments(b), name) })
}

// onSink reports whether a place lies on the lines of a flow's sink.
func onSink(at, sink rules.Location) bool {
	lastLine := max(sink.EndLine, sink.Line)
	return at.File == sink.File && at.Line >= sink.Line && at.Line <= lastLine
}

func sameCause(ran, read rules.Finding) bool {
	sameEntry := ran.Tool == read.Tool || sameHandler(ran, read)
	// A flow has no subject of its own, and shares that of whatever proves it.
	sameSubject := ran.Subject == read.Subject || read.Subject == ""
	return ran.Rule == read.Rule && sameEntry && sameSubject
}

// sameHandler matches a resource or a prompt by its argument and sink. The run knows a
// resource by its URI, and the source by a name or by its handler.
func sameHandler(ran, read rules.Finding) bool {
	if ran.Call == nil || ran.Call.Method == mcp.MethodCallTool {
		return false
	}
	return ran.Argument != "" && sharesArgument(ran, read) && onSink(ran.Location, read.Location)
}

// unprovedParts returns the grave parts of a flow that a confirmed finding does not cover:
// other arguments and other secrets, on branches that the run did not take.
func unprovedParts(ran, read rules.Finding) []rules.Part {
	return slices.DeleteFunc(read.Split(), func(p rules.Part) bool { return p.Severity < rules.High || proves(ran, p) })
}

func proves(ran rules.Finding, p rules.Part) bool {
	if p.Cause == rules.WholeEnvironment && rules.ShowsEnvironment(len(ran.Causes)) {
		return true
	}
	return slices.ContainsFunc(ran.Split(), func(proved rules.Part) bool {
		return sameArgument(proved.Argument, p.Argument) && (p.Cause == "" || p.Cause == proved.Cause)
	})
}

// sameArgument reports whether the run's name for an argument is the one that reading
// gave, or names something within it. Reading may have given none.
func sameArgument(ran, read string) bool {
	return read == "" || isWithinArgument(ran, read) || isWithinArgument(read, ran)
}

// isWithinArgument reports whether inner is outer, or a field or an item of it.
func isWithinArgument(inner, outer string) bool {
	return inner == outer || strings.HasPrefix(inner, outer+".") || strings.HasPrefix(inner, outer+"[")
}

// explains reports whether a confirmed finding leaves nothing for a suspected
// one to add: the effect is the tool's job, or follows from running any code.
func explains(ran, read rules.Finding) bool {
	if ran.Tool != read.Tool || len(read.Flow) == 0 {
		return false
	}
	switch {
	case ran.Rule == rules.PowerfulTool:
		return ran.Subject == read.Rule
	case rules.RunsCode(ran.Rule):
		return read.Argument != "" && sharesArgument(ran, read)
	}
	return read.Rule == rules.PowerfulTool && read.Subject == ran.Rule
}
