package checks

import (
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func exposedTransport() Check { return Check{Rule: rules.ExposedTransport, Observe: observeTransport} }

// observeTransport reports an HTTP endpoint that served a stranger, with a part for each way in.
func observeTransport(in *Input) Verdict {
	for _, run := range in.Trace.Runs {
		if run.Transport.IsExposed() {
			parts := waysIn(run.Transport)
			return Verdict{Findings: []rules.Finding{rules.Finding{Rule: rules.ExposedTransport}.With(parts)}}
		}
	}
	return Verdict{}
}

func waysIn(t *trace.Transport) (parts []rules.Part) {
	add := func(cause, seen string) {
		parts = append(parts, rules.Part{
			Cause:    cause,
			Severity: rules.High,
			Message:  "The HTTP endpoint " + t.Path + " serves callers from outside with no authentication.",
			Evidence: []string{seen},
		})
	}
	if t.ForeignHost {
		add("a foreign Host", "it answered a request with a foreign Host header, as a page sends after DNS rebinding")
	}
	if t.ForeignOrigin {
		add("a foreign Origin",
			"it answered a request with a foreign Origin header, in a form that a web page may send")
	}
	if t.AllInterfaces {
		add("other machines", "it answered at an address that is not loopback")
	}
	return parts
}
