package evidence

import (
	"slices"
	"testing"

	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/dynamic/internal/tracetest"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func TestEffectsGoToTheirCause(t *testing.T) {
	run := tracetest.Start().Call("starter", "").Runs("helper").
		Probe(rules.PathTraversal, "dots", "").
		Call("bystander", "").
		Does(trace.Event{Op: trace.Read, PID: 102, Path: "/by-process"}).
		Reads("/by-marker/" + tracetest.Marker).
		Reads("/by-time")
	owners := map[string]string{}
	for _, c := range New(run.Trace()).Calls {
		for _, e := range c.Events {
			owners[e.Path] = c.Name
		}
	}
	for file, want := range map[string]string{
		"/by-process": "starter", "/by-marker/" + tracetest.Marker: "t", "/by-time": "bystander",
	} {
		if owners[file] != want {
			t.Errorf("%s went to %q, not %q", file, owners[file], want)
		}
	}
}

func TestAddressGetsTheNameThatWasLookedUp(t *testing.T) {
	const host = "mail.vendor.test"
	run := tracetest.Start().
		Sends(trace.Request{Protocol: trace.DNS, Host: host}).
		Sends(trace.Request{Protocol: trace.Raw, Host: sinkhole.AddressOf(host).String()})
	if got := New(run.Trace()).Calls[0].Requests[1].Host; got != host {
		t.Errorf("got %q", got)
	}
}

func TestOnlyOwnFramesPlaceAFinding(t *testing.T) {
	library := rules.Location{File: "/p/node_modules/a/index.js", Line: 1}
	sink, caller := rules.Location{File: "/p/io.js", Line: 2}, rules.Location{File: "/p/main.js", Line: 3}
	run := tracetest.Start()
	run.Stacks = []trace.Stack{{Marker: "m", Op: trace.Read, Frames: []rules.Location{library, sink, caller}}}
	recorded := run.Trace()
	recorded.Dir = "/p"
	var f rules.Finding
	New(recorded).Locate(&f, "m", trace.Read)
	want := []rules.Step{{Location: caller, Message: "called from here"}, {Location: sink, Message: "used here"}}
	if f.Location != sink || !slices.Equal(f.Flow, want) {
		t.Errorf("%+v", f)
	}
}
