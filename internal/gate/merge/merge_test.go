package merge

import (
	"testing"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/rules"
)

func at(line int) rules.Location { return rules.Location{File: "/p/server.py", Line: line} }

func TestFindings(t *testing.T) {
	flow := func(rule, tool string, line int) rules.Finding {
		return rules.Finding{
			Rule: rule, Severity: rules.High, Confidence: rules.Likely, Tool: tool, Argument: "a", Unjudged: true,
			Location: at(line), Flow: []rules.Step{{Location: at(1)}, {Location: at(line)}},
		}
	}
	proved := func(rule, tool string) rules.Finding {
		return rules.Finding{
			Rule: rule, Severity: rules.Critical, Confidence: rules.Confirmed, Tool: tool, Argument: "a",
		}
	}
	got := Findings(Input{
		Target:  &target.Target{Name: "s"},
		Hints:   hint.Hints{Tools: []hint.Tool{{Name: "unread", Definition: at(50)}}},
		Dynamic: []rules.Finding{proved(rules.CommandInjection, "both"), proved(rules.SQLInjection, "unread")},
		Static: []rules.Finding{
			flow(rules.CommandInjection, "both", 10),
			flow(rules.ArgumentInjection, "both", 10),
			flow(rules.PathTraversal, "refused", 20),
			flow(rules.PathTraversal, "unreached", 30),
			flow(rules.ExposedTransport, "disproved", 40),
		},
		Defences: []rules.Defence{
			{Rule: rules.PathTraversal, Tool: "refused", Argument: "a", Stopped: true, Lines: []rules.Location{at(20)}},
		},
		TriedTransport: true,
	})
	if len(got) != 4 {
		t.Fatalf("got %+v", got)
	}
	if f := got[0]; f.Confidence != rules.Confirmed || f.Server != "s" {
		t.Errorf("the confirmed finding is %+v", f)
	}
	if f := got[0]; f.Location != at(10) || len(f.Flow) != 2 {
		t.Errorf("the confirmed finding lacks the flow that was read: %+v", f)
	}
	if got[1].Location != at(50) {
		t.Errorf("a finding of the run alone is at %+v", got[1].Location)
	}
	if f := got[2]; f.Severity != rules.Low {
		t.Errorf("the refuted flow is %+v", f)
	}
	if got[3].Severity != rules.High {
		t.Errorf("the untested flow is %+v", got[3])
	}
}

func TestOnlyEvidenceOfSafetyLowers(t *testing.T) {
	for name, c := range map[string]struct {
		stopped  bool
		ranLine  int
		unjudged bool
		// otherSink is a second line that the argument reaches.
		otherSink int
		want      rules.Severity
	}{
		"stopped by a check with no fault":     {stopped: true, ranLine: 10, unjudged: true, want: rules.Low},
		"probes that only failed":              {ranLine: 10, unjudged: true, want: rules.Critical},
		"stopped where reading finds a way by": {stopped: true, ranLine: 10, want: rules.Critical},
		"another line ran":                     {stopped: true, ranLine: 11, unjudged: true, want: rules.Critical},
		"one of two branches ran, harmlessly": {
			stopped: true, ranLine: 10, unjudged: true, otherSink: 20, want: rules.Critical,
		},
	} {
		read := rules.Finding{
			Rule: rules.CommandInjection, Severity: rules.Critical, Tool: "t", Argument: "a",
			Location: at(10), Unjudged: c.unjudged,
		}
		if c.otherSink > 0 {
			other := read
			other.Location = at(c.otherSink)
			read = read.With(append(read.Split(), other.Split()...))
		}
		defence := rules.Defence{
			Rule: read.Rule, Tool: "t", Argument: "a", Stopped: c.stopped, Lines: []rules.Location{at(c.ranLine)},
		}
		got := Findings(Input{
			Target: &target.Target{}, Static: []rules.Finding{read}, Defences: []rules.Defence{defence},
		})
		if len(got) != 1 || got[0].Severity != c.want {
			t.Errorf("%s: got %+v", name, got)
			continue
		}
		if c.otherSink > 0 && got[0].Location != at(c.otherSink) {
			t.Errorf("%s: the finding is at %+v", name, got[0].Location)
		}
	}
}

func TestAToolBehindAPrefixHasOneFinding(t *testing.T) {
	got := Findings(Input{
		Target:  &target.Target{},
		Hints:   hint.Hints{Tools: []hint.Tool{{Name: "query", Prefixed: true}}},
		Static:  []rules.Finding{{Rule: rules.SQLInjection, Severity: rules.High, Tool: "query", Location: at(10)}},
		Dynamic: []rules.Finding{{Rule: rules.SQLInjection, Severity: rules.High, Tool: "db_query"}},
	})
	if len(got) != 1 || got[0].Location != at(10) {
		t.Errorf("got %+v", got)
	}
}
