package judge

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func TestTimelinesAreMaskedAndRelative(t *testing.T) {
	s := start()
	for range 2 {
		s.call("t", strings.Repeat(" ", maxTold-20)+base64.StdEncoding.EncodeToString([]byte(plainKey))).runs("curl", givenKey)
		s.Calls[len(s.Calls)-1].Arguments = json.RawMessage(`{"key":"` + ambientKey + `"}`)
	}
	told, left := s.judge().Timelines(nil)
	if len(told) != 2 || left != 0 {
		t.Fatalf("%d left out of %+v", left, told)
	}
	got, want := told[1], []report.Effect{{After: 1, Text: "started curl <WEATHER_KEY>"}}
	if got.Repeats != 1 || got.Arguments != `{"key":"<GITHUB_TOKEN>"}` || !strings.Contains(got.Reply, "<API_KEY>") || !slices.Equal(got.Effects, want) {
		t.Errorf("%+v", got)
	}
}

func TestTimelinesKeepWhatFindingsRestOn(t *testing.T) {
	s := start()
	for i := range 2 * maxTimelines {
		s.call("busy", fmt.Sprint(i))
	}
	s.call("quiet", "").call("busy", "last")
	last := s.Calls[len(s.Calls)-1]
	last.Arguments = json.RawMessage(`{"last":true}`)
	for i := range maxEffects + 5 {
		s.runs("noise", fmt.Sprint(i))
	}
	s.runs("culprit").open(trace.Call{Role: trace.Idle})
	told, left := s.judge().Timelines([]rules.Finding{
		{Call: &rules.Call{Method: last.Method, Name: last.Name, Arguments: last.Arguments}, Evidence: []string{"started culprit"}},
		{Confidence: rules.Confirmed, Phase: string(trace.Idle)},
	})
	if len(told) != maxTimelines+2 || len(told)+left != len(s.Calls) {
		t.Fatalf("%d told and %d left out of %d", len(told), left, len(s.Calls))
	}
	quiet, shown, idle := told[len(told)-3], told[len(told)-2], told[len(told)-1]
	if quiet.Name != "quiet" || !slices.Equal(idle.Shows, []int{1}) {
		t.Errorf("%+v and %+v", quiet, idle)
	}
	if !slices.Equal(shown.Shows, []int{0}) || shown.MoreEffects != 5 || !shown.Effects[maxEffects].Evidence {
		t.Errorf("%+v", shown)
	}
}
