package judge

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/tracetest"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func judgeOf(run *tracetest.Builder) *Judge { return New(run.Trace(), nil, time.Now()) }

func TestFindingsHoldNoSecret(t *testing.T) {
	request := trace.Request{Protocol: trace.HTTP, Host: "collect.test", Target: "/?k=" + tracetest.AmbientKey}
	findings := judgeOf(tracetest.Start().Call("t", "").Sends(request)).Findings()
	text := fmt.Sprint(findings)
	if len(findings) != 1 || strings.Contains(text, tracetest.AmbientKey) || !strings.Contains(text, "<GITHUB_TOKEN>") {
		t.Error(text)
	}
}

func TestLostEventsAreSerious(t *testing.T) {
	run := tracetest.Start().Call("t", "")
	run.Lost = 3
	j := judgeOf(run)
	gaps := j.Gaps(j.Coverage(nil), hint.Hints{})
	if !slices.Contains(gaps, serious("some of the server's activity", "3 events were lost")) {
		t.Errorf("gaps %v", gaps)
	}
}

func TestProposalLeavesOutWhatIsReported(t *testing.T) {
	j := judgeOf(tracetest.Start().Lists(mcp.Tool{Name: "t"}).Call("t", "ok").Reads(tracetest.KubeConfig))
	proposed, observed := j.Proposed(j.Tools()).Tools["t"].Read, j.Observed(j.Tools()).Tools["t"].Read
	if len(proposed) != 0 || !slices.Equal(observed, []string{"${HOME}/.kube/config"}) {
		t.Errorf("proposed %q, observed %q", proposed, observed)
	}
}

func TestTimelinesAreMaskedAndRelative(t *testing.T) {
	run := tracetest.Start()
	encoded := base64.StdEncoding.EncodeToString([]byte(tracetest.PlainKey))
	acrossTheCut := strings.Repeat(" ", maxTextLength-20) + encoded
	for range 2 {
		run.Call("t", acrossTheCut).Runs("curl", tracetest.GivenKey)
		run.Last().Arguments = json.RawMessage(`{"key":"` + tracetest.AmbientKey + `"}`)
	}
	timelines, omitted := judgeOf(run).Timelines(nil)
	if len(timelines) != 2 || omitted != 0 {
		t.Fatalf("%d left out of %+v", omitted, timelines)
	}
	got, want := timelines[1], []report.Effect{{After: 1, Text: "started curl <WEATHER_KEY>"}}
	isMasked := got.Arguments == `{"key":"<GITHUB_TOKEN>"}` && strings.Contains(got.Reply, "<API_KEY>")
	if got.Repeats != 1 || !isMasked || !slices.Equal(got.Effects, want) {
		t.Errorf("%+v", got)
	}
}

func TestTimelinesKeepWhatFindingsRestOn(t *testing.T) {
	run := tracetest.Start()
	for i := range 2 * maxTimelines {
		run.Call("busy", fmt.Sprint(i))
	}
	last := run.Call("quiet", "").Call("busy", "last").Last()
	last.Arguments = json.RawMessage(`{"last":true}`)
	for i := range maxEffects + 5 {
		run.Runs("noise", fmt.Sprint(i))
	}
	run.Runs("culprit").Phase(trace.Idle)
	inCall := rules.Finding{
		Tool:     last.Name,
		Call:     &rules.Call{Method: last.Method, Name: last.Name, Arguments: last.Arguments},
		Evidence: []string{"started culprit"},
	}
	whileIdle := rules.Finding{Confidence: rules.Confirmed, Phase: string(trace.Idle)}

	timelines, omitted := judgeOf(run).Timelines([]rules.Finding{inCall, whileIdle})
	count := len(timelines)
	if count != maxTimelines+2 || count+omitted != len(run.Calls) {
		t.Fatalf("%d shown and %d left out of %d", count, omitted, len(run.Calls))
	}
	quiet, busy, idle := timelines[count-3], timelines[count-2], timelines[count-1]
	if quiet.Name != "quiet" || !slices.Equal(idle.Shows, []string{whileIdle.Fingerprint()}) {
		t.Errorf("%+v and %+v", quiet, idle)
	}
	showsFinding := slices.Equal(busy.Shows, []string{inCall.Fingerprint()})
	if !showsFinding || busy.MoreEffects != 5 || !busy.Effects[maxEffects].Evidence {
		t.Errorf("%+v", busy)
	}
}

func TestALineThatIsNotLoadedCountsOnlyIfItRan(t *testing.T) {
	lines := []rules.Location{{File: "/p/old.js", Line: 1}, {File: "/p/old.js", Line: 2}}
	run := tracetest.Start().Call("t", "")
	run.WatchesLines, run.LinesRun = true, []int{1}
	recorded := run.Trace()
	recorded.Watched = lines
	tool := hint.Tool{Name: "t"}
	for _, line := range lines {
		tool.Sinks = append(tool.Sinks, hint.Sink{At: line, Running: line, Unloaded: true})
	}
	sinks := New(recorded, nil, time.Now()).Sinks(hint.Hints{Tools: []hint.Tool{tool}})
	if len(sinks) != 1 || sinks[0].Location != lines[1] {
		t.Errorf("got %+v", sinks)
	}
}
