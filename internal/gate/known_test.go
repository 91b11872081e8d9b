package gate

import (
	"testing"

	"github.com/mcpscan/mcpscan/rules"
)

func inTool(tool string, f rules.Finding) rules.Finding {
	f.Tool = tool
	return f
}

func onlyRead(f rules.Finding) rules.Finding {
	f.Confidence = rules.Likely
	return f
}

func TestWhichFindingsAreKnown(t *testing.T) {
	read := traversal("read", "path")
	moved := read
	moved.Location = rules.Location{File: "other.js", Line: 99}
	sent := exposure("KEY to a.test")
	sent.Rule = rules.SecretExfiltration
	poisoned := rules.Finding{Rule: rules.ToolPoisoning, Tool: "add", Definition: "one"}
	reworded := poisoned
	reworded.Definition = "two"
	environment := onlyRead(exposure(rules.WholeEnvironment))

	for _, c := range []struct {
		name        string
		before, now rules.Finding
		known       bool
	}{
		{"the same", read, read, true},
		{"moved", read, moved, true},
		{"less grave", read, at(rules.Medium, read), true},
		{"graver", at(rules.Medium, read), read, false},
		{"another tool", read, traversal("write", "path"), false},
		{"another argument", read, traversal("read", "path", "backup"), false},
		{"fewer secrets", exposure("A", "B"), exposure("B"), true},
		{"another secret", exposure("A"), exposure("A", "B"), false},
		{"one secret of the whole environment", environment, exposure("A"), true},
		{"the environment that a run showed", exposure("A", "B", "C"), environment, true},
		{"the environment after one secret", exposure("A"), environment, false},
		{"a cause that only the run could name", exposure("A"), onlyRead(exposure()), true},
		{"an unnamed cause that no run showed", onlyRead(exposure("A")), onlyRead(exposure()), false},
		{"deferred work traced only to the server", sent, inTool("", sent), true},
		{"a reply traced only to the server", exposure("A"), inTool("", exposure("A")), false},
		{"the same text", poisoned, poisoned, true},
		{"another text", poisoned, reworded, false},
	} {
		r := pass(newReport(c.now), Options{Baseline: baselineOf(t, newReport(c.before))})
		if known := len(r.Fresh()) == 0; known != c.known {
			t.Errorf("%s: known is %t", c.name, known)
		}
	}
}

func TestWhatIsNewInAFindingIsNamed(t *testing.T) {
	r := pass(newReport(exposure("A", "B")), Options{Baseline: baselineOf(t, newReport(exposure("A")))})
	expectFresh(t, r, "high config A B")
	expect(t, "message", []string{r.Findings[0].Message}, "New since the baseline: B.")
}

func TestALesserAdditionIsAFindingOfItsOwn(t *testing.T) {
	now := exposure().With(append(exposure("A").Split(), at(rules.Low, exposure("B")).Split()...))
	r := pass(newReport(now), Options{Baseline: baselineOf(t, newReport(exposure("A")))})
	expectFresh(t, r, "low config B")
	if len(r.Findings) != 2 || r.Findings[0].Fingerprint() == r.Findings[1].Fingerprint() {
		t.Errorf("the old and the new cannot be told apart: %+v", r.Findings)
	}
}

func TestABaselineOfVersion1(t *testing.T) {
	b := parse(t, sarifLog(`
		"properties":{"servers":[{"version":1,"server":"notes","engine":"ebpf",
			"observed":{"tools":{"sync":{"read":["${HOME}/.ssh/"]}}}}]},
		"results":[
			{"ruleId":"secret-exposure","properties":{"severity":"high","tool":"config"}},
			{"ruleId":"tool-shadowing","properties":{"severity":"low","tool":"add","definition":"one"}},
			{"ruleId":"path-traversal/low","locations":[{"physicalLocation":{"region":{"startLine":10}}}],
				"properties":{"severity":"low","confidence":"likely","tool":"read","argument":"path"}}]`))
	elsewhere := traversal("read", "path")
	elsewhere.Location.Line++
	violation := func(file string) rules.Finding {
		return rules.Finding{Rule: rules.CapabilityViolation, Tool: "sync", Causes: []string{file}}
	}
	inMode := func(f rules.Finding, flow ...rules.Step) rules.Finding {
		f.Mode, f.Flow = "ENABLE_WRITES=true", flow
		return f
	}
	for _, c := range []struct {
		name  string
		now   rules.Finding
		known bool
	}{
		{"in a mode that was never started", inMode(traversal("write", "path")), true},
		{"in such a mode, and read then", inMode(at(rules.Critical, exposure("A")), rules.Step{}), true},
		{"in such a mode, with a flow that was not there", inMode(traversal("write", "path"), rules.Step{}), false},
		{"any cause", exposure("A", "B"), true},
		{"graver", at(rules.Critical, exposure("A")), false},
		{"a text under its other rule", rules.Finding{Rule: rules.ToolPoisoning, Tool: "add", Definition: "one"}, true},
		{"a lowered flow proved on its line", traversal("read", "path"), true},
		{"a lowered flow proved elsewhere", elsewhere, false},
		{"a file in a directory that was read", violation("${HOME}/.ssh/id_rsa"), true},
		{"a file beside it", violation("${HOME}/.ssh-old/id_rsa"), false},
	} {
		r := pass(newReport(c.now), Options{Baseline: b})
		if known := len(r.Fresh()) == 0; known != c.known {
			t.Errorf("%s: known is %t", c.name, known)
		}
	}
}
