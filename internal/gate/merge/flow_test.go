package merge

import (
	"slices"
	"testing"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/rules"
)

func TestAConfirmedFindingGetsItsOwnFlowAndALineThatRan(t *testing.T) {
	flow := func(argument string, from, to int) rules.Finding {
		return rules.Finding{
			Rule: rules.PathTraversal, Severity: rules.Medium, Tool: "t", Argument: argument,
			Location: at(to), Flow: []rules.Step{{Location: at(from)}, {Location: at(to)}},
		}
	}
	read := flow("a", 1, 10)
	read = read.With(slices.Concat(read.Split(), flow("a", 1, 20).Split(), flow("b", 2, 10).Split()))
	sink := func(line int, state report.SinkState) report.Sink {
		return report.Sink{Kind: "uses a file", Location: at(line), Tools: []string{"t"}, State: state}
	}
	firstMissed := []report.Sink{sink(10, report.SinkNotRun), sink(20, report.SinkRun)}
	for name, c := range map[string]struct {
		argument string
		stack    rules.Location
		sinks    []report.Sink
		line     int
		steps    []int
	}{
		"the first argument":          {argument: "a", line: 10, steps: []int{1, 10}},
		"the second argument":         {argument: "b", line: 10, steps: []int{2, 10}},
		"an argument with no flow":    {argument: "c", line: 10},
		"a stack on the second line":  {argument: "a", stack: at(20), line: 20, steps: []int{1, 20}},
		"a stack on an unread line":   {argument: "b", stack: at(30), line: 30, steps: []int{2, 10, 30}},
		"its second line ran":         {argument: "a", sinks: firstMissed, line: 20, steps: []int{1, 20}},
		"another of its tool's ran":   {argument: "b", sinks: firstMissed, line: 20},
		"its second was not watched":  {argument: "a", sinks: firstMissed[:1], line: 20, steps: []int{1, 20}},
		"its only line was not taken": {argument: "b", sinks: firstMissed[:1], line: 10, steps: []int{2, 10}},
	} {
		ran := rules.Finding{Rule: read.Rule, Tool: "t", Argument: c.argument, Location: c.stack}
		got := Findings(Input{
			Target: &target.Target{}, Sinks: c.sinks, Static: []rules.Finding{read}, Dynamic: []rules.Finding{ran},
		})[0]
		var steps []int
		for _, step := range got.Flow {
			steps = append(steps, step.Location.Line)
		}
		if got.Location != at(c.line) || !slices.Equal(steps, c.steps) {
			t.Errorf("%s: it is on line %d, by way of %v", name, got.Location.Line, steps)
		}
	}
}

func TestWhatIsLeftUnprovedKeepsItsOwnFlow(t *testing.T) {
	read := rules.Finding{Rule: rules.PathTraversal, Confidence: rules.Likely, Tool: "t"}.With([]rules.Part{
		{Argument: "a", Severity: rules.High, Location: at(10), Flow: []rules.Step{{Location: at(1)}}},
		{Argument: "b", Severity: rules.High, Location: at(20), Flow: []rules.Step{{Location: at(2)}}},
	})
	ran := rules.Finding{Rule: read.Rule, Tool: "t", Argument: "a"}
	got := Findings(Input{Target: &target.Target{}, Static: []rules.Finding{read}, Dynamic: []rules.Finding{ran}})
	if len(got) != 2 || !slices.Equal(got[1].Flow, []rules.Step{{Location: at(2)}}) {
		t.Errorf("got %+v", got)
	}
}
