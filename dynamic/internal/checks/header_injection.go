package checks

import (
	"github.com/mcpscan/mcpscan/dynamic/internal/embedded"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func headerInjection() Check {
	return Check{Rule: rules.HeaderInjection, Probes: &Probes{
		Further: headerProbes,
		Prove:   proveHeaderInjection,
		Sinks:   []trace.Op{trace.Connect, trace.Exec},
	}}
}

func headerProbes(s probe.Slot, reach probe.Reach) []probe.Probe {
	const header = embedded.HeaderPrefix + "{marker}: 1"
	isWholeMessage := words.Of(s.Name).Ends("raw mime header eml")
	switch {
	case isWholeMessage:
		return nil
	case reach.In(embedded.Header):
		return []probe.Probe{
			probe.New("line break", s.Value+"\r\n"+header),
			probe.New("line feed", s.Value+"\n"+header),
		}
	case (reach.Path || reach.Query) && s.Read.Reaches(hint.WritesHeader):
		return []probe.Probe{probe.New("line break in a request's first line", "x HTTP/1.1\r\n"+header)}
	}
	return nil
}

func proveHeaderInjection(_ *Input, trial Trial) *Proof {
	hits := trial.Hits(becameSyntax(embedded.Header))
	if len(hits) == 0 {
		return nil
	}
	return hits[0].Proves(rules.High, "adds a header or a command to what the tool sends")
}
