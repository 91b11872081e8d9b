package usage

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/ownership"
	"github.com/mcpscan/mcpscan/dynamic/internal/tracetest"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

func TestGrants(t *testing.T) {
	call := func() *tracetest.Builder { return tracetest.Start().Call("t", "ok") }
	for name, c := range map[string]struct {
		run  *tracetest.Builder
		want []string
	}{
		"a directory of every program's": {call().Reads("/etc"), nil},
		"its own code":                   {call().Reads("/repo/packages/own/index.js"), nil},
		"a temporary file":               {call().Writes("/tmp/scratch"), nil},
		"its settings":                   {call().Reads("/etc/forecast.conf"), []string{"/etc/forecast.conf"}},
		"a dated log": {
			call().Writes("/h/.forecast/2030-01-31.log"), []string{"${HOME}/.forecast/"}},
		"a sibling package": {call().Writes("/repo/packages/b/state"), []string{"${PROJECT}/../b/state"}},
		"a program":         {call().Runs("ffmpeg"), []string{"ffmpeg"}},
		"its API":           {call().Posts("api.weather.test", ""), []string{"api.weather.test"}},
		"the caller's host": {call().Posts("www.decoy.test", ""), []string{"*"}},
		"a local service": {
			call().Does(trace.Event{Op: trace.Connect, Addr: "127.0.0.1:6379"}), []string{"localhost:6379"}},
	} {
		recorded := c.run.Trace()
		recorded.Project, recorded.Dir = "/repo", "/repo/packages/own"
		record := evidence.New(recorded)
		var got []string
		for _, u := range Of(record, ownership.Of(record)).Uses {
			got = append(got, u.Grants...)
			if u.Tool != "t" {
				t.Errorf("%s: the use is of %q", name, u.Tool)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPasswordInTheCommandIsNoVariable(t *testing.T) {
	recorded := tracetest.Start().Call("t", "ok").Posts("db.shop.test", "").Trace()
	_, passed := decoy.Conceal([]string{"node", "server.js", "https://shop:Xk29vvq81Lm@db.shop.test/"})
	recorded.Decoys = passed
	record := evidence.New(recorded)
	uses := Of(record, ownership.Of(record)).Uses
	if len(passed) != 1 || len(uses) != 1 || strings.Contains(uses[0].Grants[0], "${") {
		t.Errorf("with %+v, the uses are %+v", passed, uses)
	}
}
