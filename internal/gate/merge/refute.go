package merge

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/target/built"
	"github.com/mcpscan/mcpscan/rules"
)

// regrade lowers the parts of a suspected flaw that the run showed to be safe. Probes
// that merely failed lower nothing.
func (in Input) regrade(read rules.Finding, sources *built.Map) rules.Finding {
	parts := read.Split()
	changed := false
	for i, p := range parts {
		switch {
		case p.Severity > rules.Low && in.isSafe(read, p, sources):
			parts[i].Severity = rules.Low
			parts[i].Message += " The run saw this line run, and every probe refused or made harmless before it."
		case p.Severity > rules.Medium && p.Argument != "" && slices.Contains(in.Uncallable, read.Tool):
			parts[i].Severity = rules.Medium
			parts[i].Message += " The tool's schema is broken, so that no client can pass the argument."
		default:
			continue
		}
		changed = true
	}
	if !changed {
		return read
	}
	return read.With(parts)
}

// isSafe reports whether the part's line ran with the argument, and each probe was
// stopped by a check that reading finds no fault with. Where reading does, another
// value or another branch may get to the same line.
func (in Input) isSafe(read rules.Finding, p rules.Part, sources *built.Map) bool {
	if !p.Unjudged {
		return false
	}
	isOnSink := func(line rules.Location) bool { return onSink(sources.Original(line), p.Location) }
	ran := false
	for _, d := range in.Defences {
		isOfPart := d.Rule == read.Rule && d.Tool == read.Tool && sameArgument(d.Argument, p.Argument)
		if !isOfPart || !slices.ContainsFunc(d.Lines, isOnSink) {
			continue
		}
		if !d.Stopped {
			return false
		}
		ran = true
	}
	return ran
}
