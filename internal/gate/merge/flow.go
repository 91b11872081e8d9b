package merge

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/rules"
)

// adoptFlow gives a confirmed finding the line and the path that were read for its own argument.
// The run's stack outranks them, and a line that ran outranks one that did not.
func (in Input) adoptFlow(ran *rules.Finding, read rules.Finding) {
	seen := ran.Location
	part, isOwn := in.closestPart(*ran, read)
	elsewhere := seen.File != "" && !onSink(seen, part.Location)
	if elsewhere && !sharesArgument(*ran, read) {
		return
	}
	if other, found := in.ranInstead(ran.Tool, part.Location); found && seen.File == "" {
		ran.Location = other // No path was read to it.
		return
	}
	if !elsewhere {
		ran.Location = part.Location
	}
	if !isOwn || len(part.Flow) == 0 {
		return
	}
	ran.Flow = slices.Clone(part.Flow)
	if elsewhere {
		ran.Flow = append(ran.Flow, rules.Step{Location: seen, Message: "the run saw it used here"})
	}
}

// closestPart returns the part that was read which best fits what the run proved, and whether
// it is about the same argument.
func (in Input) closestPart(ran, read rules.Finding) (_ rules.Part, isOwn bool) {
	parts := read.Split()
	parts[0].Flow = read.Flow // This one also names the argument's other lines.
	own := slices.DeleteFunc(slices.Clone(parts), func(p rules.Part) bool {
		return ran.Argument != "" && !sameArgument(ran.Argument, p.Argument)
	})
	if len(own) > 0 {
		parts = own
	}
	best := slices.IndexFunc(parts, func(p rules.Part) bool { return onSink(ran.Location, p.Location) })
	if best < 0 {
		mayHaveRun := func(p rules.Part) bool { return in.sinkAt(p.Location).State != report.SinkNotRun }
		best = slices.IndexFunc(parts, mayHaveRun)
	}
	return parts[max(best, 0)], len(own) > 0
}

// ranInstead returns, for a line that was seen not to run, one of the same tool and kind that did.
func (in Input) ranInstead(tool string, line rules.Location) (_ rules.Location, found bool) {
	missed := in.sinkAt(line)
	if missed.State != report.SinkNotRun {
		return rules.Location{}, false
	}
	for _, s := range in.Sinks {
		if s.State == report.SinkRun && s.Kind == missed.Kind && slices.Contains(s.Tools, tool) {
			return s.Location, true
		}
	}
	return rules.Location{}, false
}

// sinkAt returns the dangerous line at a place, which is empty if there is none.
func (in Input) sinkAt(place rules.Location) report.Sink {
	for _, s := range in.Sinks {
		if s.Location == place {
			return s
		}
	}
	return report.Sink{}
}
