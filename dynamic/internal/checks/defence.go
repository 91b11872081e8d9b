package checks

import (
	"regexp"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// refusal matches a tool saying that it will not do what it was asked.
var refusal = regexp.MustCompile(`(?i)\b(not|n't|only\b.*) (be )?(allowed|permitted)|` +
	`denied|forbidden|blocked|disallowed|(allow|white) ?list|outside`)

// anyMeaning is for a check that is a limit on whatever argument has it.
func anyMeaning(args.Meaning) bool { return true }

// Defences lists where an argument was seen to reach a sink and its probes to be stopped, and
// the limits: those checks of a tool that a later scan must find there still.
func Defences(in *Input) (defences, limits []rules.Defence) {
	for _, check := range Probing() {
		defence := check.Probes.Defence
		if defence == nil {
			continue
		}
		held := heldAtSink(in, check)
		defences = append(defences, held...)
		for _, d := range slices.Concat(held, heldBeforeSink(in, check)) {
			isLimit := defence.IsLimit != nil && defence.IsLimit(in.Argument(d.Tool, d.Argument).Meaning)
			if isLimit && !slices.ContainsFunc(limits, d.IsAt) {
				limits = append(limits, d)
			}
		}
	}
	return defences, limits
}

// heldAtSink lists the arguments whose control got to the sink, and whose probes proved nothing.
func heldAtSink(in *Input, check Check) (held []rules.Defence) {
	defence := check.Probes.Defence
	undefended := map[argument]bool{}
	for _, trial := range trialsOf(in, check.Rule) {
		control := trial.Control
		if !defence.Arrived(control) {
			continue
		}
		if in.IsUnprobed(control.Name) || check.Probes.Prove(in, trial) != nil {
			undefended[argumentOf(control)] = true
		}
		held = append(held, rules.Defence{
			Rule:     check.Rule,
			Tool:     control.Name,
			Argument: control.Argument,
			Stopped:  !slices.ContainsFunc(trial.Probes, defence.mayHavePassed),
			Lines:    in.Lines(control.Marker, check.Probes.Sinks...),
		})
	}
	return slices.DeleteFunc(held, func(d rules.Defence) bool { return undefended[argument{d.Tool, d.Argument}] })
}

// mayHavePassed reports whether nothing shows the probe to have been turned away or made harmless.
func (d *Defence) mayHavePassed(c *evidence.Call) bool {
	if c.Reply == nil {
		return true
	}
	return d.Arrived(c) && (d.Harmless == nil || !d.Harmless(c))
}

// heldBeforeSink lists the arguments whose check turns away even the control, as a list of
// allowed values does.
func heldBeforeSink(in *Input, check Check) (held []rules.Defence) {
	defence := check.Probes.Defence
	if defence.Expected == nil {
		return nil
	}
	for _, control := range in.Calls {
		isAnsweredControl := control.Role == trace.Control && control.Reply != nil
		if !isAnsweredControl || !defence.Expected(in.Meaning(control)) || !control.Marked().Empty() {
			continue
		}
		getsBy := func(c *evidence.Call) bool {
			return argumentOf(c) == argumentOf(control) && c.Rule == check.Rule && defence.Arrived(c)
		}
		if wasRefused(in, control) && !in.IsUnprobed(control.Name) && !slices.ContainsFunc(in.Calls, getsBy) {
			held = append(held, rules.Defence{Rule: check.Rule, Tool: control.Name, Argument: control.Argument})
		}
	}
	return held
}

// wasRefused reports whether the tool says that it refuses the call, or fails though it works with other values.
func wasRefused(in *Input, refused *evidence.Call) bool {
	works := func(c *evidence.Call) bool {
		return c.Name == refused.Name && c.Role == trace.Ordinary && c.Succeeded()
	}
	return refusal.MatchString(refused.Outcome()) || refused.Reply.IsError && slices.ContainsFunc(in.Calls, works)
}
