// Package merge joins what was read with what was run, and puts each finding on
// its line.
package merge

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/hint"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/rules"
)

// Input is the findings of both stages.
type Input struct {
	Target          *target.Target
	Hints           hint.Hints
	Static, Dynamic []rules.Finding
	// Temper lowers or drops a flow that the run speaks against. It is nil without a run.
	Temper func(rules.Finding) (_ rules.Finding, keep bool)
}

// Findings returns one finding for each cause.
func Findings(in Input) []rules.Finding {
	maps := sourceMaps{root: in.Target.Project}
	out := slices.Clone(in.Dynamic)
	for i := range out {
		maps.apply(&out[i])
	}
	confirmed := len(out)
	for _, read := range in.Static {
		maps.apply(&read)
		if i := slices.IndexFunc(out[:confirmed], func(ran rules.Finding) bool { return sameCause(ran, read) }); i >= 0 {
			adopt(&out[i], read)
			continue
		}
		if slices.ContainsFunc(out[:confirmed], func(ran rules.Finding) bool { return explains(ran, read) }) {
			continue
		}
		keep := true
		if in.Temper != nil {
			read, keep = in.Temper(read)
		}
		if keep {
			out = append(out, read)
		}
	}
	for i := range out {
		f := &out[i]
		if f.Server = in.Target.Name; f.Location.File == "" {
			f.Location = maps.original(in.Hints.Definition(f.Tool))
		}
	}
	return out
}

func arguments(f rules.Finding) []string { return append([]string{f.Argument}, f.OtherArguments...) }

func sharesArgument(a, b rules.Finding) bool {
	return slices.ContainsFunc(arguments(a), func(name string) bool { return slices.Contains(arguments(b), name) })
}

// onSink reports whether a place lies on the lines of a flow's sink.
func onSink(at rules.Location, read rules.Finding) bool {
	return at.File == read.Location.File && at.Line >= read.Location.Line && at.Line <= max(read.Location.EndLine, read.Location.Line)
}

func sameCause(ran, read rules.Finding) bool {
	// The run knows a resource by its URI, and the source by a name or by its handler.
	sameHandler := ran.Call != nil && ran.Call.Method != mcp.MethodCallTool && ran.Argument != "" && sharesArgument(ran, read) && onSink(ran.Location, read)
	return ran.Rule == read.Rule && (ran.Tool == read.Tool || sameHandler) && (ran.Rule != rules.PowerfulTool || ran.Subject == read.Subject)
}

// explains reports whether a confirmed finding leaves nothing for a suspected
// one to add: the effect is the tool's job, or follows from running any code.
func explains(ran, read rules.Finding) bool {
	if ran.Tool != read.Tool || len(read.Flow) == 0 {
		return false
	}
	switch ran.Rule {
	case rules.PowerfulTool:
		return ran.Subject == read.Rule
	case rules.CommandInjection, rules.CodeInjection:
		return read.Argument != "" && sharesArgument(ran, read)
	}
	return read.Rule == rules.PowerfulTool && read.Subject == ran.Rule
}

// adopt gives a confirmed finding the path that was read, unless the run's own
// stack shows that another argument went to another line.
func adopt(ran *rules.Finding, read rules.Finding) {
	seen := ran.Location
	elsewhere := seen.File != "" && !onSink(seen, read)
	if elsewhere && !sharesArgument(*ran, read) {
		return
	}
	ran.Location = read.Location
	if len(read.Flow) > 0 {
		ran.Flow = slices.Clone(read.Flow)
	}
	if elsewhere {
		ran.Location = seen
		ran.Flow = append(ran.Flow, rules.Step{Location: seen, Message: "the run saw it used here"})
	}
}
