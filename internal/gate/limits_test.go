package gate

import (
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/rules"
)

// baselineWithLimit has one tool, "read", which kept its argument "path" inside a root.
func baselineWithLimit(t *testing.T) (*Baseline, []rules.Defence) {
	before := newReport()
	before.Observed = listing("read")
	before.Limits = []rules.Defence{{Rule: rules.PathTraversal, Tool: "read", Argument: "path"}}
	return baselineOf(t, before), before.Limits
}

func TestARemovedLimitIsGrave(t *testing.T) {
	b, limits := baselineWithLimit(t)
	for _, c := range []struct {
		name   string
		open   rules.Finding
		tools  []string
		limits []rules.Defence
		want   string
	}{
		{"removed", traversal("read", "path"), []string{"read"}, nil, "high read path"},
		{"its argument renamed", traversal("read", "file"), []string{"read"}, nil, "high read file"},
		{"its tool renamed", traversal("open", "path"), []string{"open"}, nil, "high open path"},
		{"another argument", traversal("read", "file"), []string{"read"}, limits, "medium read file"},
		{"another tool", traversal("open", "path"), []string{"read", "open"}, nil, "medium open path"},
		{"not proved", onlyRead(traversal("read", "path")), []string{"read"}, nil, "medium read path"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newReport(at(rules.Medium, c.open))
			r.Observed = listing(c.tools...)
			r.Limits = c.limits
			expectFresh(t, pass(r, Options{Baseline: b}), c.want)
		})
	}
}

func TestAPowerfulToolThatLostItsLimitIsAFlaw(t *testing.T) {
	b, _ := baselineWithLimit(t)
	note := at(rules.Info, traversal("read", "path"))
	note.Rule = rules.PowerfulTool
	note.Subject = rules.PathTraversal
	r := pass(newReport(note), Options{Baseline: b})
	expectFresh(t, r, "high read path")
	f := r.Findings[0]
	if f.Rule != rules.PathTraversal || f.Subject != "" || !strings.Contains(f.Message, "that check is gone") {
		t.Errorf("got %+v", f)
	}
}
